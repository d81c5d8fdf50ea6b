"""Commands that rerun a project file, and the protection of their inputs."""

import hashlib
import shutil

import pytest

from tests.support.workbooks import read_sheets
from tsunami_core import DATA, __version__
from tsunami_core.evaluation.scoring import train
from tsunami_core.impact.costs import Costs
from tsunami_core.models.model_file import model_bytes
from tsunami_core.project.project_file import serialize_project
from tsunami_core.recipes import make_recipe
from tsunami_core.reporting import tables
from tsunami_core.reporting.briefing import format_headline, render_briefing_html
from tsunami_core.reporting.result_text import describe_impact
from tsunami_core.study import open_model, open_study


def save_project(study, directory):
    path = directory / "town.tdproject"
    path.write_bytes(serialize_project(study.project))
    return path


def read_checksums(path):
    sheet = read_sheets(path.read_bytes())["Version and inputs"]
    return dict(zip(sheet["Name"], sheet["SHA-256"], strict=True))


def compute_checksum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def edited_study(demo):
    return demo.changed(
        costs=Costs(currency="JPY", unit_cost=1234.0),
        depth_error=0.1,
        title="East Beach",
        view=demo.project.view.with_counted_state(demo.model.scale, 3),
    )


def test_briefing_of_a_project_equals_the_dashboards(run, edited_study, tmp_path):
    result = run("brief", save_project(edited_study, tmp_path), "--out", tmp_path / "brief.html")
    impact = edited_study.impact()
    assert "\n".join(describe_impact(impact, 3)) in result.output
    assert describe_impact(impact, 3) != describe_impact(impact)
    document = (tmp_path / "brief.html").read_text()
    assert document == render_briefing_html(edited_study)
    assert f"<b>{tables.build_key_figures(impact, 3)[0][1]}</b>" in document
    summary = next(iter(read_sheets((tmp_path / "brief.xlsx").read_bytes()).values())).iloc[:, 0]
    assert format_headline(impact, 3) in summary.tolist()


@pytest.mark.parametrize(
    ("arguments", "changes"),
    [
        ([], {}),
        (["--unit-cost", 50], {"costs": Costs(currency="JPY", unit_cost=50.0)}),
        (["--depth-error", 30], {"depth_error": 0.3}),  # equal to the option's default
        (["--model", "koshimura-2009"], {"models": (open_model("koshimura-2009"),)}),
    ],
)
def test_option_overrides_only_its_own_setting(run, edited_study, tmp_path, arguments, changes):
    path = save_project(edited_study, tmp_path)
    result = run("predict", path, *arguments, "--out", tmp_path / "out.csv")
    study = edited_study.changed(**changes)
    state = study.project.view.get_counted_state(study.model.scale)
    assert "\n".join(describe_impact(study.impact(), state)) in result.output


def test_input_options_are_refused_by_name_beside_a_project(run, demo, tmp_path):
    arguments = ["--blank-is-dry", "--min-area", 0, "--return-period", 500]
    result = run("brief", save_project(demo, tmp_path), *arguments, "--out", tmp_path / "a.html")
    assert result.exit_code == 1
    assert "--min-area, --blank-is-dry, --return-period cannot be used" in result.output


def test_model_is_required_without_a_project(run, tmp_path):
    result = run("predict", DATA / "templates" / "buildings.csv", "--out", tmp_path / "out.csv")
    assert (result.exit_code, "Missing option '--model'" in result.output) == (2, True)


def test_briefing_records_the_version_and_each_files_checksum(
    run, buildings, write_input, tmp_path
):
    study = open_study(write_input("parts.shp", buildings))
    run("brief", save_project(study, tmp_path), "--out", tmp_path / "brief.html")
    expected = {path.name: compute_checksum(path) for path in tmp_path.glob("parts.*")}
    checksums = read_checksums(tmp_path / "brief.xlsx")
    names = [f"Tsunami Damage Explorer {__version__}", study.model.title]
    assert list(checksums)[:2] == names
    assert dict(list(checksums.items())[2:]) == expected
    document = (tmp_path / "brief.html").read_text()
    assert all(text in document for text in (names[0], *expected, *expected.values()))


def test_briefing_records_the_checksum_of_a_trained_model(run, demo, tmp_path):
    model = train(make_recipe(demo.survey, "ordinal"), demo.survey, score=False)
    model_path = tmp_path / "town.tdmodel"
    model_path.write_bytes(model_bytes(model))
    run("brief", save_project(demo, tmp_path), "--model", model_path, "--out", tmp_path / "a.html")
    assert read_checksums(tmp_path / "a.xlsx")[model.title] == compute_checksum(model_path)


@pytest.mark.parametrize(
    "command",
    [
        "curves own.csv --out own.csv",
        "curves own.csv --out symlink.csv",
        "curves symlink.csv --out own.csv",
        "predict town.csv --model own.csv --out hardlink.csv",
        "predict town.tdproject --out town.tdproject",
        "features town.csv --append own.csv --out own.csv",
        "train parts.shp --out parts.dbf",
        "train town.csv --out new.tdmodel --report town.csv",
        "train town.csv --out new.tdmodel --report new.tdmodel",
        "brief town.csv --model own.csv --scenario rare=mesh.xlsx --out mesh.html",
        "brief town.tdproject --model mesh.xlsx --out mesh.html",
    ],
)
def test_no_output_overwrites_an_input(run, buildings, write_input, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "templates" / "survey.csv", "town.csv")
    save_project(open_study("town.csv"), tmp_path)
    write_input("parts.shp", buildings)
    for name in ("own.csv", "mesh.xlsx"):
        assert run("curves", "suppasri-2013", "--out", name).exit_code == 0
    (tmp_path / "symlink.csv").symlink_to("own.csv")
    (tmp_path / "hardlink.csv").hardlink_to("own.csv")
    original_checksums = {path: compute_checksum(path) for path in tmp_path.iterdir()}
    result = run(*command.split())
    assert result.exit_code == 1
    assert "is one of the inputs" in result.output or "Two outputs" in result.output
    assert {path: compute_checksum(path) for path in tmp_path.iterdir()} == original_checksums
