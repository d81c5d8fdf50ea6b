"""Area columns that contradict the footprints."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from tests.support.inputs import get_read_error, read_inventory
from tsunami_core.errors import InputError
from tsunami_core.io.table import Reading
from tsunami_core.study import open_study

AREAS_M2 = np.array([60.0, 80, 100, 120, 150, 200])
STOREYS = np.array([1, 2, 2, 3, 2, 1])
FACTORS = {"ft2": 0.09290304, "坪": 400 / 121}


def make_buildings(crs=32654, **columns):
    eastings = 500_000 + 40 * np.arange(6)
    footprints = shapely.box(eastings, 4_250_000, eastings + AREAS_M2 / 10, 4_250_010)
    return gpd.GeoDataFrame(
        {"depth": 1.0, **columns}, range(6), geometry=footprints, crs=32654
    ).to_crs(crs)


@pytest.mark.parametrize("unit", FACTORS)
@pytest.mark.parametrize("crs", [4326, 3857])
@pytest.mark.parametrize(
    ("role", "expected_m2", "columns"),
    [
        ("area", AREAS_M2, {}),
        ("floor_area", AREAS_M2 * STOREYS, {"floors": STOREYS}),
        ("floor_area", AREAS_M2 * STOREYS, {}),
    ],
)
def test_unstated_unit_raises_until_specified(write_input, unit, crs, role, expected_m2, columns):
    buildings = make_buildings(crs, **{role: expected_m2 / FACTORS[unit]}, **columns)
    path = write_input("a.gpkg", buildings)
    remedy = get_read_error(path).remedies[0]
    assert (remedy.parameter, remedy.role, remedy.value) == ("units", role, unit)
    values = read_inventory(path, units={role: remedy.value}).values
    np.testing.assert_allclose(values[role], expected_m2)


@pytest.mark.parametrize(
    "columns",
    [
        {"area": AREAS_M2 * 0.7},
        {"area": AREAS_M2 * 1.3},
        {"area_sqft": AREAS_M2 / FACTORS["ft2"]},
        {"area": AREAS_M2 * [1, 1, 1, 1, 50, 0]},
        {"floor_area": AREAS_M2 * 12, "floors": 12},
    ],
)
def test_plausible_area_is_accepted(write_input, columns):
    path = write_input("a.gpkg", make_buildings(**{"floors": STOREYS} | columns))
    assert {"area", "floor_area"} & read_inventory(path).roles.keys()


def test_floor_area_under_a_footprint_header_raises_until_specified(write_input):
    path = write_input("a.gpkg", make_buildings(area=AREAS_M2 * STOREYS, floors=STOREYS))
    remedies = get_read_error(path).remedies
    assert [remedy.role for remedy in remedies] == ["floor_area", "area"]
    for remedy in remedies:
        roles = read_inventory(path, columns={remedy.role: remedy.value}).roles
        assert roles.keys() & {"area", "floor_area"} == {remedy.role}


def test_survey_area_is_compared_with_joined_footprints(write_input):
    footprints = make_buildings()
    survey = footprints.assign(area=AREAS_M2 / FACTORS["ft2"], geometry=footprints.centroid)
    survey_path, footprints_path = write_input("a.gpkg", survey), write_input("b.gpkg", footprints)
    with pytest.raises(InputError, match=r"10\.8 times the area"):
        _inventory = open_study(survey_path, footprints=footprints_path).inventory
    study = open_study(survey_path, Reading(units={"area": "ft2"}), footprints=footprints_path)
    np.testing.assert_allclose(study.inventory.values["area"], AREAS_M2)
