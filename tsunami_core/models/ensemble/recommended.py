"""The recommended model: a regression for each threshold, corrected by trees."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from tsunami_core.io.stored_fields import StoredArray, check_invariant
from tsunami_core.models.ensemble.design_matrix import DesignEncoding
from tsunami_core.models.ensemble.threshold_regression import compute_log_odds
from tsunami_core.models.ensemble.trees import TreeEnsemble
from tsunami_core.schema.scales import to_state_probabilities


@dataclass(frozen=True, eq=False)
class BlendedEnsemble:
    """P(state ≥ k) = logistic(weights[k] · columns + trees[k]), sorted so that no curves cross."""

    design: DesignEncoding
    weights: StoredArray  # (columns + 1, thresholds); the last row holds the intercepts
    trees: TreeEnsemble | None
    shares: dict[str, float]  # the blend weight of each member, already applied to the fields above
    kind: Literal["recommended"] = "recommended"

    def __post_init__(self) -> None:
        weights = self.weights
        width = len(self.design.column_features)
        check_invariant(
            weights.ndim == 2 and len(weights) == width + 1 and weights.size,
            f"weights has shape {weights.shape}, "
            f"but {width + 1} rows and at least one column are expected",
        )
        check_invariant(
            np.isfinite(weights).all() and (weights[0] >= 0).all(),
            "weights must be finite, and non-negative in row 0 (ln intensity)",
        )
        if self.trees:
            tree_shape = (self.trees.width, self.trees.values.shape[1])
            check_invariant(
                tree_shape == (width, weights.shape[1]),
                f"trees has (inputs, outputs) {tree_shape}, "
                f"but {(width, weights.shape[1])} is expected",
            )

    @property
    def inputs(self) -> dict[str, bool]:
        return self.design.inputs

    @property
    def state_count(self) -> int:
        return self.weights.shape[1] + 1

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """A row with missing values gets the mean over imputations from the training data."""
        matrix = self.design.encode_frame(frame)
        is_missing = np.column_stack([frame[name].array.isna() for name in self.inputs])
        is_incomplete = is_missing.any(axis=1)
        if not (self.design.imputes_missing and is_incomplete.any()):
            return self.predict_encoded(matrix)
        probabilities = np.empty((len(frame), self.state_count))
        probabilities[~is_incomplete] = self.predict_encoded(matrix[~is_incomplete])
        imputed = self.design.iterate_imputations(matrix[is_incomplete], is_missing[is_incomplete])
        probabilities[is_incomplete] = np.mean(list(map(self.predict_encoded, imputed)), axis=0)
        return probabilities

    def predict_encoded(self, matrix: np.ndarray) -> np.ndarray:
        log_odds = compute_log_odds(matrix, self.weights)
        if self.trees:
            log_odds += self.trees.sum_leaves(matrix)
        # Order statistics of monotonic functions are monotonic, so sorting keeps the constraints.
        return to_state_probabilities(expit(np.sort(log_odds, axis=1)[:, ::-1]))
