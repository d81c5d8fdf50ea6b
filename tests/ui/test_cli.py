"""The commands, from arguments to output files."""

import json

import numpy as np
import pandas as pd
import pytest

from tsunami_core.evaluation.scoring import train
from tsunami_core.features.registry import FEATURES
from tsunami_core.recipes import make_recipe


@pytest.fixture
def layer_options(demo_layer_paths):
    return [argument for name, path in demo_layer_paths.items() for argument in (f"--{name}", path)]


def test_predict_matches_seaside_reference_totals(run, shared, tmp_path):
    directory = shared / "real" / "seaside"
    output_path = tmp_path / "out.csv"
    result = run(
        "predict",
        directory / "buildings.zip",
        "--depth",
        directory / "depth_500yr.tif",
        "--model",
        "suppasri-2013",
        "--out",
        output_path,
    )
    assert "3,315 wet, 932 dry, 420 unknown, 12 outside" in result.output
    assert "collapsed or washed away: 613.5" in result.output
    table = pd.read_csv(output_path)
    assert (table["p_5"] + table["p_6"]).sum() == pytest.approx(613.5, abs=0.05)
    assert table.loc[table["status"].isin(["unknown", "outside"]), "predicted"].isna().all()


def test_demo_writes_requested_count_marked_synthetic(run, predicted, tmp_path):
    assert run("demo", "--buildings", 300, "--out", tmp_path / "town").exit_code == 0
    table = predicted(
        tmp_path / "town" / "buildings.gpkg", "--depth", tmp_path / "town" / "depth.tif"
    )
    assert table["data_origin"].tolist() == ["synthetic"] * 300


def test_features_writes_all_available_features(run, demo_directory, layer_options, tmp_path):
    output_path = tmp_path / "features.csv"
    assert (
        run(
            "features", demo_directory / "buildings.gpkg", *layer_options, "--out", output_path
        ).exit_code
        == 0
    )
    assert list(pd.read_csv(output_path).columns) == ["id", *FEATURES, "data_origin"]
    result_without_layers = run("features", demo_directory / "buildings.gpkg", "--out", output_path)
    assert (
        "NShArea, which needs building locations, footprint areas and a coastline"
        in result_without_layers.output
    )
    assert "NShArea" not in pd.read_csv(output_path)


@pytest.mark.parametrize("kind", ["recommended", "extra-trees", "random-forest", "ordinal"])
def test_cli_and_python_api_give_equal_probabilities(
    run, predicted, demo, demo_directory, layer_options, tmp_path, kind
):
    buildings_path = demo_directory / "buildings.gpkg"
    model = tmp_path / "m.tdmodel"
    result = run(
        "train",
        buildings_path,
        *layer_options,
        "--model",
        kind,
        "--seed",
        3,
        "--no-scores",
        "--out",
        model,
    )
    assert result.exit_code == 0, result.output
    assert "synthetic" in result.output
    api_model = train(make_recipe(demo.survey, kind, seed=3), demo.survey, score=False)
    table = predicted(buildings_path, *layer_options, model=model)
    np.testing.assert_allclose(
        table.filter(regex=r"^p_\d"), demo.prediction(api_model).probabilities, atol=1e-12
    )


def test_train_report_contains_scores_and_curves(run, shared, tmp_path):
    survey_path = shared / "real" / "samoa_2009" / "survey.csv"
    report_path = tmp_path / "report.json"
    run(
        "train",
        survey_path,
        "--model",
        "ordinal",
        "--report",
        report_path,
        "--out",
        tmp_path / "m.tdmodel",
    )
    report = json.loads(report_path.read_text())
    assert report["headline"]["split"] == "zones"
    assert report["headline"]["hit_rate"] > report["headline"]["baseline_hit_rate"]
    assert np.sum(report["headline"]["confusion"]) == 197
    assert len(report["curves"]["medians"]) == 5


def test_exported_curves_match_library_predictions(run, predicted, shared, tmp_path):
    run("curves", "suppasri-2013", "--out", tmp_path / "curves.csv")
    buildings_path = shared / "awkward" / "clean.csv"
    pd.testing.assert_frame_equal(
        predicted(buildings_path, model=tmp_path / "curves.csv"), predicted(buildings_path)
    )


def test_mix_and_assign_options_affect_the_output(
    predicted, demo_directory, layer_options, tmp_path
):
    (tmp_path / "bare.csv").write_text("id,depth\n1,3\n")

    def predict_collapse(*options):
        return predicted(tmp_path / "bare.csv", *options)[["p_5", "p_6"]].sum(axis=1)[0]

    assert predict_collapse() == pytest.approx(0.67, abs=0.005)
    assert predict_collapse("--mix", "RC=100") == pytest.approx(0.20, abs=0.005)
    for method in ("method-1", "method-2"):
        table = predicted(demo_directory / "buildings.gpkg", *layer_options, "--assign", method)
        assert (table["predicted"] == 4).sum() == pytest.approx(table["p_4"].sum(), rel=0.2)


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--model", "nothing"], "suppasri-2013"),
        (["--model", "hazus"], "--flux"),
        (["--model", "suppasri-2013", "--column", "depth=deep"], "no column 'deep'"),
        (["--model", "suppasri-2013", "--assign", "method-1"], "--coastline"),
        (["--model", "suppasri-2013", "--mix", "wood=70"], "add up to 100%"),
        (["--model", "suppasri-2013", "--update"], "--column damage=NAME"),
    ],
)
def test_invalid_option_reports_remedy_and_writes_nothing(
    run, shared, tmp_path, options, expected_text
):
    result = run(
        "predict", shared / "awkward" / "clean.csv", *options, "--out", tmp_path / "out.csv"
    )
    assert result.exit_code == 1
    assert expected_text in result.output
    assert list(tmp_path.iterdir()) == []


def test_output_path_equal_to_input_is_rejected(run, tmp_path):
    buildings_path = tmp_path / "town.csv"
    buildings_path.write_text("id,depth\n1,3\n")
    assert (
        run(
            "predict", buildings_path, "--model", "suppasri-2013", "--out", buildings_path
        ).exit_code
        == 1
    )
    assert buildings_path.read_text() == "id,depth\n1,3\n"


def test_zone_far_from_the_coastline_is_rejected(run, shared, tmp_path):
    directory = shared / "real" / "fort_myers_beach"
    (tmp_path / "Miami.csv").write_text("id,lon,lat,depth\n1,-80.13,25.79,1\n2,-80.131,25.791,2\n")
    options = ["--append", tmp_path / "Miami.csv", "--coastline", directory / "coastline.geojson"]
    result = run("features", directory / "survey.csv", *options, "--out", tmp_path / "out.csv")
    assert result.exit_code == 1
    assert "no shore within 50 km of Miami" in result.output
