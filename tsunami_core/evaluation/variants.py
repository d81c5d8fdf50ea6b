"""Variants of a model on fewer features, each with its own held-out scores.

They are fitted in advance because a model file must not hold the survey's records.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from tsunami_core.evaluation.out_of_fold import (
    OutOfFoldPredictions,
    predict_baseline,
    summarize_scores,
)
from tsunami_core.features.feature import SiteInput
from tsunami_core.features.registry import FEATURES
from tsunami_core.i18n.messages import lazy_gettext
from tsunami_core.models.card import Scores
from tsunami_core.models.estimator import DamageEstimator
from tsunami_core.models.model import Model
from tsunami_core.models.training_domain import TrainingDomain
from tsunami_core.runtime.progress import ProgressCallback, iterate_with_progress, scale_progress
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import build_fit_input, select_intensity
from tsunami_core.training.splitters import Split

_MAX_ROWS = 4000  # a linear model gains little from more
_RANDOM_FOLD_COUNT = 3
# Inventories commonly have any combination of these inputs.
_COLUMN_INPUTS = ("BS", "NF")
_SITE_INPUTS = ({SiteInput.LOCATIONS, SiteInput.COASTLINE}, {SiteInput.AREAS})


def list_feature_subsets(features: tuple[str, ...], intensity: str) -> list[tuple[str, ...]]:
    """The features for each combination of the common inputs, and all but one of each other.

    >>> list_feature_subsets(("hMLIT", "BS", "year", "foundation"), "hMLIT")
    [('hMLIT', 'BS', 'foundation'), ('hMLIT', 'BS', 'year'), ('hMLIT', 'BS'), ('hMLIT',)]
    """
    inputs: list[set] = [*({name} for name in _COLUMN_INPUTS), *_SITE_INPUTS]
    usable = tuple(name for name in features if name != "NDIArea")
    common_subsets = [
        tuple(
            name
            for name in usable
            if name == intensity or _get_requirements(name) <= set().union(*selection)
        )
        for count in reversed(range(len(inputs) + 1))
        for selection in combinations(inputs, count)
    ]
    omissions = [name for name in usable if name not in common_subsets[0]]
    subsets = [
        usable,
        *(tuple(n for n in usable if n != name) for name in omissions),
        *common_subsets,
    ]
    return [subset for subset in dict.fromkeys(subsets) if subset and subset != features]


def _get_requirements(name: str) -> set:
    if name == "FA":  # an area column replaces the footprints
        return {SiteInput.AREAS}
    return set(FEATURES[name].requires or [name]) if name in FEATURES else {name}


def train_variants(
    model: Model, survey: TrainingData, score: bool, progress: ProgressCallback
) -> tuple[Model, ...]:
    """The variants of `model`; none if its kind has no `fit_variants`."""
    recipe = model.recipe
    if recipe is None or (fit_variants := recipe.model_kind.fit_variants) is None:
        return ()
    subsets = list_feature_subsets(recipe.features, model.intensity)
    if not subsets:
        return ()
    survey = select_intensity(survey, recipe)
    rng = np.random.default_rng(recipe.seed)
    survey = survey.mask_labels(rng.permutation(survey.rows)[_MAX_ROWS:])
    names = [name for name in recipe.features if name != "NDIArea"]
    frame = survey.scenario_features.build_frame(names, recipe.settings).iloc[survey.rows]

    def fit_estimators(training: TrainingData, step: ProgressCallback) -> Sequence[DamageEstimator]:
        return fit_variants(
            build_fit_input(recipe, training, frame.loc[training.rows], step), subsets
        )

    def predict_folds(split: Split, step: ProgressCallback) -> list[OutOfFoldPredictions]:
        by_fold = [
            [
                e.predict_proba(frame.loc[fold])
                for e in fit_estimators(survey.mask_labels(fold), fold_step)
            ]
            for fold, fold_step in iterate_with_progress(split.folds, step)
        ]
        rows, baseline = np.concatenate(split.folds), predict_baseline(survey, split)
        return [
            OutOfFoldPredictions(
                split, rows, survey.codes[rows], np.vstack(probabilities), baseline, importance={}
            )
            for probabilities in zip(*by_fold, strict=True)
        ]

    estimators = fit_estimators(survey, scale_progress(progress, 0, 0.1))
    scores: list[Scores | None] = [None] * len(subsets)
    if score:
        split = survey.split_spatially(recipe.seed)
        headlines = predict_folds(split, scale_progress(progress, 0.1, 0.7))
        randoms: Sequence[OutOfFoldPredictions | None] = [None] * len(subsets)
        if split.kind != "random":
            folds = np.array_split(rng.permutation(survey.rows), _RANDOM_FOLD_COUNT)
            randoms = predict_folds(Split("random", tuple(folds)), scale_progress(progress, 0.7, 1))
        scores = [summarize_scores(survey, *pair) for pair in zip(headlines, randoms, strict=True)]
    return tuple(
        Model(
            name=lazy_gettext(
                "{model}, on {count} of its {total} features",
                model=model.name,
                count=len(subset),
                total=len(recipe.features),
            ),
            scale=model.scale,
            intensity=model.intensity,
            part=estimator,
            origin=replace(model.origin, rows=len(frame), post_event=False),
            recipe=replace(
                recipe,
                features=subset,
                preset="",
                notes=(),
                lacking=tuple(n for n in recipe.features if n not in subset),
            ),
            seen=TrainingDomain.from_frame(frame[list(estimator.inputs)]),
            scores=variant_scores,
        )
        for subset, estimator, variant_scores in zip(subsets, estimators, scores, strict=True)
    )
