"""Smooth random fields. Positions in this package are complex numbers, x + iy, in metres."""

import numpy as np

COMPONENT_COUNT = 32


class RandomField:
    """A sum of random cosines: mean 0, variance 1, correlation exp(−d² / (2 scale_m²))."""

    def __init__(self, rng: np.random.Generator, scale_m: float) -> None:
        self.kx, self.ky = rng.normal(0, 1 / scale_m, (2, COMPONENT_COUNT))
        self.phase = rng.uniform(0, 2 * np.pi, COMPONENT_COUNT)

    def evaluate_points(self, z: np.ndarray) -> np.ndarray:
        components = zip(self.kx, self.ky, self.phase, strict=True)
        total = sum(
            np.cos((kx * z.real + ky * z.imag + phase).astype("f4")) for kx, ky, phase in components
        )
        return np.asarray(total, dtype=float) * np.sqrt(2 / COMPONENT_COUNT)

    def evaluate_grid(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the field with shape (len(y), len(x))."""
        rows = np.exp(1j * (np.outer(y, self.ky) + self.phase))
        return (rows @ np.exp(1j * np.outer(self.kx, x))).real * np.sqrt(2 / COMPONENT_COUNT)


def as_xy(z: np.ndarray) -> np.ndarray:
    return np.stack([z.real, z.imag], axis=-1)


def as_complex(xy: np.ndarray) -> np.ndarray:
    return xy[..., 0] + 1j * xy[..., 1]
