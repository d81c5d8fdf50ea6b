"""The 80% ranges of totals, and their response to assumptions and inspections."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import binom, norm

from tests.support.curves import KOSHIMURA, KOSHIMURA_MEDIAN_M, SUPPASRI
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.model_error import ModelError
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.models.card import SharedError
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.prediction.inspections import update_prediction
from tsunami_core.prediction.result import predict_damage


def compute_total_range(prediction, state=1, **options):
    totals = Impact(Uncertainty(prediction, model_error=ModelError(0, 0), **options), Costs()).town
    return totals[[f"at_least_{state}_low", f"at_least_{state}_high"]].to_numpy()


def with_measured_error(prediction, error):
    """`prediction` as if its model had been tested in the same event."""
    model = prediction.model
    digest = prediction.scenario_features.event_digests[model.intensity]
    model = replace(model, origin=replace(model.origin, event_digest=digest))
    return replace(prediction, model=model, shared_error=error)


def test_ranges_match_closed_forms(uniform_prediction):
    expected = binom.ppf([0.1, 0.9], 2000, 0.5)
    assert_allclose(compute_total_range(uniform_prediction, depth_error=0), expected, atol=4)

    z_scores = norm.ppf([0.1, 0.9])
    depth_m = KOSHIMURA_MEDIAN_M * np.exp(0.3 * z_scores)
    expected = 2000 * norm.cdf(depth_m, KOSHIMURA_MEDIAN_M, 1.12)
    assert_allclose(compute_total_range(uniform_prediction, depth_error=0.3), expected, atol=25)

    prediction = with_measured_error(uniform_prediction, SharedError(0.4, 0.3, 1000))
    assert_allclose(compute_total_range(prediction), 2000 * expit(0.5 * z_scores), atol=35)


def test_alternative_curve_set_extends_the_range_to_its_total(uniform_prediction):
    alternative = predict_damage(SUPPASRI, uniform_prediction.scenario_features)
    low, high = compute_total_range(
        uniform_prediction, depth_error=0, other_predictions=((alternative, {1: 5}),)
    )
    assert (low, high) == pytest.approx((1000, alternative.expected(5)), abs=30)
    assert high > 1300


@pytest.mark.parametrize("shared_error", [None, SharedError(0.01, 0.01, 10)])
def test_assumed_mix_widens_the_range_and_appears_in_its_description(make_study, shared_error):
    assumptions = Assumptions((StructureMix({"wood": 0.5, "RC": 0.5}),))

    def predict(structure):
        features = make_study(depth=3.0, structure=structure).get_scenario_features()
        return replace(predict_damage(SUPPASRI, features, assumptions), shared_error=shared_error)

    known, assumed = predict(["wood", "RC"] * 1000), predict([None] * 2000)
    assert known.expected(5) == pytest.approx(assumed.expected(5))
    known_width = np.ptp(compute_total_range(known, state=5, depth_error=0))
    assert np.ptp(compute_total_range(assumed, state=5, depth_error=0)) > 3 * known_width
    assert "mix" not in str(Uncertainty(known).description)
    assert "mix" in str(Uncertainty(assumed).description)


@pytest.mark.parametrize("has_locations", [True, False])
def test_inspections_correct_a_biased_curve_and_its_range(make_study, has_locations):
    rng = np.random.default_rng(0)
    east_m = np.arange(3000) * 3.0 if has_locations else None
    study = make_study(east_m, depth=np.full(3000, KOSHIMURA_MEDIAN_M), floors=1)
    states = np.where(np.arange(3000) % 4 == 0, rng.random(3000) < 0.9, -1)
    updated = update_prediction(predict_damage(KOSHIMURA, study.get_scenario_features()), states)
    assert updated.probabilities[states < 0, 1].mean() == pytest.approx(0.9, abs=0.03)
    low, high = compute_total_range(updated)
    assert low < 2700 < high


def test_ranges_narrow_only_near_inspections(uniform_prediction):
    def compute_district_widths(prediction):
        table = Impact(Uncertainty(prediction), Costs()).aggregate_by("district")
        return table["at_least_1_high"] - table["at_least_1_low"]

    before = with_measured_error(uniform_prediction, SharedError(0.6, 0.1, 20))
    states = np.full(2000, -1)
    states[:1000:4] = np.arange(250) % 2
    after = update_prediction(before, states)
    width_ratio = compute_district_widths(after) / compute_district_widths(before)
    assert width_ratio["D2"] < 0.6
    assert width_ratio["D8"] > 0.95
