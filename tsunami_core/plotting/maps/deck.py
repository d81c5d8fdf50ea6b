"""Layers of the deck.gl map. Data is fetched by URL, so recoloring sends only a short spec."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pydeck
from pydeck.types import String

from tsunami_core.plotting import style
from tsunami_core.plotting.maps.tile_index import TILE_PX, TileIndex, from_mercator

_TILE_URL_SUFFIX = "/{z}/{x}/{y}.json"


@dataclass(frozen=True)
class Viewport:
    """A view of the map. The user's own view holds until the map gets a different `Viewport`."""

    longitude: float
    latitude: float
    zoom: float = 17
    extent: tuple[float, ...] | None = None  # a size on the unit square to fit, in place of `zoom`
    revision: int = 0  # distinguishes repeated requests for one view

    @classmethod
    def fit_extent(cls, extent: np.ndarray) -> Viewport:
        """The browser fits `extent` to the map's actual size."""
        longitude, latitude = from_mercator(extent.mean(axis=0)[None])[0].tolist()
        return cls(longitude, latitude, extent=tuple((extent[1] - extent[0]).tolist()))


def make_line_layer(url: str) -> pydeck.Layer:
    return pydeck.Layer(
        "TileLayer",
        url + _TILE_URL_SUFFIX,
        id="lines",
        max_zoom=17,
        tile_size=TILE_PX,
        refinement_strategy=String("no-overlap"),
        get_line_color="properties.c",
        get_line_width="properties.w",
        line_width_units=String("pixels"),
        parameters={"depthCompare": "always"},
        pickable=False,
    )


def make_path_layer(name: str, data: Any, color: str, width_px: float) -> pydeck.Layer:
    return pydeck.Layer(
        "PathLayer",
        data,
        id=name,
        get_color=style.parse_color(color),
        get_width=width_px,
        width_units=String("pixels"),
        parameters={"depthCompare": "always"},
        pickable=False,
    )


def make_building_layer(url: str, index: TileIndex, extruded: bool) -> pydeck.Layer:
    return pydeck.Layer(
        "TileLayer",
        url + _TILE_URL_SUFFIX,
        id="buildings",
        max_zoom=max(index.detail_zoom, 18 if index.geometry.footprints is None else 0),
        tile_size=TILE_PX,
        refinement_strategy=String("no-overlap"),
        max_cache_size=40,
        get_fill_color="properties.c",
        get_point_radius="properties.r",
        point_radius_units=String("pixels"),
        get_elevation="properties.h",
        extruded=extruded,
        stroked=False,
        pickable=True,
    )


def make_ring_layer(
    name: str, points: list[dict[str, Any]], color: str, radius_px: int
) -> pydeck.Layer:
    """Unfilled circles around `points`, each of which has a "position" key."""
    return pydeck.Layer(
        "ScatterplotLayer",
        points,
        id=name,
        get_radius=radius_px,
        radius_units=String("pixels"),
        filled=False,
        stroked=True,
        get_line_color=style.parse_color(color),
        line_width_min_pixels=2.5,
        parameters={"depthCompare": "always"},
        pickable=False,
    )
