"""Fitting of the recommended model: three members, blended by their log loss on spatial folds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logit
from threadpoolctl import threadpool_limits

from tsunami_core.models.ensemble.boosting import ROUND_COUNT, Nodes, fit_boosted_trees, scale_trees
from tsunami_core.models.ensemble.design_matrix import DesignEncoding, impute_randomly
from tsunami_core.models.ensemble.recommended import BlendedEnsemble
from tsunami_core.models.ensemble.regression_kernels import compute_log_loss
from tsunami_core.models.ensemble.threshold_regression import compute_log_odds, fit_thresholds
from tsunami_core.models.ensemble.trees import TreeEnsemble
from tsunami_core.models.estimator import FitInput
from tsunami_core.runtime.process_state import SharedContext
from tsunami_core.runtime.progress import (
    ProgressCallback,
    iterate_with_progress,
    scale_progress,
)
from tsunami_core.schema.intensity import EXTENT

MEMBERS = ("curve", "regression", "regression and trees")
INNER_FOLD_COUNT = 4
_CURVE_FEATURES = ("BS", "NF", "Distance", "NShArea")  # besides the intensity
# The prior blend weights of `MEMBERS` move from the first array to the second as rows are added.
_SMALL_SURVEY_PRIOR = np.array([1.0, 0, 0])
_LARGE_SURVEY_PRIOR = np.array([0, 0, 1.0])
_PRIOR_MIDPOINT_ROWS = 100
_PRIOR_STRENGTH = 20.0
_MAX_EFFECTIVE_ROWS = 1000  # errors are spatially correlated, so more rows add little information
_MIN_BLEND_WEIGHT = 0.03  # a member with less weight is dropped to save computation
_MAX_INNER_ROWS = 20_000
_INNER_ROUND_COUNT = 10  # the inner fits only set three weights, so coarser steps suffice
_SINGLE_BLAS_THREAD = SharedContext(lambda: threadpool_limits(1, "blas"))


@dataclass(frozen=True, eq=False)
class _TrainingSet:
    """An encoded training set, to which each member can be fitted."""

    design: DesignEncoding
    matrix: np.ndarray
    targets: np.ndarray  # (rows, thresholds); 1 where the state is at or above the threshold
    constraints: np.ndarray  # the monotonic constraint of each column of `matrix`: 1, -1 or 0
    seed: int
    # The sets from `select_features` share it, because most of them have the same curve.
    _curves: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        intensity: str,
        targets: np.ndarray,
        constraints: Mapping[str, int],
        seed: int,
    ) -> _TrainingSet:
        design = DesignEncoding.from_frame(frame, intensity)
        return cls(
            design,
            design.encode_frame(frame),
            targets,
            design.get_column_constraints(constraints),
            seed,
        )

    @property
    def center(self) -> np.ndarray:
        """The log-odds of each threshold that the blend shrinks towards.

        Without an intensity the shrinkage can be strong, and a center of 0 would then move every
        total towards half of the buildings. The training frequencies keep the totals.
        """
        if self.design.intensity != EXTENT:
            return np.zeros(self.targets.shape[1])
        return logit((self.targets.sum(axis=0) + 0.5) / (len(self.targets) + 1))

    def select_features(self, names: Collection[str]) -> _TrainingSet:
        is_selected = np.isin(self.design.column_features, [self.design.intensity, *names])
        return replace(
            self,
            design=self.design.select_features(names),
            matrix=self.matrix[:, is_selected],
            constraints=self.constraints[is_selected],
        )

    def fit_curve(self) -> np.ndarray:
        """The weights of nearly parallel curves that use the intensity and `_CURVE_FEATURES`."""
        is_used = np.isin(self.design.column_features, [self.design.intensity, *_CURVE_FEATURES])
        names = tuple(np.array(self.design.column_features)[is_used])
        if names not in self._curves:
            matrix, constraints = self.matrix[:, is_used], self.constraints[is_used]
            self._curves[names] = fit_thresholds(
                matrix, self.targets, constraints, ridge=1, smoothing=100
            )
        weights = np.zeros((len(is_used) + 1, self.targets.shape[1]))
        weights[np.r_[is_used, True]] = self._curves[names]
        return weights

    def fit_regression(self) -> np.ndarray:
        return fit_thresholds(self.matrix, self.targets, self.constraints, ridge=10, smoothing=10)

    def fit_trees(
        self,
        regression_weights: np.ndarray,
        progress: ProgressCallback,
        round_count: int = ROUND_COUNT,
    ) -> list[Nodes]:
        return fit_boosted_trees(
            self.matrix,
            self.targets,
            log_odds=compute_log_odds(self.matrix, regression_weights),
            constraints=self.constraints,
            seed=self.seed,
            progress=progress,
            round_count=round_count,
        )

    def fit_predict_members(self, frame: pd.DataFrame, progress: ProgressCallback) -> np.ndarray:
        """Fit each member and return its log-odds for `frame`, as (rows, thresholds, members)."""
        matrix = self.design.encode_frame(frame)
        regression_weights = self.fit_regression()
        regression_log_odds = compute_log_odds(matrix, regression_weights)
        nodes = self.fit_trees(regression_weights, progress, _INNER_ROUND_COUNT)
        corrections = TreeEnsemble.from_nodes(matrix.shape[1], nodes).sum_leaves(matrix)
        curve_log_odds = compute_log_odds(matrix, self.fit_curve())
        return np.dstack([curve_log_odds, regression_log_odds, regression_log_odds + corrections])

    def fit_blend(self, blend_weights: np.ndarray, progress: ProgressCallback) -> BlendedEnsemble:
        """The blend is linear in log-odds, so it reduces to one regression and one set of trees."""
        curve_factor, regression_factor, boosted_factor = blend_weights
        regression_weights = self.fit_regression()
        trees = None
        if boosted_factor:
            nodes = scale_trees(self.fit_trees(regression_weights, progress), boosted_factor)
            trees = TreeEnsemble.from_nodes(self.matrix.shape[1], nodes)
        weights = curve_factor * self.fit_curve()
        weights += (regression_factor + boosted_factor) * regression_weights
        weights[-1] += (1 - blend_weights.sum()) * self.center
        return BlendedEnsemble(
            design=self.design,
            weights=weights,
            trees=trees,
            shares=dict(zip(MEMBERS, blend_weights.tolist(), strict=True)),
        )


def fit_recommended(data: FitInput) -> BlendedEnsemble:
    """Fit the members, and weight them by their log loss on spatial folds."""
    frame = impute_randomly(data.frame, np.random.default_rng(data.seed))
    folds = [fold for fold in data.split_folds(INNER_FOLD_COUNT) if len(fold) < len(frame)]
    constraints = data.get_constraints()
    targets = (data.states[:, None] >= np.arange(1, data.state_count)).astype(float)
    rng = np.random.default_rng(data.seed)
    all_rows = np.arange(len(frame))

    def encode_rows(rows: np.ndarray) -> _TrainingSet:
        return _TrainingSet.from_frame(
            frame.iloc[rows], data.intensity, targets[rows], constraints, data.seed
        )

    test_log_odds, test_centers, test_targets = [], [], []
    inner_progress = scale_progress(data.progress, 0, 0.7)
    # The matrices have few columns, so BLAS threads would only add synchronization overhead.
    with _SINGLE_BLAS_THREAD:
        for fold, fold_progress in iterate_with_progress(folds, inner_progress):
            train_rows = np.sort(rng.permutation(np.delete(all_rows, fold))[:_MAX_INNER_ROWS])
            training = encode_rows(train_rows)
            test_log_odds.append(training.fit_predict_members(frame.iloc[fold], fold_progress))
            test_centers.append(np.tile(training.center, (len(fold), 1)))
            test_targets.append(targets[fold])
        blend_weights = _compute_prior_weights(len(frame))
        if folds:
            blend_weights = _fit_blend_weights(
                np.vstack(test_log_odds),
                np.vstack(test_targets),
                blend_weights,
                np.vstack(test_centers),
            )
        return encode_rows(all_rows).fit_blend(blend_weights, scale_progress(data.progress, 0.7, 1))


def fit_linear_variants(
    data: FitInput, feature_sets: Sequence[Collection[str]]
) -> list[BlendedEnsemble]:
    """Fit the curve and the regression to each of `feature_sets`, with the prior blend weights.

    Without trees and inner folds, a fit takes milliseconds.
    """
    frame = impute_randomly(data.frame, np.random.default_rng(data.seed))
    targets = (data.states[:, None] >= np.arange(1, data.state_count)).astype(float)
    training = _TrainingSet.from_frame(
        frame, data.intensity, targets, data.get_constraints(), data.seed
    )
    curve_weight = _compute_prior_weights(len(frame))[0]
    weights = np.array([curve_weight, 1 - curve_weight, 0])
    with _SINGLE_BLAS_THREAD:
        return [
            training.select_features(names).fit_blend(weights, progress)
            for names, progress in iterate_with_progress(feature_sets, data.progress)
        ]


def _compute_prior_weights(row_count: int) -> np.ndarray:
    difference = _LARGE_SURVEY_PRIOR - _SMALL_SURVEY_PRIOR
    return _SMALL_SURVEY_PRIOR + difference * row_count / (row_count + _PRIOR_MIDPOINT_ROWS)


def _fit_blend_weights(
    log_odds: np.ndarray, targets: np.ndarray, prior: np.ndarray, centers: np.ndarray
) -> np.ndarray:
    """The member weights that minimize the out-of-fold log loss, penalized towards `prior`.

    The weights are non-negative, which preserves monotonicity in depth. Their sum is unconstrained
    and calibrates the blend: a sum below 1 corrects overconfident members.
    """
    loss_scale = min(len(targets), _MAX_EFFECTIVE_ROWS) / targets.size
    centers = centers.ravel()
    log_odds = log_odds.reshape(-1, len(MEMBERS)) - centers[:, None]
    targets = targets.ravel()

    def compute_objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, loss_gradient = compute_log_loss(centers + log_odds @ weights, targets)
        penalty_gradient = _PRIOR_STRENGTH * (weights - prior)
        objective = loss_scale * loss + penalty_gradient @ (weights - prior) / 2
        return objective, loss_scale * loss_gradient @ log_odds + penalty_gradient

    weights = minimize(compute_objective, prior, jac=True, bounds=[(0, None)] * len(MEMBERS)).x
    pruned = np.where(weights >= _MIN_BLEND_WEIGHT, weights, 0)
    return pruned * weights.sum() / pruned.sum() if pruned.any() else weights
