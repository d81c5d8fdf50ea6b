"""Controls for structure mixes, the fallback class, inspections and damage scale mappings."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.models import library
from tsunami_core.prediction.assumptions import StructureMix
from tsunami_core.project import edits
from tsunami_core.schema.scales import (
    BINARY,
    THREE_CLASSES,
    DamageScale,
    ScaleMapping,
    find_mapping,
)
from tsunami_core.schema.taxonomy import STRUCTURES
from tsunami_core.study import Study
from tsunami_ui import page_layout
from tsunami_ui.components.design_level import select_design_level
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.widgets import bind_widget, escape_markdown, make_callback, select_one
from tsunami_ui.state.session import get_workspace


def update_assumptions(**changes: Any) -> None:
    apply_edit(edits.update_section, "assumptions", **changes)


def show_assumptions_tab(_study: Study) -> None:
    study = page_layout.require_buildings()
    with st.container(border=True):
        _show_mix_editor(study)
    curves = study.model.curves
    if curves and curves.is_hazus:
        select_design_level()
    if curves and "all" not in curves.classes:
        class_labels = {None: _("None: count them as unknown")} | {
            name: name for name in curves.classes
        }
        select_one(
            _("Curve for buildings that this set has no class for"),
            "fallback",
            class_labels,
            study.project.assumptions.fallback_class,
            lambda name: update_assumptions(fallback_class=name),
            width=500,
        )


def _show_mix_editor(study: Study) -> None:
    site = study.site
    mixes = study.project.assumptions.mixes
    st.subheader(_("Structure mix"))
    unknown_count = int((~site.get_labels("structure").isin(STRUCTURES)).sum())
    st.caption(
        _(
            "Buildings with no known structure: {count}. A mix gives them the average of its "
            "classes' probabilities.",
            count=unknown_count,
        )
    )
    scope_labels: dict[Any, str] = {("town", ""): _("Whole town")}
    scope_labels |= {
        ("district", name): f"{_('District')}: {name}"
        for name in site.districts.cat.categories[:500]
    }
    scope_labels |= {
        ("use", name): f"{_('Use')}: {name}" for name in site.get_labels("use").cat.categories[:100]
    }
    for index, mix in enumerate(mixes):
        description = format_list(
            f"{_(name)} {fraction:.0%}" for name, fraction in mix.shares.items() if fraction
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                escape_markdown(
                    f"{scope_labels.get((mix.by, mix.value), mix.value)} — {description}"
                )
            )
            st.button(
                _("Remove"),
                key=f"remove-mix-{index}-{mix}",
                on_click=make_callback(apply_edit),
                args=(edits.remove_mix, mix),
                type="tertiary",
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scope = select_one(_("For"), "mix-scope", scope_labels)
        percents = {
            name: bind_widget(
                st.number_input,
                f"{_(name)} %",
                f"mix-{name}",
                0,
                min_value=0,
                max_value=100,
                step=5,
                width=130,
            )
            for name in STRUCTURES
        }

        def add_mix() -> None:
            shares = {name: percent / 100 for name, percent in percents.items()}
            apply_edit(edits.add_mix, StructureMix(shares, *scope))

        st.button(_("Add mix"), on_click=make_callback(add_mix))


def _find_survey_scale(
    study: Study, on_error: Callable[[InputError], object] = lambda _error: None
) -> DamageScale | None:
    try:
        return study.labels.scale if study.project.buildings and study.has_survey else None
    except InputError as error:
        on_error(error)
        return None


def list_known_scales(study: Study) -> dict[DamageScale, str]:
    """Return the scales of the survey, the models and the mappings, each with a display name."""
    scales = {}
    if survey_scale := _find_survey_scale(
        study, on_error=lambda error: st.warning(escape_markdown(error))
    ):
        scales[survey_scale] = _("The survey")
    scales |= {
        BINARY: _("Two classes (Vescovo et al.)"),
        THREE_CLASSES: _("Three classes (Vescovo et al.)"),
    }
    for model in (*study.project.models, *map(library.load_curve_set, library.list_curve_sets())):
        scales.setdefault(model.scale, model.title)
    return scales | {
        mapping.target: format_list(mapping.target.labels)
        for mapping in study.mappings
        if mapping.target not in scales
    }


def show_mapping_editor(
    study: Study, source: DamageScale, target: DamageScale | None, key: str
) -> None:
    """Edit the mapping from `source` to `target`, or to merged states if `target` is None."""
    target_labels = dict(
        enumerate(
            target.labels
            if target
            else [_("Class {number}", number=index) for index in range(len(source))]
        )
    )
    current_mapping = find_mapping(source, target, study.mappings) if target else None
    target_states = []
    with st.container(horizontal=True):
        for state, label in enumerate(source.labels):
            options: dict[int | None, str] = {None: _("Choose…"), **target_labels}  # type: ignore[dict-item]
            target_states.append(
                select_one(
                    escape_markdown(f"{label} →"),
                    f"{key}-{source}-{target}-{state}",
                    options,
                    current_mapping.to[state] if current_mapping else None,
                    width=190,
                )
            )

    def save_mapping() -> None:
        selected_states = tuple(state for state in target_states if state is not None)
        mapping = (
            ScaleMapping(source, target, selected_states)
            if target
            else ScaleMapping.merge_states(source, selected_states)
        )
        apply_edit(edits.add_mapping, mapping)

    st.button(
        _("State this mapping"),
        key=f"{key}-save",
        on_click=make_callback(save_mapping),
        disabled=None in target_states,
    )


def show_scales_tab(study: Study) -> None:
    st.caption(
        _(
            "Seven states are not always the same seven. Two scales are compared only through a "
            "mapping that you state."
        )
    )
    scales = list_known_scales(study)
    with st.container(horizontal=True):
        source = select_one(_("From"), "map-from", scales)
        targets: dict[DamageScale | None, str] = {
            scale: name for scale, name in scales.items() if scale != source
        }
        target = select_one(_("To"), "map-to", targets | {None: _("Classes of my own")})
    show_mapping_editor(study, source, target, "scales")
    for index, mapping in enumerate(mappings := study.project.mappings):
        description = format_list(
            (
                f"{name} → {mapping.target.labels[target_state]}"
                for name, target_state in zip(mapping.source.labels, mapping.to, strict=True)
            ),
            20,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(escape_markdown(description))
            st.button(
                _("Remove"),
                key=f"remove-mapping-{index}-{mapping}",
                on_click=make_callback(apply_edit),
                args=(edits.remove_mapping, mapping),
                type="tertiary",
            )
    if survey_scale := _find_survey_scale(study):
        names_by_mapping = {
            find_mapping(survey_scale, scale, mappings): name
            for scale, name in scales.items()
            if scale != survey_scale
        }
        options = {mapping: name for mapping, name in names_by_mapping.items() if mapping}
        select_one(
            _("Regroup the survey before training"),
            "regroup",
            {None: _("No")} | options,
            study.project.regrouping,
            lambda regrouping: get_workspace().update_project(regrouping=regrouping),
            width=500,
        )
