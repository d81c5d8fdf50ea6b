"""Ordinal regression on ln intensity, by maximum likelihood with statsmodels."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr
lazy from statsmodels.miscmodels.ordinal_model import OrderedModel

from tsunami_core.errors import InputError
from tsunami_core.features.registry import get_feature_label
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.models.encoding import FeatureEncoding
from tsunami_core.models.parametric.curves import Curve
from tsunami_core.runtime.process_state import IGNORED_WARNINGS
from tsunami_core.schema.scales import to_state_probabilities

Link = Literal["probit", "logit"]
_UNREACHABLE_CUT = 1e3  # a cut point of this magnitude gives a state probability 0
_MAX_SLOPE = 25.0  # per unit of ln intensity; a steeper curve is effectively a step function


@dataclass(frozen=True, eq=False)
class OrdinalRegression:
    """P(state ≥ k) = F(slope · ln x + weights · covariates − cuts[k − 1])."""

    intensity: str
    link: Link
    slope: float
    cuts: tuple[float, ...]
    encoding: FeatureEncoding
    weights: tuple[float, ...]
    log_likelihood: float
    kind: Literal["ordinal"] = "ordinal"

    def __post_init__(self) -> None:
        check_invariant(
            len(self.weights) == self.encoding.width,
            f"weights has length {len(self.weights)}, but encoding has width {self.encoding.width}",
        )
        check_invariant(
            np.isfinite([self.slope, *self.cuts, *self.weights]).all(),
            "slope, cuts and weights must be finite",
        )
        check_invariant(self.slope > 0, f"slope ({self.slope}) must be positive")
        check_invariant(
            sorted(self.cuts) == list(self.cuts), f"cuts {self.cuts} must be non-decreasing"
        )

    @property
    def inputs(self) -> dict[str, bool]:
        return {self.intensity: False} | self.encoding.inputs

    @property
    def state_count(self) -> int:
        return len(self.cuts) + 1

    @property
    def aic(self) -> float:
        cut_count = len(set(self.cuts) - {-_UNREACHABLE_CUT, _UNREACHABLE_CUT})
        parameter_count = 1 + cut_count + np.count_nonzero(self.weights)
        return float(2 * parameter_count - 2 * self.log_likelihood)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        score = self.slope * np.log(frame[self.intensity].to_numpy())
        score += self.encoding.encode_frame(frame, np.float64) @ np.array(self.weights)
        cdf = ndtr if self.link == "probit" else expit
        return to_state_probabilities(cdf(score[:, None] - np.array(self.cuts)))

    def get_effects(self) -> dict[str, float]:
        """The equivalent change in ln intensity per unit, or from the most frequent category."""
        effects = {}
        weights = iter(self.weights)
        for column in self.encoding.columns:
            values = [next(weights) / column.spread / self.slope for _i in range(column.width)]
            if column.categories is None:
                effects[column.name] = values[0]
            else:
                names = [f"{column.name}={category}" for category in column.categories]
                effects |= dict(zip(names[1:], values[1:], strict=True))
        return effects

    def to_curves(self) -> tuple[Curve, ...]:
        """The curves with each covariate at its median or most frequent category."""
        distribution: Any = "lognormal" if self.link == "probit" else "loglogistic"
        return tuple(Curve(distribution, cut / self.slope, 1 / self.slope) for cut in self.cuts)


def fit_ordinal(
    frame: pd.DataFrame,
    intensity: str,
    states: np.ndarray,
    state_count: int,
    link: Link = "probit",
    reference: OrdinalRegression | None = None,
) -> OrdinalRegression:
    """Fit with every column of `frame` besides `intensity` as a covariate.

    A state that is absent from `states` gets probability 0. For a resample, pass the fit to the
    whole survey as `reference`: its encoding is reused, so that the parameters are comparable.
    """
    if reference:
        encoding = reference.encoding
    else:
        encoding = FeatureEncoding.from_frame(frame.drop(columns=intensity), scaled=True)
    covariates = encoding.encode_frame(frame, np.float64)
    ln_x = np.log(frame[intensity].to_numpy())
    is_free = _find_free_columns(encoding, covariates, ln_x)
    observed_states, ranks = np.unique(states, return_inverse=True)
    if len(observed_states) < 2 or np.ptp(ln_x) == 0:
        raise InputError(
            _("A curve needs at least two damage states and two intensities among the buildings.")
        )
    design = np.column_stack([ln_x - ln_x.mean(), covariates[:, is_free]])
    coefficients, cuts, log_likelihood = _maximize_likelihood(design, ranks, link)
    _check_slope(coefficients[0], ln_x, ranks, log_likelihood)
    weights = np.zeros(encoding.width)
    weights[is_free] = coefficients[1:]
    edges = np.array([-_UNREACHABLE_CUT, *(cuts + coefficients[0] * ln_x.mean()), _UNREACHABLE_CUT])
    all_cuts = edges[np.searchsorted(observed_states, np.arange(1, state_count))]
    return OrdinalRegression(
        intensity=intensity,
        link=link,
        slope=float(coefficients[0]),
        cuts=tuple(all_cuts.tolist()),
        encoding=encoding,
        weights=tuple(weights.tolist()),
        log_likelihood=log_likelihood,
    )


def check_categories(frame: pd.DataFrame, states: np.ndarray, min_rows: int = 1) -> None:
    """Reject a category of at least `min_rows` rows whose maximum likelihood effect is infinite."""
    for name, values in frame.select_dtypes("category").items():
        groups = pd.Series(states).groupby(values.array).agg(["min", "max", "size"])
        is_separated = (groups["max"] == states.min()) | (groups["min"] == states.max())
        if len(separated := groups.index[is_separated & (groups["size"] >= min_rows)]):
            raise InputError(
                _(
                    "Under '{feature}', the buildings of {categories} are all in the mildest "
                    "state or all in the worst, so no effect can be estimated for them. Leave "
                    "out that feature, or merge categories.",
                    feature=get_feature_label(str(name)),
                    categories=format_list(separated),
                )
            )


def _find_free_columns(
    encoding: FeatureEncoding, covariates: np.ndarray, ln_x: np.ndarray
) -> np.ndarray:
    """A mask of the columns to fit, without reference categories and collinear columns."""
    is_free = np.array(
        [
            column.categories is None or i > 0
            for column in encoding.columns
            for i in range(column.width)
        ],
        dtype=bool,
    )
    design = np.column_stack([np.ones(len(ln_x)), ln_x, covariates[:, is_free]])
    if design.shape[1] >= len(design):
        raise InputError(_("There are more covariates than buildings. Choose fewer features."))
    residual_norms = np.abs(np.diag(np.linalg.qr(design, mode="r")))
    is_free[is_free] = (residual_norms > 1e-8 * np.linalg.norm(design, axis=0))[2:]
    return is_free


def _maximize_likelihood(
    design: np.ndarray, ranks: np.ndarray, link: Link
) -> tuple[np.ndarray, np.ndarray, float]:
    """The coefficients, cut points and log-likelihood. `ranks` are states numbered without gaps."""

    class FastOrderedModel(OrderedModel):
        """Uses ufuncs and an analytic gradient, which are faster on large surveys."""

        def cdf(self, x: np.ndarray) -> np.ndarray:
            return ndtr(x) if link == "probit" else expit(x)

        def pdf(self, x: np.ndarray) -> np.ndarray:
            return (
                np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
                if link == "probit"
                else expit(x) * expit(-x)
            )

        def score(self, params: np.ndarray) -> np.ndarray:
            edges = self.transform_threshold_params(params)
            linear_predictor = design @ params[: self.k_vars]
            lower, upper = edges[ranks] - linear_predictor, edges[ranks + 1] - linear_predictor
            probability = self.prob(lower, upper) + 1e-20
            lower_ratio, upper_ratio = self.pdf(lower) / probability, self.pdf(upper) / probability
            coefficient_gradient = (lower_ratio - upper_ratio) @ design
            cut_gradient = (
                np.bincount(ranks, upper_ratio)[:-1] - np.bincount(ranks, lower_ratio)[1:]
            )
            # The parameters of statsmodels are the first cut, then the log of each increment.
            increments = np.concatenate([[1.0], np.exp(params[self.k_vars + 1 :])])
            increment_gradient = np.cumsum(cut_gradient[::-1])[::-1] * increments
            return np.concatenate([coefficient_gradient, increment_gradient])

    model = FastOrderedModel(ranks, design, distr=link, hasconst=False)
    with IGNORED_WARNINGS:  # statsmodels warns of separation, which `_check_slope` reports
        params = model.fit(
            method="bfgs", maxiter=500, gtol=1e-7, disp=False, skip_hessian=True
        ).params
    cuts = model.transform_threshold_params(params)[1:-1]
    return params[: design.shape[1]], cuts, float(model.loglike(params))


def _check_slope(slope: float, ln_x: np.ndarray, ranks: np.ndarray, log_likelihood: float) -> None:
    is_separated = all(
        ln_x[ranks < k].max() <= ln_x[ranks >= k].min() for k in range(1, ranks.max() + 1)
    )
    if is_separated or not slope < _MAX_SLOPE or log_likelihood > -1e-3:
        raise InputError(
            _(
                "The intensity or a covariate separates the damage states perfectly, so no "
                "curve's steepness can be estimated. Add buildings, or pool classes."
            )
        )
    if slope <= 0:
        raise InputError(
            _(
                "In these buildings damage does not rise with the intensity, so no fragility "
                "curve fits. Check the order of the damage states, or pool classes."
            )
        )
