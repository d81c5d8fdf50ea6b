"""Text summaries of results, shared by the pages, the command line and the briefing."""

import numpy as np
import pandas as pd

from tsunami_core.exposure.inventory import Inventory
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.i18n.number_format import (
    format_approximate,
    format_integer,
    format_percent,
    format_range,
)
from tsunami_core.impact.totals import Impact
from tsunami_core.reporting.inspection_text import list_inspection_notes, list_inspection_warnings
from tsunami_core.schema.official_counts import get_headline_state


def describe_findings(inventory: Inventory, include_ids: bool = True) -> list[str]:
    def format_rows(rows: np.ndarray) -> str:
        ids = f" ({format_list(inventory.values['id'].iloc[rows[:6]], 5)})" if include_ids else ""
        return f"{len(rows):,}{ids}"

    return [
        _("{finding} Rows: {count}.", finding=finding.message, count=format_rows(finding.rows))
        for finding in inventory.findings
    ]


def describe_statuses(row: pd.Series) -> str:
    return _(
        "{buildings} {buildings|building|buildings}: {wet} wet, {dry} dry, {unknown} unknown, "
        "{outside} outside.",
        **{name: int(row[name]) for name in ("buildings", "wet", "dry", "unknown", "outside")},
    )


def describe_unassessed(row: pd.Series) -> str:
    return _(
        "Not assessed, and not known to be safe: {unknown} unknown, {outside} outside the map.",
        unknown=int(row["unknown"]),
        outside=int(row["outside"]),
    )


def describe_value_override(impact: Impact) -> str:
    """A sentence if the value column takes precedence over the unit cost; else empty."""
    if not (impact.costs.unit_cost and impact.town.get("given_value", 0)):
        return ""
    return _(
        "The value column '{name}' overrides the unit cost wherever it has a value.",
        name=impact.prediction.scenario_features.site.inventory.roles["value"],
    )


def _describe_cost_basis(impact: Impact) -> str:
    """The buildings that the repair cost covers, and its assumptions; empty if there is no cost."""
    totals = impact.town
    if "cost" not in totals:
        return ""
    coverage = _(
        "The repair cost covers {count} of {flooded} flooded {flooded|building|buildings}, "
        "{assumed} with assumed storeys.",
        count=int(totals["costed"]),
        flooded=int(totals["flooded"]),
        assumed=int(totals["no_storeys"]),
    )
    return f"{coverage} {describe_value_override(impact)}".strip()


def _list_cost_assumptions(impact: Impact) -> list[str]:
    totals = impact.town
    lines = []
    if "cost" in totals and not impact.currency:
        lines.append(_("Repair costs are in the same currency as the buildings' values."))
    if count := int(totals.get("no_storeys", 0)):
        lines.append(
            _(
                "The cost assumes {storeys} {storeys|storey|storeys} for {count} flooded "
                "{count|building|buildings} with none given: the median of the inventory, or 1 "
                "if it has none.",
                storeys=f"{impact.default_storeys:g}",
                count=count,
            )
        )
    if count := int(totals.get("height_reduced", 0)):
        lines.append(
            _(
                "The loss ratios describe houses. Below collapse, they apply only to a "
                "building's flooded storeys (3 m each, and at least two). This lowers the cost "
                "of {count} {count|building|buildings}.",
                count=count,
            )
        )
    return lines


def _describe_residents(impact: Impact, state: int) -> str:
    totals = impact.town
    return _(
        "Residents: {total} in all, {flooded} in flooded buildings, {count} ({range}) in "
        "buildings that reach '{states}'.",
        total=format_integer(totals["residents"]),
        flooded=format_integer(totals["flooded_residents"]),
        count=format_integer(totals[f"residents_{state}"]),
        range=format_range(totals, f"residents_{state}"),
        states=impact.prediction.scale.at_least(state),
    )


def describe_key_figures(impact: Impact, state: int) -> str:
    """The residents and the basis of the cost, for display below the key figures."""
    residents = _describe_residents(impact, state) if "residents" in impact.town else ""
    return f"{residents} {_describe_cost_basis(impact)}".strip()


def describe_range_sources(impact: Impact, state: int) -> list[str]:
    uncertainty = impact.uncertainty
    lines = [str(uncertainty.description)]
    if uncertainty.has_hazard_error and len(impact.prediction.wet_rows):
        percent = round(100 * uncertainty.compute_hazard_fraction(state))
        lines.append(
            _(
                "Of this range's width, {hazard}% comes from the hazard and {model}% from the "
                "model.",
                hazard=percent,
                model=100 - percent,
            )
        )
    return lines


def list_caveats(impact: Impact, state: int) -> list[str]:
    """The assumptions and limitations of the total at `state` or worse."""
    prediction = impact.prediction
    totals = impact.town
    total = totals[f"at_least_{state}"]
    states = prediction.scale.at_least(state)
    lines = [
        *describe_range_sources(impact, state),
        _(
            "Totals are sums of probabilities: '{states}' comes to {total}.",
            states=states,
            total=f"{total:z,.1f}",
        ),
    ]
    lines += map(str, prediction.notes)
    lines += list_inspection_notes(prediction, state)
    if total and (assumed_count := totals.get(f"assumed_{state}", 0)):
        lines.append(
            _(
                "{share} of '{states}' rests on an assumed structure.",
                share=format_percent(assumed_count / total),
                states=states,
            )
        )
    if total and (unusual_count := totals.get(f"unusual_{state}", 0)):
        lines.append(
            _(
                "{share} of '{states}' is in buildings unlike the training data.",
                share=format_percent(unusual_count / total),
                states=states,
            )
        )
    if bounds := impact.compute_depth_class_bounds(state):
        lines.append(
            _(
                "Depths are classes, taken at their midpoints. '{states}' is {low} at their lower "
                "ends and {high} at their upper ends. An open-ended class stays at its lower end.",
                states=states,
                low=format_integer(bounds[0]),
                high=format_integer(bounds[1]),
            )
        )
    lines += _list_cost_assumptions(impact)
    if totals.get("no_occupants", 0):
        lines.append(
            _(
                "Flooded buildings with no count of residents: {count}.",
                count=int(totals["no_occupants"]),
            )
        )
    origin = prediction.model.origin
    if origin.synthetic and not prediction.scenario_features.synthetic:
        lines.append(_("The model was trained on synthetic data. Do not plan by these figures."))
    is_training_site = origin.survey_digest == prediction.scenario_features.site.inventory.digest
    if is_training_site and prediction.posterior is None:
        lines.append(
            _(
                "The model was trained on these buildings, so it repeats their survey more "
                "closely than it would predict new ones."
            )
        )

    return lines


def describe_impact(impact: Impact, counted_state: int | None = None) -> list[str]:
    """Residents and caveats refer to `counted_state`, by default the scale's headline state."""
    prediction = impact.prediction
    totals = impact.town
    scale = prediction.scale
    counted_state = counted_state or get_headline_state(scale)
    lines = [_("Synthetic data: these are not real results.")] if prediction.synthetic else []
    lines += [_("Model: {name}.", name=prediction.model.title), describe_statuses(totals)]
    lines.append(_("Expected buildings, with ranges:"))
    for state in range(1, len(scale)):
        column = f"at_least_{state}"
        lines.append(
            f"  {scale.at_least(state)}: {totals[column]:z,.1f} ({format_range(totals, column)})"
        )
    lines += list_inspection_warnings(prediction)
    if "residents" in totals:
        lines.append(_describe_residents(impact, counted_state))
    if "cost" in totals:
        cost_range = format_range(totals, "cost", format_approximate)
        cost = f"{format_approximate(totals['cost'])} ({cost_range}) {impact.currency}".strip()
        lines += [_("Repair cost: {cost}.", cost=cost), _describe_cost_basis(impact)]
    lines += list_caveats(impact, counted_state)
    if totals["unknown"] + totals["outside"]:
        lines.append(describe_unassessed(totals))
    return lines
