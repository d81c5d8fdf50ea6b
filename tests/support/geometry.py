"""Geometric inputs for the feature kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from tsunami_core.geometry.buildings import BuildingGeometry

BAY = shapely.LineString([(-900, 0), (-150, 0), (-100, 400), (120, 380), (150, 0), (900, 0)])
ISLAND = shapely.Point(400, -400).buffer(180).exterior


class RandomSite(NamedTuple):
    xy: np.ndarray
    coastline: np.ndarray
    area_m2: np.ndarray
    seawalls: np.ndarray


def make_random_site(seed: int) -> RandomSite:
    """290 buildings around a bay and on an island, at a random rotation unless `seed` is 0.

    Building 0 is on the coastline, 1 and 2 coincide with 10, and 3 has no location.
    """
    rng = np.random.default_rng(seed)
    mainland_xy = rng.uniform([-800, 1], [800, 900], (250, 2))
    island_xy = rng.normal([400, -400], 50, (40, 2))
    xy = np.vstack([mainland_xy, island_xy])
    xy[0] = (-150, 0)
    xy[[1, 2]] = xy[10]
    xy[3] = np.nan
    angle = rng.uniform(0, 2 * np.pi) if seed else 0
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    coastline = shapely.transform(np.array([BAY, ISLAND]), lambda points: points @ rotation)
    seawalls = shapely.linestrings(rng.uniform(-700, 700, (6, 3, 2)))
    area_m2 = rng.uniform(30, 900, len(xy))
    # Building 0 lies on the base of other buffers, where rounding decides containment.
    area_m2[0] = np.nan
    return RandomSite(xy @ rotation, coastline, area_m2, seawalls)


def make_footprint_arrays(footprints: Sequence[shapely.Geometry | None]) -> tuple[np.ndarray, ...]:
    """`BuildingGeometry.vertices`, then an identity transform to metres for each footprint."""
    count = len(footprints)
    # `vertices` reads neither the CRS nor the locations.
    geometry = BuildingGeometry(None, np.zeros((count, 2)), np.array(footprints))  # type: ignore[arg-type]
    return *geometry.vertices, np.tile(np.eye(2), (count, 1, 1))
