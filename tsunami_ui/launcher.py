"""Start the dashboard, from a checkout or from an installed wheel."""

import os
import sys
from pathlib import Path

lazy from streamlit.web.cli import main

_PACKAGE = Path(__file__).parent
APP_DIRECTORY = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent


def serve_dashboard(host: str, port: int | None, open_browser: bool) -> None:
    """Run `app.py`. Streamlit reads its configuration from the `.streamlit` directory beside it."""
    has_display = sys.platform != "linux" or any(
        variable in os.environ for variable in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    is_headless = not (open_browser and has_display)
    options = [f"--server.address={host}", f"--server.headless={is_headless}"]
    if port:
        options.append(f"--server.port={port}")
    main(["run", str(APP_DIRECTORY / "app.py"), *options])
