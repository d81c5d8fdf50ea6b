"""End-to-end workflows of the dashboard, in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import run_server
from tsunami_core.plotting import style

LIGHTEST_RGB = style.parse_color(style.DAMAGE_COLORS[0])
DARKEST_RGB = style.parse_color(style.DAMAGE_COLORS[-1])
DRY_RGB = style.parse_color(style.DRY_COLOR)


def get_curve_data(driver):
    plot = driver.page.locator(".js-plotly-plot").first
    expect(plot.locator(".scatterlayer path").first).to_be_attached()
    return plot.evaluate("plot => JSON.stringify(plot.data.map(trace => trace.y))")


def load_fort_myers(driver, shared):
    directory = shared / "real" / "fort_myers_beach"
    driver.click_button("I have a damage survey")
    driver.upload_files("files", directory / "survey.csv")
    driver.upload_files("files", directory / "coastline.geojson")


def load_seaside(driver, shared):
    directory = shared / "real" / "seaside"
    driver.click_button("I have a hazard map")
    driver.upload_files("files", directory / "buildings.zip")
    driver.upload_files("files", directory / "depth_500yr.tif")


def test_model_trained_on_upload_predicts_equally_in_another_session(
    open_dashboard, shared, tmp_path
):
    driver = open_dashboard()
    load_fort_myers(driver, shared)
    assert driver.get_card_values() == ["3,408", "0", "0", "0"]
    driver.navigate_to("Features")
    driver.assert_text("Shielding by seawalls needs building locations, a coastline and seawalls")
    driver.select_option("Feature set", "ID0")
    driver.toggle_checkbox("Shielding by seaward buildings")
    driver.navigate_to("Model")
    driver.toggle_checkbox("Extra Trees")
    driver.assert_text("2,401 flooded, surveyed buildings")
    driver.click_button("Train")
    driver.assert_text("Held-out zones: hit rate")

    driver.navigate_to("Scores")
    held_out, random_split, baseline, _within_one = (
        float(card[:-1]) for card in driver.get_card_values()
    )
    assert held_out == pytest.approx(38.3, abs=2)
    assert random_split == pytest.approx(43.0, abs=2)
    assert baseline == 14.3

    driver.navigate_to("Fragility")
    initial_curves = get_curve_data(driver)
    driver.page.get_by_role("slider").first.press("PageUp")
    driver.page.wait_for_function(
        "old => JSON.stringify(document.querySelector('.js-plotly-plot')?.data?.map(t => t.y)) > ''"
        " && JSON.stringify(document.querySelector('.js-plotly-plot').data.map(t => t.y)) != old",
        arg=initial_curves,
    )
    assert driver.download_file("SVG", tmp_path).read_text().startswith("<svg")
    assert driver.download_file("PNG", tmp_path).read_bytes().startswith(b"\x89PNG")

    driver.navigate_to("Map")
    driver.assert_map_colors(LIGHTEST_RGB, style.parse_color(style.DAMAGE_COLORS[3]))
    predictions = pd.read_csv(driver.download_file("CSV", tmp_path))
    assert predictions.loc[predictions["damage"].isna(), "p_0"].notna().sum() == 1007
    driver.navigate_to("Model")
    model_path = driver.download_file("Download model", tmp_path)

    second_driver = open_dashboard()
    second_driver.assert_text("Nothing is loaded yet")
    load_fort_myers(second_driver, shared)
    second_driver.navigate_to("Model")
    second_driver.select_tab("Load a model file")
    second_driver.upload_files("model", model_path)
    second_driver.navigate_to("Map")
    pd.testing.assert_frame_equal(
        pd.read_csv(second_driver.download_file("CSV", tmp_path)), predictions
    )


def test_seaside_project_persists_across_reload_and_restart(open_dashboard, shared, tmp_path):
    driver = open_dashboard()
    load_seaside(driver, shared)
    assert driver.get_card_values() == ["3,315", "932", "420", "12"]
    driver.select_tab("Hazard maps")
    driver.click_button("Add a scenario")
    driver.upload_files("depth-1", shared / "real" / "seaside" / "depth_2500yr.tif")
    driver.navigate_to("Scenarios")
    driver.assert_text(re.compile(r"4,679\s*3,315\s*613.*4,679\s*4,079\s*2,746"))
    driver.navigate_to("Map")
    driver.assert_text("'collapsed or washed away' comes to 613.5")
    driver.assert_map_colors(LIGHTEST_RGB, DRY_RGB, style.parse_color(style.UNKNOWN_COLOR))
    driver.select_option("Colour by", "Predicted state")
    card_values = driver.get_card_values()

    driver.page.reload()
    driver.assert_text("Most probable state")
    assert driver.get_card_values() == card_values
    project_path = driver.download_file("Save project", tmp_path)
    truncated_path = tmp_path / "damaged.tdproject"
    truncated_path.write_bytes(project_path.read_bytes()[:5000])

    with run_server() as (restarted_url, _process_id):
        second_driver = open_dashboard(restarted_url)
        second_driver.upload_files("project", project_path)
        second_driver.upload_files("project", truncated_path)
        second_driver.assert_text("is cut short")
        second_driver.navigate_to("Map")
        assert second_driver.get_card_values() == card_values


def test_survey_without_locations_has_scores_and_curves_but_no_map(open_dashboard, shared):
    driver = open_dashboard()
    driver.click_button("I have a damage survey")
    driver.upload_files("files", shared / "real" / "samoa_2009" / "survey.csv")
    driver.navigate_to("Model")
    driver.click_button("Train")
    driver.assert_text("Held-out zones: hit rate")
    driver.navigate_to("Scores")
    assert float(driver.get_card_values()[0][:-1]) > float(driver.get_card_values()[2][:-1])
    driver.navigate_to("Fragility")
    assert len(get_curve_data(driver)) > 1000
    driver.navigate_to("Map")
    driver.assert_text("no map to draw, because the buildings have no locations")


def test_demo_opens_the_map_and_recoloring_preserves_the_viewport(open_dashboard):
    driver = open_dashboard()
    driver.click_button("Try the demo town")
    driver.assert_text("Damage map")
    driver.assert_text("Synthetic data")
    driver.assert_map_colors(LIGHTEST_RGB, DARKEST_RGB, DRY_RGB, min_pixels=300)
    scale_bar = driver.page.locator(".scale-bar")
    expect(scale_bar).to_have_text("1 km")

    driver.fill_input("Find a building by id", "B0000103")
    driver.assert_text("Why this building")
    expect(scale_bar).to_have_text("50 m")
    driver.page.get_by_role("button", name="Zoom out").click()
    expect(scale_bar).to_have_text("100 m")
    driver.select_option("Colour by", "Structure")
    driver.assert_map_colors(style.parse_color(style.CATEGORICAL_COLORS[0]), min_pixels=3000)
    expect(scale_bar).to_have_text("100 m")


@pytest.mark.parametrize(
    ("locale", "tour_label", "next_label"), [("en-US", "Tour", "Next"), ("ja-JP", "ツアー", "次へ")]
)
def test_tour_shows_ten_localized_steps(open_dashboard, locale, tour_label, next_label):
    driver = open_dashboard(locale=locale)
    driver.navigate_to(tour_label)
    titles = []
    for step in range(1, 11):
        driver.assert_text(f"{step} / 10")
        driver.wait_until_idle()
        titles.append(driver.main.locator("h1").inner_text())
        narration = driver.main.locator(".st-key-tour-words").inner_text()
        assert bool(re.search("[ぁ-ん]", narration)) == (locale == "ja-JP")
        if step == 3:
            driver.assert_map_colors(LIGHTEST_RGB, DARKEST_RGB)
        if step < 10:
            driver.click_button(next_label)
    assert len(set(titles)) == 10


def test_markup_is_escaped_on_pages_and_in_tooltips(open_dashboard, shared):
    driver = open_dashboard()
    driver.navigate_to("Data")
    driver.upload_files("files", shared / "awkward" / "markup_in_text.csv")
    driver.navigate_to("Impact")
    driver.select_tab("District")
    for name in ("=1+1", "<b>North</b>", "**Port**", "![x](y)"):
        driver.assert_text(name)
    driver.navigate_to("Map")
    driver.fill_input("Find a building by id", "002")
    driver.assert_text("District: <b>North</b>")
    map_element = driver.page.get_by_test_id("map")
    driver.assert_map_colors(LIGHTEST_RGB)
    box = map_element.bounding_box()
    tooltip = driver.page.locator(".deck-tooltip")
    for offset_px in np.tile([-1, 1], 30):  # software picking loses some moves
        driver.page.mouse.move(
            box["x"] + box["width"] / 2 + offset_px, box["y"] + box["height"] / 2
        )
        driver.page.wait_for_timeout(300)
        if tooltip.count() and tooltip.inner_text():
            break
    assert "District: <b>North</b>" in tooltip.inner_text()
    assert driver.main.locator("img[src='y']").count() == tooltip.locator("b").count() == 0


def test_navigation_and_upload_during_a_job_leave_no_stale_result(open_dashboard, shared):
    driver = open_dashboard()
    load_fort_myers(driver, shared)
    driver.navigate_to("Model")
    driver.click_button("Train")
    links = driver.page.get_by_test_id("stSidebarNav").get_by_role("link")
    for index in (6, 5, 7, 2, 10, 4, 6, 1):
        links.nth(index).click()
    driver.navigate_to("Data")
    driver.upload_files("files", shared / "awkward" / "clean.csv")
    driver.assert_text("Coastline was taken off")
    driver.navigate_to("Model")
    driver.select_tab("Published curves")
    driver.click_button("Use these curves")
    driver.navigate_to("Map")
    expect(driver.page.get_by_test_id("stProgress")).to_have_count(0)
    driver.assert_text("'collapsed or washed away' comes to 1.2")
