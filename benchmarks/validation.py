"""Print the figures of docs/validation.md as Markdown tables.

python -m benchmarks.validation [ranges updates …] [--model KIND] [--real DIRECTORY]
"""

import argparse
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support import holdout, real_data, transfer
from tests.support.band_coverage import measure_band_coverage
from tests.support.planted_effects import CONTRASTS, measure_effect
from tests.support.surveys import make_demo_survey
from tsunami_core import Model, open_model, open_study
from tsunami_core.evaluation.candidates import make_paper_candidates
from tsunami_core.evaluation.comparison import compare_models
from tsunami_core.evaluation.scoring import evaluate_recipe, train
from tsunami_core.fragility.paper_figures import PAPER_FIGURES
from tsunami_core.impact.model_error import ModelError, estimate_model_error, read_local_curves
from tsunami_core.models.kinds import MODEL_KINDS
from tsunami_core.recipes import make_recipe
from tsunami_core.schema.scales import BINARY, THREE_CLASSES, DamageScale, ScaleMapping
from tsunami_core.training.data import TrainingData

TableRow = Mapping[str, object]

DEFAULT_REAL_DIRECTORY = Path(__file__).parents[2] / "shared" / "real"
PAPER_FEATURE_SETS = {figure.feature: figure.feature_set for figure in PAPER_FIGURES.values()}
INSPECTION_SAMPLERS = {
    "random tenth": holdout.sample_random_rows,
    "western tenth": holdout.sample_western_rows,
}


def _iterate_trial_sets(
    kind: str, real_directory: Path
) -> Iterator[tuple[str, list[holdout.Trial]]]:
    yield "Synthetic, 4,000", holdout.make_synthetic_trials(kind)
    if real_directory.is_dir():
        survey = real_data.load_fort_myers_survey(real_directory)
        yield "Fort Myers Beach", holdout.make_zone_trials(survey, kind)


def _summarize_coverage(trials: list[holdout.Trial]) -> TableRow:
    coverage = pd.concat(map(holdout.measure_range_coverage, trials))
    in_state = coverage[coverage["total"] == "state"]
    at_least = coverage[coverage["total"] == "at_least"]
    return {
        "Districts": int((in_state["state"] == 0).sum()),
        "In a state": f"{in_state['is_covered'].mean():.0%}",
        "A state or worse": f"{at_least['is_covered'].mean():.0%}",
        "Two worst states": f"{at_least.loc[at_least['state'] == 5, 'is_covered'].mean():.0%}",
        "Mean width": f"{at_least['width'].mean():.0%}",
    }


def tabulate_ranges(kind: str, real_directory: Path) -> Iterator[TableRow]:
    """Coverage of a district's observed total by its 80% range."""
    for data_name, trials in _iterate_trial_sets(kind, real_directory):
        yield {"Data": data_name, "Inspected": "none", **_summarize_coverage(trials)}
        for sampler_name, sample_rows in INSPECTION_SAMPLERS.items():
            updated_trials = []
            for seed, trial in enumerate(trials):
                prediction = holdout.apply_inspections(trial, sample_rows(trial, seed))
                updated_trials.append(replace(trial, prediction=prediction))
            coverage = _summarize_coverage(updated_trials)
            yield {"Data": data_name, "Inspected": sampler_name, **coverage}


def tabulate_transfer(_kind: str, real_directory: Path) -> Iterator[TableRow]:
    """Coverage by the 80% range when the curve fitted in each of 24 other places is the truth."""
    places = read_local_curves()
    error = estimate_model_error(places)
    held_out_errors = {
        event: estimate_model_error(places[places["event"] != event])
        for event in places["event"].unique()
    }

    def tabulate_row(name: str, model: Model, errors: list[ModelError]) -> TableRow:
        return {"Model and error": name} | {
            f"{town} ({depth_m:g} m)": f"{transfer.measure_coverage(model, depth_m, errors):.0%}"
            for town, depth_m in transfer.TOWN_DEPTHS_M.items()
        }

    models = {"Suppasri 2013": open_model("suppasri-2013")}
    if real_directory.is_dir():
        survey = open_study(real_directory / "samoa_2009" / "survey.csv").survey
        models["Recommended, trained on Samoa"] = train(make_recipe(survey), survey)
    for name, model in models.items():
        yield tabulate_row(f"{name}: default", model, [error] * len(places))
        own_event_errors = [held_out_errors[event] for event in places["event"]]
        yield tabulate_row("… each place's own event left out", model, own_event_errors)
        if not model.recipe:
            for event, other in held_out_errors.items():
                label = f"… without {event} (σ {other.ln_intensity_sd:.2f})"
                yield tabulate_row(label, model, [other] * len(places))
        yield tabulate_row("… no model error", model, [ModelError(0, 0)] * len(places))


def tabulate_sizes(kind: str, _real_directory: Path) -> Iterator[TableRow]:
    """Coverage of a district's observed total by its 80% range, by the number of buildings."""
    for building_count in (2000, 12_000):
        trials = holdout.make_synthetic_trials(kind, building_count=building_count)
        yield {"Data": f"Synthetic, {building_count:,}", **_summarize_coverage(trials)}


def tabulate_updates(kind: str, real_directory: Path) -> Iterator[TableRow]:
    """RPS of the uninspected buildings, over five samples of inspected ones."""
    for data_name, trials in _iterate_trial_sets(kind, real_directory):
        for sampler_name, sample_rows in INSPECTION_SAMPLERS.items():
            rps = pd.concat(
                holdout.measure_update_rps(trial, sample_rows(trial, seed))
                for trial in trials
                for seed in range(5)
            )
            subsets = {"all": rps}
            if sample_rows is holdout.sample_western_rows:
                subsets[f"beyond {holdout.DISTANT_THRESHOLD_M:.0f} m"] = rps[rps["is_distant"]]
            for subset_name, subset in subsets.items():
                means = {
                    column.title(): f"{subset[column].mean():.4f}" for column in ("before", "after")
                }
                yield {"Data": data_name, "Inspected": sampler_name, "Scored": subset_name, **means}


def tabulate_effects(kind: str, _real_directory: Path) -> Iterator[TableRow]:
    """Change in the probability of 'collapsed or washed away' on the demo, in percentage points."""
    survey = make_demo_survey(0, 12_000)
    for feature, (first_value, second_value) in CONTRASTS.items():
        paper_set = PAPER_FEATURE_SETS[feature]
        rule_effect = measure_effect(survey, kind, feature)
        id5_effect = measure_effect(survey, kind, feature, "ID5")
        paper_effect = measure_effect(survey, kind, feature, paper_set)
        yield {
            "Change": f"{feature} from {first_value} to {second_value}",
            "Planted": f"{100 * rule_effect.planted:+.0f}",
            "The rule's features": f"{100 * rule_effect.estimated:+.0f}",
            "ID5": f"{100 * id5_effect.estimated:+.0f}",
            "The paper's set": f"{100 * paper_effect.estimated:+.0f} ({paper_set})",
        }


def tabulate_bands(_kind: str, _real_directory: Path) -> Iterator[TableRow]:
    """Coverage of the true curve by the 90% band of a fitted curve."""
    for kind in ("ordinal", "binned"):
        yield {
            "Fit": MODEL_KINDS[kind].label,
            "Independent buildings": f"{measure_band_coverage(kind, site_count=0):.0%}",
            "Ten sites": f"{measure_band_coverage(kind, site_count=10):.0%}",
        }


def tabulate_scores(_kind: str, real_directory: Path) -> Iterator[TableRow]:
    """Extra Trees on Fort Myers Beach: hit rate, RPS."""
    if not real_directory.is_dir():
        return
    survey = real_data.load_fort_myers_survey(real_directory)
    for feature_set in ("ID0", "ID3"):
        scores = evaluate_recipe(make_recipe(survey, "extra-trees", feature_set), survey)
        splits = {"Random ten folds": scores.random, "One zone left out": scores.headline}
        cells = {
            name: f"{score.hit_rate:.3f}, {score.rps:.4f}"
            for name, score in splits.items()
            if score
        }
        yield {"Set": feature_set, **cells}


def tabulate_samoa(_kind: str, real_directory: Path) -> Iterator[TableRow]:
    """The ordinal probit on Samoa's flooded brick masonry homes: medians (m) and sigma."""
    if not real_directory.is_dir():
        return
    curves = real_data.fit_samoa_curves(real_directory)
    medians = {f"State {k}": f"{np.exp(curve.mu):.3f}" for k, curve in enumerate(curves, 1)}
    yield {**medians, "Sigma": f"{curves[0].sigma:.3f}"}


def tabulate_seaside(_kind: str, real_directory: Path) -> Iterator[TableRow]:
    """Seaside under Suppasri 2013."""
    if not real_directory.is_dir():
        return
    for return_period_years in (500, 2500):
        totals = real_data.compute_seaside_totals(real_directory, return_period_years)
        cells = {name: f"{round(total, 1):,g}" for name, total in totals.items()}
        yield {"Years": return_period_years, **cells}


def tabulate_experiment(_kind: str, real_directory: Path) -> Iterator[TableRow]:
    """Mean F1 in the experiment of Vescovo et al. 2023, with each zone in turn as the test set."""
    surveys = {"Demo": make_demo_survey(0, 12_000)}
    if real_directory.is_dir():
        surveys["Fort Myers Beach"] = real_data.load_fort_myers_survey(real_directory)
    columns = {
        f"{name}, {len(scale)} classes": _compute_mean_f1(survey, scale)
        for name, survey in surveys.items()
        for scale in (BINARY, THREE_CLASSES)
    }
    table = pd.DataFrame(columns).map("{:.3f}".format, na_action="ignore").fillna("–")
    yield from table.rename_axis("Model").reset_index().to_dict("records")


def _compute_mean_f1(survey: TrainingData, scale: DamageScale) -> pd.Series:
    zones = list(survey.scenario_features.site.zones.iloc[survey.rows].unique())
    mappings = [ScaleMapping(survey.scale, THREE_CLASSES, (0, 0, 1, 1, 1, 2, 2))]
    candidates = make_paper_candidates(survey, scale)
    tables = []
    for test_zone in zones:
        training_zones = [zone for zone in zones if zone != test_zone]
        comparison = compare_models(
            survey, candidates, training_zones, test_zone, scale, mappings, seed_count=3
        )
        tables.append(comparison.build_table())
    table = pd.concat(tables)
    # The forest's name lists the missing features, which differ between the surveys.
    names = table["model"].str.replace(r", .*:", ":", regex=True)
    return table["mean_f1"].groupby(names.to_numpy()).mean()


# Each function's docstring is printed as the caption of its table.
TABLES: dict[str, Callable[[str, Path], Iterator[TableRow]]] = {
    "scores": tabulate_scores,
    "samoa": tabulate_samoa,
    "seaside": tabulate_seaside,
    "effects": tabulate_effects,
    "bands": tabulate_bands,
    "experiment": tabulate_experiment,
    "ranges": tabulate_ranges,
    "transfer": tabulate_transfer,
    "sizes": tabulate_sizes,
    "updates": tabulate_updates,
}


def format_markdown_table(rows: list[TableRow]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--model", choices=list(MODEL_KINDS), default="extra-trees")
    parser.add_argument(
        "--real", type=Path, default=DEFAULT_REAL_DIRECTORY, help="the directory of real surveys"
    )
    arguments = parser.parse_args()
    if unknown_names := set(arguments.tables) - set(TABLES):
        parser.error(f"unknown table: {', '.join(unknown_names)}; choose from {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        tabulate = TABLES[name]
        if rows := list(tabulate(arguments.model, arguments.real)):
            print(f"{tabulate.__doc__}\n\n{format_markdown_table(rows)}\n", flush=True)


if __name__ == "__main__":
    main()
