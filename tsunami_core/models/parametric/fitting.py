"""Fitting of parametric fragility curves, pooled or for each structure class."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.models.estimator import FitInput
from tsunami_core.models.parametric.binned import fit_binned
from tsunami_core.models.parametric.curves import POOLED_CLASS, Curve, CurveSet
from tsunami_core.models.parametric.ordinal import Link, OrdinalRegression, fit_ordinal

MIN_TRAINING_ROWS = 20
_MAX_CLASSES = 30


def check_states(states: np.ndarray, labels: list[str], require_all_states: bool) -> None:
    counts = np.bincount(states, minlength=len(labels))
    if len(states) < MIN_TRAINING_ROWS or (counts > 0).sum() < 2:
        raise InputError(
            _(
                "Too few buildings: {count} {count|is flooded and has|are flooded and have} "
                "a damage state. A fit needs at "
                "least {fewest}, in two or more states. Add buildings, or use published curves.",
                count=len(states),
                fewest=MIN_TRAINING_ROWS,
            )
        )
    if require_all_states and not counts.all():
        raise InputError(
            _(
                "No flooded building is in state {states}, so its curve cannot be fitted. Merge "
                "it with a neighbouring state.",
                states=format_list(
                    label for label, count in zip(labels, counts, strict=True) if count == 0
                ),
            ),
            "regrouping",
        )


def fit_state_curves(
    method: str,
    frame: pd.DataFrame,
    intensity: str,
    states: np.ndarray,
    labels: list[str],
    reference: OrdinalRegression | None = None,
) -> tuple[tuple[Curve, ...], OrdinalRegression | None]:
    """One curve for each state after the first, and the regression unless `method` is "binned"."""
    if method == "binned":
        return fit_binned(frame[intensity].to_numpy(), states, labels), None
    link: Link = "logit" if method == "logit" else "probit"
    regression = fit_ordinal(frame, intensity, states, len(labels), link=link, reference=reference)
    return regression.to_curves(), regression


def fit_curve_estimator(data: FitInput, method: str) -> CurveSet | OrdinalRegression:
    frame = data.frame[[data.intensity]] if data.by_class else data.frame

    def fit_rows(mask: np.ndarray) -> tuple[tuple[Curve, ...], OrdinalRegression | None]:
        return fit_state_curves(
            method, frame[mask], data.intensity, data.states[mask], data.state_labels
        )

    pooled_curves, regression = fit_rows(np.ones(len(frame), dtype=bool))
    if regression and not data.by_class:
        return regression
    classes = {POOLED_CLASS: pooled_curves}
    if data.by_class:
        class_curves, _errors = fit_by_class(
            data.frame["BS"], data.states, data.state_labels, lambda mask: fit_rows(mask)[0]
        )
        classes |= class_curves
    return CurveSet.from_si_curves(data.intensity, classes)


def fit_by_class(
    structure: pd.Series, states: np.ndarray, labels: list[str], fit_rows: Callable
) -> tuple[dict, dict[str, str]]:
    """Call `fit_rows` with the row mask of each of the most frequent structure classes.

    Returns the results by class, and the error message of each class that cannot be fitted.
    """
    results, errors = {}, {}
    for name in structure.value_counts().index[:_MAX_CLASSES]:
        is_in_class = (structure == name).to_numpy()
        try:
            check_states(states[is_in_class], labels, require_all_states=True)
            results[name] = fit_rows(is_in_class)
        except InputError as error:
            errors[name] = str(error)
    return results, errors
