"""Each case of shared/awkward/cases/cases.toml has its outcome through the CLI."""

import tomllib

import pandas as pd
import pytest

from tests.support.paths import ROOT

CASES_PATH = ROOT.parent / "shared" / "awkward" / "cases" / "cases.toml"
CASES = tomllib.loads(CASES_PATH.read_text("utf-8")) if CASES_PATH.is_file() else {}


@pytest.mark.parametrize("name", CASES)
def test_case_is_read_or_gets_a_question(name, run, tmp_path, monkeypatch):
    case = CASES[name]
    monkeypatch.chdir(CASES_PATH.parent / name)
    output_path = tmp_path / "predicted.csv"
    result = run("predict", *case["arguments"].split(), "--out", output_path)
    if result.exit_code:
        assert "ask" in case["outcome"], result.output
        assert result.exit_code == 1
        assert "damaged" not in result.output
        assert not output_path.exists()
        return
    assert "read" in case["outcome"], result.output
    table = pd.read_csv(output_path)
    for column, expected in case["expected"].items():
        assert table[column].tolist() == pytest.approx(expected, abs=0.002)
