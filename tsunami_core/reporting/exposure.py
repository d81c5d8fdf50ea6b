"""Text and tables for a flood outline when no damage can be estimated."""

import pandas as pd

from tsunami_core.features.scenario import STATUS_LABELS
from tsunami_core.i18n.messages import N_, _
from tsunami_core.i18n.number_format import format_integer
from tsunami_core.impact.exposure import Exposure
from tsunami_core.reporting import result_text, tables
from tsunami_core.reporting.tables import ResultColumn, ResultTable, make_use_column
from tsunami_core.study import Dependency, Study, cache_result

_MAX_PRINTED_DISTRICTS = 10
_COLUMN_LABELS = {
    "buildings": N_("Buildings"),
    "wet": N_("Flooded"),
    "unknown": N_("Unknown"),
    "outside": N_("Outside the map"),
    "flooded_residents": N_("Flooded residents"),
    "flooded_facilities": N_("Flooded critical facilities"),
}


def is_exposure_only(study: Study) -> bool:
    """Whether there is a flood outline, but neither the model's intensity nor inspections."""
    features = study.get_scenario_features()
    project = study.project
    has_inspections = project.use_inspections and project.scenario == project.surveyed_scenario
    return (
        features.has_only_extent
        and not has_inspections
        and not features.has_feature(study.model.intensity)
    )


def get_exposure(study: Study) -> Exposure:
    return _make_exposure(study, study.project.scenario, study.project.critical_uses)


@cache_result(Dependency.HAZARD)
def _make_exposure(study: Study, scenario: int, uses: tuple[str, ...] | None) -> Exposure:
    return Exposure(study.get_scenario_features(scenario), uses)


def format_headline(exposure: Exposure) -> str:
    return _(
        "The water reaches {wet} of {buildings} {buildings|building|buildings}. No damage is "
        "estimated.",
        wet=int(exposure.town["wet"]),
        buildings=int(exposure.town["buildings"]),
    )


def get_scope_notice() -> str:
    return _(
        "A flood outline says where the water reached, not how deep it was or what it damaged. "
        "To estimate damage, add depths, inspections or a model trained without depths."
    )


def describe_origin(exposure: Exposure) -> str:
    is_synthetic = exposure.scenario_features.synthetic
    return _("Synthetic data: these are not real results.") if is_synthetic else ""


def build_key_figures(exposure: Exposure) -> list[tuple[str, str, str]]:
    """The label, value and caption of each figure."""
    totals = exposure.town
    total_names = {
        "wet": "buildings",
        "flooded_residents": "residents",
        "flooded_facilities": "facilities",
    }
    return [
        (
            _(_COLUMN_LABELS[name]),
            format_integer(totals[name]),
            _("of {total} in all", total=format_integer(totals[total_name])),
        )
        for name, total_name in total_names.items()
        if name in totals
    ]


def list_caveats(exposure: Exposure) -> list[str]:
    totals = exposure.town
    lines = []
    if "residents" not in totals:
        lines.append(_("Residents are not counted, because no column gives them."))
    elif count := int(totals["no_occupants"]):
        lines.append(_("Flooded buildings with no count of residents: {count}.", count=count))
    if "facilities" not in totals:
        lines.append(_("No building has a use that marks a critical facility."))
    return lines


def describe_exposure(exposure: Exposure, lists_groups: bool = False) -> list[str]:
    """With `lists_groups`, also the districts with the most flooded buildings."""
    totals = exposure.town
    lines = [
        describe_origin(exposure),
        format_headline(exposure),
        result_text.describe_statuses(totals),
        *(
            f"{name}: {value} ({caption})"
            for name, value, caption in build_key_figures(exposure)[1:]
        ),
    ]
    if lists_groups and exposure.scenario_features.site.districts.notna().any():
        districts = exposure.aggregate_by("district")
        flooded = districts.loc[(districts["wet"] > 0) & (districts.index != ""), "wet"]
        lines.append(_("Districts with the most flooded buildings:"))
        lines += [f"  {name}: {n:,}" for name, n in flooded.iloc[:_MAX_PRINTED_DISTRICTS].items()]
    lines += [*list_caveats(exposure), get_scope_notice()]
    if totals["unknown"] + totals["outside"]:
        lines.append(result_text.describe_unassessed(totals))
    return [line for line in lines if line]


def build_tables(study: Study) -> dict[str, ResultTable]:
    """The totals for each grouping and the critical facilities, by translated heading."""
    exposure = get_exposure(study)
    result_tables = {
        _(tables.GROUP_LABELS[role]): _build_group_table(exposure, role)
        for role in tables.list_available_groupings(study)
    }
    if len(rows := exposure.list_facilities()):
        result_tables[_("Critical facilities")] = ResultTable(
            [
                ResultColumn(_("Facility"), rows["name"].astype("str").fillna(rows["id"])),
                make_use_column(rows["use"]),
                ResultColumn(_("District"), rows["district"].astype("str")),
                ResultColumn(_("Status"), rows["status"].map(lambda s: _(STATUS_LABELS[s]))),
            ]
        )
    return result_tables


def _build_group_table(exposure: Exposure, role: str) -> ResultTable:
    groups = exposure.aggregate_by(role)
    labels = pd.Series([name or _("not known") for name in groups.index])
    groups = groups.reset_index(drop=True)
    return ResultTable(
        [
            ResultColumn(_(tables.GROUP_LABELS[role]), labels),
            *(
                ResultColumn(_(label), groups[name], format_integer)
                for name, label in _COLUMN_LABELS.items()
                if name in groups and (name not in ("unknown", "outside") or groups[name].any())
            ),
        ]
    )
