"""The briefing: a self-contained HTML file for A4 printing, and an XLSX workbook of its tables."""

import base64
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tsunami_core.i18n.messages import _, current_language, format_list, format_paragraphs
from tsunami_core.i18n.number_format import format_approximate
from tsunami_core.impact.costs import published_ratios
from tsunami_core.impact.totals import Impact, rank_groups
from tsunami_core.io.export import serialize_xlsx
from tsunami_core.models.kinds import SCORZINI_CITATION, VESCOVO_CITATION
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import encode_png, get_backdrop
from tsunami_core.plotting.maps.static_map import StaticMap
from tsunami_core.reporting import exposure, model_text, result_text, tables
from tsunami_core.reporting.inspection_progress import describe_inspection_score
from tsunami_core.reporting.inspection_text import list_inspection_warnings
from tsunami_core.reporting.provenance import PROGRAM_VERSION, build_provenance_table
from tsunami_core.reporting.scenarios import ScenarioComparison
from tsunami_core.reporting.tables import ResultTable
from tsunami_core.study import Dependency, Study, cache_result

_MAP_SIZE_PX = (1600, 820)
_MAX_MAP_LABELS = 20
_MAP_LABEL_FRACTION = 0.014  # the font size of labels, relative to the width of the map
_SHORT_MAP_SIZE_PX = (1600, 670)  # so that the worst districts fit on the first page
_WORST_DISTRICT_COUNT = 5
_MAX_TABLE_ROWS = 1000  # in the HTML file; the workbook is not truncated


def format_headline(impact: Impact, state: int) -> str:
    return " ".join([_format_estimate(impact, state), *list_inspection_warnings(impact.prediction)])


def _format_estimate(impact: Impact, state: int) -> str:
    totals = impact.town
    if impact.prediction.is_targeted:
        return _(
            "At most about {count} of {wet} flooded buildings reach '{states}'. Inspections have "
            "confirmed {low}.",
            count=format_approximate(totals[f"at_least_{state}"]),
            states=impact.prediction.scale.at_least(state),
            low=int(totals[f"at_least_{state}_low"]),
            wet=tables.count_flooded(impact),
        )
    return _(
        "About {count} {count|building is|buildings are} expected to reach '{states}', most "
        "likely between {low} and {high}. The water reaches {wet} of {buildings} "
        "{buildings|building|buildings}.",
        count=format_approximate(totals[f"at_least_{state}"]),
        states=impact.prediction.scale.at_least(state),
        low=format_approximate(totals[f"at_least_{state}_low"]),
        high=format_approximate(totals[f"at_least_{state}_high"]),
        wet=tables.count_flooded(impact),
        buildings=int(totals["buildings"]),
    )


def get_scope_notice() -> str:
    return _(
        "This counts tsunami damage to buildings only. Shaking, liquefaction and fire are left "
        "out, and so are casualties. It is not an evacuation map."
    )


def _list_assumptions(study: Study, state: int) -> list[str]:
    impact = study.impact()
    project = study.project
    lines = result_text.list_caveats(impact, state)
    if impact.prediction.posterior:
        lines.append(describe_inspection_score(study, state))
    if project.scenarios[project.scenario].blank_is_dry:
        lines.append(_("Buildings where the hazard map gives no depth are counted as not flooded."))
    for mix in project.assumptions.mixes:
        fractions = format_list(
            f"{_(name)} {fraction:.0%}" for name, fraction in mix.shares.items() if fraction
        )
        lines.append(
            _(
                "Assumed structure mix, {place}: {shares}.",
                place=mix.value or _("Whole town"),
                shares=fractions,
            )
        )
    if project.assumptions.fallback_class and impact.prediction.is_assumed.any():
        lines.append(
            _(
                "Buildings with no curve of their own use class {name}.",
                name=project.assumptions.fallback_class,
            )
        )
    if impact.ratios is not None:
        ratios = format_list(
            (
                f"{name} {100 * ratio:g}%"
                for name, ratio in zip(impact.prediction.scale.labels, impact.ratios, strict=True)
            ),
            20,
        )
        lines.append(_("Repair cost as a share of building value: {ratios}.", ratios=ratios))
        if project.costs.unit_cost:
            lines.append(
                _(
                    "A building with no value is worth its floor area at {cost} for each m².",
                    cost=f"{project.costs.unit_cost:,.12g}",
                )
            )
    return lines


def _build_accuracy_table(study: Study) -> ResultTable | None:
    scores = study.prediction().model.scores
    return tables.build_accuracy_table(scores) if scores else None


def _list_citations(study: Study) -> list[str]:
    impact = study.impact()
    model = study.prediction().model
    citations = [
        model.origin.citation,
        *(other.model.origin.citation for other, _states in impact.uncertainty.other_predictions),
    ]
    if model.recipe:
        citations.append(model.recipe.model_kind.citation)
        if "NShArea" in model.inputs:
            citations.append(SCORZINI_CITATION)
        if "Density" in model.inputs:
            citations.append(VESCOVO_CITATION)
    if (
        impact.ratios is not None
        and study.project.costs.get_loss_ratios(impact.prediction.scale) == published_ratios()
    ):
        citations.append(_("Loss ratios: the middle of each range in Goda et al. 2021"))
    return [citation for citation in dict.fromkeys(citations) if citation]


def _build_tables(study: Study, state: int) -> dict[str, ResultTable]:
    """The tables after the first page, by translated heading."""
    impact = study.impact()
    scenarios = ScenarioComparison.from_study(study)
    result_tables = {_("Buildings by damage state"): tables.build_state_table(impact)}
    titles = {
        "district": _("Every district"),
        "zone": _("By town or zone"),
        "structure": _("By structure"),
        "use": _("By use"),
    }
    for role in tables.list_available_groupings(study):
        result_tables[titles[role]] = tables.build_group_table(study, role, state)
        if role == "district":
            result_tables[_("Districts by damage state")] = tables.build_group_state_table(
                study, role, state
            )
    if len((facilities := tables.build_facility_table(study, state)).numbers):
        result_tables[_("Critical facilities")] = facilities
    if len(scenarios.impacts) > 1:
        result_tables[_("Scenarios")] = tables.build_comparison_table(
            scenarios.impacts, scenarios.names, _("Scenario"), state
        )
    return result_tables


def _build_map_context(
    study: Study, coloring: colorings.Coloring, worst_districts: pd.Index
) -> dict[str, Any] | None:
    """Pin positions and the scale bar's width are percentages of the image's size."""
    if study.inventory.geometry is None:
        return None
    backdrop = get_backdrop(study)
    size_px = _SHORT_MAP_SIZE_PX if len(worst_districts) else _MAP_SIZE_PX
    static_map = StaticMap(backdrop, size_px)
    label_positions = dict(backdrop.district_labels)
    scale_label, scale_width_px = static_map.scale_bar
    scenario = study.project.scenario
    # The worst districts come first, so that no other label displaces theirs.
    ranks = {name: rank for rank, name in enumerate(worst_districts, 1)}
    districts = sorted(backdrop.district_labels, key=lambda label: ranks.get(label[0], np.inf))
    labels = [*districts, *backdrop.list_facility_labels(study.project.critical_uses)]
    font_px = size_px[0] * _MAP_LABEL_FRACTION
    return {
        "png": base64.b64encode(encode_png(static_map.render_image(coloring, scenario))).decode(),
        "coloring": coloring,
        "flood": backdrop.get_flood_legend(scenario),
        "labels": [
            (labels[index][0], index < len(districts), *np.round(100 * position / size_px, 1))
            for index, position in static_map.place_labels(labels, font_px, _MAX_MAP_LABELS)
        ],
        "pins": [
            (
                rank,
                *np.round(100 * static_map.to_pixels(label_positions[name])[0] / size_px, 1),
            )
            for rank, name in enumerate(worst_districts, 1)
            if name in label_positions
        ],
        "scale": (scale_label, round(100 * scale_width_px / size_px[0], 2)),
    }


def _build_text_context(study: Study, state: int) -> dict[str, Any]:
    impact = study.impact()
    model = study.prediction().model
    project = study.project
    scenarios = ScenarioComparison.from_study(study)
    synthetic_notice = _("Synthetic data: these are not real results.")
    return {
        "title": project.title or _("Tsunami damage briefing"),
        "scenario": project.scenarios[project.scenario].title,
        "synthetic": synthetic_notice if impact.prediction.synthetic else "",
        "headline": format_headline(impact, state),
        "figures_note": result_text.describe_key_figures(impact, state),
        "unassessed": result_text.describe_unassessed(impact.town),
        "notice": get_scope_notice(),
        "annual_loss": " ".join(scenarios.describe_annual_loss()),
        "facts": model_text.get_model_facts(model),
        "limits": model_text.list_model_limits(model),
        "quality": [
            result_text.describe_statuses(impact.town),
            *result_text.describe_findings(study.inventory, include_ids=False),
        ],
        "reading": format_paragraphs(study.list_reading_notes()),
        "assumptions": _list_assumptions(study, state),
        "citations": _list_citations(study),
    }


def _render_template(study: Study, context: dict[str, Any], **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return environment.get_template("briefing.html").render(
        context,
        _=_,
        language=current_language.get(),
        today=date.today().isoformat(),
        program=PROGRAM_VERSION,
        provenance=build_provenance_table(study).formatted,
        max_rows=_MAX_TABLE_ROWS,
        **values,
    )


def _render_exposure_html(study: Study) -> str:
    summary = exposure.get_exposure(study)
    project = study.project
    return _render_template(
        study,
        {},
        title=project.title or _("Tsunami damage briefing"),
        scenario=project.scenarios[project.scenario].title,
        model=_("none"),
        synthetic=exposure.describe_origin(summary),
        headline=exposure.format_headline(summary),
        figures=exposure.build_key_figures(summary),
        figures_note=" ".join(exposure.list_caveats(summary)),
        notice=exposure.get_scope_notice(),
        unassessed=result_text.describe_unassessed(summary.town),
        map=_build_map_context(study, colorings.color_by_status(summary.status), pd.Index([])),
        result_tables=exposure.build_tables(study),
        quality=[
            result_text.describe_statuses(summary.town),
            *result_text.describe_findings(study.inventory, include_ids=False),
        ],
        reading=format_paragraphs(study.list_reading_notes()),
        **dict.fromkeys(
            ["official", "worst_districts", "annual_loss", "facts", "assumptions", "citations"]
        ),
    )


@cache_result(Dependency.PROJECT, localized=True)
def render_briefing_html(study: Study) -> str:
    if exposure.is_exposure_only(study):
        return _render_exposure_html(study)
    impact = study.impact()
    state = study.project.view.get_counted_state(impact.prediction.scale)
    has_districts = "district" in tables.list_available_groupings(study)
    coloring = colorings.color_by_probability(impact.prediction, state)
    worst_districts = rank_groups(study.groups("district"), state).index[:_WORST_DISTRICT_COUNT]
    return _render_template(
        study,
        _build_text_context(study, state),
        model=impact.prediction.model.title,
        figures=tables.build_key_figures(impact, state),
        official=tables.build_official_table(impact),
        map=_build_map_context(study, coloring, worst_districts),
        worst_districts=tables.build_group_table(study, "district", state, _WORST_DISTRICT_COUNT)
        if has_districts
        else None,
        result_tables=_build_tables(study, state),
        accuracy=_build_accuracy_table(study),
    )


def _render_exposure_xlsx(study: Study) -> bytes:
    lines = exposure.describe_exposure(exposure.get_exposure(study))
    result_tables = exposure.build_tables(study)
    result_tables[_("Version and inputs")] = build_provenance_table(study)
    return serialize_xlsx(
        {_("Summary"): pd.DataFrame({_("Tsunami damage briefing"): lines})}
        | {name: table.numbers for name, table in result_tables.items()}
    )


def render_briefing_xlsx(study: Study) -> bytes:
    if exposure.is_exposure_only(study):
        return _render_exposure_xlsx(study)
    impact = study.impact()
    state = study.project.view.get_counted_state(impact.prediction.scale)
    context = _build_text_context(study, state)
    lines = [
        context[name]
        for name in (
            "synthetic",
            "title",
            "scenario",
            "headline",
            "figures_note",
            "unassessed",
            "notice",
            "annual_loss",
        )
    ]
    lines += [f"{name}: {text}" for name, text in context["facts"].items()]
    lines += [
        line for name in ("limits", "quality", "assumptions", "citations") for line in context[name]
    ]
    result_tables = {
        _("Official counts"): tables.build_official_table(impact),
        **_build_tables(study, state),
    }
    result_tables[_("Tested accuracy")] = _build_accuracy_table(study)
    result_tables[_("Version and inputs")] = build_provenance_table(study)
    summary = pd.DataFrame({_("Tsunami damage briefing"): [line for line in lines if line]})
    return serialize_xlsx(
        {_("Summary"): summary}
        | {name: table.numbers for name, table in result_tables.items() if table}
    )
