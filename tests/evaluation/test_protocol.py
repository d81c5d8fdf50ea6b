"""The evaluation protocol of Scorzini et al. 2024."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tsunami_core.evaluation import protocol
from tsunami_core.evaluation.scoring import cross_val_predict, train
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.presets import SCORZINI_SETS
from tsunami_core.recipes import make_recipe

SETTINGS = FeatureSettings()


@dataclass(frozen=True)
class CrossValidationCall:
    options: dict
    labeled_rows: set[int]
    test_rows: set[int]
    hit_rate: float


def test_full_protocol_uses_the_published_splits(demo, monkeypatch):
    calls = []

    def record_call(recipe, survey, split, *args, **kwargs):
        fast_recipe = replace(recipe, options=recipe.options | {"n_estimators": 3})
        result = cross_val_predict(fast_recipe, survey, split, *args, **kwargs)
        hit_rate = result.compute_score().hit_rate
        calls.append(
            CrossValidationCall(recipe.options, set(survey.rows), set(result.rows), hit_rate)
        )
        return result

    monkeypatch.setattr(protocol, "cross_val_predict", record_call)
    result = protocol.run_feature_sets(demo.survey, ["ID0"], use_full_protocol=True)[0]
    search_calls, test_calls, spatial_call = calls[:10], calls[10:-1], calls[-1]

    all_rows = set(demo.survey.rows)
    tuning_rows = search_calls[0].test_rows
    assert len(tuning_rows) == round(0.05 * len(all_rows))
    assert all(call.test_rows == tuning_rows for call in search_calls)
    assert result.recipe.options == max(search_calls, key=lambda call: call.hit_rate).options

    assert len({frozenset(call.test_rows) for call in test_calls}) == len(test_calls) == 10
    for call in test_calls:
        assert call.labeled_rows == all_rows - tuning_rows
        assert call.test_rows < call.labeled_rows
        assert len(call.test_rows) == round(0.05 * len(call.labeled_rows))
        assert call.options == result.recipe.options
    assert result.hit_rate == pytest.approx(np.mean([call.hit_rate for call in test_calls]))
    assert spatial_call.options == {}


def test_every_feature_set_runs_on_an_extended_mlit_table_without_geometry(demo, make_study):
    rows = demo.survey.rows[::8]
    names = [name for name in SCORZINI_SETS["ID9"] if name != "NDIArea"]
    table = demo.get_scenario_features().build_frame(names, SETTINGS).iloc[rows]
    damage = demo.survey.codes[rows]
    simulated_depth_m = table["hMLIT"] * 1.1
    study = make_study(**table, hsim=simulated_depth_m, NDIArea=damage / 20, Damage=damage + 1)
    survey = study.survey
    assert_allclose(survey.scenario_features.get_feature("hsim", SETTINGS), simulated_depth_m)
    results = protocol.run_feature_sets(survey, list(SCORZINI_SETS))
    for result, (name, features) in zip(results, SCORZINI_SETS.items(), strict=True):
        assert (result.name, result.recipe.features, result.spatial_score) == (name, features, None)
        assert result.is_post_event == ("NDIArea" in features)
    assert train(make_recipe(survey, "extra-trees", "ID4"), survey, score=False).origin.post_event
