"""Cross-validated scores and permutation importance."""

from dataclasses import replace

import numpy as np
import pytest

from tsunami_core.evaluation.scoring import cross_val_predict, train
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.recipes import make_recipe


def test_permutation_importance_is_near_zero_for_noise_and_high_for_depth(demo, make_study):
    rows = demo.survey.rows
    frame = demo.get_scenario_features().build_frame(["hMLIT", "BS", "NF"], FeatureSettings())
    noise = np.random.default_rng(0).normal(size=len(rows))
    survey = make_study(**frame.iloc[rows], noise=noise, damage=demo.survey.codes[rows]).survey
    recipe = make_recipe(survey, "extra-trees", [*frame, "noise"])
    recipe = replace(recipe, options={"n_estimators": 40})
    result = cross_val_predict(
        recipe, survey, survey.split_spatially(0, 3), compute_importance=True
    )
    assert abs(result.importance["noise"]) < 0.03
    assert result.importance["hMLIT"] > 0.3


@pytest.mark.parametrize(
    ("feature_set", "random_hit_rate", "zone_hit_rate"),
    [("ID0", 0.404, 0.366), ("ID3", 0.430, 0.383)],
)
def test_fort_myers_scores_match_scikit_learn(
    fort_myers, feature_set, random_hit_rate, zone_hit_rate
):
    survey = fort_myers.survey
    scores = train(make_recipe(survey, "extra-trees", feature_set), survey).scores
    headline = scores.headline
    assert (headline.split, headline.folds, headline.row_count) == ("zones", 7, 2401)
    assert scores.random.hit_rate == pytest.approx(random_hit_rate, abs=0.02)
    assert headline.hit_rate == pytest.approx(zone_hit_rate, abs=0.02)
    assert headline.baseline_rps == pytest.approx(0.2051, abs=1e-4)
