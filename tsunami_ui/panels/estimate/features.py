"""The feature picker, the feature settings and the feature map."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.building_tables import build_feature_table
from tsunami_core.errors import InputError
from tsunami_core.features.presets import FEATURE_SETS
from tsunami_core.features.registry import FEATURES, format_feature_value, get_feature_label
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.export import serialize_csv
from tsunami_core.models.kinds import DEFAULT_KIND
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings, deck
from tsunami_core.plotting.maps.backdrop import get_tile_index
from tsunami_core.plotting.maps.buffer_view import build_buffer_view
from tsunami_core.project import edits
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.study import Study
from tsunami_ui.components import building_picker
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    select_one,
    show_download_button,
)
from tsunami_ui.state.session import get_workspace


def _describe_preset(preset: str) -> str:
    added = [name for name in FEATURE_SETS[preset] if name not in FEATURE_SETS["ID0"]]
    return f"{preset} = ID0 + {format_list(added)}" if added and preset.startswith("ID") else preset


def _get_default_features(study: Study) -> tuple[str, ...]:
    """Return the default model kind's features, or () if there is no usable survey."""
    try:
        return study.get_recipe(DEFAULT_KIND).features
    except InputError:
        return ()


def show_feature_picker(study: Study) -> None:
    workspace = get_workspace()
    scenario_features = study.survey_features
    selection = study.project.features  # a preset's name, a tuple of features, or None
    user_columns = [name for name in study.inventory.user_columns if name != "data_origin"]
    requested = list(
        FEATURE_SETS[selection]
        if isinstance(selection, str)
        else selection or _get_default_features(study)
    )
    available = tuple(name for name in requested if scenario_features.has_feature(name))
    unavailable = [name for name in requested if name not in available]
    fallback = () if scenario_features.has_only_extent else (DEPTH,)
    option_labels = {None: _("Let the model choose"), "own": _("My own choice")} | {
        name: _describe_preset(name) for name in FEATURE_SETS
    }

    def set_feature_set(option: str | None) -> None:
        workspace.update_project(features=(available or fallback) if option == "own" else option)

    def toggle_feature(name: str, is_checked: bool) -> None:
        change = (
            edits.SelectionChange((name,)) if is_checked else edits.SelectionChange((), (name,))
        )
        # An unavailable feature has no checkbox, so any change deselects it.
        change = replace(change, removed=(*change.removed, *unavailable))
        apply_edit(edits.change_features, change, available or fallback, user_columns)

    select_one(
        _("Feature set"),
        "feature-set",
        option_labels,
        "own" if isinstance(selection, tuple) else selection,
        set_feature_set,
        help=_(
            "ID0 to ID10 are the sets of Scorzini et al. 2024; Vescovo is the set of Method 3 "
            "in Vescovo et al. 2023."
        ),
    )
    if unavailable:
        st.warning(
            escape_markdown(
                _(
                    "It will run without {features}, and its name will say so.",
                    features=format_list(map(get_feature_label, unavailable)),
                )
            )
        )
    with st.container(gap=None):
        for name in (
            name for name in (*FEATURES, *user_columns) if scenario_features.has_feature(name)
        ):
            help_text = (
                _("Symbol: {symbol}", symbol=name)
                if name in FEATURES
                else _("A column of your file")
            )
            bind_widget(
                st.checkbox,
                escape_markdown(get_feature_label(name)),
                f"feature-{name}",
                name in available,
                partial(toggle_feature, name),
                help=help_text,
            )
    if missing := [name for name in FEATURES if not scenario_features.has_feature(name)]:
        st.markdown(f"**{_('Not available')}**")
        st.caption(
            "  \n".join(
                escape_markdown(
                    _(
                        "{feature} needs {input}.",
                        feature=get_feature_label(feature),
                        input=_(FEATURES[feature].needs),
                    )
                )
                for feature in missing
            )
        )
        st.page_link("pages/data.py", label=_("Add inputs"), icon=":material/arrow_forward:")


def show_feature_settings(study: Study) -> None:
    settings = study.project.settings

    def set_setting(name: str, value: Any) -> None:
        apply_edit(edits.update_section, "settings", **{name: value})

    with st.container(horizontal=True):
        for name, label, min_value, max_value, step in (
            ("apex_deg", _("Buffer angle (°)"), 1.0, 150.0, 5.0),
            ("velocity_coefficient", _("c in vc = c·√(g·h)"), 0.1, 10.0, 0.1),
            ("density_radius_m", _("Density radius (m)"), 1.0, 5000.0, 50.0),
        ):
            bind_widget(
                st.number_input,
                label,
                name,
                float(getattr(settings, name)),
                partial(set_setting, name),
                min_value=min_value,
                max_value=max_value,
                step=step,
                format="%g",
            )
    debris_methods = {
        "predicted": _("From predicted damage: usable before an event"),
        "observed": _("As published, from observed damage: post-event scores only"),
    }
    select_one(
        _("Debris (NDIArea)"),
        "debris",
        debris_methods,
        settings.debris,
        partial(set_setting, "debris"),
        widget=st.radio,
    )
    if study.has_survey:
        scale = study.survey.scale
        state_labels = {
            state - len(scale): scale.at_least(state) for state in reversed(range(1, len(scale)))
        }
        select_one(
            _("Which buildings become debris"),
            "debris-state",
            state_labels,
            settings.debris_state,
            partial(set_setting, "debris_state"),
            width=400,
        )


def show_feature_map(study: Study) -> None:
    scenario_features = study.survey_features
    settings = study.project.settings
    feature_labels = {
        name: get_feature_label(name)
        for name in (*FEATURES, *study.inventory.user_columns)
        if scenario_features.has_feature(name)
    }
    if not feature_labels:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = select_one(_("Show on the map"), "mapped-feature", feature_labels, "NShArea")
        row = building_picker.show_search_box(study, "buffer") if study.inventory.geometry else None
        show_download_button(
            _("All features"),
            "features.csv",
            lambda: serialize_csv(
                build_feature_table(scenario_features, settings, study.debris_feature)
            ),
        )
    options = MapOptions(
        height=400,
        view=building_picker.get_viewport("buffer"),
        on_click=partial(building_picker.handle_map_click, study, "buffer"),
    )
    if row is None or not study.site.can_compute("NShArea"):
        show_map(
            study,
            "features",
            colorings.color_by_feature(name, study.get_survey_feature(name)),
            options,
        )
        if study.site.can_compute("NShArea"):
            st.caption(_("Click a building, or give its id, to see its seaward buffer."))
        return
    buffer = build_buffer_view(study.site, get_tile_index(study), row, settings.apex_deg)
    layers = [
        deck.make_path_layer("buffer", [{"path": buffer.outline}], style.CATEGORICAL_COLORS[1], 2),
        deck.make_path_layer(
            "walls",
            [{"path": wall} for wall in buffer.seawall_paths],
            style.CATEGORICAL_COLORS[3],
            6,
        ),
    ]
    groups = ((_("This building"), [row]), (_("Counted in its buffer"), buffer.rows))
    coloring = colorings.highlight_rows(_("Seaward buffer"), len(scenario_features), *groups)
    show_map(
        study,
        "features",
        coloring,
        replace(options, extra_layers=layers, view=deck.Viewport.fit_extent(buffer.extent)),
    )
    value_texts = [
        f"{get_feature_label(feature)}: "
        f"{format_feature_value(feature, study.get_survey_feature(feature).iloc[row])}"
        for feature in dict.fromkeys((name, "Distance", "NShArea", "NSW"))
        if scenario_features.has_feature(feature)
    ]
    st.markdown(
        escape_markdown(
            " · ".join(
                [_("Buildings in the buffer: {count}", count=len(buffer.rows)), *value_texts]
            )
        )
    )
    if buffer.seawall_paths:
        st.caption(_("The thick pink lines are the parts of seawalls that count."))
