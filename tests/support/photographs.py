"""Aerial GeoTIFFs with known colors."""

import numpy as np
import rasterio
from rasterio.transform import from_bounds

WEST_RGB, EAST_RGB = (20, 200, 30), (220, 20, 210)


def write_photograph(path, bounds, crs, size_px=200, dtype="uint8"):
    """Write a square image whose west half is `WEST_RGB` and whose east half is `EAST_RGB`."""
    row = np.repeat([WEST_RGB, EAST_RGB], size_px // 2, axis=0).T
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=size_px,
        height=size_px,
        count=3,
        dtype=dtype,
        crs=crs,
        transform=from_bounds(*bounds, size_px, size_px),
        photometric="RGB",
    ) as dataset:
        dataset.write(np.repeat(row[:, None], size_px, axis=1).astype(dtype))
    return path
