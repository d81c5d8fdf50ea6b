"""The first click on the demo after the server starts, against a later visitor's click."""

import time
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import Browser

from benchmarks.timing import BenchmarkRow
from tests.support.browser import TIMEOUT_MS, launch_chromium, run_server
from tsunami_core.demo.disk_cache import load_demo_study

_READING_TIMES_S = (3, 0)
_RUN_COUNT = 3
_IS_MAP_PAGE_READY_JS = """() => document.querySelector('[data-test-script-state="notRunning"]')
    && document.querySelector('[class*="st-key-map-"] canvas')"""


def _time_click(browser: Browser, url: str, reading_time_s: float) -> float:
    """From the click until the Map page has run and has its canvas."""
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(url)
        button = page.get_by_role("button", name="Try the demo town")
        button.wait_for()
        page.wait_for_timeout(1000 * reading_time_s)
        start = time.perf_counter()
        button.click()
        page.wait_for_function(_IS_MAP_PAGE_READY_JS, polling=20)
        return time.perf_counter() - start


def run_benchmarks() -> Iterator[BenchmarkRow]:
    load_demo_study()  # as the installation does
    with launch_chromium() as browser:
        for reading_time_s in _READING_TIMES_S:
            durations = []
            for _run in range(_RUN_COUNT):
                with run_server() as (url, _pid):
                    first_s = _time_click(browser, url, reading_time_s)
                    durations.append((first_s, _time_click(browser, url, max(_READING_TIMES_S))))
            when = f"after {reading_time_s} s on the home page" if reading_time_s else "at once"
            yield BenchmarkRow(
                f"First click on the demo after a start, {when}",
                "a later click",
                *map(median, zip(*durations, strict=True)),
                max_ratio=2,
            )
