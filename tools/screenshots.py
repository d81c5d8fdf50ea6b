"""Regenerate the README's screenshot and the home page's image: `make screenshots`."""

from pathlib import Path

from tests.support.browser import DashboardDriver, launch_chromium, run_server
from tsunami_core.demo.showcase import make_demo_study
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import get_backdrop
from tsunami_core.plotting.maps.static_map import StaticMap

ROOT = Path(__file__).parent.parent


def save_home_image(output_path: Path) -> None:
    study = make_demo_study()
    coloring = colorings.color_by_probability(study.prediction(), 5)
    image = StaticMap(get_backdrop(study), (2400, 900)).render_image(coloring)
    image.crop((60, 150, 2340, 890)).save(output_path, quality=80)


def save_map_screenshot(output_path: Path) -> None:
    with run_server() as (url, _pid), launch_chromium() as browser:
        driver = DashboardDriver(browser, url)
        driver.click_button("Try the demo town")
        driver.assert_text("Damage map")
        driver.assert_map_colors(style.parse_color(style.DAMAGE_COLORS[-1]), min_pixels=1000)
        driver.page.mouse.move(800, 5)  # off the map, so that no tooltip is shown
        driver.page.wait_for_timeout(4000)
        driver.page.screenshot(path=output_path)


def main() -> None:
    save_home_image(ROOT / "tsunami_ui" / "assets" / "demo.jpg")
    save_map_screenshot(ROOT / "docs" / "images" / "map.png")


if __name__ == "__main__":
    main()
