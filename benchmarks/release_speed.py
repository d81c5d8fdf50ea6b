"""Training, feature selection and a small prediction; the commands run beside release 0.1.0's."""

import json
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import BenchmarkRow, time_pair
from tests.support.paths import ROOT
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.resources import DATA
from tsunami_core.study import open_study
from tsunami_core.training.data import TrainingData
from tsunami_core.training.feature_selection import select_features

RELEASE_COMMIT = "d6e62e1"
_RELEASE_NAME = "release 0.1.0"
_FORT_MYERS_DIRECTORY = ROOT.parent / "shared" / "real" / "fort_myers_beach"
# The release scores 0.125, but its model can detect the missing values that reveal the outcome.
_EXPECTED_RPS = 0.130
_MAX_RPS_DIFFERENCE = 0.0015
_SURVEY_ROW_COUNT = 5000


def _extract_release() -> Path:
    """The released tree. It is kept, so that Numba compiles its kernels only once."""
    directory = ROOT / f".release-{RELEASE_COMMIT}"
    if not directory.is_dir():
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
        with tarfile.open(fileobj=BytesIO(archive)) as file:
            file.extractall(directory)
    for root in (ROOT, directory):
        command = [sys.executable, "-m", "compileall", "-q", "tsunami_core", "tsunami_ui"]
        subprocess.run(command, cwd=root, check=True)
    return directory


def _run_command(root: Path, *arguments: object) -> None:
    """`python -m` puts `root` first on the module path, before an installed copy."""
    command = [sys.executable, "-m", "tsunami_ui", *map(str, arguments)]
    subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)


def _time_training(release_root: Path, output_directory: Path) -> BenchmarkRow:
    report_path = output_directory / "report.json"

    def run_training(root: Path, *options: str) -> dict:
        _run_command(
            root,
            "train",
            _FORT_MYERS_DIRECTORY / "survey.csv",
            f"--coastline={_FORT_MYERS_DIRECTORY / 'coastline.geojson'}",
            f"--out={output_directory / 'model.tdmodel'}",
            f"--report={report_path}",
            *options,
        )
        return json.loads(report_path.read_text(encoding="utf-8"))

    for root in (ROOT, release_root):
        run_training(root, "--no-scores")  # compiles the kernels
    timing = time_pair(partial(run_training, ROOT), partial(run_training, release_root))
    scores = [
        report["headline"]["rps"] for report in (timing.product_result, timing.baseline_result)
    ]
    print(f"Held-out RPS, ours and the release's: {scores}", file=sys.stderr)
    assert abs(scores[0] - _EXPECTED_RPS) < _MAX_RPS_DIFFERENCE, scores
    return BenchmarkRow(
        "`train` with defaults on Fort Myers Beach", _RELEASE_NAME, *timing.durations, min_speedup=3
    )


def _time_prediction(release_root: Path, output_directory: Path) -> BenchmarkRow:
    input_path, output_path = output_directory / "six.csv", output_directory / "predicted.csv"
    pd.read_csv(DATA / "templates" / "buildings.csv").head(6).to_csv(input_path, index=False)
    arguments = ("predict", input_path, "--model=suppasri-2013", f"--out={output_path}")
    timing = time_pair(
        partial(_run_command, ROOT, *arguments), partial(_run_command, release_root, *arguments), 7
    )
    # The target, that no unused curve set is parsed, is checked in tests/ui/test_startup.py.
    return BenchmarkRow("`predict` on six rows", _RELEASE_NAME, *timing.durations)


def _make_wide_survey(column_count: int, missing_fraction: float) -> TrainingData:
    """Independent columns are the slowest case, since each is compared with all earlier ones."""
    rng = np.random.default_rng(0)
    depth_m = rng.lognormal(0, 0.6, _SURVEY_ROW_COUNT)
    damage = np.digitize(depth_m * rng.lognormal(0, 0.5, _SURVEY_ROW_COUNT), [0.7, 1.4, 2.5])
    values = rng.normal(size=(_SURVEY_ROW_COUNT, column_count))
    values[rng.random(values.shape) < missing_fraction] = np.nan
    table = pd.DataFrame(values).add_prefix("c").assign(depth_m=depth_m, damage=damage)
    return open_study(table).survey


def _time_selection(missing_fraction: float) -> BenchmarkRow:
    run_count, settings = 5, FeatureSettings()
    select_features(_make_wide_survey(3, missing_fraction), settings)  # loads the kernels
    # A survey caches its parsed columns, so each run gets its own.
    wide, narrow = (
        [_make_wide_survey(count, missing_fraction) for _run in range(run_count)]
        for count in (300, 20)
    )
    timing = time_pair(
        lambda: select_features(wide.pop(), settings),
        lambda: select_features(narrow.pop(), settings),
        run_count,
    )
    assert len(timing.product_result.features) == 301
    suffix = f", each with {missing_fraction:.0%} of its values missing" if missing_fraction else ""
    return BenchmarkRow(
        f"Choosing among 300 columns{suffix}", "the same among 20", *timing.durations, max_ratio=20
    )


def run_release_benchmarks() -> Iterator[BenchmarkRow]:
    release_root = _extract_release()
    with TemporaryDirectory() as directory:
        if _FORT_MYERS_DIRECTORY.is_dir():
            yield _time_training(release_root, Path(directory))
        else:
            print(f"Skipped `train`: {_FORT_MYERS_DIRECTORY} does not exist", file=sys.stderr)
        yield _time_prediction(release_root, Path(directory))


def run_selection_benchmarks() -> Iterator[BenchmarkRow]:
    yield from map(_time_selection, (0, 0.1))
