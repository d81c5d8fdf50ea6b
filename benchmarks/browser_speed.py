"""Latency of the dashboard in Chromium, against the pages of bare_app.py.

`python -m benchmarks.browser_speed` measures only the slider and the page switches.
"""

import json
import os
import re
import sys
import time
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Locator, Page

from benchmarks.timing import BenchmarkRow
from tests.support.browser import DASHBOARD_COMMAND, DashboardDriver, launch_chromium, run_server
from tsunami_core.demo.generate import write_demo
from tsunami_core.demo.showcase import make_demo_project
from tsunami_core.evaluation.scoring import train
from tsunami_core.plotting import style
from tsunami_core.project.project_file import serialize_project
from tsunami_core.recipes import make_recipe
from tsunami_core.study import Study

_BASELINE_COMMAND = (
    sys.executable,
    "-m",
    "streamlit",
    "run",
    "benchmarks/bare_app.py",
    "--server.headless=true",
    "--server.port",
)
_FIGURES_JS = """[...document.querySelectorAll('.js-plotly-plot')]
    .map(plot => ({data: plot.data, layout: plot.layout}))"""
# Sets window.redrawMs to the time from the next key press until different curves are painted.
_START_REDRAW_TIMER_JS = """() => {
    const getPaths = () => [...document.querySelectorAll(
        document.querySelector('.curve-frame') ? '.curve-frame path' : '.scatterlayer path'
    )].map(path => path.getAttribute('d')).join('');
    const previous = getPaths();
    window.redrawMs = undefined;
    addEventListener('keydown', ({timeStamp}) => {
        const check = () => ['', previous].includes(getPaths())
            ? requestAnimationFrame(check)
            : setTimeout(() => { window.redrawMs = performance.now() - timeStamp; });
        requestAnimationFrame(check);
    }, {once: true, capture: true});
}"""
_IS_PAGE_READY_JS = """([title, figureCount]) =>
    document.querySelector('h1')?.textContent.startsWith(title)
    && document.querySelectorAll('.js-plotly-plot:has(.main-svg), #deckgl-overlay').length
        >= figureCount
    && !document.querySelector('[data-stale="true"]')
    && !!document.querySelector('[data-test-script-state="notRunning"]')"""
_PAGE_TITLES = {
    "Model": "Model",
    "Scores": "Scores",
    "Fragility": "Fragility",
    "Impact": "Impact",
    "Map": "Damage map",
}


def _time_startup(browser: Browser, command: Sequence[str]) -> float:
    page = browser.new_page()
    start = time.perf_counter()
    with run_server(command) as (url, _pid), page:
        page.goto(url)
        page.wait_for_selector("h1")
        return time.perf_counter() - start


def _find_link(page: Page, page_name: str) -> Locator:
    name = re.compile(f"{page_name}$", re.IGNORECASE)
    return page.get_by_test_id("stSidebarNav").get_by_role("link", name=name)


def _dispatch_click(locator: Locator) -> None:
    """Click without Playwright's actionability checks, which would add to the duration."""
    locator.dispatch_event("click")


def _time_page_switch(driver: DashboardDriver, target: str, title: str, figure_count: int) -> float:
    """The median of three switches from the home page to `target`, which was already visited."""
    page = driver.page
    durations = []
    for _run in range(3):
        _dispatch_click(_find_link(page, "home"))
        driver.wait_until_idle()
        link = _find_link(page, target)
        start = time.perf_counter()
        _dispatch_click(link)
        page.wait_for_function(_IS_PAGE_READY_JS, arg=[title, figure_count])
        durations.append(time.perf_counter() - start)
        page.wait_for_timeout(300)
    return median(durations)


def _wait_for_frames(page: Page) -> None:
    page.wait_for_selector(".curve-slider")
    page.wait_for_selector('.curve-slider [aria-busy="true"]', state="detached")


def _time_slider(driver: DashboardDriver) -> tuple[float, list[dict]]:
    """The median seconds from a key press to painted curves, and the last two figures."""
    page = driver.page
    page.wait_for_selector(".js-plotly-plot .scatterlayer path", state="attached")
    page.get_by_role("slider").first.focus()
    durations, figures = [], []
    for _step in range(7):
        page.evaluate(_START_REDRAW_TIMER_JS)
        page.keyboard.press("ArrowRight")
        durations.append(page.wait_for_function("window.redrawMs").json_value() / 1000)
        page.wait_for_selector(".curve-frame", state="detached")
        driver.wait_until_idle()
        figures += page.evaluate(_FIGURES_JS)
    return median(durations), figures[-2:]


def _time_map_draw(page: Page, trigger: Callable[[], object], color: tuple[int, int, int]) -> float:
    """Seconds from calling `trigger` until `color` appears in the center of the map."""
    session = page.context.new_cdp_session(page)
    start = time.perf_counter()
    trigger()
    box = page.locator(".map-frame, .stDeckGlJsonChart").bounding_box()
    assert box is not None, "the map is not visible"
    clip = {
        "x": box["x"] + box["width"] / 4,
        "y": box["y"] + box["height"] / 2 - 40,
        "width": box["width"] / 2,
        "height": 80,
        "scale": 1,
    }
    for _attempt in range(1000):
        response = session.send("Page.captureScreenshot", {"clip": clip, "optimizeForSpeed": True})
        screenshot = Image.open(BytesIO(b64decode(response["data"]))).convert("RGB")
        pixels = np.asarray(screenshot).astype(int)
        if (np.abs(pixels - color).max(axis=2) <= 12).sum() >= 40:
            return time.perf_counter() - start
    raise AssertionError(f"color {color} is in none of 1,000 screenshots of the map")


def _open_project(browser: Browser, url: str, project_path: Path) -> DashboardDriver:
    driver = DashboardDriver(browser, url)
    driver.upload_files("project", project_path)
    # Computes the prediction before any timing, because the baseline's colors are precomputed too.
    driver.navigate_to("Impact")
    driver.page.wait_for_selector(".js-plotly-plot .main-svg")
    driver.wait_until_idle()
    return driver


def _time_recoloring(page: Page) -> float:
    durations = []
    for label, color in (
        ("Structure", style.CATEGORICAL_COLORS[0]),
        ("Predicted state", style.DAMAGE_COLORS[-1]),
        ("Distance to the coast", style.SEQUENTIAL_COLORS[3]),
    ):
        page.wait_for_timeout(2500)
        page.get_by_role("combobox", name="Colour by").click()
        page.keyboard.type(label)
        option = page.get_by_role("option", name=label).first
        option.hover()
        select_option = partial(_dispatch_click, option)
        durations.append(_time_map_draw(page, select_option, style.parse_color(color)))
    return median(durations)


def _time_product_map(browser: Browser, url: str, project_path: Path) -> tuple[float, float]:
    """Seconds for the first draw, and for recoloring."""
    page = _open_project(browser, url, project_path).page
    open_map = partial(_dispatch_click, _find_link(page, "Map"))
    first_draw_s = _time_map_draw(page, open_map, style.parse_color(style.DAMAGE_COLORS[0]))
    return first_draw_s, _time_recoloring(page)


def _time_baseline_map(browser: Browser, url: str) -> tuple[float, float]:
    """Seconds for the first draw, and for recoloring."""
    driver = DashboardDriver(browser, url)
    page = driver.page
    page.set_default_timeout(300_000)
    driver.navigate_to("preload")
    open_map = partial(_dispatch_click, _find_link(page, "map"))
    first_draw_s = _time_map_draw(page, open_map, (200, 0, 0))
    return first_draw_s, _time_map_draw(page, page.get_by_text("Recolor").click, (0, 0, 200))


def _measure_maps(url: str, baseline_url: str, project_path: Path) -> Iterator[BenchmarkRow]:
    """Each run uses a new browser, so that no script or shader is cached."""
    product_runs, baseline_runs = [], []
    for _run in range(5):
        with launch_chromium() as browser:
            product_runs.append(_time_product_map(browser, url, project_path))
        with launch_chromium() as browser:
            baseline_runs.append(_time_baseline_map(browser, baseline_url))
        print(f"maps: {product_runs[-1]}, {baseline_runs[-1]}", file=sys.stderr)
    first_draw_s, recoloring_s = np.median([product_runs, baseline_runs], axis=1).T
    baseline_name = "stock `st.pydeck_chart`, GeoJsonLayer"
    yield BenchmarkRow("The map's first draw", baseline_name, *first_draw_s, min_speedup=5)
    yield BenchmarkRow("Recolouring the map", baseline_name, *recoloring_s, min_speedup=20)


def _measure_slider(
    driver: DashboardDriver, baseline_driver: DashboardDriver, town: str, demo_directory: Path
) -> BenchmarkRow:
    start = time.perf_counter()
    _dispatch_click(_find_link(driver.page, "Fragility"))
    driver.page.wait_for_function(_IS_PAGE_READY_JS, arg=["Fragility", 1])
    first_draw_s = time.perf_counter() - start
    _wait_for_frames(driver.page)
    frames_s = time.perf_counter() - start
    print(f"{town}: first draw {first_draw_s:.2f} s, all frames {frames_s:.2f} s", file=sys.stderr)
    slider_s, figures = _time_slider(driver)
    (demo_directory / "slider.json").write_text(json.dumps(figures))
    driver.navigate_to("Home")  # stops the frames, which would slow the baseline
    baseline_driver.navigate_to("slider")
    return BenchmarkRow(
        f"Slider move to redrawn curves, {town}",
        "a bare slider and a ready figure",
        slider_s,
        _time_slider(baseline_driver)[0],
        min_speedup=4,
    )


def _measure_page_switch(
    driver: DashboardDriver, baseline_driver: DashboardDriver, page_name: str, demo_directory: Path
) -> BenchmarkRow:
    driver.navigate_to(page_name)
    page = driver.page
    page.wait_for_timeout(1000)  # the charts' scripts load after the script run
    figures = page.evaluate(_FIGURES_JS)
    has_map = page.locator(".map-frame, .stDeckGlJsonChart").count() > 0
    figure_count = len(figures) + has_map
    product_s = _time_page_switch(driver, page_name, _PAGE_TITLES[page_name], figure_count)
    driver.navigate_to("Home")
    (demo_directory / f"{page_name}.json").write_text(json.dumps(figures))
    (demo_directory / "page.json").write_text(json.dumps({"name": page_name, "has_map": has_map}))
    baseline_driver.navigate_to("figures")
    baseline_driver.page.wait_for_function(_IS_PAGE_READY_JS, arg=["Bare figures", figure_count])
    baseline_s = _time_page_switch(baseline_driver, "figures", "Bare figures", figure_count)
    baseline_driver.navigate_to("home")
    return BenchmarkRow(
        f"Switching to {page_name}, already computed",
        "a bare page with an empty map" if has_map else "a bare page with the same ready figures",
        product_s,
        baseline_s,
        max_ratio=1.5,
    )


def _measure_pages(url: str, baseline_url: str, project_path: Path) -> Iterator[BenchmarkRow]:
    demo_directory = project_path.parent
    with launch_chromium(use_webgl=False) as browser:
        baseline_driver = DashboardDriver(browser, baseline_url)
        driver = DashboardDriver(browser, url)
        driver.click_button("Try the demo town")
        driver.assert_text("12,000 buildings")
        driver.wait_until_idle()
        yield _measure_slider(driver, baseline_driver, "on the demo", demo_directory)
        driver.page.context.close()
        driver = _open_project(browser, url, project_path)
        yield _measure_slider(driver, baseline_driver, "100,000 buildings", demo_directory)
        for page_name in ("Model", "Scores", "Fragility", "Impact"):
            yield _measure_page_switch(driver, baseline_driver, page_name, demo_directory)
    with launch_chromium() as browser:
        driver = _open_project(browser, url, project_path)
        baseline_driver = DashboardDriver(browser, baseline_url)
        yield _measure_page_switch(driver, baseline_driver, "Map", demo_directory)


def _measure_startup() -> BenchmarkRow:
    with launch_chromium() as browser:
        runs = [
            [_time_startup(browser, command) for command in (DASHBOARD_COMMAND, _BASELINE_COMMAND)]
            for _run in range(3)
        ]
    durations = np.median(runs, axis=0)
    return BenchmarkRow("Start to home page", "a bare Streamlit app", *durations, max_ratio=2)


def _write_project(demo_directory: Path) -> Path:
    study = Study(make_demo_project(demo_directory))
    model = train(make_recipe(study.survey), study.survey)
    project_path = demo_directory / "demo.tdproject"
    project_path.write_bytes(serialize_project(study.project.with_model(model)))
    return project_path


def run_benchmarks(demo_directory: Path, only_pages: bool = False) -> Iterator[BenchmarkRow]:
    os.environ["BENCHMARK_DIRECTORY"] = str(demo_directory)
    project_path = _write_project(demo_directory)
    if not only_pages:
        yield _measure_startup()
    with run_server() as (url, _pid), run_server(_BASELINE_COMMAND) as (baseline_url, _):
        yield from _measure_pages(url, baseline_url, project_path)
        if not only_pages:
            yield from _measure_maps(url, baseline_url, project_path)


def main() -> None:
    with TemporaryDirectory() as directory:
        write_demo(Path(directory), 100_000, seed=7)
        for row in run_benchmarks(Path(directory), only_pages=True):
            print(row, flush=True)


if __name__ == "__main__":
    main()
