"""A model's sampling uncertainty, from refits of its recipe on resampled spatial clusters."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Recipe
from tsunami_core.models.model import Model
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, iterate_with_progress
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import fit_model, select_intensity
from tsunami_core.training.splitters import assign_spatial_blocks

REFIT_COUNT = 20
_MIN_CLUSTERS = 5
_BUILDINGS_PER_BLOCK = 100
_MAX_BLOCKS = 40


def get_resampling_clusters(survey: TrainingData) -> tuple[np.ndarray, bool]:
    """The cluster index of each of `survey.rows`, and whether the clusters are spatial.

    The clusters are districts, zones or spatial blocks, whichever first gives `_MIN_CLUSTERS`.
    Otherwise each building is its own cluster.
    """
    site, rows = survey.scenario_features.site, survey.rows
    for labels in (site.districts, site.zones):
        codes, cluster_indices = np.unique(labels.cat.codes.to_numpy()[rows], return_inverse=True)
        if len(codes) >= _MIN_CLUSTERS:
            return cluster_indices, True
    block_count = min(len(rows) // _BUILDINGS_PER_BLOCK, _MAX_BLOCKS)
    if site.xy_m is not None and block_count >= _MIN_CLUSTERS:
        blocks = assign_spatial_blocks(site.xy_m[rows], block_count)
        return np.unique(blocks, return_inverse=True)[1], True
    return np.arange(len(rows)), False


def resample_clusters(cluster_indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sample clusters with replacement, and return the indices of their buildings."""
    cluster_count = cluster_indices.max() + 1
    repeats = np.bincount(rng.integers(cluster_count, size=cluster_count), minlength=cluster_count)
    return np.repeat(np.arange(len(cluster_indices)), repeats[cluster_indices])


def refit_on_subsamples(
    recipe: Recipe, survey: TrainingData, progress: ProgressCallback = ignore_progress
) -> list[Model]:
    """Fit `recipe` to `REFIT_COUNT` random halves of the clusters.

    Half-sampling has about the variance of a bootstrap, without the duplicate rows that a forest
    would overfit.
    """
    survey = select_intensity(survey, recipe)
    cluster_indices, _is_spatial = get_resampling_clusters(survey)
    rng = np.random.default_rng(recipe.seed)
    models = []
    for index, step_progress in iterate_with_progress(range(REFIT_COUNT), progress):
        is_held_out = rng.permutation(cluster_indices.max() + 1)[cluster_indices] % 2 == 1
        # A fit can fail on a subsample. The number of successful fits is checked below.
        with suppress(InputError):
            subsample = survey.mask_labels(survey.rows[is_held_out])
            seeded_recipe = replace(recipe, seed=recipe.seed + index)
            models.append(fit_model(seeded_recipe, subsample, step_progress))
    if len(models) < REFIT_COUNT * 0.75:
        raise InputError(_("The survey is too small to refit the model on halves of it."))
    return models
