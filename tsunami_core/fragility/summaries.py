"""Summaries of fragility curves: sentences, a table and lognormal parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtr

from tsunami_core.errors import InputError
from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.fragility.curves import MIN_SUPPORT, FragilityCurves
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.i18n.rounding import round_significant
from tsunami_core.models.model import Model
from tsunami_core.schema.intensity import EXTENT

_MIN_CORRELATION = 0.5  # between the normal scores of two features
_MIN_CHANGE = 0.02  # a smaller difference in probability is reported as no effect


@dataclass(frozen=True)
class Contrast:
    """The point that `describe_curves` quotes."""

    x: float
    indices: tuple[int, ...]  # of one or two of the compared curves
    probabilities: tuple[float, ...]  # of each of those curves at `x`
    is_supported: bool

    @property
    def is_negligible(self) -> bool:
        return len(self.indices) > 1 and bool(np.ptp(self.probabilities) < _MIN_CHANGE)


def format_fixed_values(fixed: Mapping[str, float | str]) -> str:
    return ", ".join(
        f"{get_feature_label(name)} {format_feature_value(name, value)}"
        for name, value in fixed.items()
    )


def describe_fixed_values(curves: FragilityCurves) -> str:
    return format_fixed_values(curves.fixed) or _("Buildings as they are")


def describe_group_filter(group_filter: Mapping[str, Sequence[str]]) -> str:
    """The selected groups by role; empty if every building is included."""
    role_labels = {
        "district": _("District"),
        "zone": _("Town or zone"),
        "structure": _("Structure"),
        "use": _("Use"),
    }
    return "; ".join(
        f"{role_labels[role]}: "
        + ", ".join(format_feature_value("BS" if role == "structure" else role, n) for n in names)
        for role, names in group_filter.items()
    )


def find_contrast(compared: Sequence[FragilityCurves], state: int) -> Contrast:
    """The pair of curves and the intensity at which P(damage ≥ `state`) differs most.

    For one curve, it is where the probability is closest to 0.5. Only bins with `MIN_SUPPORT`
    buildings count, unless there is none.
    """
    middle = np.array([curves.middle[:, state - 1] for curves in compared])
    support = np.array([curves.support for curves in compared])
    groups = np.array(list(combinations(range(len(compared)), min(len(compared), 2))))
    scores = np.ptp(middle[groups], axis=1) if len(compared) > 1 else -np.abs(middle - 0.5)
    is_supported = (support[groups].min(axis=1) >= MIN_SUPPORT) & np.isfinite(scores)
    is_eligible = is_supported if is_supported.any() else np.isfinite(scores)
    group, bin_index = divmod(int(np.where(is_eligible, scores, -np.inf).argmax()), scores.shape[1])
    x = round_significant(compared[0].x[bin_index])
    indices = tuple(groups[group].tolist())
    probabilities = tuple(_interpolate_exceedance(x, compared[index], state) for index in indices)
    return Contrast(x, indices, probabilities, bool(is_supported.any()))


def describe_curves(
    model: Model, compared: Sequence[FragilityCurves], feature: str | None, state: int
) -> list[str]:
    """A sentence on P(damage ≥ `state`) at `find_contrast`'s point, followed by any caveats.

    `feature` is the one whose fixed value differs between `compared`.
    """
    feature = feature if len(compared) > 1 else None
    contrast = find_contrast(compared if feature else compared[:1], state)
    first, last = compared[contrast.indices[0]], compared[contrast.indices[-1]]
    before, after = contrast.probabilities[0], contrast.probabilities[-1]
    x = contrast.x
    x_text = format_feature_value(model.axis, x)
    values = {
        "x": _("{distance} from the coast", distance=x_text)
        if model.intensity == EXTENT
        else x_text,
        "states": model.scale.at_least(state),
        "before": f"{before:.0%}",
        "after": f"{after:.0%}",
    }
    if feature is None:
        sentences = [_("At {x}, the chance of '{states}' is {before}.", **values)]
    else:
        values["feature"] = get_feature_label(feature)
        values["first"], values["last"] = (
            format_feature_value(feature, curves.fixed[feature]) for curves in (first, last)
        )
        sentences = [
            _describe_change(after - before, values),
            *_describe_correlations(model, feature),
        ]
    if not contrast.is_supported:
        sentences.append(_("Few real buildings are like these, so this is an extrapolation."))
    return sentences


def describe_axis(model: Model) -> str:
    """A sentence if the x axis is not an intensity measure; else empty."""
    if model.intensity != EXTENT:
        return ""
    return _("The model has no depths, so the axis is distance to the coast.")


def _interpolate_exceedance(x: float, curves: FragilityCurves, state: int) -> float:
    is_finite = np.isfinite(curves.middle[:, state - 1])
    return float(np.interp(x, curves.x[is_finite], curves.middle[is_finite, state - 1]))


def _describe_change(change: float, values: dict[str, str]) -> str:
    if abs(change) < _MIN_CHANGE:
        return _(
            "{feature}: going from {first} to {last} hardly changes the chance of '{states}'.",
            **values,
        )
    if change < 0:
        return _(
            "{feature}: at {x}, going from {first} to {last} lowers the chance of '{states}' from "
            "{before} to {after}.",
            **values,
        )
    return _(
        "{feature}: at {x}, going from {first} to {last} raises the chance of '{states}' from "
        "{before} to {after}.",
        **values,
    )


def _describe_correlations(model: Model, feature: str) -> list[str]:
    """A warning if `feature` is correlated with other features, which can mask its effect."""
    if model.seen is None or feature not in model.seen.ranges:
        return []
    names = list(model.seen.ranges)
    index = names.index(feature)
    covariance = np.linalg.inv(model.seen.precision)
    sd = np.sqrt(np.diag(covariance))
    correlation = pd.Series(covariance[index] / sd / sd[index], names).drop(feature)
    correlated_features = correlation.index[correlation.abs() >= _MIN_CORRELATION]
    if correlated_features.empty:
        return []
    return [
        _(
            "In the training data it goes together with {others}, so the model may confuse their "
            "effects.",
            others=format_list(map(get_feature_label, correlated_features)),
        )
    ]


def build_curves_table(model: Model, compared: Sequence[FragilityCurves]) -> pd.DataFrame:
    def build_columns(curves: FragilityCurves) -> dict[str, np.ndarray]:
        states = np.repeat(np.arange(1, len(model.scale)), len(curves.x))
        return {
            "fixed": np.full(len(states), describe_fixed_values(curves)),
            "state": states,
            "state_label": np.array(model.scale.states)[states],
            model.axis: np.resize(curves.x, len(states)),
            "p10": curves.low.T.ravel(),
            "probability": curves.middle.T.ravel(),
            "p90": curves.high.T.ravel(),
            "real_buildings": np.resize(curves.support, len(states)),
        }

    tables = [build_columns(curves) for curves in compared]
    return pd.DataFrame(
        {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    )


def build_lognormal_table(model: Model, compared: Sequence[FragilityCurves]) -> pd.DataFrame:
    """The least-squares lognormal fit to each curve, with its residual errors."""
    if model.intensity == EXTENT:
        raise InputError(_("Curves of distance to the coast have no lognormal parameters."))
    return pd.DataFrame(
        {
            "fixed": describe_fixed_values(curves),
            "state": state,
            "state_label": model.scale.states[state],
        }
        | fit_nearest_lognormal(
            curves.x if curves.mean_x is None else curves.mean_x, curves.middle[:, state - 1]
        )
        for curves in compared
        for state in range(1, len(model.scale))
    )


def fit_nearest_lognormal(x: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    """Fit a lognormal CDF by least squares. The results are NaN for a flat curve.

    >>> x = np.linspace(0.5, 8, 20)
    >>> round(fit_nearest_lognormal(x, ndtr(np.log(x / 2) / 0.5))["median"], 4)
    2.0
    """
    is_finite = np.isfinite(probability)
    ln_x, probability = np.log(x[is_finite]), probability[is_finite]
    if len(probability) < 3 or np.ptp(probability) < 0.05:
        return dict.fromkeys(["mu", "sigma", "median", "rms_error", "largest_error"], np.nan)

    def compute_residuals(parameters: np.ndarray) -> np.ndarray:
        mu, sigma = parameters
        return ndtr((ln_x - mu) / sigma) - probability

    initial_guess = [ln_x[np.abs(probability - 0.5).argmin()], 0.7]
    fit = least_squares(compute_residuals, initial_guess, bounds=([-20, 0.01], [20, 20]))
    return {
        "mu": float(fit.x[0]),
        "sigma": float(fit.x[1]),
        "median": float(np.exp(fit.x[0])),
        "rms_error": float(np.sqrt(np.mean(fit.fun**2))),
        "largest_error": float(np.abs(fit.fun).max()),
    }
