"""Print the accuracy and the speed of estimates from inspections, as Markdown tables."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from benchmarks.validation import DEFAULT_REAL_DIRECTORY, TableRow, format_markdown_table
from tests.support.inspection_trials import open_trials
from tests.support.surveys import make_demo_survey
from tsunami_core import Assumptions, FeatureSettings
from tsunami_core.inspections.stock import STOCK_FEATURES
from tsunami_core.prediction.inspection_policy import predict_prior
from tsunami_core.prediction.inspections import update_prediction


def tabulate_random(real_directory: Path, draw_count: int) -> Iterator[TableRow]:
    for name, trial in open_trials(real_directory).items():
        means = trial.measure_random(draw_count)
        yield {
            "Survey": name,
            "Inspected": f"{trial.sample_size} of {len(trial.prior.wet_rows):,}",
            "Brier": f"{means['brier']:.3f} ({means['sample_brier']:.3f})",
            "Error of the total": f"{means['total_error']:.1%} ({means['sample_total_error']:.1%})",
            "Error of the zones": f"{means['zone_error']:.0%} "
            f"({means['zone_sample_zone_error']:.0%})",
            "Range holds": f"{means['is_covered']:.0%}",
            "Range's width": f"{means['width_ratio']:.2f}",
        }


def tabulate_shore(real_directory: Path, draw_count: int) -> Iterator[TableRow]:
    for name, trial in open_trials(real_directory).items():
        means = trial.measure_near_shore(draw_count // 5)
        yield {
            "Survey": f"{name}, within {trial.shore_m} m",
            "Truth": f"{means['truth']:,.0f}",
            "Sample's share": f"{means['sample_total']:,.0f}",
            "Estimate": f"{means['total']:,.0f} ({means['low']:,.0f}–{means['high']:,.0f})",
            "Range holds": f"{means['is_covered']:.0%}",
            "Error of the zones": f"{means['zone_error']:.0%}",
            "With 200 ranked": f"{means['ranked']:.0%}",
            "With 200 random": f"{means['random']:.0%}",
        }


def tabulate_speed(_real_directory: Path, _draw_count: int) -> Iterator[TableRow]:
    """Both sides start from computed features, and use every core."""
    survey = make_demo_survey(0, 100_000)
    features, rows = survey.scenario_features, survey.rows
    frame = features.build_frame(
        list(filter(features.has_feature, STOCK_FEATURES)), FeatureSettings()
    )
    matrix = frame.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    forest = ExtraTreesClassifier(130, bootstrap=True, max_samples=0.6, n_jobs=-1, random_state=0)
    start = time.perf_counter()
    forest.fit(matrix.iloc[rows].fillna(0), survey.codes[rows])
    yield {
        "Work": f"Extra Trees on {len(rows):,} flooded buildings",
        "Seconds": f"{time.perf_counter() - start:.1f}",
    }
    prior = predict_prior(None, features, Assumptions(), survey.labels, ())[0]
    for count in (100, 1000, 10_000):  # the first run loads the kernels
        states = np.full(len(features), -1)
        inspected = np.random.default_rng(0).choice(rows, count, replace=False)
        states[inspected] = survey.codes[inspected]
        start = time.perf_counter()
        update_prediction(prior, states)
        if count > 100:
            yield {
                "Work": f"Update with {count:,} inspections",
                "Seconds": f"{time.perf_counter() - start:.1f}",
            }


TABLES = {"random": tabulate_random, "shore": tabulate_shore, "speed": tabulate_speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=list(TABLES), help="all by default")
    parser.add_argument("--draws", type=int, default=100, help="a fifth of them for 'shore'")
    parser.add_argument("--real", type=Path, default=DEFAULT_REAL_DIRECTORY)
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        print(
            format_markdown_table(list(TABLES[name](arguments.real, arguments.draws))),
            "\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
