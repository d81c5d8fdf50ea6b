"""Select one building by a map click or by its id, and explain its prediction."""

from typing import Any

import numpy as np
import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.features.scenario import STATUS_LABELS, Status
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_percent
from tsunami_core.plotting import style
from tsunami_core.plotting.maps import colorings
from tsunami_core.plotting.maps.backdrop import get_tile_index
from tsunami_core.plotting.maps.deck import Viewport
from tsunami_core.plotting.maps.tooltips import make_tooltip_formatter
from tsunami_core.prediction.explanation import (
    describe_effect,
    describe_outlier,
    explain_prediction,
)
from tsunami_core.study import Study
from tsunami_ui.components.tables import show_html_table
from tsunami_ui.components.widgets import bind_widget, escape_markdown, show_bullets
from tsunami_ui.state.session import get_workspace


def get_selected_row(study: Study, key: str) -> int | None:
    """Return the selected row, or None if there is none or the inventory has changed since."""
    digest, row = get_workspace().widget_values.get(f"{key}-row", (None, None))
    return row if digest == study.inventory.digest else None


def _set_selected_row(study: Study, key: str, row: int | None) -> None:
    get_workspace().widget_values[f"{key}-row"] = study.inventory.digest, row


def get_viewport(key: str) -> Viewport | None:
    return get_workspace().widget_values.get(f"{key}-view")


def _move_viewport(key: str, longitude: float, latitude: float) -> None:
    previous = get_viewport(key)
    get_workspace().widget_values[f"{key}-view"] = Viewport(
        longitude, latitude, revision=previous.revision + 1 if previous else 0
    )


def handle_map_click(study: Study, key: str, row: int) -> None:
    _set_selected_row(study, key, row)


def show_search_box(study: Study, key: str, **widget_kwargs: Any) -> int | None:
    """Show an input for a building id, and return the selected row or None."""
    ids = study.inventory.values["id"]
    row = get_selected_row(study, key)

    def select_building(text: str) -> None:
        rows = np.flatnonzero(ids.str.casefold() == text.strip().casefold())
        if text.strip() and not len(rows):
            raise InputError(_("No building has the id '{id}'.", id=text))
        _set_selected_row(study, key, int(rows[0]) if len(rows) else None)
        if (
            len(rows)
            and study.inventory.geometry
            and np.isfinite(lon_lat := get_tile_index(study).lon_lat[rows[0]]).all()
        ):
            _move_viewport(key, *lon_lat.tolist())

    selected_id = "" if row is None else str(ids.fillna("").iloc[row])
    bind_widget(
        st.text_input,
        _("Find a building by id"),
        f"{key}-id",
        selected_id,
        select_building,
        placeholder=str(ids.iloc[0]),
        icon=":material/search:",
        **widget_kwargs,
    )
    return row


def show_building_details(study: Study, key: str, row: int, state: int) -> None:
    """Show the details in one narrow column, with a button that clears the selection `key`."""
    prediction = study.prediction()
    scale = prediction.scale
    status = prediction.status[row]
    format_tooltips = make_tooltip_formatter(
        prediction.scenario_features, colorings.color_by_status(prediction.status)
    )
    title, *lines = format_tooltips(np.array([row]))[0].split("\n")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape_markdown(title)}**", width="stretch")
        st.button(
            _("Close"),
            icon=":material/close:",
            type="tertiary",
            on_click=_set_selected_row,
            args=(study, key, None),
        )
    st.markdown(" · ".join(map(escape_markdown, lines)))
    if status != Status.WET:
        st.info(
            _("Not flooded, so no tsunami damage.")
            if status == Status.DRY
            else _(
                "{status}: no estimate, and not known to be safe.", status=_(STATUS_LABELS[status])
            )
        )
        return
    rows = [
        [label, format_percent(probability)]
        for label, probability in zip(scale.labels, prediction.probabilities[row], strict=True)
    ]
    show_html_table([_("Damage state"), _("Chance")], rows, style.get_state_colors(len(scale)))
    st.markdown(f"**{_('Why this building')}**")
    if prediction.is_inspected is not None and prediction.is_inspected[row]:
        st.markdown(_("It was inspected, and this is what was observed."))
        return
    if prediction.posterior:
        st.markdown(_("It is estimated from the inspected buildings near it and like it."))
        return
    probability = format_percent(prediction.exceedance[row, state - 1])
    st.markdown(
        escape_markdown(
            _(
                "The chance of '{states}' is {chance}. Compared with other flooded buildings:",
                states=scale.at_least(state),
                chance=probability,
            )
        )
    )
    show_bullets(
        [describe_effect(effect) for effect in explain_prediction(prediction, row, state)]
        or [_("No single feature moves it much.")]
    )
    if prediction.outlier_reasons is not None and isinstance(
        reason := prediction.outlier_reasons[row], str
    ):
        st.warning(escape_markdown(describe_outlier(reason)))
    if prediction.is_assumed[row]:
        st.caption(_("Its structure is assumed, not known."))
