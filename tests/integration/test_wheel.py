"""The built wheel contains the app and its data."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.paths import ROOT


def test_wheel_runs_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    install_directory = tmp_path / "installed"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(install_directory)

    def run_python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(install_directory)}
        process = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    app_directory, data_directory = run_python(
        "-c",
        "from tsunami_ui.launcher import APP_DIRECTORY; from tsunami_core.resources import DATA; "
        "print(APP_DIRECTORY, DATA, sep='\\n')",
    ).splitlines()
    assert Path(data_directory).is_relative_to(install_directory)
    assert Path(app_directory).is_relative_to(install_directory)
    assert (Path(app_directory) / ".streamlit" / "config.toml").is_file()
    assert len(list(Path(app_directory).glob("pages/*.py"))) == len(list(ROOT.glob("pages/*.py")))
    run_python("-m", "tsunami_ui", "demo", "--buildings", "200", "--out", "town")
    run_python(
        "-m",
        "tsunami_ui",
        "brief",
        "town/buildings.gpkg",
        "--depth",
        "town/depth.tif",
        "--model",
        "suppasri-2013",
        "--out",
        "brief.html",
    )
    assert "Synthetic data" in (tmp_path / "brief.html").read_text()
