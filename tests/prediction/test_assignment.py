"""State assignment: the most probable state, and Methods 1 and 2 of Vescovo et al. 2023."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support import references
from tests.support.curves import SUPPASRI
from tsunami_core.building_tables import prediction_table
from tsunami_core.errors import InputError
from tsunami_core.prediction.assignment import assign_by_coast_distance, sample_states
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model

BUILDING_STRATEGY = st.tuples(
    st.floats(0.01, 3), st.integers(0, 1), st.integers(0, 500_000) | st.just(np.nan)
)


@given(st.lists(BUILDING_STRATEGY, min_size=1, max_size=150))
def test_method_1_preserves_bin_totals_and_orders_states_by_distance(buildings):
    table = pd.DataFrame(buildings, columns=["depth", "class", "distance"])
    table["distance"] /= 8

    def compute_probabilities(class_index, depth_m):
        curves = [("lognormal", class_index / 2 + mu, 0.6) for mu in (-1, 0, 0.5)]
        return references.compute_state_probabilities(depth_m, curves)

    def predict_rows(rows, depths_m):
        classes = table["class"].iloc[rows]
        return np.array(list(map(compute_probabilities, classes, depths_m, strict=True)))

    columns = [table[name].to_numpy() for name in table]
    table["state"] = assign_by_coast_distance(*columns, predict_rows)
    for (_bin, class_index), group in table.groupby([table["depth"] // 0.5, "class"]):
        expected = len(group) * np.array(compute_probabilities(class_index, group["depth"].mean()))
        assert np.abs(np.bincount(group["state"], minlength=4) - expected).max() < 1
        nearest_first = group.sort_values(["distance", "state"], ascending=[True, False])
        assert nearest_first["state"].is_monotonic_decreasing


@given(st.lists(st.integers(0, 20), min_size=2, max_size=7).filter(any), st.integers(0, 1000))
def test_method_2_frequencies_converge_to_the_probabilities(weights, seed):
    row_count = 40_000
    probabilities = np.array(weights) / sum(weights)
    matrix = np.tile(probabilities, (row_count, 1))
    states = sample_states(matrix, seed)
    frequencies = np.bincount(states, minlength=len(probabilities)) / row_count
    standard_errors = np.sqrt(probabilities * (1 - probabilities) / row_count)
    assert (np.abs(frequencies - probabilities) <= 5 * standard_errors).all()
    assert (states == sample_states(matrix, seed)).all()


@pytest.mark.parametrize("structure", ["RC", None])
def test_method_1_groups_by_floors_for_known_and_assumed_structures(make_study, structure):
    floors = np.tile([1, 3], 200)
    study = make_study(depth=5.0, floors=floors, structure=structure, Distance=np.arange(400.0))
    assumptions = Assumptions((StructureMix({"RC": 1}),), assign="method-1")
    prediction = predict_damage(SUPPASRI, study.get_scenario_features(), assumptions)
    for is_in_group in (floors == 1, floors == 3):
        counts = np.bincount(prediction.states[is_in_group], minlength=7)
        assert_allclose(counts, prediction.probabilities[is_in_group].sum(axis=0), atol=1)


@pytest.mark.parametrize("method", ["most-probable", "method-1", "method-2"])
def test_dry_building_is_undamaged_and_unknown_depth_has_no_state(make_study, method):
    features = make_study(depth=[0, None, 28], structure="wood", Distance=1).get_scenario_features()
    prediction = predict_damage(SUPPASRI, features, Assumptions(assign=method))
    assert prediction.states.tolist() == [0, -1, 6]


def test_dry_building_is_undamaged_on_a_scale_without_an_undamaged_state(make_study):
    damage = ["minor", "destroyed", "minor", "minor", "destroyed", "destroyed"] * 5
    study = make_study(depth=[0, *np.tile([1.0, 2, 1.5, 3, 4, 5], 5)], damage=[None, *damage])
    model = fit_model(make_recipe(study.survey, "ordinal"), study.survey)
    assert prediction_table(study.prediction(model))["predicted_state"][0] == "no damage"


def test_method_1_rejects_a_forest(demo, demo_forest):
    assumptions = Assumptions(assign="method-1")
    with pytest.raises(InputError, match="Method 1 works with"):
        _states = predict_damage(demo_forest, demo.get_scenario_features(), assumptions).states
