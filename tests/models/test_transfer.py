"""The recommended model on Fort Myers Beach, and in towns that lack some of its inputs."""

import io

import numpy as np
import pandas as pd
import pytest

from tsunami_core import InputError, make_recipe, open_study, train
from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.prediction.model_frame import build_model_frame
from tsunami_core.reporting.result_text import describe_impact


@pytest.fixture(scope="module")
def model(fort_myers):
    trained = train(make_recipe(fort_myers.survey), fort_myers.survey)
    return read_model(io.BytesIO(model_bytes(trained)), "model")


def test_held_out_rps_meets_its_target(model):
    assert model.scores.headline.rps <= 0.132


def test_rebuilding_wood_as_concrete_does_not_increase_damage(model, fort_myers):
    frame = build_model_frame(model, fort_myers.get_scenario_features()).query("BS == 'wood'")
    rebuilt = frame.assign(BS=pd.Categorical(["RC"] * len(frame)))
    assert model.predict_proba(rebuilt)[:, 5:].sum() <= model.predict_proba(frame)[:, 5:].sum()


@pytest.mark.parametrize("kept_count", [0, 1])
def test_blanking_the_foundation_column_keeps_the_total(model, fort_myers, shared, kept_count):
    directory = shared / "real" / "fort_myers_beach"
    table = pd.read_csv(directory / "survey.csv")
    table["foundation"] = table["foundation"].where(table.index < kept_count)
    blanked = open_study(table, coastline=directory / "coastline.geojson")
    expected = fort_myers.prediction(model).expected(6)
    assert blanked.prediction(model).expected(6) == pytest.approx(expected, rel=0.03)


def test_seaside_is_predicted_with_the_scores_of_the_features_it_has(model, seaside):
    impact = seaside.impact(model)
    variant = impact.prediction.model
    assert set(variant.inputs) < set(model.inputs)
    assert {"hMLIT", "BS", "Distance"} <= set(variant.inputs)
    assert variant.scores.headline.rps > model.scores.headline.rps
    assert impact.prediction.shared_error == variant.scores.shared_error
    assert impact.town["wet"] == seaside.impact().town["wet"]
    assert "lacks some of the model's features" in " ".join(describe_impact(impact))


def test_depth_alone_is_enough(model):
    prediction = open_study(pd.DataFrame({"id": [1, 2], "depth_m": [0.5, 4.0]})).prediction(model)
    assert list(prediction.model.inputs) == ["hMLIT"]
    assert np.all(prediction.exceedance[0] <= prediction.exceedance[1])


def test_error_names_every_missing_input(fort_myers):
    survey = fort_myers.survey
    recipe = make_recipe(survey, "extra-trees", "hMLIT,BS,Distance,foundation")
    forest = train(recipe, survey, score=False)
    with pytest.raises(InputError, match=r"\(BS\).*\(Distance\).*'foundation'"):
        open_study(pd.DataFrame({"id": [1], "depth_m": [1.0]})).prediction(forest)
