"""Curves fitted to a survey, with confidence bands from a cluster bootstrap."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.features.scenario import STATUS_NAMES, Status
from tsunami_core.fragility.class_fit import ClassFit
from tsunami_core.fragility.refits import get_resampling_clusters, resample_clusters
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Recipe
from tsunami_core.models.parametric.binned import compute_binned_fractions
from tsunami_core.models.parametric.curves import POOLED_CLASS, Curve
from tsunami_core.models.parametric.fitting import fit_by_class, fit_state_curves
from tsunami_core.models.parametric.ordinal import (
    OrdinalRegression,
    check_categories,
    fit_ordinal,
)
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, iterate_with_progress
from tsunami_core.schema.intensity import DEPTH, INTENSITIES
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import check_training_data, select_intensity

RESAMPLE_COUNT = 200


@dataclass(frozen=True, eq=False)
class CurveFits:
    recipe: Recipe
    classes: dict[str, ClassFit]
    rejected_classes: dict[str, str]  # why each of these classes uses the pooled curve
    is_spatial: bool  # the bootstrap resampled spatial clusters, not single buildings


@dataclass(frozen=True, eq=False)
class _Sample:
    """A subset or resample of the surveyed buildings, with the recipe to fit to it."""

    recipe: Recipe
    survey: TrainingData
    frame: pd.DataFrame
    states: np.ndarray
    cluster_indices: np.ndarray

    def select_rows(self, rows: np.ndarray) -> _Sample:
        return replace(
            self,
            frame=self.frame.iloc[rows],
            states=self.states[rows],
            cluster_indices=self.cluster_indices[rows],
        )

    @property
    def intensity(self) -> np.ndarray:
        return self.frame[self.survey.intensity].to_numpy()

    def fit(
        self, reference: OrdinalRegression | None = None
    ) -> tuple[tuple[Curve, ...], OrdinalRegression | None]:
        return fit_state_curves(
            self.recipe.model_kind.curve_method,
            self.frame,
            self.survey.intensity,
            self.states,
            self.survey.scale.labels,
            reference,
        )


def fit_curves(
    recipe: Recipe,
    survey: TrainingData,
    progress: ProgressCallback = ignore_progress,
    resample_count: int = RESAMPLE_COUNT,
) -> CurveFits:
    """Fit the pooled curves, and those of each structure class if `recipe.by_class` is set."""
    check_training_data(survey, recipe)
    survey = select_intensity(survey, recipe)
    if "NDIArea" in recipe.features and not survey.scenario_features.is_supplied("NDIArea"):
        raise InputError(_("Debris is predicted by a model, so it cannot be a covariate here."))
    frame = survey.scenario_features.build_frame(recipe.features, recipe.settings).iloc[survey.rows]
    cluster_indices, is_spatial = get_resampling_clusters(survey)
    pooled = _Sample(
        recipe, survey, frame, states=survey.codes[survey.rows], cluster_indices=cluster_indices
    )
    check_categories(frame, pooled.states)
    samples, rejected_classes = _split_by_structure(pooled) if recipe.by_class else ({}, {})
    classes = {
        name: _fit_class(name, sample, resample_count, step_progress)
        for (name, sample), step_progress in iterate_with_progress(
            [(POOLED_CLASS, pooled), *samples.items()], progress
        )
    }
    return CurveFits(recipe, classes, rejected_classes, is_spatial)


def _split_by_structure(pooled: _Sample) -> tuple[dict[str, _Sample], dict[str, str]]:
    """The sample of each class that can be fitted, and the reason for each that cannot."""

    def select_fittable_sample(rows: np.ndarray) -> _Sample:
        sample = pooled.select_rows(rows)
        sample.fit()  # raises the `InputError` that `fit_by_class` records as the reason
        return sample

    survey = pooled.survey
    structure = survey.scenario_features.get_feature("BS", pooled.recipe.settings).iloc[survey.rows]
    return fit_by_class(structure, pooled.states, survey.scale.labels, select_fittable_sample)


def _fit_class(
    name: str, sample: _Sample, resample_count: int, progress: ProgressCallback
) -> ClassFit:
    curves, regression = sample.fit()
    state_count = len(sample.survey.scale)
    cluster_indices = np.unique(sample.cluster_indices, return_inverse=True)[1]
    if cluster_indices.max() < 2:
        # One or two clusters are too few to resample, so single buildings are resampled.
        cluster_indices = np.arange(len(cluster_indices))
    rng = np.random.default_rng(sample.recipe.seed)
    bootstrap_parameters = []
    for _iteration in iterate_with_progress(range(resample_count), progress):
        resample = sample.select_rows(resample_clusters(cluster_indices, rng))
        if len(np.unique(resample.states)) == state_count:
            # A fit can fail on a resample. The number of successful fits is checked below.
            with suppress(InputError):
                bootstrap_parameters.append(_flatten_parameters(*resample.fit(regression)))
    if len(bootstrap_parameters) < resample_count / 4:
        raise InputError(
            _(
                "Some states of class '{name}' are too rare to give a band. Merge states.",
                name=name,
            ),
            "regrouping",
        )
    return ClassFit(
        curves=curves,
        counts=np.bincount(sample.states, minlength=state_count),
        aic=regression.aic if regression else np.nan,
        covariates=regression.get_effects() if regression else {},
        observed_bins=compute_binned_fractions(sample.intensity, sample.states, state_count),
        bootstrap_parameters=np.array(bootstrap_parameters),
        cluster_count=int(cluster_indices.max() + 1),
    )


def _flatten_parameters(
    curves: tuple[Curve, ...], regression: OrdinalRegression | None
) -> list[float]:
    """One row of `ClassFit.bootstrap_parameters`."""
    effects = regression.get_effects().values() if regression else ()
    return [*(curve.mu for curve in curves), *(curve.sigma for curve in curves), *effects]


def count_rows_by_status(survey: TrainingData) -> pd.DataFrame:
    """Building counts by observed state (rows) and status (columns). Fits use only wet ones."""
    status = survey.scenario_features.get_status(survey.intensity)
    labels = [*survey.scale.labels, _("not surveyed")]
    # The modulo maps the code -1 to the last label.
    flat_indices = (survey.codes % len(labels)) * len(Status) + status
    counts = np.bincount(flat_indices, minlength=len(labels) * len(Status))
    return pd.DataFrame(counts.reshape(len(labels), -1), index=labels, columns=list(STATUS_NAMES))


def compare_intensities(
    survey: TrainingData, progress: ProgressCallback = ignore_progress
) -> pd.DataFrame:
    """The AIC of an ordinal probit on each intensity measure, fitted to the same buildings."""
    measures = survey.scenario_features.intensities
    frame = pd.DataFrame({name: measures[name].values for name in INTENSITIES if name in measures})
    if "hsim" in frame and frame["hsim"].equals(frame[DEPTH]):
        del frame["hsim"]  # an alias of the only depth layer
    frame = frame.iloc[survey.rows]
    is_positive = (frame > 0).all(axis=1).to_numpy()
    frame = frame[is_positive]
    states = survey.codes[survey.rows][is_positive]
    records = []
    for name, _step_progress in iterate_with_progress(list(frame.columns), progress):
        try:
            aic = fit_ordinal(frame[[name]], name, states, len(survey.scale)).aic
        except InputError:
            aic = np.nan  # damage does not rise with this measure
        records.append({"intensity": name, "buildings": len(frame), "aic": aic})
    table = pd.DataFrame(records)
    return table.assign(above_best=table["aic"] - table["aic"].min())
