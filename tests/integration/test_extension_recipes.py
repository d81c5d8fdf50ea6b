"""The recipes of docs/architecture.md, applied to a copy of the source and run as commands."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "data" / "templates" / "survey.csv"
# Each example names its file, and the line that it follows unless the file is new.
EXAMPLE = re.compile(r"```python\n# (\S+\.py)(?:, after: (.*?))?\n(.*?)```", re.DOTALL)


def list_edits(heading):
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    return EXAMPLE.findall(manual.split(f"### {heading}\n")[1].split("\n##")[0])


@pytest.fixture(scope="module")
def run_extended(tmp_path_factory):
    directory = tmp_path_factory.mktemp("extended")
    for name in ("tsunami_core", "tsunami_ui", "data"):
        shutil.copytree(ROOT / name, directory / name)
    for heading in ("A feature", "An intensity measure", "A model kind"):
        for name, anchor, code in list_edits(heading):
            path = directory / name
            if anchor:
                before, after = path.read_text(encoding="utf-8").split(f"{anchor}\n")
                code = f"{before}{anchor}\n{code}{after}"
            path.write_text(code, encoding="utf-8")

    def run_command(*arguments):
        command = [sys.executable, "-m", "tsunami_ui", *map(str, arguments)]
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    return run_command


@pytest.mark.parametrize(
    ("heading", "file_count"), [("A feature", 1), ("An intensity measure", 1), ("A model kind", 2)]
)
def test_number_of_files_to_edit(heading, file_count):
    assert len({name for name, _anchor, _code in list_edits(heading)}) == file_count


def test_a_new_feature_is_exported_and_trained_on(run_extended, tmp_path):
    run_extended("features", SURVEY, "--out", tmp_path / "features.csv")
    table = pd.read_csv(tmp_path / "features.csv")
    assert_allclose(table["Width"], np.sqrt(table["FA"]))
    run_extended(
        "train",
        SURVEY,
        "--model",
        "ordinal",
        "--features",
        "Width",
        "--no-scores",
        "--out",
        tmp_path / "model",
        "--report",
        tmp_path / "report.json",
    )
    assert (
        "Width"
        in pd.read_json(tmp_path / "report.json", typ="series")["curves"]["covariate_effects"]
    )


def test_a_new_intensity_measure_is_a_column_a_layer_and_a_curve_axis(run_extended, tmp_path):
    survey = pd.read_csv(SURVEY).rename(columns={"depth_m": "runup_m"})
    survey.to_csv(tmp_path / "survey.csv", index=False)
    survey.drop(columns="runup_m").to_csv(tmp_path / "buildings.csv", index=False)
    model, output = tmp_path / "model", tmp_path / "predicted.csv"
    run_extended(
        "train",
        tmp_path / "survey.csv",
        "--model",
        "ordinal",
        "--features",
        "runup",
        "--no-scores",
        "--out",
        model,
    )
    run_extended(
        "predict",
        tmp_path / "buildings.csv",
        "--runup",
        SURVEY.with_name("depth.tif"),
        "--unit",
        "runup=m",
        "--model",
        model,
        "--out",
        output,
    )
    table = pd.read_csv(output)
    assert_allclose(table["runup_m"], survey["runup_m"], atol=0.01)
    assert table["p_6"].sum() == pytest.approx((survey["damage"] == "washed away").sum(), rel=0.1)


def test_a_new_model_kind_is_scored_saved_and_reopened(run_extended, tmp_path):
    model, output = tmp_path / "model", tmp_path / "predicted.csv"
    run_extended("train", SURVEY, "--model", "frequencies", "--out", model)
    run_extended("predict", SURVEY, "--model", model, "--out", output)
    flooded = pd.read_csv(output).query("status == 'wet'")
    assert_allclose(flooded["p_6"], (flooded["damage"] == "washed away").mean())
