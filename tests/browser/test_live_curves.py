"""The curves follow a held slider, and the downloads match the screen."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.pages import add_trained_model
from tsunami_core.demo.showcase import make_demo_project
from tsunami_core.plotting.curve_view import CurveView, make_frame
from tsunami_core.project.project_file import serialize_project
from tsunami_core.study import Study

FRAME_PATHS_JS = "[...document.querySelectorAll('.curve-frame path')].map(p => p.getAttribute('d'))"
# The pairs of texts that overlap, and the texts that extend beyond the figure or its legend.
LABEL_FAULTS_JS = """root => {
    const getBox = element => element.getBoundingClientRect();
    const texts = [...root.querySelectorAll('text')].filter(text => text.textContent.trim());
    const isOutside = (a, b) =>
        a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    return texts.flatMap((text, index) => [
        ...texts.slice(0, index).filter(other => overlap(getBox(text), getBox(other))),
        ...[root, text.closest('.legend')?.querySelector('.bg')]
            .filter(parent => parent && isOutside(getBox(text), getBox(parent))),
    ].map(other => [text.textContent, other.matches('text') ? other.textContent : 'clipped']));
}"""


@pytest.fixture(scope="module")
def study(demo_directory):
    return add_trained_model(Study(make_demo_project(demo_directory)), "hMLIT,NShArea,Distance,BS")


@pytest.fixture
def driver(open_dashboard, study, tmp_path):
    path = tmp_path / "trained.tdproject"
    path.write_bytes(serialize_project(study.project))
    driver = open_dashboard()
    driver.page.set_viewport_size({"width": 1280, "height": 720})
    driver.upload_files("project", path)
    driver.navigate_to("Fragility")
    driver.page.wait_for_selector(".legendtext")
    return driver


def get_slider_values(driver):
    texts = driver.page.locator(".curve-slider b").all_inner_texts()
    return [float(re.sub(r"[^\d.]", "", text)) for text in texts]


def drag_slider(driver, index, step_count):
    """Drag without releasing, and return the paths and the sentence at each step."""
    page = driver.page
    slider = page.get_by_role("slider").nth(index)
    slider.hover()
    expect(slider).to_have_attribute("aria-busy", "false")
    box = slider.bounding_box()
    page.mouse.down()
    figures = []
    for fraction in np.linspace(0.05, 0.7, step_count):
        page.mouse.move(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)
        figures.append((page.evaluate(FRAME_PATHS_JS), page.inner_text(".curve-sentence")))
    return figures


def compute_figure(study, fixed_value_sets):
    view = CurveView(study.get_population(study.model, {}), "NShArea")
    frame = make_frame(view.make_plot(fixed_value_sets))
    return [path["d"] for paths in frame["panels"].values() for path in paths], frame["sentence"]


def wait_for_server_figure(driver):
    expect(driver.page.locator(".curve-frame")).to_have_count(0)
    driver.wait_until_idle()
    driver.page.wait_for_selector(".legendtext")


def test_drag_shows_each_figure_and_the_release_reaches_downloads_and_reloads(
    driver, study, tmp_path
):
    page = driver.page
    figures = drag_slider(driver, 0, step_count=20)
    values = get_slider_values(driver)
    assert len({tuple(paths) for paths, _sentence in figures}) >= 15
    assert figures[-1] == compute_figure(study, [{"NShArea": value} for value in values])
    assert [float(text) for text in page.locator(".legendtext").all_text_contents()] == values
    # The band is the first path of both drawings, which must coincide on screen.
    get_box_js = "path => path.getBoundingClientRect().toJSON()"
    frame_box = page.locator(".curve-frame path").first.evaluate(get_box_js)

    page.mouse.up()
    table = pd.read_csv(driver.download_file("CSV", tmp_path))
    expected = study.get_population(study.model, {}).get_curves({"NShArea": values[0]}).middle
    assert table["probability"][: expected.size].tolist() == pytest.approx(expected.T.ravel())
    wait_for_server_figure(driver)
    assert page.inner_text(".curve-sentence") == figures[-1][1]
    plotly_box = page.locator(".scatterlayer .js-fill").first.evaluate(get_box_js)
    assert plotly_box == pytest.approx(frame_box, abs=1)
    page.reload()
    expect(page.locator(".curve-sentence")).to_have_text(figures[-1][1])
    expect(page.get_by_role("slider")).to_have_count(2)
    assert get_slider_values(driver) == values


def test_each_slider_uses_the_values_of_the_others(driver, study):
    page = driver.page
    driver.select_option("Also fix", "Distance")
    page.keyboard.press("Escape")
    expect(page.get_by_role("slider")).to_have_count(3)
    for index in (2, 1):
        figure = drag_slider(driver, index, step_count=3)[-1]
        *values, distance = get_slider_values(driver)
        fixed_value_sets = [{"NShArea": value, "Distance": distance} for value in values]
        assert figure == compute_figure(study, fixed_value_sets)
        expect(page.locator(".annotation").first).to_contain_text(f"coast {distance:,.0f} m")
        page.mouse.up()
        wait_for_server_figure(driver)


def test_keyboard_moves_the_curves_and_keeps_the_focus(driver, study):
    slider = driver.page.get_by_role("slider").first
    initial_index = int(slider.input_value())
    slider.focus()
    for _round in range(2):
        for _step in range(3):
            driver.page.keyboard.press("ArrowRight")
        values = get_slider_values(driver)
        driver.page.wait_for_function(
            "value => document.querySelector('.js-plotly-plot')?.layout?.meta['value-NShArea-0']"
            " === value",
            arg=values[0],
        )
        _paths, sentence = compute_figure(study, [{"NShArea": value} for value in values])
        expect(driver.page.locator(".curve-sentence")).to_have_text(sentence)
    assert int(slider.input_value()) == initial_index + 6


def test_exported_figure_has_no_clipped_label_without_the_web_font(driver, browser, tmp_path):
    svg = driver.download_file("SVG", tmp_path).read_text(encoding="utf-8")
    # The PNG is this SVG, drawn as an image, which can use only the system's fonts.
    assert "Source Sans" not in svg
    with browser.new_page() as blank_page:
        blank_page.set_content(svg)
        legend = [float(text) for text in blank_page.locator(".legendtext").all_text_contents()]
        assert legend == get_slider_values(driver)
        assert blank_page.locator("svg").first.evaluate(LABEL_FAULTS_JS) == []


def test_labels_do_not_overlap_at_any_screen_size(driver):
    page = driver.page
    plot = page.locator(".js-plotly-plot")
    box = plot.bounding_box()
    assert box["y"] + box["height"] <= 720
    driver.select_tab("4")
    for width, height in ((1280, 720), (820, 1180), (390, 844)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_timeout(1000)  # the sidebar's transition
        wait_for_server_figure(driver)
        assert plot.evaluate(LABEL_FAULTS_JS) == [], width
