"""Map tiles as GeoJSON features: clusters at low zoom and individual buildings at high zoom.

The browser fetches only the visible tiles, so the cost does not grow with the inventory.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsunami_core.i18n.messages import _
from tsunami_core.plotting.maps.backdrop import LINE_STYLES, Backdrop, Background, encode_png
from tsunami_core.plotting.maps.colorings import Coloring
from tsunami_core.plotting.maps.tile_index import TILE_PX, TileIndex, from_mercator
from tsunami_core.plotting.maps.window import Window
from tsunami_core.plotting.style import parse_color

_STORY_HEIGHT_M = 3.2


def render_ground_tile(
    backdrop: Backdrop, background: Background, scenario: int | None, zoom: int, x: int, y: int
) -> bytes:
    return encode_png(backdrop.render_ground(Window.from_tile(zoom, x, y), background, scenario))


def render_line_tile(backdrop: Backdrop, kinds: Sequence[str], zoom: int, x: int, y: int) -> bytes:
    """Feature properties: `c` is the color and `w` the width in pixels."""
    corners = np.array([[x, y], [x + 1, y + 1]]) / 2**zoom
    return _serialize_features(
        [
            {
                "geometry": {
                    "type": "MultiLineString",
                    "coordinates": [from_mercator(path).round(7).tolist() for path in paths],
                },
                "properties": {"c": parse_color(LINE_STYLES[kind][1]), "w": LINE_STYLES[kind][2]},
            }
            for kind in kinds
            if (paths := backdrop.get_paths(kind, corners, 1 / TILE_PX / 2**zoom))
        ]
    )


def _serialize_features(features: list[dict[str, Any]]) -> bytes:
    return json.dumps(features, separators=(",", ":"), check_circular=False).encode()


@dataclass(frozen=True, eq=False)
class BuildingTiles:
    """Renders the tiles of the building layer.

    Feature properties: `c` is the color, `t` the tooltip, `r` the marker radius in pixels and `h`
    the extrusion height in metres. An individual building also has its `row`.
    """

    index: TileIndex
    coloring: Coloring
    format_tooltips: Callable[[np.ndarray], list[str]]  # one tooltip for each row
    floors: np.ndarray | None = None  # None unless the map is extruded

    def render_tile(self, zoom: int, x: int, y: int) -> bytes:
        rows, codes = self.index.query_tile(zoom, x, y)
        if len(rows) == 0:
            features = []
        elif zoom >= self.index.detail_zoom:
            features = self._make_building_features(rows, zoom)
        else:
            features = self._make_cluster_features(rows, codes, zoom)
        return _serialize_features(features)

    def _compute_heights_m(self, rows: np.ndarray) -> np.ndarray:
        return _STORY_HEIGHT_M * (
            np.ones(len(rows)) if self.floors is None else np.nan_to_num(self.floors[rows], nan=1)
        )

    def _make_building_features(self, rows: np.ndarray, zoom: int) -> list[dict[str, Any]]:
        colors = [parse_color(color) for color in self.coloring.colors]
        radius = float(np.clip(1.3 * zoom - 15, 2.2, 9))
        columns = (
            rows.tolist(),
            self.coloring.classes[rows].tolist(),
            self.format_tooltips(rows),
            (self._compute_heights_m(rows) * 2 ** max(15 - zoom, 0)).round(1).tolist(),
            self.index.get_footprint_rings(rows),
            self.index.lon_lat[rows].round(7).tolist(),
        )
        return [
            {
                "geometry": {"type": "MultiPolygon", "coordinates": [[ring] for ring in rings]}
                if rings
                else self._make_marker_geometry(center, 2 * radius * 360 / TILE_PX / 2**zoom),
                "properties": {
                    "c": colors[color_index],
                    "t": tooltip,
                    "r": radius,
                    "h": height_m,
                    "row": row,
                },
            }
            for row, color_index, tooltip, height_m, rings, center in zip(*columns, strict=True)
        ]

    def _make_cluster_features(
        self, rows: np.ndarray, codes: np.ndarray, zoom: int
    ) -> list[dict[str, Any]]:
        level = self.index.get_cluster_level(zoom)
        cell = self.index.get_cell_indices(codes, zoom + level)
        counts = np.bincount(cell)
        lon, lat, heights_m = (
            np.bincount(cell, values) / counts
            for values in (*self.index.lon_lat[rows].T, self._compute_heights_m(rows))
        )
        classes = self.coloring.aggregate_classes(rows, cell)
        colors = [parse_color(color) for color in self.coloring.colors]
        side_deg = 360 / 2 ** (zoom + level)
        radius = 0.55 * TILE_PX / 2**level
        height_exaggeration = 2 ** max(16 - zoom, 0) / 2  # keeps heights visible at low zoom
        pairs = list(zip(classes.tolist(), counts.tolist(), strict=True))
        properties = {
            (color_index, count): {
                "c": colors[color_index],
                "r": radius,
                "t": _(
                    "{label}\nBuildings here: {count}. Click to zoom in.",
                    label=self.coloring.labels[color_index],
                    count=count,
                ),
            }
            for color_index, count in set(pairs)
        }
        centers = np.column_stack([lon, lat]).round(6).tolist()
        return [
            {
                "geometry": self._make_marker_geometry(center, side_deg),
                "properties": properties[pair]
                if self.floors is None
                else properties[pair] | {"h": round(height_m * height_exaggeration, 1)},
            }
            for center, pair, height_m in zip(
                centers, pairs, heights_m.round().tolist(), strict=True
            )
        ]

    def _make_marker_geometry(self, center: list[float], side_deg: float) -> dict[str, Any]:
        """A point, or a square if the map is extruded, because points cannot be."""
        if self.floors is None:
            return {"type": "Point", "coordinates": center}
        x, y = center
        half_side = side_deg / 2
        square = [
            [round(x + dx * half_side, 7), round(y + dy * half_side, 7)]
            for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))
        ]
        return {"type": "Polygon", "coordinates": [square]}
