"""The map in a browser: its fit, its backgrounds, its selection and the scenario slider."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import run_server
from tests.support.photographs import EAST_RGB, WEST_RGB, write_photograph
from tsunami_core.plotting import style
from tsunami_core.plotting.maps.backdrop import SEA_COLOR, encode_png

TILE_RGB = {"street": (250, 250, 0), "aerial": (0, 90, 0)}
SEA_RGB = style.parse_color(SEA_COLOR)


class TileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Type", "image/png")
        self.end_headers()
        color = TILE_RGB[self.path.split("/")[1]]
        self.wfile.write(encode_png(Image.new("RGB", (256, 256), color)))

    def log_message(self, *_args):
        pass


@pytest.fixture
def tile_server(monkeypatch):
    """A tile server on loopback, which replaces both online backgrounds."""
    with ThreadingHTTPServer(("localhost", 0), TileHandler) as server:
        server.paths = []
        for name in TILE_RGB:
            url = f"http://localhost:{server.server_port}/{name}/{{z}}/{{x}}/{{y}}.png"
            monkeypatch.setenv(f"TSUNAMI_DAMAGE_{name.upper()}_TILES", url)
            monkeypatch.setenv(f"TSUNAMI_DAMAGE_{name.upper()}_CREDIT", f"© Test {name}")
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def open_seaside_map(driver, shared, *extra_files):
    driver.page.set_viewport_size({"width": 1280, "height": 720})
    driver.click_button("I have a hazard map")
    driver.upload_files("files", *(shared / "real" / "seaside").glob("[bcd]*"), *extra_files)
    driver.navigate_to("Map")


def test_backgrounds_are_offline_until_clicked(open_dashboard, tile_server, shared, tmp_path):
    bounds = (-123.93, 45.97, -123.88, 46.02)
    photograph = write_photograph(tmp_path / "ortho.tif", bounds, "EPSG:4326")
    with run_server() as (url, _process_id):
        driver = open_dashboard(url)
        open_seaside_map(driver, shared, photograph)
        driver.assert_map_colors(WEST_RGB, EAST_RGB, SEA_RGB)
        assert tile_server.paths == []
        for name, label in (("street", "Streets (online)"), ("aerial", "Aerial (online)")):
            driver.click_button(label)
            driver.assert_map_colors(TILE_RGB[name], style.parse_color(style.UNKNOWN_COLOR))
            expect(driver.page.locator(".map-credit")).to_have_text(f"© Test {name}")
        driver.page.reload()
        tile_server.paths.clear()
        driver.assert_map_colors(WEST_RGB, EAST_RGB)
        assert tile_server.paths == []


def test_slider_changes_the_totals_and_keeps_the_view(open_dashboard, shared):
    driver = open_dashboard()
    open_seaside_map(driver, shared)
    scale_bar = driver.page.locator(".scale-bar")
    expect(scale_bar).to_have_text("1 km")
    driver.click_button("Zoom in")
    expect(scale_bar).to_have_text("500 m")
    for key, expected in (("ArrowLeft", "3,315"), ("ArrowRight", "4,079")):
        driver.page.get_by_role("slider").press(key)
        expect(driver.main.locator(".cards")).to_contain_text(expected)
        driver.wait_until_idle()
        expect(scale_bar).to_have_text("500 m")


def test_town_and_selection_are_on_the_first_screen_at_every_size(open_dashboard):
    driver = open_dashboard()
    page = driver.page
    driver.click_button("Try the demo town")
    driver.assert_text("Damage map")
    labels = page.locator(".map-district")
    expect(labels.first).to_be_visible()
    for _step in range(2):  # at the first zoom, the districts' labels leave no room
        driver.click_button("Zoom in")
    expect(page.locator(".map-facility").first).to_be_visible()
    driver.click_button("Whole town")
    sizes = [(1440, 900), (1280, 720), (820, 1180), (390, 844)]
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        expect(page.get_by_test_id("map")).to_be_in_viewport(ratio=0.99)
        # The demo's three towns span 6.8 km, which only a fitted map shows at once.
        page.wait_for_function(
            """() => {
              const bar = document.querySelector(".scale-bar");
              const barCount = bar.parentElement.clientWidth / bar.offsetWidth;
              return bar.innerText.endsWith("km") && barCount * parseInt(bar.innerText) > 7;
            }"""
        )
    page.set_viewport_size({"width": 1280, "height": 720})
    driver.fill_input("Find a building by id", "B0000103")
    details = page.locator(".st-key-map-details")
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        expect(details.locator(".totals tr").nth(1)).to_be_in_viewport()
    page.set_viewport_size({"width": 1280, "height": 720})
    driver.click_button("Close")
    for _attempt in range(20):  # software picking loses some clicks
        page.get_by_test_id("map").click()
        page.wait_for_timeout(1500)
        if details.count():
            break
    expect(details).to_contain_text("B0000103")
    driver.fill_input("Find a building by id", "absent")
    expect(page.get_by_text("No building has the id")).to_be_in_viewport()
