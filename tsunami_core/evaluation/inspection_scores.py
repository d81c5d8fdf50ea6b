"""The cross-validated score of an update from inspections, beside the sample's frequencies."""

import numpy as np

from tsunami_core.inspections.design import build_design
from tsunami_core.inspections.posterior import Posterior, predict_states, sample_parameters

_FOLD_COUNT = 5
_MIN_INSPECTION_COUNT = 20
_DRAW_COUNT = 256


def score_inspections(posterior: Posterior, state: int, seed: int) -> tuple[float, float] | None:
    """Brier scores for `state` or worse: of the update, and of the other folds' frequency.

    None if there are too few inspections to hold some out.
    """
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.flatnonzero(posterior.states >= 0))
    if len(rows) < _MIN_INSPECTION_COUNT:
        return None
    design = build_design(posterior.stock)
    squared_errors = np.zeros(2)
    for fold in np.array_split(rows, _FOLD_COUNT):
        states = posterior.states.copy()
        states[fold] = -1
        draws = sample_parameters(design, states, _DRAW_COUNT, rng)
        probability = predict_states(design, fold, draws, rng)[0][:, state:].sum(axis=1)
        frequency = (states[states >= 0] >= state).mean()
        observed = posterior.states[fold] >= state
        squared_errors += [
            ((estimate - observed) ** 2).sum() for estimate in (probability, frequency)
        ]
    brier, baseline_brier = (squared_errors / len(rows)).tolist()
    return brier, baseline_brier
