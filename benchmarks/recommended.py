"""Held-out scores of the recommended model: `python -m benchmarks.recommended [REAL_DIRECTORY]`."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from tests.support.real_data import load_fort_myers_survey
from tests.support.surveys import open_demo_study
from tsunami_core.demo.generate import write_demo
from tsunami_core.evaluation.scoring import cross_val_predict
from tsunami_core.models.card import Score
from tsunami_core.models.ensemble import blending, design_matrix, recommended
from tsunami_core.recipes import make_recipe
from tsunami_core.study import open_study
from tsunami_core.training.data import TrainingData

SEEDS = (0, 1, 2)
Scorer = Callable[[TrainingData, int], Score]


def load_surveys(real_directory: Path, demo_directory: Path) -> dict[str, TrainingData]:
    write_demo(demo_directory)
    return {
        "Fort Myers Beach": load_fort_myers_survey(real_directory),
        "Samoa": open_study(real_directory / "samoa_2009" / "survey.csv").survey,
        "Demo (synthetic)": open_demo_study(demo_directory).survey,
    }


def score_model(
    kind: str, survey: TrainingData, seed: int, use_recommended_features: bool = False
) -> Score:
    features = make_recipe(survey, "recommended").features if use_recommended_features else None
    recipe = make_recipe(survey, kind, features, seed=seed)
    return cross_val_predict(recipe, survey, survey.split_spatially(0)).compute_score()


def _zero_argument(function: Callable[..., Any], index: int) -> Callable[..., Any]:
    """Wrap `function` so that the array passed as its parameter `index` is replaced by zeros."""
    signature = inspect.signature(function)
    name = list(signature.parameters)[index]

    def call_function(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        return function(**arguments | {name: np.zeros_like(arguments[name])})

    return call_function


@contextmanager
def disable_monotonic_constraints() -> Iterator[None]:
    """Patch the fit, because the product deliberately has no option for this."""
    with (
        patch.object(blending, "fit_thresholds", _zero_argument(blending.fit_thresholds, 2)),
        patch.object(blending, "fit_boosted_trees", _zero_argument(blending.fit_boosted_trees, 3)),
        patch.object(recommended, "check_invariant"),  # it rejects a negative intensity weight
    ):
        yield


def score_unconstrained_model(survey: TrainingData, seed: int) -> Score:
    with disable_monotonic_constraints():
        return score_model("recommended", survey, seed)


def score_without_structure_order(survey: TrainingData, seed: int) -> Score:
    with patch.object(design_matrix, "_STRONGER_STRUCTURES", ()):
        return score_model("recommended", survey, seed)


SCORERS: dict[str, Scorer] = {
    "Ordinal probit on depth": partial(score_model, "ordinal"),
    "Extra Trees, ID3": partial(score_model, "extra-trees"),
    "Extra Trees, same columns": partial(score_model, "extra-trees", use_recommended_features=True),
    "**Recommended**": partial(score_model, "recommended"),
    "Recommended, structures in any order": score_without_structure_order,
    "Recommended, no constraint at all": score_unconstrained_model,
}


def summarize_scores(scorer: Scorer, survey: TrainingData) -> str:
    """The mean and standard deviation of the RPS over `SEEDS`, and the mean hit rate."""
    scores = [scorer(survey, seed) for seed in SEEDS]
    rps = [score.rps for score in scores]
    hit_rate = np.mean([score.hit_rate for score in scores])
    return f"{np.mean(rps):.4f} ± {np.std(rps, ddof=1):.4f} ({hit_rate:.3f})"


def main(real_directory: str = "../shared/real") -> None:
    with TemporaryDirectory() as demo_directory:
        surveys = load_surveys(Path(real_directory), Path(demo_directory))
        print("| Model |", " | ".join(surveys), "|")
        print("|---" * (len(surveys) + 1) + "|")
        for name, scorer in SCORERS.items():
            cells = (summarize_scores(scorer, survey) for survey in surveys.values())
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
