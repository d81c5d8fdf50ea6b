"""Updates of a prediction from inspected buildings. State -1 marks an uninspected building."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tsunami_core.building_tables import prediction_table
from tsunami_core.errors import InputError
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.prediction.inspections import update_prediction


def test_update_follows_nearby_inspections_and_fades_with_distance(uniform_prediction):
    states = np.full(2000, -1)
    states[:1200:2] = np.arange(600) % 2
    states[200:300:2] = 1
    states[700:800:2] = 0
    probability = update_prediction(uniform_prediction, states).probabilities[:, 1]
    assert probability[251] > 0.8
    assert probability[751] < 0.2
    assert_allclose(probability[1600:], 0.5, atol=0.08)
    assert (probability[states >= 0] == states[states >= 0]).all()


def test_inspected_buildings_outside_the_flood_show_their_state_and_are_not_counted(make_study):
    prediction = make_study(depth=[0, None, 1, 2], floors=1).prediction()
    updated = update_prediction(prediction, np.array([5, 3, 6, 0]))
    table = prediction_table(updated)
    assert table["predicted_state"].tolist() == ["collapsed", "major", "washed away", "no damage"]
    assert table["status"].tolist() == ["dry", "unknown", "wet", "wet"]
    assert updated.expected(5) == 1


def test_targeted_inspections_give_a_range_from_the_confirmed_count(uniform_prediction):
    states = np.where(np.arange(2000) % 20 == 0, np.arange(2000) % 100 > 0, -1)
    totals = Impact(Uncertainty(update_prediction(uniform_prediction, states, True)), Costs()).town
    assert totals["at_least_1_low"] == 80
    assert totals["at_least_1"] == pytest.approx(1600, rel=0.03)


def test_update_requires_a_flooded_inspection_and_preserves_statuses(make_study):
    prediction = make_study(depth=[0, None, 1, 2], floors=1).prediction()
    with pytest.raises(InputError, match="No flooded building"):
        update_prediction(prediction, np.array([0, 3, -1, -1]))
    updated = update_prediction(prediction, np.array([-1, -1, 6, -1]))
    assert_allclose(updated.probabilities[:3, [0, 6]], [[1, 0], [np.nan] * 2, [0, 1]])
    assert updated.probabilities[3].sum() == pytest.approx(1)
    assert updated.probabilities[3].min() >= 0
    assert updated.exceedance[3, 4] > prediction.exceedance[3, 4]
