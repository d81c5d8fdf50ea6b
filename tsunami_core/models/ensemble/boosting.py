"""Gradient-boosted trees that correct a regression's log-odds under monotonic constraints."""

import numpy as np

from tsunami_core.models.ensemble.trees import TreeEnsemble
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, iterate_with_progress
lazy from tsunami_core.models.ensemble.boosting_kernels import grow_trees

ROUND_COUNT = 30
TREES_PER_ROUND = 5
LEARNING_RATE = 0.1
_MAX_SAMPLE_FRACTION = 0.6  # of the rows, for each tree; a large survey uses a smaller fraction
_MIN_LEAF_SIZE = 12
_MAX_LEAVES = 600
_CANDIDATE_SPLIT_COUNT = 12
_L2_PENALTY = 4.0

# The feature, threshold and values of each node in a round, for `TreeEnsemble.from_nodes`.
Nodes = tuple[np.ndarray, np.ndarray, np.ndarray]


def fit_boosted_trees(
    matrix: np.ndarray,
    targets: np.ndarray,
    log_odds: np.ndarray,
    constraints: np.ndarray,
    seed: int,
    progress: ProgressCallback = ignore_progress,
    round_count: int = ROUND_COUNT,
) -> list[Nodes]:
    """Fit trees whose leaf values, added to `log_odds`, reduce the log loss on `targets`.

    `targets` and `log_odds` are (rows, thresholds). `constraints` is 1, -1 or 0 for each column.
    A smaller `round_count` raises the learning rate in proportion.
    """
    rng = np.random.default_rng(seed)
    matrix = matrix.astype(np.float32)
    columns = np.ascontiguousarray(matrix.T)
    sample_size = int(np.ceil(min(_MAX_SAMPLE_FRACTION * len(matrix), 30 * np.sqrt(len(matrix)))))
    min_leaf_size = max(_MIN_LEAF_SIZE, sample_size // _MAX_LEAVES)
    learning_rate = LEARNING_RATE * ROUND_COUNT / round_count
    trees: list[Nodes] = []
    for _round in iterate_with_progress(range(round_count), progress):
        probability = 0.5 + 0.5 * np.tanh(log_odds.astype(np.float32) / 2)  # a SIMD `expit`
        derivatives = np.hstack([targets - probability, probability * (1 - probability)])
        nodes = grow_trees(
            columns,
            derivatives,
            constraints,
            tree_count=TREES_PER_ROUND,
            sample_size=sample_size,
            min_leaf_size=min_leaf_size,
            candidate_count=_CANDIDATE_SPLIT_COUNT,
            l2_penalty=_L2_PENALTY,
            rng=rng,
        )
        new_trees = scale_trees([nodes], learning_rate / TREES_PER_ROUND)
        log_odds = log_odds + TreeEnsemble.from_nodes(len(columns), new_trees).sum_leaves(matrix)
        trees += new_trees
    return trees


def scale_trees(trees: list[Nodes], factor: float) -> list[Nodes]:
    return [(feature, threshold, value * factor) for feature, threshold, value in trees]
