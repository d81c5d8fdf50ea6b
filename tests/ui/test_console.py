"""The streams, prefixes and styles of notes, warnings and questions."""

import click
import pytest
from click.testing import CliRunner

from tsunami_ui.cli.main import main


@pytest.fixture
def run_predict(write_input, tmp_path, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)

    def run_command(text, is_terminal):
        path, output_path = write_input("town.csv", text), tmp_path / "out.csv"
        arguments = ["predict", str(path), "--model", "suppasri-2013", "--out", str(output_path)]
        return CliRunner().invoke(main, arguments, color=is_terminal)

    return run_command


def test_only_warnings_have_a_prefix_and_a_style(run_predict, monkeypatch):
    text = "id,depth,structure\na,1,wood\na,2,wood\n"
    piped, terminal = run_predict(text, False), run_predict(text, True)
    styled = [click.unstyle(line) for line in terminal.stdout.splitlines() if "\x1b" in line]
    assert styled == [
        "Warning: The id is used more than once; every row is counted. Rows: 2 (a, a)."
    ]
    assert piped.stdout == click.unstyle(terminal.stdout)
    assert piped.stderr == ""
    monkeypatch.setenv("NO_COLOR", "1")
    assert run_predict(text, True).stdout == piped.stdout


def test_question_goes_to_stderr_in_red(run_predict):
    result = run_predict("id,depth\na,150\nb,320\n", True)
    assert result.exit_code == 1
    assert "\x1b[31m" in result.stderr
    _blank, question, answer = click.unstyle(result.stderr).splitlines()
    assert question.startswith("Error: 'depth'")
    assert answer.startswith("Use: --unit depth=")
