"""Surveys with a flood outline and no depths, from the files to the results."""

from dataclasses import replace

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from tsunami_core import DamageClassifier, make_recipe, open_study, prediction_table, train
from tsunami_core.errors import InputError
from tsunami_core.fragility import summaries
from tsunami_core.io.frames import open_source
from tsunami_core.io.input_file import InputFile
from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.project.file_kinds import propose_kind
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.reconciliation import reconcile_settings
from tsunami_core.reporting import exposure, result_text
from tsunami_core.reporting.briefing import render_briefing_html
from tsunami_core.schema.intensity import EXTENT
from tsunami_core.study import Study

CRS = "EPSG:32654"
X0, Y0 = 500_000, 4_200_000


def make_buildings(x_m, y_m=0.0, **columns):
    x_m, y_m = np.broadcast_arrays(np.array(x_m, dtype=float), y_m)
    return geopandas.GeoDataFrame(geometry=shapely.points(X0 + x_m, Y0 + y_m), crs=CRS).assign(
        **columns
    )


def make_outline(*x_ranges_m, **columns):
    boxes = [shapely.box(X0 + low, Y0 - 100, X0 + high, Y0 + 3000) for low, high in x_ranges_m]
    return geopandas.GeoDataFrame(columns, geometry=boxes, crs=CRS)


def get_status(study, intensity=EXTENT):
    return study.get_scenario_features().get_status(intensity).tolist()


@pytest.fixture(scope="module")
def survey_study():
    """P(destroyed) falls linearly from 1 at the coast to 0 at the outline's edge, 400 m inland."""
    rng = np.random.default_rng(0)
    x_m, y_m = rng.uniform(1, 500, 900), rng.uniform(0, 2000, 900)
    damage = (rng.random(900) > x_m / 400).astype(int)
    line = shapely.LineString([(X0, Y0 - 500), (X0, Y0 + 2500)])
    study = open_study(
        make_buildings(x_m, y_m, damage=damage, floors=rng.integers(1, 4, 900)),
        extent=make_outline((0, 400)),
        coastline=geopandas.GeoDataFrame(geometry=[line], crs=CRS),
    )
    return study.changed(states=("0", "1"))


@pytest.fixture(scope="module")
def model(survey_study):
    return train(make_recipe(survey_study.survey), survey_study.survey)


def test_known_depths_take_precedence_over_the_outline():
    buildings = make_buildings([10, 20, 30, 210, 220], depth_m=[2, 0, None, 3, None])
    study = open_study(buildings, extent=make_outline((0, 100)))
    assert get_status(study, "hMLIT") == [0, 1, 2, 0, 1]
    assert get_status(study) == [0, 1, 0, 0, 1]


def test_empty_depth_column_does_not_displace_the_outline():
    study = open_study(make_buildings([10, 210], depth_m=np.nan), extent=make_outline((0, 100)))
    assert study.get_scenario_features().default_intensity == EXTENT


def test_polygonized_mask_excludes_polygons_with_zero():
    outline = make_outline((0, 100), (100, 300), DN=[1, 0])
    assert get_status(open_study(make_buildings([10, 210]), extent=outline)) == [0, 1]


@pytest.mark.parametrize("wet_value", [1, 3])
def test_raster_outline_must_hold_zeros_and_ones(tmp_path, wet_value):
    path = tmp_path / "mask.tif"
    transform = rasterio.Affine(100, 0, X0, 0, -100, Y0 + 50)
    with rasterio.open(path, "w", "GTiff", 3, 1, 1, CRS, transform, "uint8", 255) as raster:
        raster.write(np.array([[wet_value, 0, 255]], dtype="uint8"), 1)
    study = open_study(make_buildings([50, 150, 250, 900]), extent=path)
    if wet_value == 1:
        assert get_status(study) == [0, 1, 2, 3]
    else:
        with pytest.raises(InputError, match="other than 0 and 1"):
            get_status(study)


def test_outline_without_buildings_is_an_error():
    with pytest.raises(InputError, match="No building is inside") as caught:
        get_status(open_study(make_buildings([500]), extent=make_outline((0, 100))))
    assert caught.value.input == "extent"


def test_exposure_counts_residents_and_facilities_by_district():
    buildings = make_buildings(
        [10, 20, 30, 210],
        district=["A", "B", "B", "A"],
        occupants=[2, 3, None, 50],
        use=["house", "school", "house", "hospital"],
    )
    study = open_study(buildings, extent=make_outline((0, 100)))
    districts = exposure.get_exposure(study).aggregate_by("district")
    columns = ["wet", "flooded_residents", "flooded_facilities", "no_occupants"]
    assert districts[columns].T.to_dict("list") == {"B": [2, 3, 1, 1], "A": [1, 2, 0, 0]}
    html = render_briefing_html(study)
    assert "reaches 3 of 4 buildings. No damage is estimated." in html
    assert "Suppasri" not in html
    with pytest.raises(InputError, match="outline gives no depths"):
        study.prediction()


def test_model_without_depths_beats_the_baseline_and_exports_no_depth(survey_study, model):
    assert set(model.inputs) == {"NF", "Distance", "LocalDensity"}
    assert model.scores.headline.rps == pytest.approx(1 / 6, abs=0.02)  # the mean of p(1 - p)
    table = prediction_table(survey_study.prediction(model))
    assert table["depth_m"].isna().all()
    assert EXTENT not in table


def test_model_without_depths_applies_to_depths_and_to_outlines(model, tmp_path):
    path = tmp_path / "model.tdmodel"
    path.write_bytes(model_bytes(model))
    stored = read_model(path)
    buildings = make_buildings([10, 20, 210], floors=2)
    by_depth = open_study(buildings.assign(depth_m=[0.1, 9, 0])).impact(stored)
    by_outline = open_study(buildings, extent=make_outline((0, 100))).impact(stored)
    assert by_depth.prediction.counts == [2, 1, 0, 0]
    np.testing.assert_allclose(
        by_depth.prediction.probabilities, by_outline.prediction.probabilities
    )
    assert "intensity" not in " ".join(result_text.describe_impact(by_depth))


def test_unscored_model_has_a_shared_error_and_no_depth_error(survey_study):
    survey = survey_study.survey
    study = survey_study.changed(models=(train(make_recipe(survey), survey, score=False),))
    low, high = study.impact().town[["at_least_1_low", "at_least_1_high"]]
    assert high - low > 100  # independent outcomes alone give about 30
    assert study.changed(depth_error=0.9).impact().town["at_least_1_high"] == high


def test_recommended_model_keeps_the_total_of_noto(shared):
    directory = shared / "real" / "noto_2024"
    layers = {"extent": "inundation.geojson", "coastline": "coastline.geojson"}
    study = open_study(directory / "buildings.csv", **{k: directory / v for k, v in layers.items()})
    survey = study.changed(states=("0", "1")).survey
    prediction = study.prediction(train(make_recipe(survey), survey, score=False))
    assert prediction.exceedance[survey.rows].sum() == pytest.approx(636, rel=0.05)


def test_curves_fall_with_distance(survey_study, model):
    curves = survey_study.get_population(model, {}).get_curves({})
    np.testing.assert_allclose(curves.middle[:, 0], 1 - curves.x / 400, atol=0.15)
    assert "m from the coast" in summaries.describe_curves(model, [curves], None, 1)[0]
    assert "Distance" in summaries.build_curves_table(model, [curves])


@pytest.mark.parametrize("kind", ["extra-trees", "random-forest"])
def test_forests_train_without_depths(survey_study, kind):
    recipe = replace(make_recipe(survey_study.survey, kind), options={"n_estimators": 10})
    assert "hMLIT" in recipe.lacking
    assert train(recipe, survey_study.survey, score=False).intensity == EXTENT


@pytest.mark.parametrize("features", [None, ["Distance"], "ID0"])
def test_curve_kinds_ask_for_depths(survey_study, features):
    with pytest.raises(InputError, match="fits curves of water depth"):
        make_recipe(survey_study.survey, "ordinal", features)


def test_classifier_without_intensity():
    X = pd.DataFrame({"distance_m": np.arange(100.0)})
    classifier = DamageClassifier(intensity=None).fit(X, (X["distance_m"] < 50).astype(int))
    assert classifier.predict(X.iloc[[0, -1]]).tolist() == [1, 0]


@pytest.mark.parametrize(("extent", "expected"), [("all", [0, 0]), (make_outline((0, 99)), [0, 1])])
def test_project_file_keeps_the_extent(tmp_path, extent, expected):
    path = tmp_path / "town.tdproject"
    path.write_bytes(
        serialize_project(open_study(make_buildings([10, 210]), extent=extent).project)
    )
    assert get_status(Study(read_project(path))) == expected


def test_other_buildings_do_not_inherit_full_extent():
    study = open_study(make_buildings([10, 20]), extent="all")
    other = open_study(make_buildings([5000, 6000, 7000])).project.buildings
    project, messages = reconcile_settings(study.project, study.changed(buildings=other))
    assert not project.scenarios[0].is_all_flooded
    assert len(messages) == 1


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("inundation", {}, "extent"),
        ("flooded_area", {"OBJECTID": [1, 2, 3], "Shape_Area": [5.0, 6.0, 7.0]}, "extent"),
        ("inundation", {"depth_m": [1.0, 2.0, 3.0]}, "depth"),
        ("inundation", {"A40_003": ["0-1m", "1-2m", "2-5m"]}, "depth"),
    ],
)
def test_dropped_polygons_without_values_are_an_outline(tmp_path, name, columns, expected):
    path = tmp_path / f"{name}.gpkg"
    make_outline((0, 100), (200, 300), (400, 500), **columns).to_file(path)
    assert propose_kind(Study(), InputFile(open_source(path, name))) == expected


def test_predict_counts_noto_without_a_model(run, shared, tmp_path):
    directory, output_path = shared / "real" / "noto_2024", tmp_path / "out.csv"
    arguments = [directory / "buildings.csv", "--extent", directory / "inundation.geojson"]
    assert "2,950 wet, 11,137 dry" in run("predict", *arguments, "--out", output_path).output
    assert pd.read_csv(output_path)["depth_m"].isna().all()
    result = run("predict", *arguments, "--model", "suppasri-2013", "--out", output_path)
    assert result.exit_code == 1
    assert "--depth FILE" in result.output


@pytest.mark.parametrize("kind", ["recommended", "extra-trees", "ordinal"])
def test_train_on_palu_names_both_options(run, shared, tmp_path, kind):
    path = shared / "real" / "palu_2018" / "buildings.parquet"
    options = ["--states", "no-damage,major-damage,destroyed", "--model", kind]
    result = run("train", path, *options, "--out", tmp_path / "palu.tdmodel")
    assert "--depth FILE" in result.output
    assert "--extent all" in result.output
