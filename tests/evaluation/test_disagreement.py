"""Disagreement between the predictions of several models."""

import numpy as np
from numpy.testing import assert_allclose

from tests.support.curves import KOSHIMURA, SUPPASRI
from tsunami_core.evaluation.disagreement import compute_disagreement
from tsunami_core.prediction.result import predict_damage


def test_district_totals_sum_to_the_overall_total_with_a_missing_district(make_study):
    study = make_study(depth=[2.0, 3.0, 4.0, None], district=["A", "A", None, "B"])
    suppasri = predict_damage(SUPPASRI, study.get_scenario_features())
    koshimura = predict_damage(KOSHIMURA, study.get_scenario_features())
    result = compute_disagreement([suppasri, koshimura], [5, 1], ["Suppasri", "Koshimura"])
    assert_allclose(result.totals.iloc[0], [suppasri.expected(5), koshimura.expected(1)])
    assert_allclose(result.totals.iloc[1:].sum(), result.totals.iloc[0])
    assert_allclose(
        result.probability_range, np.abs(suppasri.exceedance[:, 4] - koshimura.exceedance[:, 0])
    )
