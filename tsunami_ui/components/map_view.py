"""Interactive and static maps of the buildings, with their legends."""

import html
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pydeck
import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.plotting.maps import deck
from tsunami_core.plotting.maps.backdrop import (
    LINE_STYLES,
    SEA_COLOR,
    Backdrop,
    Background,
    encode_png,
    get_backdrop,
    get_tile_index,
)
from tsunami_core.plotting.maps.colorings import Coloring
from tsunami_core.plotting.maps.static_map import StaticMap
from tsunami_core.plotting.maps.tiles import BuildingTiles, render_ground_tile, render_line_tile
from tsunami_core.plotting.maps.tooltips import make_tooltip_formatter
from tsunami_core.project.view_settings import DEFAULT_LAYERS
from tsunami_core.study import Dependency, Study, cache_result
from tsunami_ui.components.online_backgrounds import list_online_backgrounds
from tsunami_ui.components.tile_server import LIBRARY_URL, PublishedResource
from tsunami_ui.components.widgets import escape_markdown, make_callback, show_download_button

_SCRIPT, _STYLES = (
    (Path(__file__).parents[1] / "assets" / name).read_text(encoding="utf-8")
    for name in ("map.js", "map.css")
)
# Registers a tile renderer under a cache key, and returns the URL that serves its output.
Publish = Callable[[object, Callable[..., bytes]], str]


@dataclass(frozen=True, eq=False)
class MapOptions:
    layers: Sequence[str] = DEFAULT_LAYERS  # keys of LINE_STYLES, "depth" and "facilities"
    extruded: bool = False
    view: deck.Viewport | None = None  # by default the whole town
    height: int | None = 480  # in pixels; None fills the window below the content above
    first_districts: Sequence[str] = ()  # their labels take priority where labels overlap
    extra_layers: list[pydeck.Layer] = field(default_factory=list)
    on_click: Callable[[int], None] | None = None  # receives the building's row


def show_map(
    study: Study,
    name: str,
    coloring: Coloring,
    options: MapOptions | None = None,
    state: int | None = None,
) -> None:
    """Show the interactive map. With `state`, tooltips give the probability of reaching it."""
    if study.inventory.geometry is None:
        st.info(
            _(
                "There is no map to draw, because the buildings have no locations. Add longitude "
                "and latitude columns, or load a GIS file."
            ),
            icon=":material/location_off:",
        )
        return
    options = options or MapOptions()
    backdrop = get_backdrop(study)
    building_tiles = _publish_tiles(study, coloring, options.extruded, state)
    # The session holds what the map displays, so that its URLs outlive an eviction from the cache.
    resources = st.session_state[f"map-resources-{name}"] = [building_tiles]

    def publish_resource(cache_key: object, render: Callable[..., bytes]) -> str:
        resource = backdrop.resources.get_or_compute(cache_key, lambda: PublishedResource(render))
        resources.append(resource)
        return resource.url

    layers = [
        deck.make_building_layer(building_tiles.url, backdrop.index, options.extruded),
        *options.extra_layers,
    ]
    if kinds := [kind for kind in backdrop.line_kinds if kind in options.layers]:
        lines_url = publish_resource(kinds, partial(render_line_tile, backdrop, kinds))
        layers.insert(0, deck.make_line_layer(lines_url))
    scenario = study.project.scenario
    flood_legend = backdrop.get_flood_legend(scenario) if "depth" in options.layers else None
    legend = _render_map_legend(study, coloring, flood_legend, kinds)
    labels = _list_labels(study, tuple(options.layers), study.project.critical_uses)
    town_view = deck.Viewport.fit_extent(backdrop.index.full_extent)
    town = study.inventory.digest[:8]
    key = f"deck-{name}-{town}"
    data = {
        "key": key,
        "town": town,
        "libraryUrl": LIBRARY_URL,
        "layers": json.dumps([json.loads(layer.to_json()) for layer in layers]),
        "backgrounds": _list_backgrounds(
            backdrop, publish_resource, scenario if flood_legend else None
        ),
        "labels": sorted(labels, key=lambda label: label[1] not in options.first_districts),
        "legend": legend,
        "view": vars(options.view or town_view),
        "townView": vars(town_view),
        "pitch": 50 if options.extruded else 0,
        "detailZoom": max(backdrop.index.detail_zoom, 16),
        "height": options.height,
        "isSelectable": options.on_click is not None,
        "text": {
            "zoomIn": _("Zoom in"),
            "zoomOut": _("Zoom out"),
            "wholeTown": _("Whole town"),
            "offline": _("Some of the online background could not be loaded."),
        },
    }
    # Registering an equal definition again is free, and each `AppTest` has its own registry.
    mount = st.components.v2.component("town_map", js=_SCRIPT, css=_STYLES, isolate_styles=False)
    with st.container(key=f"map-{name}"):
        mount(
            key=key,
            data=data,
            on_row_change=make_callback(partial(_handle_click, study, key, options)),
        )


def _list_backgrounds(
    backdrop: Backdrop, publish: Publish, flood_scenario: int | None
) -> list[dict[str, Any]]:
    """The choices of what lies under the buildings. The first is the default, and is offline."""

    def publish_ground(background: Background) -> dict[str, Any]:
        render = partial(render_ground_tile, backdrop, background, flood_scenario)
        return {
            "groundUrl": publish((background, flood_scenario), render) + "/{z}/{x}/{y}.png",
            "groundMaxZoom": 19 if background == "photograph" else 17,
        }

    backgrounds = [
        {"name": "plain", "label": _("Plain map"), "help": "", **publish_ground("plain")}
    ]
    if backdrop.has_photograph:
        label = _("Your photograph")
        backgrounds.insert(
            0, {"name": "own", "label": label, "help": "", **publish_ground("photograph")}
        )
    if backdrop.index.longitude_offset:  # the map is shifted, so online tiles would not align
        return backgrounds
    for online in list_online_backgrounds():
        help_text = _(
            "Asks {host} for map tiles, which tells it where you are looking.",
            host=urlsplit(online.url).hostname,
        )
        backgrounds.append(
            {
                "name": online.name,
                "label": _(online.label),
                "help": help_text,
                "onlineUrl": online.url,
                "credit": online.credit,
                **({} if flood_scenario is None else publish_ground("none")),
            }
        )
    return backgrounds


@cache_result(Dependency.SITE)
def _list_labels(
    study: Study, layers: tuple[str, ...], critical_uses: tuple[str, ...] | None
) -> list[tuple[str, str, list[float]]]:
    """Each label's kind, text and position, in order of priority."""
    backdrop = get_backdrop(study)
    labels = []
    if "districts" in layers:
        labels += [("district", *label) for label in backdrop.district_labels]
    if "facilities" in layers:
        labels += [("facility", *label) for label in backdrop.list_facility_labels(critical_uses)]
    return labels


@cache_result(Dependency.PREDICTION, localized=True)
def _publish_tiles(
    study: Study, coloring: Coloring, extruded: bool, state: int | None
) -> PublishedResource:
    floors = np.asarray(study.inventory.values.get("floors", np.ones(len(study.inventory))))
    prediction = study.prediction() if state else None
    format_tooltips = make_tooltip_formatter(
        study.get_scenario_features(), coloring, prediction, state or 1
    )
    tiles = BuildingTiles(
        get_tile_index(study), coloring, format_tooltips, floors if extruded else None
    )
    return PublishedResource(tiles.render_tile)


def _handle_click(study: Study, key: str, options: MapOptions) -> None:
    row = st.session_state[key].get("row")
    if options.on_click and isinstance(row, int) and 0 <= row < len(study.inventory):
        options.on_click(row)


def _render_legend_row(title: str, entries: Sequence[tuple[str, str]], extra_html: str = "") -> str:
    swatches = "".join(
        f'<span><i style="background:{color}"></i>{html.escape(text)}</span>'
        for color, text in entries
    )
    return f'<div class="legend"><b>{html.escape(title)}</b>{swatches}{extra_html}</div>'


def render_legend(coloring: Coloring, is_synthetic: bool, extra_html: str = "") -> str:
    title = _("{name} (synthetic)", name=coloring.title) if is_synthetic else coloring.title
    return _render_legend_row(title, coloring.legend, extra_html)


def _render_map_legend(
    study: Study,
    coloring: Coloring,
    flood_legend: tuple[str, list[tuple[str, str]]] | None,
    line_kinds: Sequence[str],
) -> str:
    swatches = ""
    if "coastline" in line_kinds:
        swatches += f'<span><i style="background:{SEA_COLOR}"></i>{_("Sea")}</span>'
    if "seawalls" in line_kinds:
        label, color, _width = LINE_STYLES["seawalls"]
        swatches += f'<span><i style="background:{color};height:3px"></i>{_(label)}</span>'
    legend = render_legend(coloring, study.get_scenario_features().synthetic, swatches)
    return legend + (_render_legend_row(*flood_legend) if flood_legend else "")


def show_static_map(
    static_map: StaticMap, coloring: Coloring, caption: str, file_stem: str
) -> None:
    png_bytes = encode_png(static_map.render_image(coloring))
    st.image(png_bytes, width="stretch", output_format="PNG")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(escape_markdown(caption))
        show_download_button(
            "PNG", f"{file_stem}.png", lambda: png_bytes, icon=None, type="tertiary"
        )
