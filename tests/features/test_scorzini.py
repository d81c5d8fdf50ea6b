"""The features of Scorzini et al. 2024 against Shapely references and closed forms."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from tests.support import references
from tests.support.geometry import make_footprint_arrays, make_random_site
from tsunami_core.features.scorzini import (
    compute_building_orientation,
    compute_debris,
    compute_distance,
    compute_seawall_shielding,
    compute_shielding,
    compute_wave_direction,
)
from tsunami_core.geometry.segments import find_nearest_on_lines


@pytest.mark.parametrize("seed", range(4))
def test_distance_and_direction_match_reference(seed):
    xy, coastline, _area_m2, _seawalls = make_random_site(seed)
    coast_xy = find_nearest_on_lines(xy, coastline)[0]
    expected_xy = references.find_nearest_coast(xy, coastline)
    assert_allclose(coast_xy, expected_xy, atol=1e-7)
    distance_m = compute_distance(xy, coast_xy)
    direction_deg = compute_wave_direction(xy, coast_xy)
    assert distance_m[0] < 1e-9
    assert np.isnan([direction_deg[0], direction_deg[3], distance_m[3]]).all()
    expected_m = shapely.distance(shapely.points(xy[4:]), shapely.union_all(coastline))
    assert_allclose(distance_m[4:], expected_m)
    expected_deg = list(map(references.compute_azimuth, expected_xy[4:], xy[4:], strict=True))
    assert_allclose((direction_deg[4:] - expected_deg + 180) % 360, 180)


@pytest.mark.parametrize(("seed", "apex_deg"), [(0, 45), (1, 45), (2, 5), (3, 90), (4, 150)])
def test_buffer_features_match_reference(seed, apex_deg):
    xy, coastline, area_m2, seawalls = make_random_site(seed)
    coast_xy = references.find_nearest_coast(xy, coastline)

    shielding = compute_shielding(xy, coast_xy, area_m2, apex_deg)
    expected = references.compute_shielding(xy, coast_xy, area_m2, apex_deg)
    assert_allclose(shielding, expected, atol=1e-9)
    assert shielding[0] == 0
    assert shielding[1] == shielding[10]
    assert np.nanmean(shielding) > 0.01

    is_washed_away = np.arange(len(xy)) % 3 == 0
    assert_allclose(
        compute_debris(xy, coast_xy, area_m2, is_washed_away, apex_deg),
        references.compute_shielding(xy, coast_xy, area_m2 * is_washed_away, apex_deg),
        atol=1e-9,
    )

    height_m = np.arange(1.0, 7)
    assert_allclose(
        compute_seawall_shielding(xy, coast_xy, seawalls, height_m, apex_deg),
        references.compute_seawall_shielding(xy, coast_xy, seawalls, height_m, apex_deg),
        atol=1e-4,
    )


def test_seawall_on_the_coastline_is_counted_and_shielding_is_capped_at_one():
    xy = np.array([[0.0, 100.0], [0.0, 50.0]])
    coast_xy = xy * [1, 0]
    seawalls = np.array([shapely.LineString([(-500, 0), (500, 0)])])
    seawall_shielding = compute_seawall_shielding(xy, coast_xy, seawalls, np.array([3.0]))
    # A buffer's base divided by its area is 2 / distance, at any apex angle.
    assert_allclose(seawall_shielding, [3 * 2 / 100, 3 * 2 / 50])
    assert compute_shielding(xy, coast_xy, np.array([1e6, 1e6])).tolist() == [1, 0]


def test_orientation_is_the_angle_to_the_long_side():
    footprints = make_footprint_arrays([shapely.box(0, 0, 5, 20)] * 5 + [None])
    direction_deg = np.array([0, 90, 210, 330, np.nan, 0])
    orientation_deg = compute_building_orientation(*footprints, direction_deg)
    assert_allclose(orientation_deg, [0, 90, 30, 30, np.nan, np.nan], atol=1e-9)


def test_orientation_of_a_square_is_independent_of_rounding_errors():
    squares = make_footprint_arrays([shapely.box(0, 0, 10, 10.01), shapely.box(0, 0, 10.01, 10)])
    assert_allclose(compute_building_orientation(*squares, np.array([70.0, 70.0])), [20, 20])
