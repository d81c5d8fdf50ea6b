"""The columns of the exported prediction."""

import pytest

from tsunami_core.building_tables import prediction_table


def test_exceedance_columns_follow_the_predicted_state_and_sum_to_the_totals(seaside):
    table = prediction_table(seaside.prediction())
    names = [f"p_at_least_{state}" for state in range(1, 7)]
    start = table.columns.get_loc("predicted_state") + 1
    assert table.columns[start : start + 6].tolist() == names
    totals = seaside.impact().town[[name.removeprefix("p_") for name in names]]
    assert table[names].sum().tolist() == pytest.approx(totals.tolist())
    assert table["p_at_least_5"].sum() == pytest.approx(613.5, abs=0.05)
    assert (table["p_at_least_1"].isna() == table["status"].isin(["unknown", "outside"])).all()
