"""Spearman's correlation of one column with many, each over its complete pairs."""

import numpy as np
import pandas as pd

from tsunami_core.runtime.kernels import compile_kernel


class RankedColumns:
    """Up to `capacity` columns of `row_count` rows. Each is sorted only once."""

    def __init__(self, row_count: int, capacity: int) -> None:
        self._levels = np.empty((capacity, row_count), dtype=np.uint32)
        self._unit_ranks = np.empty((capacity, row_count))
        self._valid_counts = np.empty(capacity, dtype=int)
        self._pattern_indices = np.empty(capacity, dtype=int)
        self._patterns: dict[bytes, int] = {}  # the distinct masks of missing values
        self._count = 0

    def append_column(self, values: pd.Series) -> None:
        index = self._count
        levels = self._levels[index] = _encode_levels(values)
        self._unit_ranks[index] = _compute_unit_ranks(levels)
        self._valid_counts[index] = np.count_nonzero(levels)
        self._pattern_indices[index] = self._get_pattern_index(levels)
        self._count += 1

    def compute_correlations(self, values: pd.Series) -> np.ndarray:
        """`compute_rank_correlation` with each column; 0 for those with more missing values."""
        levels = _encode_levels(values)
        stored = slice(self._count)
        # Columns with the same missing rows keep their ranks, so one product serves them all.
        is_aligned = self._pattern_indices[stored] == self._get_pattern_index(levels)
        correlations = np.zeros(self._count)
        if is_aligned.any():
            products = np.einsum("ij,j", self._unit_ranks[stored], _compute_unit_ranks(levels))
            correlations[is_aligned] = products[is_aligned]
        is_reranked = ~is_aligned & (self._valid_counts[stored] >= np.count_nonzero(levels))
        for index in np.flatnonzero(is_reranked & levels.any()):
            correlations[index] = _correlate_levels(levels, self._levels[index])
        return correlations

    def _get_pattern_index(self, levels: np.ndarray) -> int:
        return self._patterns.setdefault(np.packbits(levels > 0).tobytes(), len(self._patterns))


def compute_rank_correlation(x: pd.Series, y: pd.Series) -> float:
    """Spearman's correlation over the complete pairs; 0 if it is undefined or for categories.

    >>> compute_rank_correlation(pd.Series([1, 2, 3, None]), pd.Series([9, 4, 1, 16]))
    -1.0
    """
    return _correlate_levels(_encode_levels(x), _encode_levels(y))


def _encode_levels(values: pd.Series) -> np.ndarray:
    """Each value's dense rank from 1; 0 for a missing value or a category."""
    levels = np.zeros(len(values), dtype=np.uint32)
    if values.dtype != "category":
        numbers = values.to_numpy(dtype=float)
        is_valid = ~np.isnan(numbers)
        levels[is_valid] = np.unique(numbers[is_valid], return_inverse=True)[1] + 1
    return levels


def _compute_unit_ranks(levels: np.ndarray) -> np.ndarray:
    """Centered ranks with a norm of 1, and 0 where `levels` is 0. All 0 for a constant."""
    ranks = np.bincount(levels, minlength=1).astype(float)
    squared_norm = _replace_counts_with_ranks(ranks)
    return ranks[levels] / np.sqrt(squared_norm or 1)


@compile_kernel()
def _correlate_levels(x: np.ndarray, y: np.ndarray) -> float:
    x_ranks, y_ranks = np.zeros(len(x) + 1), np.zeros(len(y) + 1)
    for i in range(len(x)):
        x_ranks[x[i]] += y[i] > 0
        y_ranks[y[i]] += x[i] > 0
    squared_norms = _replace_counts_with_ranks(x_ranks) * _replace_counts_with_ranks(y_ranks)
    product = 0.0
    for i in range(len(x)):
        product += x_ranks[x[i]] * y_ranks[y[i]]
    return product / np.sqrt(squared_norms) if squared_norms else 0.0


# Reordering is exact for these sums of quarters, and lets them use SIMD instructions.
@compile_kernel(fastmath={"reassoc"})
def _replace_counts_with_ranks(counts: np.ndarray) -> float:
    """Write each level's centered mean rank, and return the rows' sum of squared ranks.

    Level 0 holds the missing values, and gets 0.
    """
    counts[0] = 0
    start = -counts.sum() / 2
    squared_norm = 0.0
    for level in range(1, len(counts)):
        count = counts[level]
        rank = counts[level] = start + count / 2
        squared_norm += count * rank * rank
        start += count
    return squared_norm
