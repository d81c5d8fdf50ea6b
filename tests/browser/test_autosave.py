"""Projects across a killed server, and the home page's list of them."""

import os
import signal
import sqlite3
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import DASHBOARD_COMMAND, run_server
from tsunami_core import read_project


class RestartableServer:
    def __init__(self, directory):
        self.directory = directory
        self.stack = ExitStack()
        self.start_server()

    def start_server(self):
        *command, port_option = DASHBOARD_COMMAND
        command += ["--data-directory", str(self.directory), port_option]
        self.url, self.process_id = self.stack.enter_context(run_server(command))

    def kill_server(self):
        os.kill(self.process_id, signal.SIGKILL)
        self.stack.close()

    def reopen_page(self, driver):
        """Open the driver's address on a new server. Its port differs, which cookies ignore."""
        address = urlsplit(driver.page.url)
        self.start_server()
        driver.page.goto(f"{self.url}{address.path}?{address.query}")
        driver.page.wait_for_selector("h1")
        driver.wait_until_idle()


@pytest.fixture
def server(tmp_path):
    server = RestartableServer(tmp_path / "data")
    with server.stack:
        yield server


def load_survey(driver, demo_directory):
    driver.click_button("I have a damage survey")
    driver.upload_files("files", demo_directory / "buildings.gpkg")
    driver.upload_files("files", demo_directory / "depth.tif")


def read_results(driver, directory):
    """The key figures, and every setting, file and model."""
    driver.navigate_to("Impact")
    expect(driver.main.locator(".cards b").first).to_be_visible()
    return driver.get_card_values(), driver.download_file("Save project", directory).read_bytes()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timeout"
        time.sleep(0.001)


def test_project_survives_a_kill_after_an_upload_and_during_training(
    server, open_dashboard, demo_directory, tmp_path
):
    driver = open_dashboard(server.url)
    load_survey(driver, demo_directory)
    expected = read_results(driver, tmp_path)
    server.kill_server()
    server.reopen_page(driver)
    assert read_results(driver, tmp_path) == expected

    driver.navigate_to("Model")
    driver.click_button("Train")
    driver.assert_text("See the scores")
    driver.fill_input("Seed", "5")
    trained = read_results(driver, tmp_path)
    assert trained[0] != expected[0]
    driver.navigate_to("Model")
    driver.page.get_by_role("button", name="Train", exact=True).click()
    driver.assert_text("Training and testing")
    server.kill_server()
    server.reopen_page(driver)
    assert read_results(driver, tmp_path) == trained

    visitor = open_dashboard(driver.page.url)
    visitor.assert_text("This browser has no project at that address")
    visitor.navigate_to("Home")
    expect(visitor.main).not_to_contain_text("buildings.gpkg")


def test_project_survives_a_kill_during_a_save(server, open_dashboard, demo_directory, tmp_path):
    driver = open_dashboard(server.url)
    load_survey(driver, demo_directory)
    expected = read_results(driver, tmp_path)
    driver.navigate_to("Data")
    directory = server.directory / "projects"
    with closing(sqlite3.connect(directory / "projects.sqlite", autocommit=True)) as database:
        # An open read transaction holds the server at its commit, after it has written the file.
        database.execute("BEGIN")
        database.execute("SELECT * FROM projects").fetchall()
        uploader = driver.page.locator('[class*="st-key-upload-files-"] input[type=file]')
        uploader.first.set_input_files(demo_directory / "coastline.gpkg")
        wait_until((directory / "projects.sqlite-journal").exists)
        server.kill_server()
    assert len(list((directory / "blobs").iterdir())) == 3
    server.reopen_page(driver)
    assert read_results(driver, tmp_path) == expected
    assert len(list((directory / "blobs").iterdir())) == 2


def test_home_lists_projects_and_the_demo_replaces_none(open_dashboard, demo_directory, tmp_path):
    driver = open_dashboard()
    load_survey(driver, demo_directory)
    driver.upload_files("files", demo_directory / "coastline.gpkg")
    driver.click_button("Undo")
    for _press in range(2):
        driver.navigate_to("Home")
        driver.click_button("Try the demo town")
        driver.assert_text("12,000 buildings")
    driver.navigate_to("Home")
    rows = driver.main.locator('[class*="st-key-project-"]')
    expect(rows).to_have_count(1)

    driver.click_button("Rename")
    driver.fill_input("Project name", "East *Bay*")
    driver.page.keyboard.press("Escape")
    driver.click_button("Duplicate")
    expect(rows).to_contain_text(["East *Bay* (copy)", "East *Bay*"])
    driver.click_button("Delete")
    driver.click_button("Delete permanently")
    expect(rows).to_have_count(1)
    rows.get_by_role("button", name="Open").click()
    driver.assert_text("3,000 buildings")
    assert read_project(driver.download_file("Save project", tmp_path)).site.files == {}
    driver.click_button("Redo")
    assert "coastline" in read_project(driver.download_file("Save project", tmp_path)).site.files
