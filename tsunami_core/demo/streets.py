"""Neighborhoods between main roads, each with a street grid that follows the terrain contours."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from tsunami_core.demo.noise import RandomField, as_complex, as_xy
from tsunami_core.demo.terrain import Terrain

NEIGHBORHOOD_SPACING_M = 400.0
SHORE_ROAD_OFFSET_M = 30.0  # from the water
LAND_PER_BUILDING_M2 = 800.0  # about twice the need, so that only the best lots are built on
MIN_CURVE_RADIUS_M = 800.0


@dataclass(frozen=True)
class Neighborhoods:
    """One array entry for each neighborhood.

    Street grid coordinates are `along + i × across`, in metres, before the curvature is applied.
    """

    outline: np.ndarray
    town_index: np.ndarray
    is_port: np.ndarray
    origin: np.ndarray
    heading: np.ndarray  # unit vector along the streets
    curvature: np.ndarray  # radians per metre
    block_size: np.ndarray  # length + i × width, between street center lines

    def to_map_coordinates(
        self, neighborhood_index: np.ndarray, local: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the map position of street grid coordinates `local`, and the complex derivative.

        The mapping is conformal, so it preserves right angles.
        """
        rate = 1j * self.curvature[neighborhood_index]
        rotation = np.exp(rate * local)
        heading = self.heading[neighborhood_index]
        return self.origin[neighborhood_index] + heading * (rotation - 1) / rate, heading * rotation


@dataclass(frozen=True)
class Blocks:
    neighborhood_index: np.ndarray
    index: np.ndarray  # column + i × row of the corner


def make_neighborhoods(
    terrain: Terrain, building_counts: np.ndarray, rng: np.random.Generator
) -> Neighborhoods:
    """Select the least remote neighborhoods that can hold each town's `building_counts`."""
    outline = _make_outlines(terrain, rng)
    origin = as_complex(shapely.get_coordinates(shapely.centroid(outline)))
    town_index = terrain.get_town_index(origin.real)
    remoteness = terrain.grid.sample_values(terrain.remoteness, origin)
    order = np.argsort(remoteness)
    is_selected = np.zeros(len(order), dtype=bool)
    for index, count in enumerate(building_counts):
        town_rows = order[town_index[order] == index]
        required_m2 = max(count, 500) * LAND_PER_BUILDING_M2 + 3e5  # the port holds few buildings
        is_selected[town_rows] = np.cumsum(shapely.area(outline[town_rows])) < required_m2
    heading, curvature = _fit_street_contours(terrain, origin[is_selected], rng)
    size_factor = 1 + 0.3 * remoteness[is_selected].clip(max=1)
    block_size = size_factor * (
        rng.uniform(65, 105, len(size_factor)) + 1j * rng.uniform(33, 39, len(size_factor))
    )
    is_port = _flag_ports(terrain, outline[is_selected])
    block_size[is_port] = 135 + 44j
    return Neighborhoods(
        outline=outline[is_selected],
        town_index=town_index[is_selected],
        is_port=is_port,
        origin=origin[is_selected],
        heading=heading,
        curvature=curvature,
        block_size=block_size,
    )


def make_blocks(neighborhoods: Neighborhoods) -> Blocks:
    column, row = np.mgrid[-6:6, -11:11].reshape(2, -1)
    neighborhood_index = np.repeat(np.arange(len(neighborhoods.origin)), len(row))
    index = np.tile(column + 1j * row, len(neighborhoods.origin))
    center, _ = neighborhoods.to_map_coordinates(
        neighborhood_index,
        scale_axes(index + 0.5 + 0.5j, neighborhoods.block_size[neighborhood_index]),
    )
    buffered_outlines = shapely.buffer(neighborhoods.outline, 40, quad_segs=2)
    shapely.prepare(buffered_outlines)
    is_near = shapely.contains_xy(buffered_outlines[neighborhood_index], center.real, center.imag)
    return Blocks(neighborhood_index[is_near], index[is_near])


def scale_axes(z: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Multiply the real parts and the imaginary parts of `z` and `size` separately."""
    return z.real * size.real + 1j * z.imag * size.imag


def make_streets(
    neighborhoods: Neighborhoods, blocks: Blocks, built_blocks: np.ndarray
) -> np.ndarray:
    """Return the unique street segments around the blocks with indices `built_blocks`."""
    neighborhood_index = blocks.neighborhood_index[built_blocks]
    index = blocks.index[built_blocks]
    lines = []
    for step, opposite_offset in ((1, 1j), (1j, 1)):
        sides = np.column_stack(
            [np.tile(neighborhood_index, 2), as_xy(np.r_[index, index + opposite_offset])]
        )
        sides = np.unique(sides.astype(int), axis=0)
        side_neighborhoods = sides[:, :1]
        local = as_complex(sides[:, 1:])[:, None] + step * np.linspace(0, 1, 4)
        points, _ = neighborhoods.to_map_coordinates(
            side_neighborhoods, scale_axes(local, neighborhoods.block_size[side_neighborhoods])
        )
        lines.append(
            _clip_lines(
                shapely.linestrings(as_xy(points)), neighborhoods.outline[side_neighborhoods[:, 0]]
            )
        )
    return np.concatenate(lines)


def make_main_roads(terrain: Terrain, outlines: np.ndarray) -> np.ndarray:
    """Return the boundaries of `outlines`, the shore road and the bridges, as lines."""
    shore = shapely.clip_by_rect(
        terrain.water.buffer(SHORE_ROAD_OFFSET_M).boundary, *terrain.grid.bounds
    )
    edges = shapely.union_all([shore, *shapely.boundary(outlines)], grid_size=0.1)
    bridges = np.concatenate([_make_bridges(river) for river in terrain.rivers])
    return shapely.get_parts([shapely.line_merge(edges), *bridges])


def _clip_lines(lines: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    shapely.prepare(outlines)
    is_crossing = ~shapely.contains(outlines, lines)
    lines[is_crossing] = shapely.intersection(lines[is_crossing], outlines[is_crossing])
    segments = shapely.get_parts(lines)
    return segments[shapely.length(segments) > 1]


def _make_outlines(terrain: Terrain, rng: np.random.Generator) -> np.ndarray:
    """Return warped Voronoi cells, minus the water and its buffer."""
    west, south, east, north = terrain.grid.bounds
    spacing_m = NEIGHBORHOOD_SPACING_M
    x, y = np.mgrid[west:east:spacing_m, south:north:spacing_m].reshape(2, -1)
    seeds = np.column_stack([x, y]) + spacing_m * rng.uniform(0.22, 0.78, (len(x), 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    cells = shapely.intersection(cells, shapely.box(west + 90, south, east - 90, north - 90))
    warp_fields = RandomField(rng, 230), RandomField(rng, 230)

    def warp_points(xy: np.ndarray) -> np.ndarray:
        noise = np.column_stack([field.evaluate_points(as_complex(xy)) for field in warp_fields])
        return xy + 60 * np.tanh(noise / 2)

    cells = shapely.transform(shapely.segmentize(cells[shapely.area(cells) > 0], 40), warp_points)
    shore = terrain.water.buffer(SHORE_ROAD_OFFSET_M)
    # Clipping the water to each cell first avoids a cost that is quadratic in the coast length.
    clipped_water = [
        shapely.clip_by_rect(shore, *box)
        for box in shapely.bounds(cells) + np.array([-9, -9, 9, 9])
    ]
    polygons = shapely.get_parts(
        shapely.difference(shapely.make_valid(cells), shapely.make_valid(clipped_water))
    )
    return polygons[shapely.area(polygons) > 3000]


def _fit_street_contours(
    terrain: Terrain, positions: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the heading and curvature of the contours of water distance plus scaled elevation."""
    potential = ndimage.uniform_filter(terrain.water_distance_m + 12 * terrain.ground_m, 15)

    def compute_contour_heading(z: np.ndarray) -> np.ndarray:
        gradient = sum(
            step * terrain.grid.sample_values(potential, z + 60 * step) for step in (1, 1j, -1, -1j)
        )
        return np.exp(1j * np.angle(gradient)) * -1j

    heading = compute_contour_heading(positions)
    angle_change = np.angle(
        compute_contour_heading(positions + 150 * heading)
        / compute_contour_heading(positions - 150 * heading)
    )
    curvature = angle_change / 300 + rng.normal(0, 4e-4, len(positions))
    return heading, curvature.clip(-1 / MIN_CURVE_RADIUS_M, 1 / MIN_CURVE_RADIUS_M)


def _flag_ports(terrain: Terrain, outline: np.ndarray) -> np.ndarray:
    large_indices = np.flatnonzero(shapely.area(outline) > 40_000)
    nearest = shapely.STRtree(outline[large_indices]).nearest(shapely.points(as_xy(terrain.quays)))
    return np.isin(np.arange(len(outline)), large_indices[nearest])


def _make_bridges(river: shapely.Geometry) -> np.ndarray:
    banks = shapely.get_coordinates(river)[:-1]
    rows = np.arange(10, len(banks) // 3, 22)
    spans = np.stack([banks[rows] - [80, 0], banks[-1 - rows] + [80, 0]], axis=1)
    return shapely.intersection(shapely.linestrings(spans), river.buffer(SHORE_ROAD_OFFSET_M))
