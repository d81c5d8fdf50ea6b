"""Load test of one local server: `python -m benchmarks.load [--minutes 3]`.

Eight concurrent sessions each upload a different demo, train a model, and alternate between the
Fragility and Map pages until the deadline. Every displayed total is compared with the Python API's.
Two further measurements are the latency during training and the memory over repeated uploads.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.timing import time_call
from tests.support.browser import DashboardDriver, launch_chromium, run_server
from tsunami_core.demo.generate import write_demo
from tsunami_core.evaluation.scoring import train
from tsunami_core.recipes import make_recipe
from tsunami_core.study import open_study

_SESSION_COUNT = 8
_UPLOAD_COUNT = 40
_LARGE_BUILDING_COUNT = 60_000
_MAX_MINUTES = 30
# All training jobs share one interpreter, which shares the cores with the browsers.
_TRAINING_TIMEOUT_MS = 600_000


class _ExpectedTotals(NamedTuple):
    """The text on the Map page with the published curves and with the trained model."""

    published: str
    trained: str


def _read_resident_memory_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024


def _compute_expected_totals(directory: Path) -> _ExpectedTotals:
    study = open_study(directory / "buildings.gpkg", depth=directory / "depth.tif")
    model = train(make_recipe(study.survey), study.survey, score=False)
    return _ExpectedTotals(
        published=f"comes to {study.prediction().expected(5):,.1f}.",
        trained=f"comes to {study.prediction(model).expected(5):,.1f}.",
    )


def _upload_demo(driver: DashboardDriver, directory: Path) -> None:
    driver.navigate_to("Data")
    driver.upload_files("files", directory / "buildings.gpkg")
    driver.upload_files("files", directory / "depth.tif")


def _time_navigation(driver: DashboardDriver, page_name: str) -> float:
    return time_call(lambda: driver.navigate_to(page_name))[0]


def _run_session(
    url: str, deadline: float, directory: Path, expected: _ExpectedTotals
) -> list[float]:
    """Returns the seconds of each page switch. `deadline` is a value of `time.monotonic`."""
    with launch_chromium() as browser:
        driver = DashboardDriver(browser, url)
        _upload_demo(driver, directory)
        driver.navigate_to("Map")
        driver.assert_text(expected.published)
        driver.navigate_to("Model")
        driver.click_button("Train")
        driver.assert_text("Held-out zones: hit rate", _TRAINING_TIMEOUT_MS)
        latencies: list[float] = []
        while not latencies or time.monotonic() < deadline:
            latencies.append(_time_navigation(driver, "Fragility"))
            driver.select_option("Compare values of", "Floors")
            driver.page.get_by_role("slider").last.press("ArrowRight")
            driver.wait_until_idle()
            latencies.append(_time_navigation(driver, "Map"))
            driver.assert_text(expected.trained)
        return latencies


def _report_concurrent_sessions(url: str, directories: list[Path], minutes: float) -> None:
    expected_totals = list(map(_compute_expected_totals, directories))
    run_session = partial(_run_session, url, time.monotonic() + 60 * minutes)
    with ThreadPoolExecutor(len(directories)) as pool:
        duration_s, session_latencies = time_call(
            lambda: list(pool.map(run_session, directories, expected_totals))
        )
    latencies = np.concatenate(session_latencies)
    print(f"{len(directories)} browsers for {duration_s:.0f} s: no error, and every total matched.")
    print(
        f"{len(latencies)} page switches: median {np.median(latencies):.1f} s, "
        f"maximum {latencies.max():.1f} s.",
        flush=True,
    )


def _report_latency_during_training(url: str, small_directory: Path, large_directory: Path) -> None:
    with launch_chromium() as browser:
        training_driver = DashboardDriver(browser, url)
        measured_driver = DashboardDriver(browser, url)
        for driver, directory in (
            (training_driver, large_directory),
            (measured_driver, small_directory),
        ):
            _upload_demo(driver, directory)
            driver.navigate_to("Model")

        def measure_median_latency() -> float:
            page_names = ("Impact", "Model") * 3
            return float(np.median([_time_navigation(measured_driver, n) for n in page_names]))

        idle_s = measure_median_latency()
        training_driver.click_button("Train")
        busy_s = measure_median_latency()
        is_training = training_driver.page.get_by_test_id("stProgress").count() > 0
        assert is_training, "training finished before the latency was measured"
        training_driver.click_button("Cancel")
    print(
        f"Page switch: {idle_s:.2f} s on an idle server, {busy_s:.2f} s during training.",
        flush=True,
    )


def _report_upload_memory(directory: Path) -> None:
    memory_mb = []
    with run_server() as (url, pid), launch_chromium() as browser:
        driver = DashboardDriver(browser, url)
        driver.navigate_to("Data")
        for _upload in range(_UPLOAD_COUNT):
            driver.upload_files("files", directory / "buildings.gpkg")
            memory_mb.append(_read_resident_memory_mb(pid))
    print(
        f"A new server's MB after each upload of {_LARGE_BUILDING_COUNT:,} footprints:", *memory_mb
    )


def _write_demo(parent_directory: str, building_count: int, seed: int) -> Path:
    directory = Path(parent_directory) / str(seed)
    directory.mkdir()
    write_demo(directory, building_count, seed)
    return directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    minutes = min(parser.parse_args().minutes, _MAX_MINUTES)
    with TemporaryDirectory() as directory, run_server() as (url, _pid):
        small_directories = [
            _write_demo(directory, 1500 + 100 * seed, seed) for seed in range(_SESSION_COUNT)
        ]
        large_directory = _write_demo(directory, _LARGE_BUILDING_COUNT, seed=_SESSION_COUNT)
        _report_concurrent_sessions(url, small_directories, minutes)
        _report_latency_during_training(url, small_directories[0], large_directory)
        _report_upload_memory(large_directory)


if __name__ == "__main__":
    main()
