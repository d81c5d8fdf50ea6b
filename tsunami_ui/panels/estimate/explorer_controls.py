"""Sliders and pickers that fix feature values in the curve explorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.features.scenario import CLASS_COLUMNS
from tsunami_core.fragility.curves import Population
from tsunami_core.fragility.fixed_values import list_categories, list_slider_positions
from tsunami_core.i18n.messages import _
from tsunami_core.schema.intensity import DEPTH_SYMBOLS
from tsunami_ui.components.live_curves import Slider
from tsunami_ui.components.widgets import (
    escape_markdown,
    select_many,
    select_one,
    select_segment,
)
from tsunami_ui.state.session import get_workspace

FixedValues = dict[str, float | str]
_MAX_COMPARED_VALUES = 4
_DEPTH_DEPENDENT_FEATURES = (*DEPTH_SYMBOLS, "vc")


def apply_preset(feature: str, values: Sequence[float | str]) -> None:
    """Set the controls to compare `values` of `feature`, with no other feature fixed."""
    widget_values = get_workspace().widget_values
    widget_values.update(
        {"compared": feature, f"count-{feature}": len(values), "also-fixed": [], "band": "groups"}
    )
    widget_values.update({f"values-{feature}": list(values), f"preset-{feature}": list(values)})
    widget_values.update({f"value-{feature}-{index}": value for index, value in enumerate(values)})


@dataclass(frozen=True)
class Selection:
    feature: str | None  # the compared feature
    fixed_value_sets: list[FixedValues]  # one for each curve
    sliders: list[Slider]
    slider_container: DeltaGenerator


def select_fixed_values(population: Population) -> Selection:
    """Show the pickers, and reserve a container for the sliders, which `live_curves` draws."""
    sliders: list[Slider] = []
    model = population.prediction.model
    feature_labels = {
        name: get_feature_label(name)
        for name in model.inputs
        if name not in (model.axis, *_DEPTH_DEPENDENT_FEATURES, *CLASS_COLUMNS)
        and (not model.inputs[name] or list_categories(model, name))
    }
    default_feature = next((name for name in ("NShArea", "BS") if name in feature_labels), None)
    feature = select_one(
        _("Compare values of"),
        "compared",
        {None: _("Nothing: buildings as they are")} | feature_labels,
        default_feature,
    )
    values: Sequence[Any] = [None]
    if feature and model.inputs[feature]:
        category_labels = _get_category_labels(population, feature)
        values = (
            select_many(
                _("Values"),
                f"values-{feature}",
                category_labels,
                list(category_labels)[:2],
                max_selections=_MAX_COMPARED_VALUES,
            )
            or list(category_labels)[:1]
        )
    elif feature:
        value_count = select_segment(
            _("How many values"),
            f"count-{feature}",
            {size: str(size) for size in range(1, _MAX_COMPARED_VALUES + 1)},
            2,
        )
        quantiles = np.linspace(0.1, 0.9, value_count) if value_count > 1 else [0.5]
        for index, quantile in enumerate(quantiles):
            label, key = _("Value {number}", number=index + 1), f"value-{feature}-{index}"
            sliders.append(_make_slider(population, feature, label, key, quantile, index))
        values = [slider.value for slider in sliders]
    slider_container = st.container()
    feature_labels.pop(feature or "", None)
    common_values: FixedValues = {}
    for name in select_many(_("Also fix"), "also-fixed", feature_labels) if feature_labels else []:
        label, key = get_feature_label(name), f"fixed-{name}"
        if model.inputs[name]:
            category_labels = _get_category_labels(population, name)
            common_values[name] = select_one(escape_markdown(label), key, category_labels)
        else:
            sliders.append(_make_slider(population, name, label, key, 0.5, None))
            common_values[name] = sliders[-1].value
    fixed_value_sets = [({feature: value} if feature else {}) | common_values for value in values]
    return Selection(feature, fixed_value_sets, sliders, slider_container)


def _get_category_labels(population: Population, name: str) -> dict[str, str]:
    model = population.prediction.model
    categories = list_categories(model, name)
    if not model.curves:
        counts = population.sample[name].value_counts()
        categories = sorted(categories, key=lambda category: -counts.get(category, 0))[:100]
    return {category: format_feature_value(name, category) for category in categories}


def _make_slider(
    population: Population,
    name: str,
    label: str,
    key: str,
    default_quantile: float,
    curve_index: int | None,
) -> Slider:
    widget_values = get_workspace().widget_values
    values = population.sample[name].dropna().to_numpy()
    values = values if len(values) else np.array([1.0, 3.0])
    extra_values = [*widget_values.get(f"preset-{name}", [])]
    if name == "NF":
        extra_values += [2, 3]  # offered even if no building has that many floors
    positions = list_slider_positions(values, extra_values)
    # A value that was stored for another model or scenario moves to the nearest position.
    value = widget_values.get(key, np.quantile(values, default_quantile))
    nearest = min(positions, key=lambda position: abs(position - value))
    return Slider(key, label, name, positions, nearest, curve_index)
