"""Model training with spatial and random cross-validation."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.evaluation.out_of_fold import (
    OutOfFoldPredictions,
    predict_baseline,
    summarize_scores,
)
from tsunami_core.evaluation.variants import train_variants
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Recipe, Scores
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.ordinal import check_categories
from tsunami_core.prediction.model_frame import build_model_frame
from tsunami_core.runtime.parallel import CPU_COUNT, run_with_progress
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, scale_progress
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import check_training_data, fit_model, select_intensity
from tsunami_core.training.splitters import Split, split_randomly

_PERMUTED_ROW_COUNT = 20_000  # for each feature, over all folds and repeats
_MIN_CATEGORY_SIZE = 5  # a smaller category affects too few predictions to reject the model
# Each concurrent fit holds a copy of the features, and a fit to more rows uses all cores itself.
_MAX_CONCURRENT_BUILDINGS = 50_000
_MAX_CONCURRENT_FITS = 4  # more would only wait for the GIL


def train(
    recipe: Recipe,
    survey: TrainingData,
    progress: ProgressCallback = ignore_progress,
    score: bool = True,
    tuned: Recipe | None = None,
) -> Model:
    """Fit a model to a whole survey, and attach its cross-validated scores.

    Parameters
    ----------
    recipe
        The model kind, features and seed, from `make_recipe`.
    survey
        The training data, from `Study.survey`.
    progress
        Called with the completed fraction, from 0 to 1, possibly from another thread.
    score
        Whether to cross-validate, which refits `recipe` for each fold. If False, `Model.scores`
        is None.
    tuned
        A recipe with tuned options, to fit instead of `recipe`. The scores remain those of
        `recipe`, because the tuning used labels from every fold.

    Examples
    --------
    >>> from tsunami_core import DATA, make_recipe, open_study
    >>> survey = open_study(DATA / "templates" / "survey.csv").survey
    >>> model = train(make_recipe(survey, "ordinal", ["depth"]), survey)
    >>> model.scores.headline.rps < model.scores.headline.baseline_rps
    True
    """
    check_training_data(survey, recipe)
    if recipe.is_parametric:
        _check_covariates(recipe, select_intensity(survey, recipe))
    model = fit_model(tuned or recipe, survey, scale_progress(progress, 0, 0.1 if score else 0.7))
    if not score:
        variants = train_variants(model, survey, False, scale_progress(progress, 0.7, 1))
        return replace(model, variants=variants)
    # The variants mostly hold the GIL and the folds' trees release it, so the two overlap well.
    results: list[Any] = run_with_progress(
        [partial(train_variants, model, survey, True), partial(_score_recipe, recipe, survey)],
        scale_progress(progress, 0.1, 1),
        _get_thread_count(survey),
        weights=[1, 8],
    )
    return replace(model, variants=results[0], scores=results[1])


def _get_thread_count(survey: TrainingData) -> int:
    is_small = len(survey.scenario_features) <= _MAX_CONCURRENT_BUILDINGS
    return min(CPU_COUNT, _MAX_CONCURRENT_FITS) if is_small else 1


def _score_recipe(recipe: Recipe, survey: TrainingData, progress: ProgressCallback) -> Scores:
    try:
        return evaluate_recipe(recipe, survey, progress)
    except InputError as error:
        cause = _("With part of the survey held out for testing, the fit fails.")
        raise InputError(f"{cause} {error}", "score") from error


def _check_covariates(recipe: Recipe, survey: TrainingData) -> None:
    names = [name for name in recipe.features if name != "NDIArea"]
    frame = survey.scenario_features.build_frame(names, recipe.settings).iloc[survey.rows]
    check_categories(frame, survey.codes[survey.rows], _MIN_CATEGORY_SIZE)


def evaluate_recipe(
    recipe: Recipe, survey: TrainingData, progress: ProgressCallback = ignore_progress
) -> Scores:
    """Cross-validate `recipe` on spatial folds, where `survey` has them, and on random folds."""
    survey = select_intensity(survey, recipe)
    headline_split = survey.split_spatially(recipe.seed)
    is_spatial = headline_split.kind != "random"
    random_split = split_randomly(survey.rows, recipe.seed) if is_spatial else None
    fold_count = len(headline_split.folds) + (len(random_split.folds) if random_split else 0)
    headline_end = len(headline_split.folds) / fold_count  # a fraction of the progress
    predictions = cross_val_predict(
        recipe,
        survey,
        headline_split,
        scale_progress(progress, 0, headline_end),
        compute_importance=True,
    )
    random_predictions = None
    if random_split:
        random_predictions = cross_val_predict(
            recipe, survey, random_split, scale_progress(progress, headline_end, 1)
        )
    return summarize_scores(survey, predictions, random_predictions)


def cross_val_predict(
    recipe: Recipe,
    survey: TrainingData,
    split: Split,
    progress: ProgressCallback = ignore_progress,
    compute_importance: bool = False,
) -> OutOfFoldPredictions:
    """Predict each fold with a model that was fitted without that fold's labels.

    With `compute_importance`, also compute each feature's permutation importance.
    """
    survey = select_intensity(survey, recipe)
    rows = np.concatenate(split.folds)

    def predict_fold(
        fold: np.ndarray, fold_progress: ProgressCallback
    ) -> tuple[np.ndarray, pd.Series | None]:
        model = fit_model(recipe, survey.mask_labels(fold), fold_progress)
        frame = build_model_frame(model, survey.scenario_features, survey.labels)
        probabilities = model.predict_proba(frame.iloc[fold])
        if not compute_importance:
            return probabilities, None
        sample_size = _PERMUTED_ROW_COUNT * len(fold) // len(rows) + 1
        decreases = _compute_hit_rate_decreases(model, frame, survey, fold, sample_size)
        return probabilities, decreases * len(fold) / len(rows)

    tasks = [partial(predict_fold, fold) for fold in split.folds]
    probabilities, weighted_decreases = zip(
        *run_with_progress(tasks, progress, _get_thread_count(survey)), strict=True
    )
    predictions = OutOfFoldPredictions(
        split=split,
        rows=rows,
        observed=survey.codes[rows],
        probabilities=np.vstack(probabilities),
        baseline=predict_baseline(survey, split),
        importance={},
    )
    if not compute_importance:
        return predictions
    hit_rate = max(predictions.compute_score().hit_rate, 1e-9)
    relative_decreases = pd.concat(weighted_decreases, axis=1).sum(axis=1) / hit_rate
    return replace(predictions, importance=relative_decreases.to_dict())


def _compute_hit_rate_decreases(
    model: Model, frame: pd.DataFrame, survey: TrainingData, fold: np.ndarray, sample_size: int
) -> pd.Series:
    """The hit rate minus the hit rate with each feature permuted (Scorzini et al. 2024, eq. 3).

    Values are sampled from the whole survey, because a feature can be nearly constant in `fold`.
    """
    assert model.recipe is not None
    rng = np.random.default_rng(model.recipe.seed)
    shuffled_rows = rng.permutation(fold)[:sample_size]
    test_rows = np.resize(shuffled_rows, min(sample_size, 5 * len(fold)))
    source_rows = np.resize(rng.permutation(survey.rows), len(test_rows))
    test_frame, source_frame = frame.iloc[test_rows], frame.iloc[source_rows]

    def predict_hits(features: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
        return model.predict_proba(features).argmax(axis=1) == survey.codes[rows]

    is_hit = np.resize(predict_hits(frame.iloc[shuffled_rows], shuffled_rows), len(test_rows))

    def compute_decrease(name: str) -> float:
        columns = [name, "structure_text"] if name == "BS" and model.curves else [name]
        sources = {column: source_frame[column].array for column in columns}
        # A row that draws its own value keeps its prediction.
        is_changed = np.any([test_frame[c].array != sources[c] for c in columns], axis=0)
        if not is_changed.any():
            return 0.0
        permuted = test_frame.assign(**sources)[is_changed]
        hit_count = predict_hits(permuted, test_rows[is_changed]).sum()
        return float(is_hit[is_changed].sum() - hit_count) / len(test_rows)

    names = [name for name in model.part.inputs if name != "structure_text"]
    return pd.Series({name: compute_decrease(name) for name in names})
