"""Estimates from inspections on real surveys, through Python and the command line."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.inspection_trials import open_trials
from tsunami_core import make_recipe, open_study, train
from tsunami_core.inspections.settings import InspectionSettings
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project.settings import Scenario
from tsunami_core.reporting.briefing import render_briefing_html
from tsunami_core.reporting.inspection_progress import get_history
from tsunami_core.resources import DATA
from tsunami_core.training.cross_fitting import cross_fit_prior


@pytest.fixture(scope="module")
def trials(shared):
    return open_trials(shared / "real")


@pytest.mark.parametrize(("name", "max_brier"), [("Noto", 0.148), ("Palu", 0.053)])
def test_random_inspections_beat_the_sample_frequencies(trials, name, max_brier):
    means = trials[name].measure_random(draw_count=5)
    assert means["brier"] <= max_brier
    assert means["zone_error"] < means["zone_sample_zone_error"]
    assert means["width_ratio"] <= 1.25


def test_range_holds_with_inspections_only_near_the_shore(trials):
    means = trials["Fort Myers Beach"].measure_near_shore(draw_count=3)
    assert means["is_covered"] >= 0.6
    assert means["ranked"] <= means["random"]


def test_model_trained_on_the_inspections_is_updated_from_held_out_predictions(shared):
    table = pd.read_csv(shared / "real" / "fort_myers_beach" / "survey.csv")
    study = open_study(table.assign(damage=table["damage"].where(table.index % 12 == 0)))
    model = train(make_recipe(study.survey, "extra-trees"), study.survey, score=False)
    rows, codes = study.survey.rows, study.labels.codes
    fitted = study.prediction(model)
    held_out = cross_fit_prior(fitted, study.labels)
    assert (fitted.states[rows] == codes[rows]).mean() > 0.8
    assert (held_out.states[rows] == codes[rows]).mean() < 0.5
    updated = study.changed(use_inspections=True).prediction(model)
    assert (updated.states[rows] == codes[rows]).all()
    is_test = table["damage"].notna() & (codes < 0)
    fraction = (codes[rows] == 6).mean()
    assert updated.probabilities[is_test, 6].mean() == pytest.approx(fraction, abs=0.03)


def test_command_takes_daily_files_and_ranks_the_next_buildings(shared, run, tmp_path):
    directory = shared / "real" / "fort_myers_beach"
    table = pd.read_csv(directory / "survey.csv")
    table.drop(columns="damage").to_csv(tmp_path / "buildings.csv", index=False)
    sample = (
        table[table["shoreline_dist_m"] < 150].dropna(subset="damage").sample(120, random_state=0)
    )
    sample[["id", "damage"]].to_csv(tmp_path / "monday.csv", index=False)
    sample[["id"]].head(1).assign(damage="DS0").to_csv(tmp_path / "tuesday.csv", index=False)
    arguments = [
        "predict",
        tmp_path / "buildings.csv",
        "--coastline",
        directory / "coastline.geojson",
    ]
    arguments += [
        "--inspections",
        tmp_path / "monday.csv",
        "--inspections",
        tmp_path / "tuesday.csv",
    ]
    arguments += ["--out", tmp_path / "out.csv"]
    result = run(*arguments, "--next-inspections", 50)
    assert "Not yet covered" in result.output
    assert "did not go to reported damage first" in result.output
    output = pd.read_csv(tmp_path / "out.csv")
    expected_states = ["DS0", *sample["damage"].iloc[1:]]
    assert output.loc[sample.index, "predicted_state"].tolist() == expected_states
    ranked = output.dropna(subset="inspection_rank")
    assert sorted(ranked["inspection_rank"]) == list(np.arange(1, 51))
    assert ranked["unlike_inspected"].mean() > 0.8
    assert "so the totals are upper bounds" in run(*arguments, "--damage-first").output


def test_history_repeats_the_estimate_of_each_day(tmp_path):
    ids = [f"B{index}" for index in range(200)]
    study = open_study(pd.DataFrame({"id": ids}), extent="all").changed(
        use_inspections=True, inspections=InspectionSettings(uses_model=False)
    )
    files = []
    for day, (start, step) in enumerate([(0, 2), (20, 5)]):
        table = pd.DataFrame({"id": ids[start : start + 30], "damage": np.arange(30) % step == 0})
        table.astype({"damage": int}).to_csv(tmp_path / f"{day}.csv", index=False)
        files.append(InputFile(Source(tmp_path / f"{day}.csv")))
    first_day, second_day = (
        study.changed(buildings=replace(study.project.buildings, inspections=tuple(files[:count])))
        for count in (1, 2)
    )
    history = get_history(second_day, 1)
    assert history["inspected"].tolist() == [30, 50]
    expected = [study.prediction().expected(1) for study in (first_day, second_day)]
    assert history["expected"].tolist() == pytest.approx(expected)


def test_briefing_of_an_inspected_outline_opens_beside_a_planning_scenario():
    table = pd.read_csv(DATA / "templates" / "buildings.csv").filter(["id", "lon", "lat"])
    study = open_study(table.assign(damage=[0, 1, None] * 4), extent="all")
    planning = Scenario(layers={"depth": InputFile(Source(DATA / "templates" / "depth.tif"))})
    study = study.changed(
        scenarios=(*study.project.scenarios, planning),
        use_inspections=True,
        inspections=InspectionSettings(uses_model=False),
    )
    assert "Inspected: 8 of 12" in render_briefing_html(study)


def test_range_holds_for_a_model_trained_on_inspections_near_the_shore(shared):
    directory = shared / "real" / "fort_myers_beach"
    table = pd.read_csv(directory / "survey.csv").dropna(subset="damage")
    sample = table[table["shoreline_dist_m"] < 150].sample(120, random_state=0)
    study = open_study(
        table.assign(damage=sample["damage"]), coastline=directory / "coastline.geojson"
    )
    model = train(make_recipe(study.survey), study.survey)
    totals = study.changed(use_inspections=True).impact(model).town
    assert totals["at_least_6_low"] < (table["damage"] == "DS6").sum() < totals["at_least_6_high"]
