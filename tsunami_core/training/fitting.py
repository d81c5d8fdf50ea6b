"""Fit a recipe to a survey."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.damage_labels import check_state_order
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.models.card import Origin, Recipe
from tsunami_core.models.estimator import FitInput
from tsunami_core.models.kinds import DEFAULT_KIND, ModelKind
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.fitting import check_states
from tsunami_core.models.training_domain import TrainingDomain
from tsunami_core.prediction.model_frame import (
    compute_debris_feature,
    override_observed_debris,
    predict_debris_probability,
)
from tsunami_core.runtime.progress import (
    ProgressCallback,
    ignore_progress,
    iterate_with_progress,
    scale_progress,
)
from tsunami_core.schema.cells import get_natural_sort_key
from tsunami_core.schema.intensity import DEPTH, DEPTH_SYMBOLS, EXTENT, INTENSITIES
from tsunami_core.training.data import TrainingData
from tsunami_core.training.feature_selection import (
    AUTOMATIC_PRESET,
    get_monotonic_constraints,
    resolve_automatic_features,
)

# Large leaves keep a training row's predicted probability from reproducing its label.
_DEBRIS_FOREST_OPTIONS = {"n_estimators": 40, "min_samples_leaf": 10}


def select_intensity(survey: TrainingData, recipe: Recipe) -> TrainingData:
    intensity = get_recipe_intensity(recipe)
    if intensity in recipe.features or recipe.is_parametric:
        survey.scenario_features.require_features([intensity])
    else:
        survey.scenario_features.require_features([EXTENT])
    return survey if survey.intensity == intensity else replace(survey, intensity=intensity)


def check_training_data(survey: TrainingData, recipe: Recipe) -> None:
    """Reject a survey whose states are reversed, or that has too few rows or states to fit."""
    survey = select_intensity(survey, recipe)
    if survey.intensity != EXTENT:
        values = survey.scenario_features.intensities[survey.intensity].values
        check_state_order(survey.labels, values)
    check_states(
        survey.codes[survey.rows], survey.scale.labels, require_all_states=recipe.is_parametric
    )


def make_curve_error(model_kind: ModelKind) -> InputError:
    return InputError(
        _(
            "{kind} fits curves of water depth, and a flood outline gives no depths. Add depths, "
            "or choose the recommended model or a forest.",
            kind=_(model_kind.label),
        ),
        "depth",
        Remedy("kind", value=DEFAULT_KIND),
        value=model_kind.name,
    )


def fit_model(
    recipe: Recipe, survey: TrainingData, progress: ProgressCallback = ignore_progress
) -> Model:
    """Fit `recipe` to the labels that are not held out. `train` adds validation and scoring."""
    survey = select_intensity(survey, recipe)
    recipe = resolve_automatic_features(recipe, survey)
    scenario_features = survey.scenario_features
    frame = scenario_features.build_frame(
        [name for name in recipe.features if name != "NDIArea"], recipe.settings
    )
    debris_model = None
    if "NDIArea" in recipe.features:
        debris_model, debris_feature = _fit_debris(recipe, survey, scale_progress(progress, 0, 0.4))
        frame.insert(recipe.features.index("NDIArea"), "NDIArea", debris_feature)
        progress = scale_progress(progress, 0.4, 1)
    if recipe.by_class:
        frame["BS"] = scenario_features.get_feature("BS", recipe.settings)
    frame = frame.iloc[survey.rows]
    estimator = recipe.model_kind.fit_estimator(build_fit_input(recipe, survey, frame, progress))
    origin = _build_origin(recipe, survey)
    domain = TrainingDomain.from_frame(frame[[name for name in estimator.inputs if name in frame]])
    progress(1.0)
    return Model(
        name=describe_recipe(recipe),
        scale=survey.scale,
        intensity=survey.intensity,
        part=estimator,
        origin=origin,
        recipe=recipe,
        seen=domain,
        debris=debris_model,
    )


def _build_origin(recipe: Recipe, survey: TrainingData) -> Origin:
    scenario_features = survey.scenario_features
    site = scenario_features.site
    zones = site.zones.iloc[survey.rows].dropna().unique()
    is_post_event = "NDIArea" in recipe.features and (
        recipe.settings.debris == "observed" or scenario_features.is_supplied("NDIArea")
    )
    return Origin(
        data=site.inventory.name,
        rows=len(survey.rows),
        zones=tuple(sorted(zones, key=get_natural_sort_key)),
        survey_digest=site.inventory.digest,
        synthetic=scenario_features.synthetic,
        post_event=is_post_event,
        event_digest=scenario_features.event_digests[survey.intensity],
    )


def build_fit_input(
    recipe: Recipe, survey: TrainingData, frame: pd.DataFrame, progress: ProgressCallback
) -> FitInput:
    """`frame` holds the features of `survey.rows`."""

    def split_folds(max_folds: int) -> list[np.ndarray]:
        folds = survey.split_spatially(recipe.seed, max_folds).folds
        return [np.searchsorted(survey.rows, fold) for fold in folds]

    return FitInput(
        frame=frame,
        states=survey.codes[survey.rows],
        state_labels=survey.scale.labels,
        intensity=survey.intensity,
        seed=recipe.seed,
        options=recipe.options,
        by_class=recipe.by_class,
        split_folds=split_folds,
        get_constraints=lambda: get_monotonic_constraints(frame, survey.intensity),
        progress=progress,
    )


def _fit_debris(
    recipe: Recipe, survey: TrainingData, progress: ProgressCallback
) -> tuple[Model, np.ndarray]:
    """The model that predicts which buildings become debris, and NDIArea for training.

    The probabilities of training rows are predicted out of fold, so that NDIArea has the same
    distribution in training as at a site with no survey.
    """
    scenario_features = survey.scenario_features
    settings = recipe.settings
    debris_recipe = replace(
        recipe,
        features=tuple(name for name in recipe.features if name != "NDIArea"),
        options={} if recipe.is_parametric else dict(_DEBRIS_FOREST_OPTIONS),
    )
    model = fit_model(debris_recipe, survey, scale_progress(progress, 0, 0.3))
    if scenario_features.is_supplied("NDIArea"):
        return model, scenario_features.get_feature("NDIArea", settings).to_numpy()
    scenario_features.require_features(["NDIArea"])
    probability = predict_debris_probability(model, scenario_features, settings)
    if settings.debris == "predicted":
        folds = survey.split_spatially(recipe.seed, max_folds=3).folds
        for fold, fold_progress in iterate_with_progress(folds, scale_progress(progress, 0.3, 1)):
            fold_model = fit_model(debris_recipe, survey.mask_labels(fold), fold_progress)
            fold_probability = predict_debris_probability(fold_model, scenario_features, settings)
            probability[fold] = fold_probability[fold]
    probability = override_observed_debris(probability, survey.labels, settings)
    return model, compute_debris_feature(scenario_features, probability, settings)


def get_recipe_intensity(recipe: Recipe) -> str:
    """The intensity measure that determines which buildings are flooded, and the curves' axis."""
    candidates = INTENSITIES if recipe.is_parametric else DEPTH_SYMBOLS
    return next((name for name in candidates if name in recipe.features), DEPTH)


def describe_feature_set(recipe: Recipe) -> LazyText:
    if recipe.preset == AUTOMATIC_PRESET:
        return lazy_gettext("chosen automatically")
    if recipe.lacking:
        return lazy_gettext(
            "{name} without {lacking}", name=recipe.preset, lacking=format_list(recipe.lacking)
        )
    return LazyText("{name}", {"name": recipe.preset or format_list(recipe.features, 4)})


def describe_recipe(recipe: Recipe) -> LazyText:
    kind = LazyText(recipe.model_kind.label)
    if recipe.model_kind.selects_features:
        return kind
    if recipe.by_class:
        return lazy_gettext(
            "{kind} by structure, {features}", kind=kind, features=describe_feature_set(recipe)
        )
    return lazy_gettext("{kind}, {features}", kind=kind, features=describe_feature_set(recipe))
