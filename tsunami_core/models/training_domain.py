"""The distribution of the training features, for flagging buildings that need extrapolation."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tsunami_core.io.stored_fields import StoredArray, check_invariant
from tsunami_core.models.encoding import get_category_indices

QUANTILE_LEVELS = np.linspace(0.005, 0.995, 100)
_CUTOFF_QUANTILE = 0.995
_MAX_SAMPLE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class TrainingDomain:
    ranges: dict[str, tuple[float, float]]  # the minimum and maximum of each numeric feature
    categories: dict[str, tuple[str, ...]]
    quantiles: StoredArray  # as (features in `ranges`, `QUANTILE_LEVELS`)
    precision: StoredArray  # the regularized inverse covariance of their normal scores
    cutoff: float  # the squared Mahalanobis distance above which a row is an outlier

    def __post_init__(self) -> None:
        feature_count = len(self.ranges)
        check_invariant(
            self.quantiles.shape == (feature_count, len(QUANTILE_LEVELS)),
            f"quantiles has shape {self.quantiles.shape}, "
            f"but {(feature_count, len(QUANTILE_LEVELS))} is expected",
        )
        check_invariant(
            self.precision.shape == (feature_count, feature_count),
            f"precision has shape {self.precision.shape}, "
            f"but {(feature_count, feature_count)} is expected",
        )

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> TrainingDomain:
        categorical = frame.select_dtypes("category")
        numeric = frame.drop(columns=categorical.columns).dropna(axis=1, how="all")
        sample = numeric.iloc[:: len(frame) // _MAX_SAMPLE_ROWS + 1]
        quantiles = compute_quantiles(sample)
        scores = compute_normal_scores(sample, sample.columns, quantiles)
        precision = np.linalg.inv(scores.T @ scores / len(sample) + 0.05 * np.eye(len(quantiles)))
        squared_distances = _compute_squared_distances(scores, precision)
        return cls(
            ranges={
                str(name): (float(values.min()), float(values.max()))
                for name, values in numeric.items()
            },
            categories={
                str(name): tuple(values.dropna().unique()) for name, values in categorical.items()
            },
            quantiles=quantiles,
            precision=precision,
            cutoff=float(np.quantile(squared_distances, _CUTOFF_QUANTILE, method="higher")),
        )

    def find_outliers(self, frame: pd.DataFrame) -> pd.Categorical:
        """Why each row is an outlier ("hMLIT above", "BS unseen", "combination"); NaN if not."""
        scores = compute_normal_scores(frame, self.ranges, self.quantiles)
        squared_distances = _compute_squared_distances(scores, self.precision)
        masks = {"combination": squared_distances > self.cutoff * 1.000001}
        for name, categories in self.categories.items():
            values = frame[name]
            is_unmatched = get_category_indices(values, categories) < 0
            masks[f"{name} unseen"] = is_unmatched & values.notna().to_numpy()
        # Later masks override earlier ones, so reversing gives depth, the first feature, priority.
        for name, (minimum, maximum) in reversed(self.ranges.items()):
            values = frame[name].to_numpy()
            margin = 0.01 * (maximum - minimum)
            masks[f"{name} below"] = values < minimum - margin
            masks[f"{name} above"] = values > maximum + margin
        codes = np.full(len(frame), -1)
        for code, mask in enumerate(masks.values()):
            codes[mask] = code
        return pd.Categorical.from_codes(codes, list(masks))


def compute_quantiles(frame: pd.DataFrame) -> np.ndarray:
    """As (columns, `QUANTILE_LEVELS`), ignoring missing values; 0 for an empty column."""
    quantiles = np.zeros((frame.shape[1], len(QUANTILE_LEVELS)))
    for i, values in enumerate(frame.to_numpy(dtype=float).T):
        # One sort is several times faster than the 200 partitions of `np.quantile`.
        if len(ordered := np.sort(values[~np.isnan(values)])):
            positions = QUANTILE_LEVELS * (len(ordered) - 1)
            quantiles[i] = np.interp(positions, np.arange(len(ordered)), ordered)
    return np.nan_to_num(quantiles)


def compute_normal_scores(
    frame: pd.DataFrame, names: Collection[str], quantiles: np.ndarray
) -> np.ndarray:
    """Transform `names[i]` to a standard normal by `quantiles[i]`. A missing value becomes 0."""
    scores = np.zeros((len(frame), len(names)))
    for i, name in enumerate(names):
        knots = _compute_knots(quantiles[i].astype(float).tobytes())
        scores[:, i] = np.interp(frame[name].to_numpy(), *knots)
    scores[np.isnan(scores)] = 0
    return scores


@lru_cache(1024)
def _compute_knots(quantile_bytes: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The distinct quantiles and their scores. Tied quantiles get the mean of their scores."""
    knots, knot_indices = np.unique(np.frombuffer(quantile_bytes), return_inverse=True)
    return knots, np.bincount(knot_indices, ndtri(QUANTILE_LEVELS)) / np.bincount(knot_indices)


def _compute_squared_distances(scores: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis distance of each row of `scores` from the origin."""
    return ((scores @ precision) * scores).sum(axis=1)
