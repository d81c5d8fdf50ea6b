"""Modules that are imported at startup."""

import subprocess
import sys

from tests.support.paths import ROOT


def test_app_and_cli_import_no_scientific_library():
    script = (
        "import sys, app, tsunami_ui.components.uploads, tsunami_ui.cli.main;"
        "print(*{'pandas', 'scipy', 'numba', 'shapely'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).split() == []


def test_plain_prediction_loads_only_what_it_uses(tmp_path):
    script = (
        "import sys; from tsunami_ui.cli.main import main;"
        "from tsunami_core.models.library import load_curve_set;"
        "main(sys.argv[1:], standalone_mode=False);"
        "unused = {'numba', 'pint', 'sklearn', 'rasterio', 'xarray', 'scipy.spatial'};"
        "print(load_curve_set.cache_info().currsize, *unused & set(sys.modules))"
    )
    arguments = ["data/templates/buildings.csv", "--model=suppasri-2013", f"--out={tmp_path}/a.csv"]
    command = [sys.executable, "-c", script, "predict", *arguments]
    assert subprocess.check_output(command, cwd=ROOT).splitlines()[-1] == b"1"
