"""Map geometry of one building's seaward buffer and of the buildings and seawalls inside it."""

from dataclasses import dataclass

import numpy as np
import shapely

from tsunami_core.errors import InputError
from tsunami_core.features.scorzini import compute_buffer_vertices
from tsunami_core.features.site import SiteFeatures
from tsunami_core.geometry.crs import WGS84
from tsunami_core.i18n.messages import _
from tsunami_core.plotting.maps.tile_index import TileIndex, to_mercator


@dataclass(frozen=True, eq=False)
class BufferView:
    outline: list[list[float]]  # longitude and latitude
    rows: np.ndarray  # the buildings inside the buffer
    seawall_paths: list[list[list[float]]]  # the seawall segments inside the buffer

    @property
    def extent(self) -> np.ndarray:
        corners = to_mercator(np.array(self.outline))
        margin = 0.15 * np.ptp(corners, axis=0).max() + 2e-6
        return np.array([corners.min(axis=0) - margin, corners.max(axis=0) + margin])


def build_buffer_view(
    site: SiteFeatures, index: TileIndex, row: int, apex_deg: float
) -> BufferView:
    xy, coast = site.coast_segments
    if not np.isfinite(coast[row]).all():
        raise InputError(_("That building has no usable location, so it has no buffer."))
    triangle = shapely.Polygon(compute_buffer_vertices(xy[[row]], coast[[row]], apex_deg)[0])
    walls = np.array([], dtype=object)
    if "seawalls" in site.layers:
        walls = shapely.get_parts(
            shapely.intersection(site.get_layer_shapes_m("seawalls"), triangle.buffer(1e-3))
        )
    plane = site.geometry.plane
    lines_m = np.array([triangle.exterior, *walls[shapely.length(walls) > 0]])
    outline, *seawall_paths = index.to_paths(
        plane.unproject_shapes(lines_m, plane.cluster_indices[row]), WGS84
    )
    return BufferView(outline, np.flatnonzero(shapely.contains_xy(triangle, *xy.T)), seawall_paths)
