"""Scores of predicted states and probabilities against observed states."""

import numpy as np

from tsunami_core.schema.scales import to_exceedance


def compute_confusion_matrix(
    observed: np.ndarray, predicted: np.ndarray, state_count: int
) -> np.ndarray:
    """Counts with shape (observed states, predicted states)."""
    # Not sklearn's: 0.7 ms a call against 0.01 ms, and a comparison makes 170 calls per redraw.
    flat_indices = observed.astype(np.int64) * state_count + predicted
    return np.bincount(flat_indices, minlength=state_count**2).reshape(state_count, state_count)


def normalize_rows(matrix: np.ndarray) -> np.ndarray:
    """Divide each row by its sum; NaN for a state that was never observed."""
    # Not sklearn's `normalize="true"`, which returns 0 for such a state.
    totals = matrix.sum(axis=1, keepdims=True)
    return np.divide(matrix, totals, out=np.full(matrix.shape, np.nan), where=totals > 0)


def compute_rps_per_row(observed: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each building's mean squared error of the cumulative probability. Their mean is the RPS.

    >>> compute_rps_per_row(np.array([2]), np.array([[1.0, 0.0, 0.0]])).tolist()
    [1.0]
    """
    is_reached = observed[:, None] >= np.arange(1, probabilities.shape[1])
    return ((to_exceedance(probabilities) - is_reached) ** 2).mean(axis=1)


def compute_rps(observed: np.ndarray, probabilities: np.ndarray) -> float:
    """The ranked probability score, from 0 (perfect) to 1. scikit-learn has no equivalent."""
    return float(compute_rps_per_row(observed, probabilities).mean())


def compute_class_scores(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1 of each state; NaN for one neither observed nor predicted."""
    # Not sklearn's: `zero_division` cannot give NaN for those and 0 for a state never predicted.
    true_positives = np.diag(matrix)
    observed_counts, predicted_counts = matrix.sum(axis=1), matrix.sum(axis=0)
    nan_if_absent = np.where(observed_counts + predicted_counts == 0, np.nan, 0.0)
    return (
        true_positives / np.maximum(predicted_counts, 1) + nan_if_absent,
        true_positives / np.maximum(observed_counts, 1) + nan_if_absent,
        2 * true_positives / np.maximum(observed_counts + predicted_counts, 1) + nan_if_absent,
    )


def compute_calibration(
    observed: np.ndarray, probabilities: np.ndarray
) -> tuple[tuple[float, float, int], ...]:
    """(mean prediction, observed frequency, count) for each non-empty bin of width 0.1.

    The exceedance probabilities of all thresholds are pooled.
    """
    # Not sklearn's `calibration_curve`, whose bins are right-closed and have no counts.
    exceedance = to_exceedance(probabilities).ravel()
    is_reached = (observed[:, None] >= np.arange(1, probabilities.shape[1])).ravel()
    bin_indices = np.minimum(exceedance * 10, 9).astype(int)
    return tuple(
        (float(exceedance[mask].mean()), float(is_reached[mask].mean()), int(mask.sum()))
        for mask in (bin_indices == index for index in np.unique(bin_indices))
    )
