"""A rectangle of the Web Mercator unit square, with the size of the image that shows it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from tsunami_core.plotting.maps.tile_index import TILE_PX


@dataclass(frozen=True)
class Window:
    left: float
    top: float
    pixel_size: float
    width: int
    height: int

    @classmethod
    def from_tile(cls, zoom: int, x: int, y: int) -> Window:
        return cls(x / 2**zoom, y / 2**zoom, 1 / TILE_PX / 2**zoom, TILE_PX, TILE_PX)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The x of each column's center and the y of each row's center."""
        return (
            self.left + (np.arange(self.width) + 0.5) * self.pixel_size,
            self.top + (np.arange(self.height) + 0.5) * self.pixel_size,
        )

    def make_nodes(self, step_px: int) -> np.ndarray:
        """A grid of points that encloses the window, with axes (row, column, coordinate)."""
        x, y = (np.arange(-0.5, count / step_px + 1) * step_px for count in self.size)
        return np.dstack(np.meshgrid(x, y)) * self.pixel_size + [self.left, self.top]

    def interpolate_nodes(self, values: np.ndarray, step_px: int) -> np.ndarray:
        """Interpolate `values`, given at `make_nodes(step_px)`, bilinearly at every pixel."""
        box = (1, 1, 1 + self.width / step_px, 1 + self.height / step_px)
        image = Image.fromarray(values.astype(np.float32))
        return np.asarray(image.resize(self.size, Image.Resampling.BILINEAR, box))
