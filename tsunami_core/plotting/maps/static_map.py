"""A map rendered to an image, for the briefing and for side-by-side comparisons."""

from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np
from PIL import Image, ImageDraw

from tsunami_core.plotting.maps.backdrop import LINE_STYLES, Backdrop, Background
from tsunami_core.plotting.maps.colorings import Coloring
from tsunami_core.plotting.maps.tile_index import get_world_width_m, to_mercator
from tsunami_core.plotting.maps.window import Window

_MAX_FOOTPRINT_PIXEL_M = 2.5  # with larger pixels, markers replace the footprints


class StaticMap:
    """A map of `size` (width, height) pixels, fitted to the buildings in `rows` (default: all)."""

    def __init__(
        self, backdrop: Backdrop, size: tuple[int, int], rows: np.ndarray | None = None
    ) -> None:
        index = backdrop.index
        self.backdrop = backdrop
        self.size = size
        selected_rows = np.arange(len(index.lon_lat)) if rows is None else rows
        self.rows = selected_rows[np.isfinite(index.lon_lat[selected_rows, 0])]
        extent = index.compute_extent(rows)
        self._scale = 0.94 * (np.array(size) / (extent[1] - extent[0])).min()
        self._origin = extent.mean(axis=0) - np.array(size) / 2 / self._scale
        self.pixel_m = get_world_width_m(extent[:, 1].mean()) / self._scale

    def to_pixels(self, lon_lat: np.ndarray | Sequence) -> np.ndarray:
        return (to_mercator(np.array(lon_lat).reshape(-1, 2)) - self._origin) * self._scale

    def place_labels(
        self, labels: Sequence[tuple[str, list[float]]], font_px: float, max_count: int
    ) -> list[tuple[int, np.ndarray]]:
        """The index and pixel position of each label that fits without covering an earlier one."""
        placed: list[tuple[int, np.ndarray]] = []
        half_sizes: list[np.ndarray] = []
        for index, (text, lon_lat) in enumerate(labels):
            width = sum(1 if east_asian_width(character) in "WF" else 0.6 for character in text)
            center, half_size = self.to_pixels(lon_lat)[0], font_px * np.array([width / 2 + 1, 1.3])
            is_inside = (center >= half_size).all() and (center + half_size <= self.size).all()
            if is_inside and not any(
                (np.abs(center - other) < half_size + other_half_size).all()
                for (_index, other), other_half_size in zip(placed, half_sizes, strict=True)
            ):
                placed.append((index, center))
                half_sizes.append(half_size)
            if len(placed) == max_count:
                break
        return placed

    @property
    def scale_bar(self) -> tuple[str, float]:
        """The label of a round length, and that length in pixels."""
        max_length_m = self.pixel_m * self.size[0] / 6
        length_m = max(
            step * 10**power
            for power in range(8)
            for step in (1, 2, 5)
            if step * 10**power <= max(max_length_m, 1)
        )
        label = f"{length_m / 1000:g} km" if length_m >= 1000 else f"{length_m} m"
        return label, length_m / self.pixel_m

    def render_image(self, coloring: Coloring, flood_scenario: int | None = None) -> Image.Image:
        """The image has no text; callers overlay it in their own fonts."""
        left, top = self._origin.tolist()
        window = Window(left, top, 1 / self._scale, *self.size)
        background: Background = "photograph" if self.backdrop.has_photograph else "plain"
        image = self.backdrop.render_ground(window, background, flood_scenario).convert("RGB")
        draw = ImageDraw.Draw(image)
        corners = self._origin + np.array([(0, 0), self.size]) / self._scale
        for kind in self.backdrop.line_kinds:
            _label, color, width = LINE_STYLES[kind]
            for path in self.backdrop.get_paths(kind, corners, 1 / self._scale):
                points = ((path - self._origin) * self._scale).ravel().tolist()
                draw.line(points, color, round(width * self.size[0] / 900))
        if len(self.rows):
            self._draw_buildings(draw, coloring)
        return image

    def _draw_buildings(self, draw: ImageDraw.ImageDraw, coloring: Coloring) -> None:
        index, rows = self.backdrop.index, self.rows
        if self.pixel_m < _MAX_FOOTPRINT_PIXEL_M:
            outlines = index.get_footprint_rings(rows)
            for row, rings in zip(rows, outlines, strict=True):
                color = coloring.colors[coloring.classes[row]]
                for ring in rings:
                    draw.polygon(self.to_pixels(ring).ravel().tolist(), color, color)
            rows = rows[[not rings for rings in outlines]]
        if len(rows) == 0:
            return
        cell_size_px = float(np.clip(16 / self.pixel_m, self.size[0] / 330, self.size[0] / 60))
        positions = self.to_pixels(index.lon_lat[rows])
        cell = np.unique(np.floor(positions / cell_size_px) @ [1, 1j], return_inverse=True)[1]
        centers = np.column_stack(
            [np.bincount(cell, coordinate) / np.bincount(cell) for coordinate in positions.T]
        )
        for center, color_index in zip(
            centers.tolist(), coloring.aggregate_classes(rows, cell), strict=True
        ):
            draw.circle(center, cell_size_px * 0.55, coloring.colors[color_index])
