"""From the files of a real tsunami to a briefing, with no depths and no model."""

import pandas as pd


def test_noto_files_lead_to_a_briefing(open_dashboard, shared, tmp_path):
    driver = open_dashboard()
    driver.click_button("A tsunami has just struck")
    driver.upload_files("files", *(shared / "real" / "noto_2024").iterdir())
    driver.assert_text("looks like a code for 'not surveyed'")
    driver.click_button("Use this order")
    driver.click_button("Estimate from these inspections")
    destroyed, flooded, _unassessed = (int(v.replace(",", "")) for v in driver.get_card_values())
    assert flooded == 2950
    assert 636 < destroyed < 636 + 270  # the confirmed ones, and some of those with no state
    driver.select_tab("Inspect next")
    field_list = pd.read_csv(driver.download_file("Field list", tmp_path))
    assert field_list["inspection_rank"].tolist() == list(range(1, 101))
    field_list.assign(damage=1).to_csv(tmp_path / "day2.csv", index=False)
    driver.upload_files("inspections", tmp_path / "day2.csv")
    driver.assert_text("Inspected: 2,780 of 2,950 flooded buildings, with 736")
    driver.select_tab("Progress")
    driver.assert_text("for the sample's share")
    driver.navigate_to("Briefing")
    html = driver.download_file("Download the briefing", tmp_path).read_text("utf-8")
    assert "Inspections alone" in html
    assert "2,950 of 14,087" in html
