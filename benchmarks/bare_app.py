"""Minimal Streamlit pages, the dashboard's baseline. Their data is in $BENCHMARK_DIRECTORY."""

import json
import os
from pathlib import Path

import streamlit as st

# Other imports are local, so that they are not part of the measured start-up time.

_EMPTY_MAP_STYLE = "data:application/json," + json.dumps(
    {"version": 8, "sources": {}, "layers": []}
)


def _get_data_path(file_name: str) -> Path:
    return Path(os.environ["BENCHMARK_DIRECTORY"]) / file_name


@st.cache_resource
def _load_figures(name: str) -> list:
    import plotly.graph_objects as go

    figures = json.loads(_get_data_path(f"{name}.json").read_text())
    return [go.Figure(data, _validate=False) for data in figures]


@st.cache_resource
def _load_footprints() -> tuple[dict, list[float]]:
    """The footprints as GeoJSON, and their bounds."""
    import geopandas

    buildings = geopandas.read_file(_get_data_path("buildings.gpkg")).to_crs(4326)
    return json.loads(buildings[["id", "geometry"]].to_json()), buildings.total_bounds.tolist()


def show_home() -> None:
    st.title("Bare home")


def show_figures() -> None:
    """The figures that were copied from a page of the dashboard."""
    st.title("Bare figures")
    content = json.loads(_get_data_path("page.json").read_text())
    for figure in _load_figures(content["name"]):
        st.plotly_chart(figure, theme=None)
    if content["has_map"]:
        import pydeck

        st.pydeck_chart(pydeck.Deck([], map_provider=None, map_style=_EMPTY_MAP_STYLE))


def show_slider() -> None:
    st.title("Bare slider")
    st.plotly_chart(_load_figures("slider")[st.slider("Value", 0, 100) % 2], theme=None)


def preload_footprints() -> None:
    st.title(f"{len(_load_footprints()[0]['features'])} footprints read")


def show_map() -> None:
    import numpy as np
    import pydeck

    st.title("Bare map")
    geojson, (west, south, east, north) = _load_footprints()
    color = [0, 0, 200] if st.toggle("Recolor") else [200, 0, 0]
    for feature in geojson["features"]:
        feature["properties"]["c"] = color
    layer = pydeck.Layer("GeoJsonLayer", geojson, get_fill_color="properties.c", stroked=False)
    view = pydeck.ViewState(
        longitude=(west + east) / 2,
        latitude=(south + north) / 2,
        zoom=float(np.log2(360 / (east - west) * 1.2)),
    )
    st.pydeck_chart(
        pydeck.Deck([layer], initial_view_state=view, map_provider=None, map_style=_EMPTY_MAP_STYLE)
    )


PAGES = {
    "home": show_home,
    "figures": show_figures,
    "slider": show_slider,
    "preload": preload_footprints,
    "map": show_map,
}
st.navigation([st.Page(function, title=title) for title, function in PAGES.items()]).run()
