"""Color classes of the buildings on a map, with their legends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.features.scenario import STATUS_LABELS, Status
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.rounding import round_significant
from tsunami_core.plotting import style
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.schema.scales import DamageScale

DEPTH_EDGES_M = (0.5, 1.0, 2.0, 3.0, 5.0, 10.0)
DEPTH_COLORS = tuple(style.interpolate_colors(style.WATER_COLORS[1:], len(DEPTH_EDGES_M) + 1))
_PROBABILITY_EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
_STATUS_COLORS = (style.WATER_COLORS[3], style.DRY_COLOR, style.UNKNOWN_COLOR, style.OUTSIDE_COLOR)
_HIGHLIGHT_COLORS = tuple(style.CATEGORICAL_COLORS[index] for index in (1, 0, 2))


@dataclass(frozen=True, eq=False, repr=False)
class Coloring:
    title: str
    classes: np.ndarray  # each building's index into `colors` and `labels`
    colors: tuple[str, ...]
    labels: tuple[str, ...]
    ordered_count: int = 0  # the number of leading classes that form an ordered scale
    aggregation: Literal["median", "first"] = "median"  # see `aggregate_classes`
    quantity: Literal["depth", "probability"] | None = None  # so that tooltips do not repeat it

    def __repr__(self) -> str:
        """Identifies the content, so that it can be part of a cache key."""
        digest = sha256(self.classes.astype(np.int16).tobytes()).hexdigest()
        legend = self.title, self.colors, self.labels, self.ordered_count, self.aggregation
        return f"Coloring({legend}, {digest})"

    @property
    def legend(self) -> list[tuple[str, str]]:
        """The color and label of every ordered class, and of the other classes that occur."""
        is_used = np.bincount(self.classes, minlength=len(self.colors)) > 0
        entries = enumerate(zip(self.colors, self.labels, strict=True))
        return [entry for index, entry in entries if index < self.ordered_count or is_used[index]]

    def aggregate_classes(self, rows: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """One class for each cell, where `cell` holds the cell index of each of `rows`.

        "first" selects the lowest class present. "median" selects the median of the ordered
        classes if they hold at least half of the cell's buildings, and otherwise the mode.
        """
        class_count = len(self.colors)
        keys = cell * class_count + self.classes[rows]
        flat_counts = np.bincount(keys, minlength=(cell.max() + 1) * class_count)
        counts = flat_counts.reshape(-1, class_count)
        if self.aggregation == "first":
            return (counts > 0).argmax(axis=1)
        if not self.ordered_count:
            return counts.argmax(axis=1)
        cumulative = counts[:, : self.ordered_count].cumsum(axis=1)
        median = (2 * cumulative > cumulative[:, -1:]).argmax(axis=1)
        return np.where(2 * cumulative[:, -1] >= counts.sum(axis=1), median, counts.argmax(axis=1))


def _color_wet_buildings(
    title: str,
    classes: np.ndarray,
    colors: Sequence[str],
    labels: Sequence[str],
    status: np.ndarray,
) -> Coloring:
    """Color the wet buildings by `classes`, and the others by `status`."""
    classes = np.where(status == Status.WET, classes, len(colors) + status - 1)
    status_labels = tuple(_(name) for name in STATUS_LABELS[1:])
    return Coloring(
        title, classes, (*colors, *_STATUS_COLORS[1:]), (*labels, *status_labels), len(colors)
    )


def make_range_labels(edges: Sequence[str]) -> list[str]:
    return [
        f"< {edges[0]}",
        *(f"{low} – {high}" for low, high in pairwise(edges)),
        f"≥ {edges[-1]}",
    ]


def color_by_status(status: np.ndarray) -> Coloring:
    return Coloring(_("Status"), status, _STATUS_COLORS, tuple(map(_, STATUS_LABELS)))


def color_by_state(
    title: str, states: np.ndarray, scale: DamageScale, status: np.ndarray
) -> Coloring:
    return _color_wet_buildings(
        title, states, style.get_state_colors(len(scale)), scale.labels, status
    )


def color_by_probability(prediction: Prediction, state: int) -> Coloring:
    classes = np.digitize(prediction.exceedance[:, state - 1], _PROBABILITY_EDGES)
    title = _("Chance: {states}", states=prediction.scale.at_least(state))
    labels = make_range_labels([f"{edge:.0%}" for edge in _PROBABILITY_EDGES])
    coloring = _color_wet_buildings(title, classes, style.DAMAGE_COLORS, labels, prediction.status)
    return replace(coloring, quantity="probability")


def color_by_depth(depth_m: np.ndarray, status: np.ndarray) -> Coloring:
    labels = make_range_labels([f"{edge:g}" for edge in DEPTH_EDGES_M])
    classes = np.digitize(depth_m, DEPTH_EDGES_M)
    coloring = _color_wet_buildings(
        get_feature_label(DEPTH, with_unit=True), classes, DEPTH_COLORS, labels, status
    )
    return replace(coloring, quantity="depth")


def _compute_bin_edges(values: np.ndarray) -> list[float]:
    """Distinct rounded sextiles above the minimum; at least one edge."""
    finite = values[np.isfinite(values)]
    if len(finite) == 0:
        return [0.0]
    sextiles = np.quantile(finite, np.arange(1, 6) / 6)
    # Two significant figures would merge values that are far from 0, such as years.
    spread = sextiles[-1] - sextiles[0]
    if _is_year(finite).all():
        rounded = sextiles.round()
    elif 0 < 2 * spread < np.abs(sextiles).min():
        rounded = sextiles.round(1 - int(np.floor(np.log10(spread))))
    else:
        rounded = np.array([round_significant(sextile) for sextile in sextiles])
    edges = np.unique(rounded[rounded > finite.min()]).tolist()
    return edges or [float(finite.max())]


def _is_year(values: np.ndarray) -> np.ndarray:
    return (values >= 1500) & (values <= 2100)


def _find_outliers(values: np.ndarray) -> np.ndarray:
    """Mask what is not a year in a column of years. Quantiles already resist other outliers."""
    is_year = _is_year(values)
    candidate_count = ((values > 0) & (values != 9999)).sum()  # 0 and 9999 are common codes
    has_years = is_year.sum() >= max(0.9 * candidate_count, 1) and (values[is_year] % 1 == 0).all()
    return ~is_year & has_years


def _format_edge(edge: float) -> str:
    return f"{edge:,.0f}" if abs(edge) >= 10_000 else f"{edge:g}"


def color_by_loss(losses: np.ndarray, status: np.ndarray, currency: str) -> Coloring:
    edges = _compute_bin_edges(losses[status == Status.WET])
    labels = make_range_labels(list(map(_format_edge, edges)))
    colors = style.interpolate_colors(style.DAMAGE_COLORS, len(edges) + 1)
    classes = np.where(np.isnan(losses), len(labels), np.digitize(losses, edges))
    title = f"{_('Repair cost')} {currency}".strip()
    coloring = _color_wet_buildings(
        title, classes, [*colors, style.CATEGORICAL_COLORS[5]], [*labels, _("No value")], status
    )
    return replace(coloring, ordered_count=len(labels))


def color_by_feature(name: str, values: pd.Series) -> Coloring:
    if values.dtype == "category":
        counts = values.value_counts()
        categories = list(counts.index[counts > 0][: len(style.CATEGORICAL_COLORS) - 1])
        classes = values.cat.set_categories(categories).cat.codes.to_numpy()
        classes = np.where(classes >= 0, classes, len(categories) + values.isna())
        labels = (
            *(format_feature_value(name, value) for value in categories),
            _("other"),
            _("not known"),
        )
        return Coloring(
            get_feature_label(name),
            classes,
            (
                *style.CATEGORICAL_COLORS[: len(categories)],
                style.CATEGORICAL_COLORS[-1],
                style.DRY_COLOR,
            ),
            labels,
        )
    numbers = values.to_numpy(dtype=float)
    numbers = np.where(_find_outliers(numbers), np.nan, numbers)
    edges = _compute_bin_edges(numbers)
    classes = np.where(np.isnan(numbers), len(edges) + 1, np.digitize(numbers, edges))
    colors = (*style.interpolate_colors(style.SEQUENTIAL_COLORS, len(edges) + 1), style.DRY_COLOR)
    names = (*make_range_labels(list(map(_format_edge, edges))), _("not known"))
    return Coloring(get_feature_label(name, with_unit=True), classes, colors, names, len(edges) + 1)


def color_by_difference(
    title: str, difference: np.ndarray, edges: Sequence[float], labels: Sequence[str]
) -> Coloring:
    """Blue for negative and red for positive. NaN means that one side has no estimate."""
    classes = np.where(np.isnan(difference), len(labels), np.digitize(difference, edges))
    colors = (*style.interpolate_colors(style.DIVERGING_COLORS, len(labels)), style.UNKNOWN_COLOR)
    return Coloring(title, classes, colors, (*labels, _("Not compared")), len(labels))


def color_by_change(states: str, before: np.ndarray, after: np.ndarray) -> Coloring:
    edges = (-0.5, -0.25, -0.05, 0.05, 0.25, 0.5)
    labels = make_range_labels([f"{100 * edge:+.0f}" for edge in edges])
    return color_by_difference(
        _("Change in the chance of '{states}', in points", states=states),
        after - before,
        edges,
        labels,
    )


def color_by_spread(spread: np.ndarray, status: np.ndarray) -> Coloring:
    edges = (0.05, 0.1, 0.2, 0.3, 0.5)
    labels = make_range_labels([f"{100 * edge:.0f}" for edge in edges])
    status = np.where(np.isnan(spread) & (status == Status.WET), Status.UNKNOWN, status)
    title = _("Gap between the models' chances, in points")
    return _color_wet_buildings(
        title,
        np.digitize(spread, edges),
        style.interpolate_colors(style.DAMAGE_COLORS, len(labels)),
        labels,
        status,
    )


def highlight_rows(title: str, row_count: int, *groups: tuple[str, Any]) -> Coloring:
    """Highlight up to three (label, rows) groups. Earlier groups take priority, also in a cell."""
    classes = np.full(row_count, len(groups))
    for index, (_label, rows) in reversed(list(enumerate(groups))):
        classes[rows] = index
    colors = (*_HIGHLIGHT_COLORS[: len(groups)], style.DRY_COLOR)
    labels = (*(label for label, _rows in groups), _("Other buildings"))
    return Coloring(title, classes, colors, labels, aggregation="first")
