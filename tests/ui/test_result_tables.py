"""Long result tables, and the display names of uses."""

import numpy as np
import pytest

from tests.support.pages import make_workspace, render_page
from tsunami_core.i18n.messages import current_language
from tsunami_core.reporting.tables import format_group_name
from tsunami_core.study import open_study

pytestmark = pytest.mark.usefixtures("patched_streamlit")


@pytest.mark.parametrize("district_count", [50, 1000])
def test_long_table_sends_numbers_for_sorting(write_input, district_count):
    rows = "".join(
        f"D{index // 5},4,wood,1,{1e6 * (1 + index // 5)}\n" for index in range(5 * district_count)
    )
    study = open_study(write_input("a.csv", "district,depth,structure,floors,value\n" + rows))
    app = render_page(make_workspace(study), "impact", {"impact-tab": "district"})
    costs = app.dataframe[0].value["Repair cost"].to_numpy()
    assert np.isclose(costs[:-1].sum(), study.impact().town["cost"])


def test_only_known_uses_are_translated():
    current_language.set("ja")
    # "Home" is a message of the catalog, but here it is the user's text.
    assert [format_group_name("use", name) for name in ("school", "Home")] == ["学校", "Home"]
    assert format_group_name("district", "school") == "school"
