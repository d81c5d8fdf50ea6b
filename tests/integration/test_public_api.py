import inspect
import io
import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tsunami_core
from tsunami_core import (
    DATA,
    Assumptions,
    FeatureSettings,
    InputError,
    Population,
    Reading,
    Study,
    fragility_curves,
    make_recipe,
    open_model,
    open_study,
    prediction_table,
    read_project,
    serialize_project,
)

ROOT = Path(__file__).parents[2]
TEMPLATES = DATA / "templates"
PUBLIC_CALLABLES = [name for name in tsunami_core.__all__ if name not in ("DATA", "__version__")]


@pytest.fixture(scope="module")
def study():
    return open_study(TEMPLATES / "survey.csv", coastline=TEMPLATES / "coastline.geojson")


def run_python(script):
    return subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()


def test_importing_the_package_loads_no_scientific_library():
    assert (
        run_python("import sys, tsunami_core; print(*{'numpy', 'babel'} & set(sys.modules))") == []
    )


@pytest.mark.parametrize("name", PUBLIC_CALLABLES)
def test_public_names_document_their_parameters_with_an_example(name):
    value = getattr(tsunami_core, name)
    docstring = inspect.getdoc(value)
    assert ">>> " in docstring
    if "Attributes\n---" not in docstring or "Parameters\n---" in docstring:
        for parameter in inspect.signature(value).parameters:
            assert re.search(rf"(?m)^[\w*, ]*\b{parameter}\b[\w, ]*( :.*)?$", docstring), parameter


def test_the_api_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in tsunami_core.__all__ if f"`{name}" not in reference] == []


def test_reading_leaves_the_process_settings_unchanged():
    script = """
import os, warnings, pyogrio, rasterio, scipy.optimize, scipy.spatial, geopandas, numba
def get_settings():
    proxies = [pyogrio.get_gdal_config_option(f"GDAL_{s}_PROXY") for s in ("HTTP", "HTTPS")]
    return proxies, dict(os.environ), list(warnings.filters)
from tsunami_core import DATA, open_study
for proxy in (None, "localhost:1"):
    pyogrio.set_gdal_config_options({"GDAL_HTTP_PROXY": proxy})
    before = get_settings()
    open_study(
        DATA / "templates/buildings.geojson",
        depth=DATA / "templates/depth.tif",
        coastline=DATA / "templates/coastline.geojson",
    ).impact().town
    print(get_settings() == before)
"""
    assert run_python(script) == ["True", "True"]


def test_data_frames_give_the_results_of_their_files():
    paths = {
        "coastline": TEMPLATES / "coastline.geojson",
        "depth": TEMPLATES / "depth_classes.geojson",
        "districts": TEMPLATES / "districts.geojson",
    }
    from_files = open_study(TEMPLATES / "buildings.geojson", **paths)
    frames = {name: geopandas.read_file(path).to_crs(32658) for name, path in paths.items()}
    from_frames = open_study(geopandas.read_file(TEMPLATES / "buildings.geojson"), **frames)
    reopened = Study(read_project(io.BytesIO(serialize_project(from_frames.project)), "saved"))
    for candidate in (from_frames, reopened):
        pd.testing.assert_frame_equal(candidate.groups("district"), from_files.groups("district"))
        assert_allclose(
            candidate.get_survey_feature("Distance"),
            from_files.get_survey_feature("Distance"),
            atol=0.01,
        )


def test_a_data_frame_may_have_an_index_and_mixed_columns_and_is_not_modified():
    frame = pd.DataFrame(
        {"depth": [1.5, "2,5", None], 7: [[1], {}, 3.0]}, index=pd.Index(["a", "b", "c"], name="id")
    )
    original = frame.copy(deep=True)
    table = prediction_table(open_study(frame).prediction())
    assert table["id"].tolist() == ["a", "b", "c"]
    assert_array_equal(table["depth_m"], [1.5, 2.5, np.nan])
    pd.testing.assert_frame_equal(frame, original)


def test_a_layer_takes_its_own_reading():
    def sample_depth(**settings):
        study = open_study(TEMPLATES / "buildings.csv", depth=TEMPLATES / "depth.tif", **settings)
        return prediction_table(study.prediction())["depth_m"]

    in_feet = sample_depth(readings={"depth": Reading(units={"depth": "ft"})})
    assert_allclose(in_feet, sample_depth() * 0.3048, atol=1e-6)
    assert in_feet.max() > 1


def test_a_prediction_converts_to_a_geodataframe():
    buildings = geopandas.read_file(TEMPLATES / "buildings.geojson").to_crs(32658)
    prediction = open_study(buildings, depth=TEMPLATES / "depth.tif").prediction()
    layer = prediction.to_geodataframe()
    assert layer.crs == buildings.crs and layer.geometry.geom_equals(buildings.geometry).all()
    assert list(layer.columns) == [*prediction_table(prediction).columns, "geometry"]
    assert layer[["p_5", "p_6"]].sum().sum() == pytest.approx(prediction.expected(5))
    with pytest.raises(InputError, match="no locations"):
        open_study(pd.DataFrame({"depth": [1.0]})).prediction().to_geodataframe()


def test_impact_and_groups_use_the_given_model(study):
    model = open_model("koshimura-2009")
    expected = study.prediction(model).expected(1)
    assert study.impact(model).town["at_least_1"] == pytest.approx(expected)
    assert study.groups("zone", model)["at_least_1"].sum() == pytest.approx(expected)
    assert study.impact().town["at_least_1"] > expected + 10


@pytest.mark.parametrize(
    "fixed", [{"structure": "RC"}, {"Structure": "reinforced concrete"}, {"BS": "rc"}]
)
def test_fixed_values_take_roles_and_synonyms(study, fixed):
    population = Population.of(study.prediction())
    concrete = fragility_curves(population, {"BS": "RC"}).middle
    assert_array_equal(fragility_curves(population, fixed).middle, concrete)
    assert (fragility_curves(population).middle - concrete).max() > 0.2


def draw_curves(study, *arguments):
    return fragility_curves(Population.of(study.prediction()), *arguments)


@pytest.mark.parametrize(
    ("call", "parameter", "value", "choice"),
    [
        (lambda s: s.groups("distrct"), "role", "distrct", "district"),
        (lambda s: s.prediction().expected(0), "state", 0, "1"),
        (lambda s: s.prediction().expected(7), "state", 7, "6"),
        (lambda s: s.model.scale.at_least(-1), "state", -1, "6"),
        (lambda s: s.prediction(scenario=1), "scenario", 1, None),
        (lambda s: s.changed(depth_eror=0.1), "setting", "depth_eror", "depth_error"),
        (lambda s: s.changed(other_curves=("hazu",)).impact(), "model", "hazu", "hazus"),
        (lambda s: make_recipe(s.survey, "forest"), "kind", "forest", "random-forest"),
        (lambda s: make_recipe(s.survey, "ordinal", ["flors"]), None, "flors", "floors"),
        (lambda s: draw_curves(s, {"structur": "RC"}), "fixed", "structur", "BS"),
        (lambda s: draw_curves(s, {"Distance": 10}), "fixed", "Distance", "NF"),
        (lambda s: draw_curves(s, {"structure": "straw"}), "fixed", "straw", "wood"),
        (lambda s: draw_curves(s, {"floors": "two"}), "fixed", "two", None),
        (lambda s: draw_curves(s, {}, "class"), "counting", "class", "classes"),
        (lambda s: open_study(TEMPLATES / "survey.csv", dept="x.tif"), "layers", "dept", "depth"),
        (
            lambda s: open_study(TEMPLATES / "survey.csv", readings={"depth": Reading()}),
            "readings",
            "depth",
            None,
        ),
        (lambda s: Reading(units={"dept": "ft"}), "units", "dept", "depth"),
        (lambda s: Assumptions(assign="method1"), "assign", "method1", "method-1"),
        (lambda s: FeatureSettings(debris="seen"), "debris", "seen", "observed"),
    ],
)
def test_an_unknown_name_raises_with_the_valid_choices(study, call, parameter, value, choice):
    with pytest.raises(InputError) as error:
        call(study)
    assert (error.value.parameter, error.value.value) == (parameter, value)
    assert choice is None or choice in error.value.choices
