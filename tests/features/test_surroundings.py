"""Shielding in shorter and wider buffers against closed forms."""

import numpy as np
import pytest

from tsunami_core.features.surroundings import compute_near_shielding, compute_wide_shielding


def test_near_and_wide_shielding_match_closed_forms():
    xy = np.array([[0.0, 300.0], [0.0, 250.0], [0.0, 100.0], [300.0, 100.0]])
    coast_xy = xy * [1, 0]
    area_m2 = np.array([1.0, 100.0, 200.0, 400.0])
    assert compute_near_shielding(xy, coast_xy, area_m2)[0] == pytest.approx(100 / 100**2)
    assert compute_wide_shielding(xy, coast_xy, area_m2)[0] == pytest.approx(700 / 300**2 / 3**0.5)
