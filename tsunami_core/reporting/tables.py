"""Result tables, as text for the pages and the briefing and as numbers for spreadsheets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.features.scenario import STATUS_LABELS, STATUS_NAMES
from tsunami_core.i18n.messages import N_, _
from tsunami_core.i18n.number_format import (
    format_integer,
    format_money,
    format_percent,
    format_range,
    format_tenths,
    join_range,
)
from tsunami_core.i18n.rounding import round_largest_remainder, round_table
from tsunami_core.impact.ranges import compute_range
from tsunami_core.impact.totals import Impact, is_named_group, rank_groups
from tsunami_core.models.card import Score, Scores
from tsunami_core.reporting.model_text import SPLIT_LABELS
from tsunami_core.reporting.result_text import describe_value_override
from tsunami_core.schema.intensity import DEPTH, EXTENT
from tsunami_core.schema.official_counts import get_official_counts
from tsunami_core.study import Study

GROUP_LABELS = {
    "district": N_("District"),
    "zone": N_("Town or zone"),
    "structure": N_("Structure"),
    "use": N_("Use"),
}


@dataclass(frozen=True, eq=False)
class ResultColumn:
    """One column of a `ResultTable`.

    Parameters
    ----------
    title
        The translated header.
    values
        Numbers or text. The series of a table are aligned on their indexes.
    formatter
        Formats one number of `values`, `low` or `high`.
    low, high
        The bounds of the 80% range: both or neither.
    subset
        A column that counts some of `values`. As text, it follows them in parentheses.
    """

    title: str
    values: pd.Series
    formatter: Callable[[float], str] = format_integer
    low: pd.Series | None = None
    high: pd.Series | None = None
    subset: ResultColumn | None = None

    def list_numbers(self) -> list[tuple[str, pd.Series]]:
        """The values and each bound, with their headers."""
        if self.subset:
            return [(self.title, self.values), (self.subset.title, self.subset.values)]
        if self.low is None or self.high is None:
            return [(self.title, self.values)]
        return [
            (self.title, self.values),
            (self.title + _(", low"), self.low),
            (self.title + _(", high"), self.high),
        ]

    def list_formatted(self) -> list[tuple[str, pd.Series]]:
        """The values and the range as text, with their headers. A missing number is empty."""
        values = self._format_series(self.values)
        if self.subset:
            subset = self._format_series(self.subset.values)
            return [(f"{self.title} ({self.subset.title})", values + " (" + subset + ")")]
        if self.low is None or self.high is None:
            return [(self.title, values)]
        low, high = self._format_series(self.low), self._format_series(self.high)
        ranges = low.combine(high, join_range).where(high != "", "")
        return [(self.title, values), (_("80% range"), ranges)]

    def _format_series(self, series: pd.Series) -> pd.Series:
        if series.dtype.kind in "iuf":
            series = series.map(self.formatter, na_action="ignore")
        return series.astype("str").fillna("")


@dataclass(frozen=True, eq=False)
class ResultTable:
    """Columns from which the numeric and the formatted table are derived.

    >>> low, expected, high = (pd.Series([count]) for count in (900.0, 1200.0, 1500.0))
    >>> table = ResultTable([ResultColumn("Buildings", expected, low=low, high=high)])
    >>> table.numbers.iloc[0].to_dict()
    {'Buildings': 1200.0, 'Buildings, low': 900.0, 'Buildings, high': 1500.0}
    >>> table.formatted.iloc[0].to_dict()
    {'Buildings': '1,200', '80% range': '900–1,500'}
    """

    columns: Sequence[ResultColumn]
    note: str = ""  # translated; displayed below the table

    @property
    def numbers(self) -> pd.DataFrame:
        """Unformatted values, with one column for each bound of a range."""
        return _build_frame([*column.list_numbers() for column in self.columns])

    @property
    def formatters(self) -> dict[str, Callable[[float], str]]:
        """The formatter of each numeric column of `numbers`, by header."""
        formatters = [
            column.formatter for column in self.columns for _part in column.list_numbers()
        ]
        return {
            header: formatter
            for (header, dtype), formatter in zip(
                self.numbers.dtypes.items(), formatters, strict=True
            )
            if dtype.kind in "iuf"
        }

    @property
    def formatted(self) -> pd.DataFrame:
        """Text, with one column for each range."""
        return _build_frame([*column.list_formatted() for column in self.columns]).fillna("")


def _build_frame(columns: Iterable[tuple[str, pd.Series]]) -> pd.DataFrame:
    """Repeated headers get trailing spaces, because Streamlit requires unique column names."""
    series_by_header: dict[str, pd.Series] = {}
    for header, series in columns:
        while header in series_by_header:
            header += " "
        series_by_header[header] = series
    return pd.DataFrame(series_by_header)


def _make_range_column(
    title: str,
    rows: pd.DataFrame,
    name: str,
    expected: pd.Series,
    formatter: Callable[[float], str] = format_integer,
) -> ResultColumn:
    """The rounded range of total `name`, widened where necessary to contain `expected`."""
    low = np.fmin(rows[f"{name}_low"].round(), expected)
    high = np.fmax(rows[f"{name}_high"].round(), expected)
    return ResultColumn(title, expected, formatter, low, high)


def sum_rounded_counts(rows: pd.DataFrame, state: int) -> pd.Series:
    """The rounded count at `state` or worse, which adds up across states and groups."""
    return rows.filter(regex=r"^whole_").iloc[:, state:].sum(axis=1)


def _get_total_row(impact: Impact) -> pd.DataFrame:
    return impact.town.to_frame(_("Whole town")).T.astype(float)


def format_cost_title(impact: Impact) -> str:
    return f"{_('Repair cost')} {impact.currency}".strip()


def count_flooded(impact: Impact) -> int:
    """The number of flooded buildings, including those whose class has no curve."""
    return int(impact.town["flooded"])


def build_key_figures(impact: Impact, state: int) -> list[tuple[str, str, str]]:
    """The headline figures, each as a label, a value and a caption."""
    totals = impact.town
    state_label = impact.prediction.scale.at_least(state)

    def describe_range(name: str, formatter: Callable[[float], str]) -> str:
        if impact.prediction.is_targeted:
            return _("At most; {count} confirmed", count=formatter(totals[f"{name}_low"]))
        return _("80% range: {range}", range=format_range(totals, name, formatter))

    figures = [
        (
            state_label[:1].upper() + state_label[1:],
            format_integer(sum_rounded_counts(_get_total_row(impact), state).iloc[0]),
            describe_range(f"at_least_{state}", format_integer),
        )
    ]
    if (residents_column := f"residents_{state}") in totals:
        figures.append(
            (
                _("Residents of those buildings"),
                format_integer(totals[residents_column]),
                describe_range(residents_column, format_integer),
            )
        )
    if "cost" in totals:
        figures.append(
            (
                format_cost_title(impact),
                format_money(totals["cost"]),
                describe_range("cost", format_money),
            )
        )
    figures.append(
        (
            _("Flooded buildings"),
            format_integer(count_flooded(impact)),
            _("of {count}", count=int(totals["buildings"])),
        )
    )
    unassessed = _(
        "{unknown} unknown, {outside} outside",
        unknown=int(totals["unknown"]),
        outside=int(totals["outside"]),
    )
    return [
        *figures,
        (_("Not assessed"), format_integer(totals["unknown"] + totals["outside"]), unassessed),
    ]


def _list_state_and_status_counts(impact: Impact) -> list[tuple[str, str]]:
    """The label and the name of the count of each damage state, then of each status but wet."""
    labels = impact.prediction.scale.labels
    return [
        *((label, f"whole_{state}") for state, label in enumerate(labels)),
        *zip(map(_, STATUS_LABELS[1:]), STATUS_NAMES[1:], strict=True),
    ]


def build_state_table(impact: Impact) -> ResultTable:
    """Counts that sum to the inventory: flooded buildings by state, the others by status."""
    totals = impact.town.astype(float)
    labels, names = zip(*_list_state_and_status_counts(impact), strict=True)
    counts = pd.Series([totals[name] for name in names])
    bounds = pd.DataFrame(
        [
            (totals[f"state_{state}_low"], totals[f"state_{state}_high"])
            for state in range(len(impact.prediction.scale))
        ],
        columns=["count_low", "count_high"],
    )
    column = _make_range_column(_("Buildings"), bounds, "count", counts[: len(bounds)])
    # The status counts are exact, so `low` and `high` have no rows for them.
    column = replace(column, values=counts)
    return ResultTable([ResultColumn(_("Damage state"), pd.Series(labels)), column])


def build_official_table(impact: Impact) -> ResultTable | None:
    """Totals in the official categories of the current language; None if it has none."""
    categories = get_official_counts(impact.prediction.scale)
    if not categories:
        return None
    draws = impact.uncertainty.simulate_totals(np.zeros(len(impact.values), dtype=int), 1)[:, 0]
    draws = np.pad(draws, ((0, 0), (0, 1)))  # no building exceeds the worst state
    records = []
    for name, first, last in categories:
        expected = impact.town[[f"whole_{k}" for k in range(first, last + 1)]].sum()
        bounds = compute_range((draws[:, first - 1] - draws[:, last]).round() + 0.0, expected)
        records.append((name, expected, *map(float, bounds)))
    rows = pd.DataFrame(records, columns=["name", "expected", "low", "high"])
    return ResultTable(
        [
            ResultColumn(_("Damage state"), rows["name"]),
            ResultColumn(_("Buildings"), rows["expected"], low=rows["low"], high=rows["high"]),
        ]
    )


def format_group_name(role: str, name: str) -> str:
    """The display label of a group, where "" is the group of buildings with no label."""
    if not name:
        return _("(not given)")
    return format_feature_value({"structure": "BS", "use": "Use"}.get(role, ""), name)


def make_use_column(uses: pd.Series) -> ResultColumn:
    labels = {use: format_group_name("use", use) for use in uses.dropna().unique()}
    return ResultColumn(_("Use"), uses.map(labels).astype("str"))


def _translate_group_names(rows: pd.DataFrame, role: str) -> pd.DataFrame:
    """A table from `Study.groups`, with display labels as its index."""
    pooled_counts = rows.get("pooled_groups", [0] * len(rows))
    return rows.set_axis(
        [
            _("({count} {count|other|others}, pooled)", count=pooled_count)
            if pooled_count
            else format_group_name(role, name)
            for name, pooled_count in zip(rows.index, pooled_counts, strict=True)
        ]
    )


def _round_groups(study: Study, role: str, state: int) -> pd.DataFrame:
    """`Study.groups`, with the counts at `state` or worse apportioned by largest remainder."""
    impact = study.impact()
    impact.prediction.scale.check_threshold(state)
    rows = study.groups(role).copy()
    states = range(len(impact.prediction.scale))
    expected = rows[[f"state_{k}" for k in states]].to_numpy()
    rows[[f"whole_{k}" for k in states]] = round_table(expected, state)
    if (name := f"residents_{state}") in rows:
        residents = round_largest_remainder(rows[name].to_numpy(), round(impact.town[name]))
        # The limit takes effect only if the occupant counts are fractional.
        rows[name] = np.minimum(residents, rows["flooded_residents"].round())
    return rows


def _build_summary_table(
    impact: Impact, rows: pd.DataFrame, index_title: str, state: int
) -> ResultTable:
    """The main totals of `rows`, with its index as the first column."""
    labels = pd.Series(np.asarray(rows.index))
    rows = rows.reset_index(drop=True)
    state_label = impact.prediction.scale.at_least(state)
    columns = [
        ResultColumn(index_title, labels),
        ResultColumn(_("Buildings"), rows["buildings"]),
        ResultColumn(_("Flooded"), rows["flooded"]),
        _make_range_column(
            state_label, rows, f"at_least_{state}", expected=sum_rounded_counts(rows, state)
        ),
    ]
    if f"residents_{state}" in rows:
        titles = {
            f"residents_{state}": _("Residents of those buildings"),
            "flooded_residents": _("Flooded residents"),
            "residents": _("All residents"),
        }
        columns += [ResultColumn(title, rows[name].round()) for name, title in titles.items()]
    if "cost" in rows:
        title = format_cost_title(impact)
        assumed = ResultColumn(_("storeys assumed"), rows["no_storeys"])
        columns += [
            _make_range_column(title, rows, "cost", rows["cost"].round(), format_money),
            ResultColumn(_("Buildings costed"), rows["costed"], subset=assumed),
        ]
    columns += [
        ResultColumn(_("Unknown"), rows["unknown"]),
        ResultColumn(_("Outside"), rows["outside"]),
    ]
    return ResultTable(columns, describe_value_override(impact))


def build_group_table(
    study: Study, role: str, state: int, max_rows: int | None = None
) -> ResultTable:
    """Named groups by descending count at `state` or worse, limited to `max_rows`.

    Without `max_rows`, the pooled, the unlabelled and the total row follow them.
    """
    impact = study.impact()
    groups = _round_groups(study, role, state)
    ranked = rank_groups(groups, state)
    if max_rows:
        rows = _translate_group_names(ranked.head(max_rows), role)
    else:
        rows = _translate_group_names(pd.concat([ranked, groups[~is_named_group(groups)]]), role)
        rows = pd.concat([rows, _get_total_row(impact)])
    return _build_summary_table(impact, rows, _(GROUP_LABELS[role]), state)


def build_group_state_table(study: Study, role: str, state: int) -> ResultTable:
    """Each group's count in each damage state and status, with a total row.

    The counts from `state` onwards sum to the count in `build_group_table`.
    """
    impact = study.impact()
    groups = _translate_group_names(_round_groups(study, role, state), role)
    rows = pd.concat([groups, _get_total_row(impact)])
    rows = rows.reset_index(names="group")
    count_columns = [
        ResultColumn(label, rows[name]) for label, name in _list_state_and_status_counts(impact)
    ]
    return ResultTable([ResultColumn(_(GROUP_LABELS[role]), rows["group"]), *count_columns])


def list_available_groupings(study: Study) -> list[str]:
    """The roles that have values. Zones are omitted if they also serve as the districts."""
    site = study.site
    roles = [role for role in GROUP_LABELS if role != "zone" or site.districts is not site.zones]
    return [role for role in roles if site.get_group_labels(role).notna().any()]


def build_comparison_table(
    impacts: Sequence[Impact], names: Sequence[str], index_title: str, state: int
) -> ResultTable:
    """One row of totals for each of `impacts`, such as scenarios or before and after."""
    rows = pd.concat(map(_get_total_row, impacts)).set_axis(list(names))
    return _build_summary_table(impacts[0], rows, index_title, state)


def build_facility_table(study: Study, state: int) -> ResultTable:
    prediction = study.impact().prediction
    rows = study.rank_facilities(state)
    statuses = pd.Series([_(STATUS_LABELS[status]) for status in rows["status"]], rows.index)
    intensity = prediction.model.intensity
    intensity_title = get_feature_label(DEPTH if intensity == EXTENT else intensity, with_unit=True)
    probability_title = _("Chance: {states}", states=prediction.scale.at_least(state))
    return ResultTable(
        [
            ResultColumn(_("Facility"), rows["name"].astype("str").fillna(rows["id"])),
            make_use_column(rows["use"]),
            ResultColumn(_("District"), rows["district"].astype("str")),
            ResultColumn(_("Status"), statuses),
            ResultColumn(intensity_title, rows["intensity"], format_tenths),
            ResultColumn(probability_title, rows["probability"], format_percent),
            ResultColumn(_("Chance of any damage"), rows["damage_probability"], format_percent),
        ]
    )


def build_accuracy_table(scores: Scores) -> ResultTable:
    splits = [score for score in (scores.headline, scores.random) if score]
    format_rate = "{:.1%}".format
    format_rps = "{:.4f}".format

    def make_column(
        title: str,
        get_value: Callable[[Score], object],
        formatter: Callable[[float], str] = format_integer,
    ) -> ResultColumn:
        return ResultColumn(title, pd.Series(map(get_value, splits)), formatter)

    return ResultTable(
        [
            make_column(_("Tested on"), lambda score: _(SPLIT_LABELS[score.split])),
            make_column(_("Buildings"), lambda score: score.row_count),
            make_column(_("Hit rate"), lambda score: score.hit_rate, format_rate),
            make_column(_("Within one state"), lambda score: score.within_one, format_rate),
            make_column(
                _("Guessing the commonest state"),
                lambda score: score.baseline_hit_rate,
                format_rate,
            ),
            make_column("RPS", lambda score: score.rps, format_rps),
            make_column(_("RPS of class shares"), lambda score: score.baseline_rps, format_rps),
        ]
    )
