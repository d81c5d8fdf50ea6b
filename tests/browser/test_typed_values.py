"""A click that immediately follows typing, without Enter, uses the typed value."""

import math

import pytest
from playwright.sync_api import expect

from tsunami_core.models.curve_tables import (
    convert_rows_to_table,
    parse_curve_table,
)
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.project.view_settings import ViewSettings
from tsunami_core.resources import DATA
from tsunami_core.study import open_study

REPETITIONS = 20
RESULT_TIMEOUT_MS = 20_000
CURVE = {
    "source": "Initial",
    "im": "depth",
    "unit": "m",
    "distribution": "lognormal",
    "damage_state": 1.0,
    "mu": math.log(2),
    "sigma": 0.5,
}


@pytest.fixture
def driver(open_dashboard, tmp_path):
    study = open_study(DATA / "templates" / "buildings.csv").changed(
        view=ViewSettings(typed_curves=(CURVE,)),
    )
    path = tmp_path / "initial.tdproject"
    path.write_bytes(serialize_project(study.project))
    driver = open_dashboard()
    driver.main.locator("input[type=file]").set_input_files(path)
    driver.assert_text("12 buildings")
    driver.wait_until_idle()
    return driver


def click_immediately(driver, control, attempt):
    """Click without Playwright's stability checks, holding the button for 0 to 120 ms."""
    box = control.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    driver.page.mouse.click(x, y, delay=attempt % 4 * 40)


def type_in_first_cell(driver, text):
    """Type `text` as the first row's source, and leave the cell editor open."""
    box = driver.main.get_by_test_id("data-grid-canvas").bounding_box()
    cell_editor = driver.page.locator(".gdg-input")
    # A click selects the cell, or opens its editor if it is already selected.
    for _attempt in range(100):
        driver.page.mouse.click(box["x"] + 70, box["y"] + 52, delay=30)
        driver.page.wait_for_timeout(100)
        if cell_editor.is_visible():
            break
    cell_editor.fill(text)


@pytest.mark.parametrize(
    ("label", "contains_title"),
    [
        ("Save project", lambda path, title: read_project(path).title == title),
        ("Download the briefing", lambda path, title: title in path.read_text(encoding="utf-8")),
    ],
    ids=["project", "briefing"],
)
def test_download_has_the_typed_title(driver, label, contains_title):
    driver.navigate_to("Briefing")
    button = driver.page.get_by_role("button", name=label)
    for attempt in range(REPETITIONS):
        title = f"Town {attempt:02}"
        driver.page.get_by_label("Name of the town").fill(title)
        with driver.page.expect_download(timeout=RESULT_TIMEOUT_MS) as download:
            click_immediately(driver, button, attempt)
        assert contains_title(download.value.path(), title), title


# Two sessions, because a project holds at most 12 models.
@pytest.mark.parametrize("first_attempt", [0, 1])
def test_use_these_curves_has_the_typed_cell(driver, first_attempt):
    driver.navigate_to("Model")
    driver.select_tab("My own curves")
    button = driver.page.get_by_role("button", name="Use these curves")
    for attempt in range(first_attempt, REPETITIONS, 2):
        source = f"No {attempt:02}"
        type_in_first_cell(driver, source)
        click_immediately(driver, button, attempt)
        expect(driver.main.locator("h3")).to_have_text(source, timeout=RESULT_TIMEOUT_MS)


@pytest.mark.parametrize("destination", ["tab", "page"])
def test_open_cell_is_stored_before_navigation(driver, destination, tmp_path):
    driver.navigate_to("Model")
    driver.select_tab("My own curves")
    type_in_first_cell(driver, "Typed")
    if destination == "tab":
        driver.select_tab("Model file")
    else:
        driver.navigate_to("Impact")
        driver.navigate_to("Model")
    driver.select_tab("My own curves")
    expect(driver.main.get_by_test_id("glide-cell-1-0")).to_have_text("Typed")
    rows = read_project(driver.download_file("Save project", tmp_path)).view.typed_curves
    assert rows == (CURVE | {"source": "Typed"},)
    assert parse_curve_table(convert_rows_to_table(rows)).title == "Typed"
