"""The layout on a projector, a tablet and a phone."""

import pytest
from playwright.sync_api import expect

PROJECTOR = {"width": 1280, "height": 720}


@pytest.mark.parametrize(("locale", "tour_label"), [("en-US", "Tour"), ("ja-JP", "ツアー")])
def test_tour_fits_a_projector(open_dashboard, locale, tour_label):
    driver = open_dashboard(locale=locale)
    driver.page.set_viewport_size(PROJECTOR)
    driver.navigate_to(tour_label)
    for step in range(1, 11):
        driver.assert_text(f"{step} / 10")
        driver.wait_until_idle()
        assert driver.main.evaluate("main => main.scrollHeight - main.clientHeight") == 0, step
        driver.page.keyboard.press("ArrowRight")


def test_sidebar_controls_are_visible_and_lang_follows_the_menu(open_dashboard):
    driver = open_dashboard()
    driver.page.set_viewport_size(PROJECTOR)
    driver.click_button("Try the demo town")
    driver.assert_text("Damage map")
    driver.navigate_to("Scores")
    sidebar = driver.page.get_by_test_id("stSidebar")
    expect(driver.page.locator("html")).to_have_attribute("lang", "en")
    driver.select_option("Language", "日本語")
    expect(driver.page.locator("html")).to_have_attribute("lang", "ja")
    for control in (
        sidebar.get_by_role("combobox"),
        sidebar.get_by_test_id("stDownloadButton"),
        sidebar.get_by_test_id("stSidebarNavLink").last,
    ):
        expect(control).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("width_px", [820, 390])
def test_sidebar_collapses_after_navigation_on_a_narrow_screen(open_dashboard, width_px):
    driver = open_dashboard()
    driver.page.set_viewport_size({"width": width_px, "height": 844})
    sidebar = driver.page.get_by_test_id("stSidebar")
    expect(sidebar).to_have_attribute("data-collapsed", "true")
    driver.page.get_by_test_id("stExpandSidebarButton").click()
    sidebar.get_by_role("link", name="Scores").click()
    driver.assert_text("Model card")
    expect(sidebar).to_have_attribute("data-collapsed", "true")
