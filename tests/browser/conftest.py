"""A Chromium and a dashboard server for the browser tests."""

import os

import pytest

from tests.support.browser import CHROMIUM, DashboardDriver, launch_chromium, run_server


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        assert not os.environ.get("CI"), "CI must run the browser tests"
        pytest.skip("no chromium on PATH, and CHROMIUM does not name a browser")
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server_url(browser):
    with run_server() as (url, _process_id):
        yield url


@pytest.fixture
def open_dashboard(browser, server_url):
    """Open a new browser session. On teardown, assert that none requested an external URL."""
    drivers = []

    def create_driver(url=server_url, locale="en-US"):
        drivers.append(DashboardDriver(browser, url, locale))
        return drivers[-1]

    yield create_driver
    for driver in drivers:
        driver.page.context.close()
    assert [url for driver in drivers for url in driver.list_external_requests()] == []
