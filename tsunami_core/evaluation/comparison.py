"""The experiment of Vescovo et al. 2023: curves and forests, scored on a held-out zone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.evaluation import metrics
from tsunami_core.evaluation.candidates import Candidate, is_trained_on_zone
from tsunami_core.evaluation.comparison_result import CandidateResult, Comparison
from tsunami_core.features.scenario import Status
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.models.card import Recipe
from tsunami_core.models.model import Model
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_core.prediction.result import predict_damage
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, iterate_with_progress
from tsunami_core.schema.scales import DamageScale, ScaleMapping, find_mapping, require_mapping
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import check_training_data, fit_model
from tsunami_core.training.splitters import assign_spatial_blocks

_BLOCK_COUNT = 20  # spatial blocks of the test zone, for the bootstrap


@dataclass(frozen=True, eq=False)
class _CandidatePredictions:
    """One candidate's predictions for the test buildings."""

    candidate: Candidate
    states: np.ndarray  # (seeds, buildings); -1 where the model has no class
    probabilities: np.ndarray  # (fits, buildings, states)

    def compute_result(
        self, is_scored: np.ndarray, observed: np.ndarray, is_trained_on_test_zone: bool
    ) -> CandidateResult:
        """Score the buildings in the mask `is_scored`, whose states are `observed`."""
        probabilities = self.probabilities[:, is_scored]
        return CandidateResult(
            name=self.candidate.name,
            states=self.states[:, is_scored],
            rps=float(np.mean([metrics.compute_rps(observed, fit) for fit in probabilities])),
            expected=probabilities.sum(axis=1).mean(axis=0),
            is_trained_on_test_zone=is_trained_on_test_zone,
        )


def compare_models(
    survey: TrainingData,
    candidates: Sequence[Candidate],
    training_zones: Sequence[str],
    test_zone: str,
    scale: DamageScale,
    mappings: Sequence[ScaleMapping] = (),
    seed_count: int = 5,
    assumptions: Assumptions | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Comparison:
    """Fit the recipes on `training_zones`, and score all `candidates` on `test_zone`.

    Labels are mapped to `scale` before fitting. `stated` holds the user's scale mappings, and
    `seeds` is the number of repetitions of each forest fit and of Method 2.
    """
    site = survey.scenario_features.site
    if test_zone in training_zones:
        raise InputError(_("The test town cannot also be a training town."))
    survey = survey.map_scale(require_mapping(survey.scale, scale, mappings, _("The survey")))
    rows = survey.rows[(site.zones.iloc[survey.rows] == test_zone).to_numpy()]
    training = survey.mask_labels(np.flatnonzero(~site.zones.isin(training_zones)))
    predictions, notes = [], []
    for candidate, step_progress in iterate_with_progress(candidates, progress):
        source = candidate.source
        if isinstance(source, Model) and not find_mapping(source.scale, scale, mappings):
            notes.append(
                lazy_gettext(
                    "{model} is left out: no mapping from its scale is stated.",
                    model=candidate.name,
                )
            )
            continue
        predictions.append(
            _predict_candidate(
                candidate,
                training,
                test_rows=rows,
                mappings=mappings,
                seed_count=seed_count,
                assumptions=replace(assumptions or Assumptions(), assign=candidate.assign),
                progress=step_progress,
            )
        )
    is_scored = np.all([prediction.states[0] >= 0 for prediction in predictions], axis=0)
    if not (predictions and is_scored.any()):
        raise InputError(
            _(
                "No surveyed, flooded building of {zone} can be predicted by every chosen model.",
                zone=test_zone,
            )
        )
    if not is_scored.all():
        notes.append(
            lazy_gettext(
                "Test buildings left out, since some model has no class for them: {count}.",
                count=int((~is_scored).sum()),
            )
        )
    rows = rows[is_scored]
    observed = survey.codes[rows]
    results = tuple(
        prediction.compute_result(
            is_scored, observed, is_trained_on_zone(prediction.candidate.source, survey, test_zone)
        )
        for prediction in predictions
    )
    if site.xy_m is None:
        block_indices = np.arange(len(rows)) % _BLOCK_COUNT
    else:
        block_indices = assign_spatial_blocks(site.xy_m[rows], _BLOCK_COUNT)
    return Comparison(
        scale=scale,
        rows=rows,
        observed=observed,
        block_indices=block_indices,
        results=results,
        notes=tuple(notes),
    )


def _predict_candidate(
    candidate: Candidate,
    training: TrainingData,
    test_rows: np.ndarray,
    mappings: Sequence[ScaleMapping],
    seed_count: int,
    assumptions: Assumptions,
    progress: ProgressCallback,
) -> _CandidatePredictions:
    source = candidate.source
    fit_count = seed_count if isinstance(source, Recipe) and not source.is_parametric else 1
    draw_count = seed_count if candidate.assign == "method-2" else 1
    states, probabilities = [], []
    for fit_index, step_progress in iterate_with_progress(range(fit_count), progress):
        if isinstance(source, Recipe):
            check_training_data(training, source)
            recipe = replace(source, seed=source.seed + fit_index)
            model = fit_model(recipe, training, step_progress)
        else:
            model = source.map_scale(
                require_mapping(source.scale, training.scale, mappings, source.title)
            )
        prediction = predict_damage(model, training.scenario_features, assumptions)
        # Method 1 allocates states within each bin, so the bins must hold only `test_rows`.
        status = np.full(len(prediction.status), Status.UNKNOWN, dtype=np.int8)
        status[test_rows] = prediction.status[test_rows]
        for draw_index in range(draw_count):
            seeded = replace(assumptions, seed=assumptions.seed + draw_index)
            states.append(replace(prediction, status=status, assumptions=seeded).states[test_rows])
        probabilities.append(prediction.probabilities[test_rows])
    return _CandidatePredictions(candidate, np.array(states), np.array(probabilities))
