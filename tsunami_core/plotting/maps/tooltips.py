"""Plain-text tooltips of individual buildings."""

from collections.abc import Callable

import numpy as np

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.features.scenario import STATUS_LABELS, ScenarioFeatures, Status
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_percent
from tsunami_core.plotting.maps.colorings import Coloring
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.intensity import DEPTH

_FEATURE_BY_ROLE = {"structure": "BS", "floors": "NF", "use": "Use"}


def make_tooltip_formatter(
    scenario_features: ScenarioFeatures,
    coloring: Coloring,
    prediction: Prediction | None = None,
    state: int = 1,
) -> Callable[[np.ndarray], list[str]]:
    """Create a function that returns one tooltip for each row index."""
    site = scenario_features.site

    def format_tooltips(rows: np.ndarray) -> list[str]:
        values = site.inventory.values.iloc[rows]
        names = values["id"].fillna("") + (
            " " + values["name"].fillna("") if "name" in values else ""
        )
        lines = [names.str.strip().tolist()]
        lines += [
            _format_lines(get_feature_label(name), values[role].tolist(), name)
            for role, name in _FEATURE_BY_ROLE.items()
            if role in values
        ]
        if site.districts.cat.categories.size:
            lines.append(_format_lines(_("District"), site.districts.iloc[rows].tolist()))
        if scenario_features.has_feature(DEPTH) and coloring.quantity != "depth":
            depths_m = scenario_features.intensities[DEPTH].values[rows].round(2).tolist()
            lines.append(_format_lines(get_feature_label(DEPTH), depths_m, DEPTH))
        if not (prediction and coloring.quantity == "probability"):
            lines.append(
                [f"{coloring.title}: {coloring.labels[index]}" for index in coloring.classes[rows]]
            )
        if prediction:
            state_label = prediction.scale.at_least(state)
            status_labels = [_(name) for name in STATUS_LABELS]
            pairs = zip(
                prediction.status[rows].tolist(),
                prediction.exceedance[rows, state - 1].tolist(),
                strict=True,
            )
            lines.append(
                [
                    f"{state_label}: {format_percent(probability)}"
                    if status == Status.WET
                    else status_labels[status]
                    for status, probability in pairs
                ]
            )
        return ["\n".join(tooltip_lines) for tooltip_lines in zip(*lines, strict=True)]

    return format_tooltips


def _format_lines(label: str, values: list, feature: str = "") -> list[str]:
    """One "label: value" line for each value, in the format of `feature` if there is one."""
    keys = [value if value == value else None for value in values]  # NaN cannot be a dict key
    lines = {key: f"{label}: {format_feature_value(feature, key)}" for key in set(keys)}
    return [lines[key] for key in keys]
