"""A local dashboard server and a Playwright driver for it, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import URLError
from urllib.request import urlopen

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from tsunami_ui.state.store import DIRECTORY_VARIABLE

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
DASHBOARD_COMMAND = (sys.executable, "-m", "tsunami_ui", "serve", "--no-browser", "--port")
TIMEOUT_MS = int(os.environ.get("TIMEOUT_MS", 180_000))
expect.set_options(timeout=60_000)


@contextmanager
def run_server(
    command: Sequence[str] = DASHBOARD_COMMAND, cwd: Path | None = None
) -> Iterator[tuple[str, int]]:
    """Run `command` with a free port as its last argument. Yields the URL and the process id."""
    with socket.socket() as probe:
        probe.bind(("localhost", 0))
        port = probe.getsockname()[1]
    with TemporaryDirectory() as data_directory:
        server = subprocess.Popen(
            [*command, str(port)],
            cwd=cwd,
            stdout=2,  # stderr: Streamlit prints the tracebacks of page exceptions to stdout
            env=os.environ | {DIRECTORY_VARIABLE: data_directory},
        )
        try:
            _wait_until_healthy(f"http://localhost:{port}/_stcore/health", server)
            yield f"http://localhost:{port}", server.pid
        finally:
            server.terminate()
            server.wait(60)


def _wait_until_healthy(health_url: str, server: subprocess.Popen) -> None:
    for _attempt in range(3000):
        try:
            return urlopen(health_url).close()
        except URLError:
            if server.poll() is not None:
                break
            time.sleep(0.02)
    raise RuntimeError(
        f"the server did not answer at {health_url}; its exit code is {server.poll()}"
    )


@contextmanager
def launch_chromium(use_webgl: bool = True) -> Iterator[Browser]:
    """Maps need WebGL, whose software renderer takes about 130 ms to paint any frame."""
    webgl_flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    flags = [*(webgl_flags if use_webgl else ["--disable-gpu"]), "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


class DashboardDriver:
    """One dashboard session, in a separate browser context."""

    def __init__(self, browser: Browser, url: str, locale: str = "en-US") -> None:
        self.page: Page = browser.new_context(
            viewport={"width": 1440, "height": 900}, locale=locale
        ).new_page()
        self.page.set_default_timeout(TIMEOUT_MS)
        self.requests: list[str] = []
        self.page.context.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.page.wait_for_selector("h1")
        self.wait_until_idle()

    @property
    def main(self) -> Locator:
        return self.page.get_by_test_id("stMain")

    def wait_until_idle(self) -> None:
        """Wait until the script run has finished, and fail if the page shows an exception."""
        expect(self.page.locator("[data-click-deferred]")).to_have_count(0, timeout=TIMEOUT_MS)
        self.page.wait_for_timeout(350)
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')
        expect(self.page.locator('[data-stale="true"]')).to_have_count(0)
        assert not self.page.get_by_test_id("stException").count()

    def assert_text(self, text: str | re.Pattern[str], timeout_ms: int = TIMEOUT_MS) -> None:
        expect(self.main).to_contain_text(text, timeout=timeout_ms)

    def navigate_to(self, page_name: str) -> None:
        link = self.page.get_by_test_id("stSidebarNav").get_by_role(
            "link", name=re.compile(f"{page_name}$")
        )
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        self.wait_until_idle()

    def click_button(self, label: str) -> None:
        self.page.get_by_role(
            "button", name=re.compile(f"(^| ){re.escape(label)}( |$)")
        ).first.click()
        self.wait_until_idle()

    def select_tab(self, name: str) -> None:
        self.main.get_by_test_id("stButtonGroup").get_by_text(name).first.click()
        self.wait_until_idle()

    def toggle_checkbox(self, label: str) -> None:
        self.page.locator("label").filter(
            has=self.page.get_by_text(label, exact=True)
        ).first.click()
        self.wait_until_idle()

    def select_option(self, label: str, option: str) -> None:
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option).first.click()
        self.wait_until_idle()

    def fill_input(self, label: str, text: str) -> None:
        field = self.page.get_by_label(label, exact=True).first
        field.fill(text)
        field.press("Enter")
        self.wait_until_idle()

    def upload_files(self, uploader_key: str, *files: Path) -> None:
        """Upload `files`, and wait until the app has read them and replaced the uploader widget."""
        uploader = self.page.locator(f'[class*="st-key-upload-{uploader_key}-"]').first
        css_class = re.findall(r"st-key-\S+", uploader.get_attribute("class") or "")[0]
        expect(uploader.locator("button").first).to_be_enabled()
        uploader.locator("input[type=file]").set_input_files(files)
        expect(self.page.locator(f".{css_class}")).to_have_count(0, timeout=TIMEOUT_MS)
        self.wait_until_idle()

    def download_file(self, label: str, output_directory: Path) -> Path:
        with self.page.expect_download() as download:
            self.page.get_by_role(
                "button", name=re.compile(f"(^| ){re.escape(label)}$")
            ).first.click()
        path = output_directory / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def get_card_values(self) -> list[str]:
        return self.main.locator(".cards b").all_inner_texts()

    def get_map_pixels(self) -> np.ndarray:
        screenshot = self.page.get_by_test_id("map").first.screenshot()
        return np.asarray(Image.open(BytesIO(screenshot)).convert("RGB")).astype(int)

    def assert_map_colors(self, *colors: tuple[int, int, int], min_pixels: int = 30) -> None:
        """Wait for `min_pixels` of each RGB color, because a blank map raises no error."""
        for _attempt in range(120):
            pixels = self.get_map_pixels()
            counts = [int((np.abs(pixels - color).max(axis=2) <= 6).sum()) for color in colors]
            if min(counts) >= min_pixels:
                return
            self.page.wait_for_timeout(500)
        raise AssertionError(f"the map has {counts} pixels of {colors}; min_pixels is {min_pixels}")

    def list_external_requests(self) -> list[str]:
        return [
            url
            for url in self.requests
            if not re.match(r"data:|about:|(blob:)?http://localhost:", url)
        ]
