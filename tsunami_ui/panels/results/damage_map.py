"""The map of predicted damage, with its controls."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from tsunami_core.features.registry import FEATURES, get_feature_label
from tsunami_core.i18n.messages import _
from tsunami_core.impact.totals import Impact
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings, deck
from tsunami_core.plotting.maps.backdrop import LINE_STYLES, get_backdrop, get_tile_index
from tsunami_core.plotting.maps.colorings import Coloring
from tsunami_core.prediction.assumptions import ASSIGNMENTS, Assignment
from tsunami_core.study import Study
from tsunami_ui.components import building_picker, totals
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.widgets import (
    as_fragment,
    bind_widget,
    escape_markdown,
    select_many,
    select_one,
)
from tsunami_ui.panels.estimate.assumptions import update_assumptions
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.view import edit_view, update_view


def _list_coloring_options(
    study: Study, impact: Impact, state: int
) -> dict[str, tuple[str, Callable[[], Coloring]]]:
    """Return (label, factory) by option name, so that only the selected coloring is computed."""
    prediction = impact.prediction
    scenario_features = prediction.scenario_features
    status = prediction.status
    assignment_label = _(ASSIGNMENTS[prediction.assumptions.assign])
    coloring_options: dict[str, tuple[str, Callable[[], Coloring]]] = {
        "chance": (
            _("Chance of damage"),
            partial(colorings.color_by_probability, prediction, state),
        ),
        "state": (
            _("Predicted state"),
            lambda: colorings.color_by_state(
                assignment_label, prediction.states, prediction.scale, status
            ),
        ),
    }
    if (losses := impact.losses) is not None:
        coloring_options["loss"] = (
            _("Repair cost"),
            partial(colorings.color_by_loss, losses, status, impact.currency),
        )
    if (outlier_reasons := prediction.outlier_reasons) is not None:
        outlier_group = (_("Unlike the training data"), np.flatnonzero(outlier_reasons.codes >= 0))
        coloring_options["unusual"] = (
            outlier_group[0],
            partial(colorings.highlight_rows, _("Trust"), len(status), outlier_group),
        )
    for name in (*FEATURES, *study.inventory.user_columns):
        if name == "hMLIT" and scenario_features.has_feature(name):
            coloring_options[f"feature {name}"] = (
                get_feature_label(name),
                partial(
                    colorings.color_by_depth,
                    scenario_features.intensities[name].values,
                    scenario_features.get_status(),
                ),
            )
        elif name in prediction.frame or (
            scenario_features.has_feature(name) and name != "NDIArea"
        ):
            coloring_options[f"feature {name}"] = (
                get_feature_label(name),
                partial(_make_feature_coloring, study, name),
            )
    return coloring_options


def _make_feature_coloring(study: Study, name: str) -> Coloring:
    frame = study.prediction().frame
    return colorings.color_by_feature(
        name,
        frame[name]
        if name in frame
        else study.get_scenario_features().get_feature(name, study.model.settings),
    )


@as_fragment
def show_damage_map(state: int) -> None:
    """Show the map, and beside it the controls, the selected building and the totals."""
    study = get_workspace().study
    impact = study.impact()
    coloring_options = _list_coloring_options(study, impact, state)
    has_geometry = study.inventory.geometry is not None
    map_column, panel_column = st.container(key="map-page").columns([2, 1])
    with panel_column, st.container(key="map-panel", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            selected_coloring = select_one(
                _("Colour by"),
                "colour-by",
                {name: label for name, (label, _make) in coloring_options.items()},
                study.project.view.map_coloring,
                lambda name: update_view(map_coloring=name),
            )
            with st.popover(_("Layers"), disabled=not has_geometry):
                layers, extruded = _select_layers(study) if has_geometry else ([], False)
        row = building_picker.show_search_box(study, "map")
        with st.container(key="map-notices", gap="xsmall"):
            for message in get_workspace().pop_messages():
                st.warning(escape_markdown(message))
            if row is not None:
                with st.container(border=True, key="map-details", gap="xsmall"):
                    building_picker.show_building_details(study, "map", row, state)
        totals.show_key_figures(impact, state)
    extra_layers = []
    if (
        has_geometry
        and row is not None
        and np.isfinite(lon_lat := get_tile_index(study).lon_lat[row]).all()
    ):
        extra_layers.append(
            deck.make_ring_layer("picked", [{"position": lon_lat.tolist()}], style.TEXT_COLOR, 22)
        )
    options = MapOptions(
        layers=layers,
        extruded=extruded,
        view=building_picker.get_viewport("map"),
        height=None,
        extra_layers=extra_layers,
        on_click=partial(building_picker.handle_map_click, study, "map"),
    )
    _label, make_coloring = coloring_options[selected_coloring]
    with map_column:
        show_map(study, "damage", make_coloring(), options, state)


def _select_layers(study: Study) -> tuple[list[str], bool]:
    """Show the layer controls. Return the `layers` and `extruded` of `MapOptions`."""
    layer_labels = {kind: _(LINE_STYLES[kind][0]) for kind in get_backdrop(study).line_kinds}
    if get_backdrop(study).find_flood_layer(study.project.scenario):
        layer_labels["depth"] = _("Flooded ground")
    if study.site.districts.cat.categories.size:
        layer_labels["districts"] = _("Districts")
    if "use" in study.inventory.values:
        layer_labels["facilities"] = _("Critical facilities")
    layers = [name for name in layer_labels if name in study.project.view.map_layers]

    def set_layers(names: list[str]) -> None:
        added, removed = set(names) - set(layers), set(layers) - set(names)
        edit_view(lambda view: view.with_layers(added, removed))

    if layer_labels:
        select_many(_("Show"), "layers", layer_labels, layers, set_layers, widget=st.pills)
    extruded = bind_widget(
        st.toggle,
        _("3D buildings"),
        "solid",
        study.project.view.map_extruded,
        lambda is_extruded: update_view(map_extruded=is_extruded),
    )
    return layers, extruded


def show_assignment_picker(study: Study) -> None:
    methods = {name: _(label) for name, label in ASSIGNMENTS.items()}

    def set_assignment(method: Assignment) -> None:
        candidate = study.changed(assumptions=replace(study.project.assumptions, assign=method))
        candidate.prediction().states  # noqa: B018 (raises InputError if `method` does not apply)
        update_assumptions(assign=method)

    select_one(
        _("One state for each building"),
        "assign",
        methods,
        study.project.assumptions.assign,
        set_assignment,
        help=_(
            "This sets the predicted state on the map and in downloads. Totals are always sums "
            "of probabilities."
        ),
    )
