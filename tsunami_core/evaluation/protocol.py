"""The protocol of Scorzini et al. 2024: a tuning split, a random search and repeated runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.evaluation.scoring import cross_val_predict
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.presets import PUBLISHED_HIT_RATES
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Recipe, Score
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.progress import (
    ProgressCallback,
    ignore_progress,
    iterate_with_progress,
    scale_progress,
)
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import (
    check_training_data,
    describe_feature_set,
    select_intensity,
)
from tsunami_core.training.splitters import Split

RUN_COUNT = 10
_HOLDOUT_FRACTION = 0.05
_SEARCH_ITERATIONS = 10
# † Scorzini et al. 2024 fix the tree count, criterion and sample, but give no search space.
SEARCH_SPACE: dict[str, list] = {
    "max_features": ["sqrt", 0.5, 0.75, 1.0],
    "min_samples_leaf": [1, 2, 4, 8],
    "min_samples_split": [2, 5, 10],
    "max_depth": [None, 15, 30],
}


@dataclass(frozen=True, eq=False)
class FeatureSetResult:
    recipe: Recipe  # with the options that the search chose
    runs: tuple[Score, ...]  # random 95/5 splits, as in Scorzini et al. 2024
    importance: dict[str, float]  # the mean decrease in accuracy, averaged over the runs
    spatial_score: Score | None  # from spatial cross-validation, which the protocol lacks
    is_post_event: bool  # NDIArea was computed from observed damage

    @property
    def name(self) -> str:
        return str(describe_feature_set(self.recipe))

    @property
    def hit_rate(self) -> float:
        return float(np.mean([run.hit_rate for run in self.runs]))

    @property
    def hit_rate_sd(self) -> float:
        """The standard deviation over the runs; for one run, its binomial standard error."""
        if len(self.runs) > 1:
            return float(np.std([run.hit_rate for run in self.runs], ddof=1))
        return float(np.sqrt(self.hit_rate * (1 - self.hit_rate) / self.runs[0].row_count))

    @property
    def confusion(self) -> np.ndarray:
        return np.sum([run.confusion for run in self.runs], axis=0)


def run_feature_sets(
    survey: TrainingData,
    names: Sequence[str],
    settings: FeatureSettings | None = None,
    use_full_protocol: bool = False,
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> list[FeatureSetResult]:
    """Call `run_protocol` for each feature set in `names`. All sets use the same splits."""
    return [
        run_protocol(
            make_recipe(survey, "extra-trees", name, settings, seed),
            survey,
            use_full_protocol,
            step_progress,
        )
        for name, step_progress in iterate_with_progress(names, progress)
    ]


def run_protocol(
    recipe: Recipe,
    survey: TrainingData,
    use_full_protocol: bool,
    progress: ProgressCallback = ignore_progress,
) -> FeatureSetResult:
    """Tune `recipe` and score it in `RUN_COUNT` runs if `full`, else in one untuned run."""
    if not recipe.model_kind.is_tunable:
        raise InputError(
            _("The paper's protocol is for Extra Trees."),
            Remedy("kind", value="extra-trees"),
            value=recipe.kind,
        )
    check_training_data(survey, recipe)
    survey = select_intensity(survey, recipe)
    rng = np.random.default_rng(recipe.seed)
    search_end, runs_end = (
        (0.4, 0.85) if use_full_protocol else (0.0, 0.3)
    )  # fractions of the progress
    tuned_recipe = recipe
    run_data = survey
    if use_full_protocol:
        tuning_split = _sample_holdout(survey.rows, rng)
        tuned_recipe = _search_options(
            recipe, survey, tuning_split, rng, scale_progress(progress, 0, search_end)
        )
        run_data = survey.mask_labels(tuning_split.folds[0])
    runs = []
    for run_index, step_progress in iterate_with_progress(
        range(RUN_COUNT if use_full_protocol else 1), scale_progress(progress, search_end, runs_end)
    ):
        run_recipe = replace(tuned_recipe, seed=recipe.seed + run_index)
        split = _sample_holdout(run_data.rows, rng)
        runs.append(
            cross_val_predict(run_recipe, run_data, split, step_progress, compute_importance=True)
        )

    # The search used labels from every spatial fold, so those are scored with the untuned recipe.
    spatial_split = survey.split_spatially(recipe.seed, 3)
    spatial_score = None
    if spatial_split.kind != "random":
        spatial_score = cross_val_predict(
            recipe, survey, spatial_split, scale_progress(progress, runs_end, 1)
        ).compute_score()
    is_debris_observed = (
        recipe.settings.debris == "observed" or survey.scenario_features.is_supplied("NDIArea")
    )
    return FeatureSetResult(
        recipe=tuned_recipe,
        runs=tuple(run.compute_score() for run in runs),
        importance=pd.DataFrame([run.importance for run in runs]).mean().to_dict(),
        spatial_score=spatial_score,
        is_post_event="NDIArea" in recipe.features and is_debris_observed,
    )


def _sample_holdout(rows: np.ndarray, rng: np.random.Generator) -> Split:
    count = max(round(_HOLDOUT_FRACTION * len(rows)), 1)
    return Split("random", (np.sort(rng.choice(rows, count, replace=False)),))


def _search_options(
    recipe: Recipe,
    survey: TrainingData,
    split: Split,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> Recipe:
    """`recipe` with the random sample of `SEARCH_SPACE` that has the best hit rate on `split`."""
    sampled_options = [
        {name: values[rng.integers(len(values))] for name, values in SEARCH_SPACE.items()}
        for _iteration in range(_SEARCH_ITERATIONS)
    ]
    candidates = [replace(recipe, options=options) for options in sampled_options]
    hit_rates = [
        cross_val_predict(candidate, survey, split, step_progress).compute_score().hit_rate
        for candidate, step_progress in iterate_with_progress(candidates, progress)
    ]
    return candidates[int(np.argmax(hit_rates))]


def build_results_table(results: Sequence[FeatureSetResult]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "set": result.name,
            "hit_rate": result.hit_rate,
            "spread": result.hit_rate_sd,
            "runs": len(result.runs),
            "tested_per_run": result.runs[0].row_count,
            "held_out_places_hit_rate": result.spatial_score.hit_rate
            if result.spatial_score
            else np.nan,
            "majority_hit_rate": np.mean([run.baseline_hit_rate for run in result.runs]),
            "papers_mlit_hit_rate": PUBLISHED_HIT_RATES.get(result.recipe.preset, np.nan),
            "post_event": result.is_post_event,
            "options": str(result.recipe.options or ""),
        }
        | {f"mda_{name}": value for name, value in result.importance.items()}
        for result in results
    )
