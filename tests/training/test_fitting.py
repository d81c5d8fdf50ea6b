"""Label leakage through the debris feature."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.support import references
from tsunami_core.evaluation.scoring import cross_val_predict
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model
from tsunami_core.training.splitters import Split


def invert_washed_away_labels(survey, rows):
    codes = survey.labels.codes.copy()
    codes[rows] = np.where(codes[rows] == 6, 0, 6)
    return replace(survey, labels=replace(survey.labels, codes=codes))


@pytest.mark.parametrize(
    ("debris", "has_leakage"), [(FeatureSettings().debris, False), ("observed", True)]
)
def test_held_out_labels_leak_only_with_observed_debris(demo, debris, has_leakage):
    survey = demo.survey
    held_out_rows = survey.rows[::4]  # interleaved, so that every buffer contains some
    recipe = make_recipe(survey, "extra-trees", "ID4", FeatureSettings(debris=debris))
    recipe = replace(recipe, options={"n_estimators": 15})

    def predict_held_out_rows(survey):
        model = fit_model(recipe, survey.mask_labels(held_out_rows))
        assert model.origin.post_event == has_leakage
        prediction = predict_damage(model, survey.scenario_features, observed=survey.labels)
        cross_validated = cross_val_predict(recipe, survey, Split("random", (held_out_rows,)))
        return (
            prediction.frame.iloc[held_out_rows],
            prediction.probabilities[held_out_rows],
            cross_validated.probabilities,
        )

    original_results = predict_held_out_rows(survey)
    relabeled_results = predict_held_out_rows(invert_washed_away_labels(survey, held_out_rows))
    for original, relabeled in zip(original_results, relabeled_results, strict=True):
        assert pd.DataFrame(original).equals(pd.DataFrame(relabeled)) != has_leakage


def test_observed_debris_sums_the_areas_of_washed_away_buildings(demo):
    survey, site = demo.survey, demo.site
    recipe = make_recipe(survey, "ordinal", "hMLIT,NDIArea", FeatureSettings(debris="observed"))
    model = fit_model(recipe, survey)
    frame = predict_damage(model, survey.scenario_features, observed=survey.labels).frame
    debris_area_m2 = site.area_m2 * (survey.codes == 6)
    expected = references.compute_shielding(*site.coast_segments, debris_area_m2)
    assert_allclose(frame["NDIArea"], expected, atol=1e-9)
