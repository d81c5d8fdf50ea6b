"""Choices and validation of the feature values that are held fixed along a fragility curve."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from tsunami_core.errors import InputError, check_choice
from tsunami_core.features.scenario import CLASS_COLUMNS
from tsunami_core.i18n.messages import _
from tsunami_core.models.model import Model
from tsunami_core.prediction.model_frame import FixedValues
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.cells import normalize_label
from tsunami_core.schema.taxonomy import STRUCTURES, parse_structure_class

_MAX_SLIDER_INTERVALS = 60


def resolve_fixed_values(prediction: Prediction, fixed: FixedValues) -> dict[str, float | str]:
    """Key `fixed` by the model's input names, and reject what the model would silently ignore."""
    model = prediction.model
    resolved: dict[str, float | str] = {}
    for key, value in fixed.items():
        name = key
        if name not in model.inputs:
            name = prediction.scenario_features.resolve_feature_name(key)
        check_choice(name, [name for name in model.inputs if name not in CLASS_COLUMNS], "fixed")
        is_categorical = model.inputs[name]
        if is_categorical:
            resolved[name] = _resolve_category(model, name, str(value))
        elif isinstance(value, Real) and np.isfinite(value):
            resolved[name] = value
        else:
            message = _(
                "'{name}' must be fixed at a number, not {value}.", name=key, value=repr(value)
            )
            raise InputError(message, "fixed", value=value)
    return resolved


def list_categories(model: Model, name: str) -> list[str]:
    """The values of a categorical input that `model` distinguishes."""
    if model.curves:
        classes = [category for category in model.curves.classes if "_storey" not in category]
        return sorted(classes, key=lambda category: category not in STRUCTURES)
    return list(model.seen.categories.get(name, ())) if model.seen else []


def list_slider_positions(
    values: np.ndarray, extra_values: Sequence[float] = ()
) -> tuple[float, ...]:
    """Round numbers over the 1st to 99th percentile of `values`, its extremes and `extra_values`.

    Each position costs one evaluation of the model, so none is spent on the range of outliers.

    >>> list_slider_positions(np.repeat([1.0, 4.0, 30.0], [500, 500, 1]), [2.5])
    (1.0, 2.0, 2.5, 3.0, 4.0, 30.0)
    """
    low, high = np.quantile(values, [0.01, 0.99])
    if low == high:
        low, high = values.min(), values.max()
    min_step = ((high - low) or 1) / _MAX_SLIDER_INTERVALS
    if (values % 1 == 0).all():
        min_step = max(min_step, 1)
    power = 10.0 ** np.floor(np.log10(min_step))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= min_step)
    first, last = np.floor(round(low / step, 9)), np.ceil(round(high / step, 9))
    extremes = np.round([values.min() / step, values.max() / step])
    multiples = [*np.arange(first, max(last, first + 1) + 1), *extremes]
    positions = [*(multiple * step for multiple in multiples), *extra_values]
    return tuple(sorted({float(f"{position:.12g}") + 0.0 for position in positions}))


def _resolve_category(model: Model, name: str, value: str) -> str:
    categories = list_categories(model, name)
    by_label = {normalize_label(category): category for category in categories}
    synonym = parse_structure_class(value) if name == "BS" else None
    category = by_label.get(normalize_label(value)) or by_label.get(normalize_label(synonym or ""))
    check_choice(category or value, categories, "fixed")
    return category or value
