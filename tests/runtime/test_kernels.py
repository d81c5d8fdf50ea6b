"""Kernels run whether or not Numba's disk cache is usable."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import tsunami_core

KERNEL_MODULE = """
from tsunami_core.runtime.kernels import compile_kernel

@compile_kernel()
def add_one(value):
    return value + 1
"""


def load_kernel(path):
    return runpy.run_path(str(path), run_name=__name__)["add_one"]


def test_raster_is_sampled_without_a_writable_cache_directory(
    tmp_path, buildings, write_input, write_raster
):
    # A file in place of each directory blocks writes, also for root.
    package = Path(tsunami_core.__file__).parent
    installed = tmp_path / "tsunami_core"
    shutil.copytree(package, installed, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(tsunami_core.DATA, installed / "data")
    for module in installed.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    home = write_input("home", "")
    write_input("town.gpkg", buildings.drop(columns="depth"))
    write_raster("depth.tif", np.array([0.5, 1.5, 2.5, 3.5, 4.5, 5.5]))
    script = (
        "from tsunami_core import open_study;"
        "print(open_study('town.gpkg', depth='depth.tif').prediction().counts)"
    )
    variables = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(home))
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert result.stdout.strip() == "[6, 0, 0, 0]", result.stderr


def test_kernel_uses_a_writable_cache_and_survives_its_loss(write_input):
    path = write_input("kernel.py", KERNEL_MODULE)
    first, second, third = (load_kernel(path) for _index in range(3))
    assert (first(1), second(1)) == (2, 2)
    assert sum(second.stats.cache_hits.values()) == 1
    cache_directory = Path(third.stats.cache_path)
    shutil.rmtree(cache_directory)
    cache_directory.touch()
    assert third(1) == 2
