"""The files of the synthetic demo, and the damage rule that can be recovered from them."""

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from scipy.special import ndtr
from statsmodels.miscmodels.ordinal_model import OrderedModel

from tsunami_core.demo import rule
from tsunami_core.demo.generate import write_demo
from tsunami_core.geometry.neighbor_sums import sum_in_buffers
from tsunami_core.geometry.segments import find_nearest_on_lines

VECTOR_LAYERS = ["buildings", "coastline", "waterline", "seawalls", "districts", "streets"]
RASTER_LAYERS = ["depth", "velocity", "depth_100yr", "velocity_100yr", "elevation"]
PLANTED_EFFECTS = [1, rule.FLOORS_COEFFICIENT, rule.SHIELDING_COEFFICIENT, rule.DEBRIS_COEFFICIENT]


def read_layer(directory, name):
    return gpd.read_file(directory / f"{name}.gpkg")


def sample_raster(directory, name, xy):
    with rasterio.open(directory / f"{name}.tif") as raster:
        rows, columns = rasterio.transform.rowcol(raster.transform, *xy.T)
        assert min(rows.min(), columns.min()) >= 0
        return raster.read(1)[rows, columns]


def sample_footprint_maxima(directory, name, buildings):
    """The maximum of the raster over each footprint's centroid and vertices."""
    vertices, building_indices = shapely.get_coordinates(buildings.geometry, return_index=True)
    values = sample_raster(directory, name, shapely.get_coordinates(buildings.centroid))
    np.maximum.at(values, building_indices, sample_raster(directory, name, vertices))
    return values


def read_buildings_with_rule_inputs(directory):
    """The buildings, with the inputs of the damage rule recomputed from the files."""
    buildings = read_layer(directory, "buildings")
    xy = shapely.get_coordinates(buildings.centroid)
    coast_xy = find_nearest_on_lines(xy, read_layer(directory, "coastline").geometry.to_numpy())[0]
    buffer_area_m2 = ((xy - coast_xy) ** 2).sum(axis=1) * np.tan(np.radians(22.5))
    is_washed_away = buildings.damage == "washed away"
    return buildings.assign(
        depth=sample_footprint_maxima(directory, "depth", buildings),
        state=buildings.damage.map(rule.STATES.index),
        shielding=sum_in_buffers(xy, coast_xy, buildings.area) / buffer_area_m2,
        debris=sum_in_buffers(xy, coast_xy, buildings.area * is_washed_away) / buffer_area_m2,
    )


def fit_rule_parameters(buildings):
    """The error's standard deviation, and estimates of `PLANTED_EFFECTS`.

    The first effect is a multiplier of `rule.STRUCTURE`.
    """
    wet = buildings[buildings.depth > 0]
    structure_effect = wet.structure.map(rule.STRUCTURE_OFFSETS)
    inputs = np.column_stack(
        [np.log(wet.depth), structure_effect, wet.floors, wet.shielding, wet.debris]
    )
    fit = OrderedModel(wet.state.to_numpy(), inputs).fit(method="bfgs", maxiter=300, disp=False)
    return 1 / fit.params[0], fit.params[1:5] / fit.params[0]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    write_demo(directory, 3000, seed=1)
    return directory


@pytest.fixture(scope="module")
def buildings(directory):
    return read_buildings_with_rule_inputs(directory)


def test_seed_determines_the_output(directory, tmp_path):
    write_demo(tmp_path, 3000, seed=2)
    reseeded = read_layer(tmp_path, "buildings")
    assert not reseeded.geom_equals(read_layer(directory, "buildings")).any()
    write_demo(tmp_path, 3000, seed=1)
    for name in VECTOR_LAYERS:
        assert read_layer(tmp_path, name).equals(read_layer(directory, name))
    for name in RASTER_LAYERS:
        assert (tmp_path / f"{name}.tif").read_bytes() == (directory / f"{name}.tif").read_bytes()


@pytest.mark.parametrize("building_count", [100, 1237])
def test_building_count_is_exact(tmp_path, building_count):
    write_demo(tmp_path, building_count)
    buildings = read_layer(tmp_path, "buildings")
    assert len(buildings) == buildings.id.nunique() == building_count
    assert buildings.zone.nunique() == 3


@pytest.mark.parametrize("building_count", [99, 1_000_001])
def test_building_count_out_of_range_is_rejected(tmp_path, building_count):
    with pytest.raises(ValueError, match="100 to 1,000,000"):
        write_demo(tmp_path, building_count)


def test_every_file_is_tagged_as_synthetic(directory):
    for name in VECTOR_LAYERS:
        assert set(read_layer(directory, name).data_origin) == {"synthetic"}
    for name in RASTER_LAYERS:
        with rasterio.open(directory / f"{name}.tif") as raster:
            assert raster.tags()["data_origin"] == "synthetic"


def test_footprints_are_valid_disjoint_and_on_land(directory, buildings):
    assert buildings.is_valid.all()
    assert buildings.sindex.query(buildings.geometry, "intersects").shape[1] == len(buildings)
    for name in ["streets", "waterline", "seawalls"]:
        assert not buildings.sindex.query(read_layer(directory, name).geometry, "intersects").size
    vertices = shapely.get_coordinates(buildings.geometry)
    assert (sample_raster(directory, "elevation", vertices) > 0).all()


def test_buildings_are_within_their_district(directory, buildings):
    districts = read_layer(directory, "districts").set_index("district").geometry
    polygons = districts[buildings.district].to_numpy()
    assert shapely.within(buildings.geometry.to_numpy(), polygons).all()


def test_names_and_occupants_depend_on_use(buildings):
    is_facility = buildings.use.isin(["school", "hospital"])
    assert buildings.name.notna().equals(is_facility)
    assert buildings.name[is_facility].is_unique
    assert (buildings[is_facility].groupby("zone").use.nunique() == 2).all()
    assert (buildings.occupants > 0).equals(buildings.use == "residential")


def test_hazard_layers_are_consistent_and_every_zone_has_every_state(directory, buildings):
    is_wet = buildings.depth > 0
    assert 0.65 < is_wet.mean() < 0.75
    assert (buildings.state[~is_wet] == 0).all()
    assert (buildings.groupby("zone").state.value_counts().unstack() >= 10).all(axis=None)
    assert (sample_footprint_maxima(directory, "depth_100yr", buildings) <= buildings.depth).all()
    velocity = sample_footprint_maxima(directory, "velocity", buildings)
    assert 0.6 < np.corrcoef(buildings.depth[is_wet], velocity[is_wet])[0, 1] < 0.95


def test_regression_recovers_the_planted_effects_without_shared_errors(tmp_path, monkeypatch):
    # An error that neighbors share is correlated with the debris feature, and inflates its effect.
    monkeypatch.setattr(rule, "SPATIAL_SD", 0.0)
    monkeypatch.setattr(rule, "TBUILDING_SD", 0.0)
    write_demo(tmp_path, 8000)
    error_sd, effects = fit_rule_parameters(read_buildings_with_rule_inputs(tmp_path))
    assert error_sd == pytest.approx(rule.BUILDING_SD, rel=0.05)
    assert effects == pytest.approx(PLANTED_EFFECTS, rel=0.15)


def test_regression_approximates_the_planted_effects_with_shared_errors(buildings):
    error_sd, effects = fit_rule_parameters(buildings)
    assert error_sd == pytest.approx(rule.TOTAL_SD, rel=0.15)
    assert effects == pytest.approx(PLANTED_EFFECTS, rel=0.5)


def test_exceedance_matches_the_sampled_damage(buildings):
    columns = ("depth", "structure", "floors", "shielding", "debris")
    exceedance = rule.exceedance(*(buildings[name] for name in columns))
    is_exceeded = buildings.state.to_numpy()[:, None] >= np.arange(1, 7)
    assert exceedance.mean(axis=0) == pytest.approx(is_exceeded.mean(axis=0), abs=0.04)
    assert (np.diff(exceedance, axis=1) <= 0).all()


def test_exceedance_matches_the_documented_formula():
    log_demand = np.log(2) - 0.9 - 0.18 * 2 - 3.5 * 0.2 + 3.0 * 0.1
    expected = ndtr((log_demand - np.log([0.1, 0.3, 0.6, 1.05, 1.6, 2.4])) / 0.3817)
    assert rule.exceedance(2.0, "RC", 3, 0.2, 0.1)[0] == pytest.approx(expected, abs=1e-3)
