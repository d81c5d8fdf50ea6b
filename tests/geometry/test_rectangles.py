"""Minimum-area rectangles against a search of every hull edge."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from shapely import affinity

from tests.support import references
from tests.support.geometry import make_footprint_arrays
from tsunami_core.geometry.rectangles import find_minimum_rectangles


@pytest.mark.parametrize("rotation_deg", [0, 1e-13, 90, 180, 33])
def test_minimum_rectangle_area_matches_reference(rotation_deg):
    rng = np.random.default_rng(0)
    # Integer corners give duplicate vertices, collinear vertices, holes and multipolygons.
    west, south = rng.integers(0, 6, (2, 500, 4))
    box_width, box_height = rng.integers(1, 5, (2, 500, 4))
    boxes = shapely.box(west, south, west + box_width, south + box_height)
    rectilinear = shapely.segmentize(shapely.union_all(boxes, axis=1), 1)
    rounded = shapely.buffer(shapely.multipoints(rng.normal(0, 9, (50, 3, 2))), 8)
    footprints = [affinity.rotate(shape, rotation_deg) for shape in (*rectilinear, *rounded)]
    _azimuth, length, width = find_minimum_rectangles(*make_footprint_arrays(footprints)).T
    expected = [references.find_minimum_rectangle(footprint)[0] for footprint in footprints]
    assert_allclose(length * width, expected, rtol=1e-6)
