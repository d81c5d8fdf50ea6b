"""The ground, lines and labels under the buildings, rendered offline from the project's inputs."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import shapely
from PIL import Image
from scipy.ndimage import gaussian_filter

from tsunami_core.errors import InputError
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.clipping import clip_to_windows
from tsunami_core.geometry.crs import WGS84, reproject_shapes
from tsunami_core.hazard.extent import sample_extent
from tsunami_core.hazard.sampling import sample_layer
from tsunami_core.i18n.messages import N_, _
from tsunami_core.impact.totals import find_critical_uses
from tsunami_core.io.input_file import InputFile
from tsunami_core.plotting import style
from tsunami_core.plotting.maps.colorings import DEPTH_COLORS, DEPTH_EDGES_M, make_range_labels
from tsunami_core.plotting.maps.flood import FloodGrid
from tsunami_core.plotting.maps.sea import Sea
from tsunami_core.plotting.maps.tile_index import (
    TileIndex,
    from_mercator,
    get_world_width_m,
    to_mercator,
)
from tsunami_core.plotting.maps.window import Window
from tsunami_core.project.loading import is_water_level
from tsunami_core.runtime.cache import Cache
from tsunami_core.schema.intensity import EXTENT_LAYER
from tsunami_core.study import Dependency, Study, cache_result
lazy from tsunami_core.io import aerial

Background = Literal["plain", "photograph", "none"]  # "none" is transparent, for online tiles
# Label, color and width in pixels, in drawing order.
LINE_STYLES = {
    "streets": (N_("Streets"), "#ffffff", 1.0),
    "districts": (N_("Districts"), "#8a8f98", 1.0),
    "waterline": (N_("Water line"), "#7fb2d0", 1.0),
    "coastline": (N_("Coastline"), "#2b6c94", 1.5),
    "seawalls": (N_("Seawalls"), "#33373b", 3.0),
}
SEA_COLOR = "#a8c8d4"
_FLOOD_COLORS = style.interpolate_colors(["#b0e0ff", "#3f9ff5", "#0a3fc4"], len(DEPTH_COLORS))
_OUTLINE_CLASS = 4  # the color of a flood without depths, counted from 1
_FLOOD_OPACITY = 0.55
_MAX_DISTRICT_COUNT = 500
_MAX_FACILITY_COUNT = 2000
_AERIAL_NODE_STEP_PX = 16
_RASTER_PIXEL_COUNT = 500_000
_MAX_STREET_PIXEL_M = 6  # with larger pixels, the buildings hide the streets


@dataclass(frozen=True, eq=False)
class Backdrop:
    study: Study
    index: TileIndex
    resources: Cache = field(default_factory=Cache)  # what each layer is rendered from
    tiles: Cache = field(default_factory=Cache)  # sea masks, by window

    @cached_property
    def extent(self) -> np.ndarray:
        """The north-west and south-east corners of the raster images, on the unit square."""
        low, high = self.index.full_extent
        margin = 0.25 * (high - low).min() + 0.04 * (high - low).max()
        return np.array([low - margin, high + margin])

    @cached_property
    def _building_points(self) -> np.ndarray:
        return to_mercator(self.index.lon_lat[np.isfinite(self.index.lon_lat[:, 0])])

    def _to_lon_lat(self, points: np.ndarray) -> np.ndarray:
        return from_mercator(points) - [self.index.longitude_offset, 0]

    def _sample_points(self, file: InputFile, layer: str, points: np.ndarray) -> np.ndarray:
        geometry = BuildingGeometry(WGS84, self._to_lon_lat(points))
        elevation = self.study.project.site.files.get("elevation")
        ground_m = None
        if elevation and layer == "depth" and is_water_level(file, layer):
            ground_m = self._sample_points(elevation, "elevation", points)
        try:
            if layer == EXTENT_LAYER:
                return sample_extent(file, geometry).values
            return sample_layer(file, layer, geometry, ground_m).values
        except InputError:
            # The layer is valid at the buildings, so an error elsewhere only blanks the image.
            return np.full(len(points), np.nan)

    def _sample_elevation(self) -> np.ndarray | None:
        if (file := self.study.project.site.files.get("elevation")) is None:
            return None
        size = self.extent[1] - self.extent[0]
        size_px = size * np.sqrt(_RASTER_PIXEL_COUNT / size.prod())
        width, height = np.clip(size_px, 2, 4000).astype(int)
        u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
        points = self.extent[0] + np.column_stack([u.ravel(), v.ravel()]) * size
        return self._sample_points(file, "elevation", points).reshape(height, width)

    @cached_property
    def terrain(self) -> Image.Image | None:
        """Shaded relief. Ground below both sea level and the lowest buildings is drawn as sea."""
        if (elevation_m := self._sample_elevation()) is None:
            return None
        pixel_m = (
            get_world_width_m(self.extent[:, 1].mean())
            * (self.extent[1, 0] - self.extent[0, 0])
            / elevation_m.shape[1]
        )
        south_gradient, east_gradient = np.gradient(
            gaussian_filter(np.nan_to_num(elevation_m), 2.5), pixel_m
        )
        shading = 1 + np.clip(np.nan_to_num((south_gradient + east_gradient) * 0.2), -0.09, 0.03)
        weight = np.clip(np.nan_to_num(elevation_m) / 60, 0, 1)[..., None]
        lowland = np.array(style.parse_color("#eceae2"))
        highland = np.array(style.parse_color("#dbe2cf"))
        land = (lowland * (1 - weight) + highland * weight) * shading[..., None]
        elevation = self.study.site.elevation
        sea_level_m = min(np.nanquantile(elevation.values, 0.001), 0) if elevation else 0
        colors = np.where(
            (elevation_m < sea_level_m)[..., None], style.parse_color(SEA_COLOR), land
        )
        alpha = 255 * np.isfinite(elevation_m)
        return Image.fromarray(np.dstack([colors, alpha]).clip(0, 255).astype(np.uint8))

    def _render_terrain(self, window: Window) -> Image.Image | None:
        # The cache makes concurrent tile requests wait for one computation.
        if (terrain := self.resources.get_or_compute("terrain", lambda: self.terrain)) is None:
            return None
        scale = np.array(terrain.size) / (self.extent[1] - self.extent[0])
        x, y = ([window.left, window.top] - self.extent[0]) * scale
        x_step, y_step = scale * window.pixel_size
        affine = (x_step, 0, x, 0, y_step, y)
        return terrain.transform(
            window.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR
        )

    def _build_sea(self) -> Sea | None:
        if "coastline" not in self.line_kinds:
            return None
        lines = self._get_line_tree("coastline").geometries
        return Sea(lines, self._building_points) if shapely.length(lines).any() else None

    def render_sea_mask(self, window: Window) -> np.ndarray:
        """The sea's opacity at each pixel, from 0 to 255."""
        if (sea := self.resources.get_or_compute("sea", self._build_sea)) is None:
            return np.zeros((window.height, window.width), dtype=np.uint8)
        return self.tiles.get_or_compute(
            window, lambda: (255 * sea.render_mask(window)).round().astype(np.uint8)
        )

    def find_flood_layer(self, scenario: int) -> str | None:
        """The name of the layer that shows where the scenario floods the ground, if it has one."""
        layers = self.study.project.scenarios[scenario].layers
        return next((name for name in ("depth", EXTENT_LAYER) if name in layers), None)

    def get_flood_legend(self, scenario: int) -> tuple[str, list[tuple[str, str]]] | None:
        """The title, and each class's label with its color as it appears on land."""
        if (layer := self.find_flood_layer(scenario)) is None:
            return None
        colors = [
            style.interpolate_colors([style.LAND_COLOR, color], 21)[round(20 * _FLOOD_OPACITY)]
            for color in _FLOOD_COLORS
        ]
        if layer == EXTENT_LAYER:
            return _("On the ground"), [(colors[_OUTLINE_CLASS - 1], _("Flood outline"))]
        labels = make_range_labels([f"{edge:g}" for edge in DEPTH_EDGES_M])
        return _("Depth on the ground (m)"), list(zip(colors, labels, strict=True))

    @cached_property
    def _flood_grid(self) -> FloodGrid:
        return FloodGrid(self._building_points, self.extent)

    def _classify_flood(self, scenario: int, layer: str) -> np.ndarray:
        file = self.study.project.scenarios[scenario].layers[layer]
        values = self._sample_points(file, layer, self._flood_grid.centers)
        classes = np.digitize(values, DEPTH_EDGES_M) + 1 if layer == "depth" else _OUTLINE_CLASS
        return np.where(values > 0, classes, 0).astype(np.uint8)

    def render_flood(self, scenario: int, window: Window) -> Image.Image | None:
        if (layer := self.find_flood_layer(scenario)) is None:
            return None
        classes = self.resources.get_or_compute(
            ("flood", scenario), lambda: self._classify_flood(scenario, layer)
        )
        colors = [(*style.parse_color(color), 255 * _FLOOD_OPACITY) for color in _FLOOD_COLORS]
        palette = np.array([(0, 0, 0, 0), *colors]).astype(np.uint8)
        pixels = palette[self._flood_grid.resample_classes(classes, window)]
        pixels[..., 3] = pixels[..., 3] * (1 - self.render_sea_mask(window) / 255)
        return Image.fromarray(pixels)

    @property
    def has_photograph(self) -> bool:
        return "aerial" in self.study.project.site.files

    def _render_photographs(self, window: Window) -> list[Image.Image]:
        file = self.study.project.site.files["aerial"]
        nodes = window.make_nodes(_AERIAL_NODE_STEP_PX)
        lon_lat = self._to_lon_lat(nodes.reshape(-1, 2))
        images = []
        for photo in self.resources.get_or_compute("aerial", lambda: aerial.open_photographs(file)):
            node_cells = photo.to_cells(lon_lat).reshape(nodes.shape).transpose(2, 0, 1)
            cells = [window.interpolate_nodes(axis, _AERIAL_NODE_STEP_PX) for axis in node_cells]
            images.append(Image.fromarray(photo.read_colors(np.dstack(cells).astype(float))))
        return images

    def render_ground(
        self, window: Window, background: Background, scenario: int | None
    ) -> Image.Image:
        """`background` with the flood of the scenario at index `scenario`, or of none."""
        image = Image.new("RGBA", window.size, style.LAND_COLOR if background != "none" else 0)
        layers: list[Image.Image | None] = []
        if background != "none":
            sea = Image.new("RGBA", window.size, SEA_COLOR)
            sea.putalpha(Image.fromarray(self.render_sea_mask(window)))
            layers += [self._render_terrain(window), sea]
        if background == "photograph":
            layers += self._render_photographs(window)
        if scenario is not None:
            layers.append(self.render_flood(scenario, window))
        for layer in filter(None, layers):
            image.alpha_composite(layer)
        return image

    @property
    def line_kinds(self) -> list[str]:
        return [kind for kind in LINE_STYLES if kind in self.study.site.layers]

    def get_paths(self, kind: str, corners: np.ndarray, pixel_size: float) -> list[np.ndarray]:
        """Lines clipped to `corners` and simplified for `pixel_size`, all on the unit square."""
        if (
            kind == "streets"
            and pixel_size * get_world_width_m(corners[0, 1]) > _MAX_STREET_PIXEL_M
        ):
            return []
        tree = self._get_line_tree(kind)
        nearby = tree.geometries[tree.query(shapely.box(*corners.ravel()))]
        lines = _extract_lines(shapely.clip_by_rect(nearby, *corners.ravel()))
        lines = shapely.simplify(lines, pixel_size / 4, preserve_topology=False)
        end_offsets = np.cumsum(shapely.get_num_coordinates(lines))
        return np.split(shapely.get_coordinates(lines), end_offsets)[:-1]

    def _get_line_tree(self, kind: str) -> shapely.STRtree:
        return self.resources.get_or_compute(
            ("lines", kind), lambda: shapely.STRtree(self._load_nearby_lines(kind))
        )

    def _load_nearby_lines(self, kind: str) -> np.ndarray:
        """The lines within 20 km of each cluster's bounds; a layer may cover a whole country."""
        site = self.study.site
        layer = site.layers[kind]
        shapes = shapely.get_parts(reproject_shapes(layer.shapes, layer.crs, WGS84))
        shapes = np.where(shapely.get_dimensions(shapes) == 2, shapely.boundary(shapes), shapes)
        nearby = clip_to_windows(_extract_lines(shapes), site.geometry.plane.get_windows(20_000))
        # A whole line in two overlapping windows is drawn once.
        is_repeated = ~nearby.is_clipped & (np.diff(nearby.shape_indices, prepend=-1) == 0)
        lines = shapely.multilinestrings(_extract_lines(nearby.shapes[~is_repeated]))
        return shapely.transform(
            _extract_lines(shapely.line_merge(lines)),
            lambda lon_lat: to_mercator(self.index.to_map_coordinates(lon_lat, WGS84)),
        )

    @cached_property
    def district_labels(self) -> list[tuple[str, list[float]]]:
        """The names of the districts, largest first, each with its buildings' median position."""
        groups = pd.DataFrame(self.index.lon_lat).groupby(self.study.site.districts.array)
        names = groups.size().sort_values(ascending=False, kind="stable").index
        centers = groups.median().loc[names[:_MAX_DISTRICT_COUNT]].dropna().round(6)
        return list(zip(centers.index, centers.to_numpy().tolist(), strict=True))

    def list_facility_labels(self, uses: tuple[str, ...] | None) -> list[tuple[str, list[float]]]:
        """The names, or else uses, of the facilities with `uses`: named and rare ones first."""
        site = self.study.site
        use = site.get_labels("use")
        is_facility = use.isin(find_critical_uses(use) if uses is None else uses).to_numpy()
        rows = np.flatnonzero(is_facility & np.isfinite(self.index.lon_lat[:, 0]))
        use, names = (site.get_labels(role).iloc[rows].astype("str") for role in ("use", "name"))
        order = np.lexsort((use.map(use.value_counts()), names.isna()))[:_MAX_FACILITY_COUNT]
        positions = self.index.lon_lat[rows[order]].round(6).tolist()
        return list(zip(names.fillna(use).iloc[order], positions, strict=True))


@cache_result(Dependency.INVENTORY)
def get_tile_index(study: Study) -> TileIndex:
    return TileIndex(study.site.geometry)


@cache_result(Dependency.HAZARD)
def get_backdrop(study: Study) -> Backdrop:
    return Backdrop(study, get_tile_index(study))


def _extract_lines(shapes: np.ndarray) -> np.ndarray:
    lines = shapely.get_parts(shapes)
    return lines[(shapely.get_dimensions(lines) == 1) & ~shapely.is_empty(lines)]


def encode_png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()
