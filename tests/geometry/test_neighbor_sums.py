"""Degenerate inputs to the spatial index behind the buffer sums."""

import numpy as np
from numpy.testing import assert_allclose

from tests.support import references
from tsunami_core.features.scorzini import compute_shielding


def test_buffer_sums_match_reference_on_a_grid_aligned_with_the_index_rows():
    xy = np.mgrid[0:500:25, 25:500:25].reshape(2, -1).T.astype(float)
    area_m2 = np.arange(len(xy)) + 1.0
    for coast_xy in (xy * [1, 0], xy * [1, 0] + [0, 500], xy * [0, 1] - [25, 0]):
        expected = references.compute_shielding(xy, coast_xy, area_m2)
        assert_allclose(compute_shielding(xy, coast_xy, area_m2), expected)
