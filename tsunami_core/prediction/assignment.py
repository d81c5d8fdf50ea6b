"""Assignment of one damage state to each building, by the methods in Vescovo et al. 2023."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tsunami_core.i18n.rounding import round_largest_remainder

BIN_WIDTH_M = 0.5
_DISTANCE_BITS = 26  # of the sort key; holds up to 671 km in centimeters


def assign_by_coast_distance(
    depth_m: np.ndarray,
    classes: np.ndarray,
    distance_m: np.ndarray,
    predict_at_depth: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> np.ndarray:
    """Method 1 (Adriano et al.): per depth bin and class, the worst states go nearest the coast.

    `predict_at_depth(rows, depth_m)` returns the state probabilities of `rows` at other depths.
    A NaN in `distance_m` counts as the largest distance.
    """
    group_indices, group_keys = pd.factorize(
        (depth_m / BIN_WIDTH_M).astype(np.int64) * (classes.max() + 1) + classes
    )
    row_count, group_sizes = len(group_indices), np.bincount(group_indices)
    representative_rows = np.empty(len(group_keys), dtype=int)
    representative_rows[group_indices] = np.arange(row_count)
    mean_depth_m = np.bincount(group_indices, depth_m) / group_sizes
    fractions = predict_at_depth(representative_rows, mean_depth_m)
    counts = round_largest_remainder(fractions * group_sizes[:, None], group_sizes)[:, ::-1]

    # Packing group, distance and row into one integer replaces a three-key sort with a single one.
    row_bits = row_count.bit_length()
    distance_cm = np.fmin(distance_m * 100, 2**_DISTANCE_BITS - 1).astype(np.int64)
    sort_keys = group_indices.astype(np.uint64) << _DISTANCE_BITS | distance_cm.astype(np.uint64)
    sort_keys = sort_keys << row_bits | np.arange(row_count, dtype=np.uint64)
    order = np.sort(sort_keys) & (2**row_bits - 1)

    descending_states = np.arange(fractions.shape[1] - 1, -1, -1, dtype=np.int8)
    states = np.empty(row_count, dtype=np.int8)
    states[order] = np.repeat(np.tile(descending_states, len(group_keys)), counts.ravel())
    return states


def sample_states(probabilities: np.ndarray, seed: int) -> np.ndarray:
    """Method 2 (Moya et al.): sample one state from each row of `probabilities`."""
    uniform = np.random.default_rng(seed).random(len(probabilities))
    states = np.zeros(len(uniform), dtype=np.int8)
    cumulative = np.zeros(len(uniform))
    for probability in probabilities.T[:-1]:
        cumulative += probability
        states += uniform >= cumulative
    return states
