"""Joins of survey rows to footprints."""

import numpy as np

from tests.support.inputs import get_finding_rows, read_inventory
from tsunami_core.exposure.joining import join_survey


def test_location_join_matches_most_of_fort_myers_beach(shared, fort_myers):
    footprints = read_inventory(shared / "real" / "fort_myers_beach" / "footprints.geojson")
    joined = join_survey(fort_myers.inventory, footprints, "location")
    assert joined.values["id"][:3408].tolist() == fort_myers.inventory.values["id"].tolist()
    unmatched_rows = get_finding_rows(joined, "matched no footprint")
    assert 0.03 < len(unmatched_rows) / 3408 < 0.05
    assert joined.geometry.has_location[unmatched_rows].all()
    assert len(joined) == 3408 + len(get_finding_rows(joined, "matched no survey row"))


def test_id_join_keeps_and_reports_unmatched_rows(write_input, buildings):
    text = "id,damage,floors\n001,1,5\n2,2,\n003,3,\n003,4,\n099,1,\n"
    survey = read_inventory(write_input("survey.csv", text))
    joined = join_survey(survey, read_inventory(write_input("a.gpkg", buildings)), "id")
    np.testing.assert_equal(joined.values["floors"].to_numpy(), [5, 1, 3, 3, np.nan, 2, 1, 2])
    assert get_finding_rows(joined, "leading zeros") == [1]
    assert get_finding_rows(joined, "Several survey rows") == [2, 3]
    assert get_finding_rows(joined, "no footprint") == [4]
    assert get_finding_rows(joined, "no survey row") == [5, 6, 7]
    assert joined.geometry.has_location.tolist() == [True] * 4 + [False] + [True] * 3
