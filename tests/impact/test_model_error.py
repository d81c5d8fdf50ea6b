"""The error of a model that comes from another event."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from tests.support import transfer
from tests.support.curves import KOSHIMURA, KOSHIMURA_MEDIAN_M, SUPPASRI
from tsunami_core import Costs, Impact, make_recipe, train
from tsunami_core.impact.model_error import ModelError, estimate_model_error, read_local_curves
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.reporting.result_text import describe_impact

NO_ERROR = ModelError(0, 0)


def compute_totals(prediction, **options):
    return Impact(Uncertainty(prediction, **options), Costs()).town


@pytest.mark.parametrize("town", ["shallow", "deep"])
def test_default_range_covers_70_to_90_percent_in_24_places(town):
    places = read_local_curves()
    errors = [estimate_model_error(places)] * len(places)
    assert len(places) == 24
    assert 0.7 <= transfer.measure_coverage(SUPPASRI, transfer.TOWN_DEPTHS_M[town], errors) <= 0.9


def test_range_matches_the_closed_form_and_keeps_the_estimate(uniform_prediction):
    totals = compute_totals(uniform_prediction)
    depth_m = KOSHIMURA_MEDIAN_M * np.exp(np.hypot(0.3, 0.52) * norm.ppf([0.1, 0.9]))
    expected = 2000 * norm.cdf(depth_m, KOSHIMURA_MEDIAN_M, 1.12)
    assert totals[["at_least_1_low", "at_least_1_high"]].tolist() == pytest.approx(expected, abs=35)
    assert totals["at_least_1"] == pytest.approx(1000)


def test_hazard_fraction_is_the_ratio_of_variances_where_the_curve_is_linear(make_study):
    study = make_study(depth=np.full(5000, KOSHIMURA_MEDIAN_M), floors=1)
    model_error = ModelError(0.1, 0)
    uncertainty = Uncertainty(study.prediction(KOSHIMURA), 0.05, model_error=model_error)
    assert uncertainty.compute_hazard_fraction(1) == pytest.approx(0.2, abs=0.015)


def test_description_divides_the_width_between_hazard_and_model(seaside):
    text = " ".join(describe_impact(seaside.impact()))
    assert "27% comes from the hazard and 73% from the model" in text


@pytest.mark.parametrize("kind", ["ordinal", "recommended"])
def test_trained_model_has_model_error_only_in_another_event(samoa, seaside, kind):
    model = train(make_recipe(samoa.survey, kind), samoa.survey)
    own = samoa.prediction(model)
    assert compute_totals(own).equals(compute_totals(own, model_error=NO_ERROR))

    other = seaside.prediction(model)
    default, narrow = compute_totals(other), compute_totals(other, model_error=NO_ERROR)
    assert default["at_least_4"] == narrow["at_least_4"]
    assert default["at_least_4_low"] < narrow["at_least_4_low"]
    assert default["at_least_4_high"] > narrow["at_least_4_high"]


def test_another_hazard_map_of_the_surveyed_town_is_another_event(demo):
    model = train(make_recipe(demo.survey, "ordinal"), demo.survey, score=False)
    prediction = demo.prediction(model)
    features = prediction.scenario_features
    deeper = features.with_depth(2 * features.intensities["hMLIT"].values)
    assert not prediction.is_transferred
    assert replace(prediction, scenario_features=deeper).is_transferred
