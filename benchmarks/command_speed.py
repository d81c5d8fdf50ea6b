"""Duration of whole commands, including start-up, at two inventory sizes."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.coastal_plain import write_coastal_plain
from benchmarks.python_speed import time_against_shapely_sums
from benchmarks.timing import BenchmarkRow, time_call

# A child's peak RSS starts at its parent's, so a small intermediate process starts the command.
_PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_LAYER_FILES = (
    "depth.tif",
    "velocity.tif",
    "elevation.tif",
    "coastline.gpkg",
    "waterline.gpkg",
    "seawalls.gpkg",
)
_MEMORY_LIMIT_GB = 4


class _Measurement(NamedTuple):
    duration_s: float
    peak_memory_gb: float


def _measure_command(*arguments: object) -> _Measurement:
    command = [sys.executable, "-c", _PEAK_MEMORY_SCRIPT, sys.executable, "-m", "tsunami_ui"]
    command += map(str, arguments)
    duration_s, peak_kb = time_call(lambda: int(subprocess.check_output(command)))
    print(f"{arguments[0]}: {duration_s:.1f} s, {peak_kb / 1e6:.1f} GB", file=sys.stderr)
    return _Measurement(duration_s, peak_kb / 1e6)


def _list_input_arguments(directory: Path) -> list[object]:
    arguments: list[object] = [directory / "buildings.gpkg"]
    for file_name in _LAYER_FILES:
        arguments += [f"--{Path(file_name).stem}", directory / file_name]
    return arguments


def _measure_features_command(directory: Path) -> _Measurement:
    inputs = _list_input_arguments(directory)
    return _measure_command("features", *inputs, "--out", directory / "features.csv")


def _measure_all_commands(directory: Path, building_count: int) -> dict[str, _Measurement]:
    inputs = _list_input_arguments(directory)
    model_path = directory / "model.tdmodel"
    return {
        "demo": _measure_command(
            "demo", "--buildings", building_count, "--seed", 7, "--out", directory
        ),
        "features": _measure_features_command(directory),
        "train": _measure_command("train", *inputs, "--out", model_path),
        "predict": _measure_command(
            "predict", *inputs, "--model", model_path, "--out", directory / "predicted.csv"
        ),
        "brief": _measure_command(
            "brief", *inputs, "--model", model_path, "--out", directory / "brief.html"
        ),
    }


def run_benchmarks(demo_directory: Path, building_count: int) -> Iterator[BenchmarkRow]:
    small = _measure_all_commands(demo_directory.with_name("small"), building_count)
    plain_directory = demo_directory.with_name("coastal_plain")
    write_coastal_plain(demo_directory, plain_directory)
    for suffix, directory, min_speedup in (
        ("", demo_directory, None),
        (", on a wide plain", plain_directory, 15),
    ):
        yield BenchmarkRow(
            f"The whole `features` command{suffix}",
            "Shapely's buffer sums alone",
            *time_against_shapely_sums(directory, partial(_measure_features_command, directory)),
            min_speedup=min_speedup,
        )
    large_count = 10 * building_count
    large = _measure_all_commands(demo_directory.with_name("large"), large_count)
    for name in small:
        yield BenchmarkRow(
            f"`{name}`, {large_count:,} buildings",
            f"the same on {building_count:,}",
            large[name].duration_s,
            small[name].duration_s,
            max_ratio=15,
        )
    yield BenchmarkRow(
        f"Peak memory of `predict`, {large_count:,} buildings",
        "the limit",
        large["predict"].peak_memory_gb,
        _MEMORY_LIMIT_GB,
        max_ratio=1,
        unit="GB",
    )
