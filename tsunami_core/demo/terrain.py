"""Generate the coast, the rivers and the ground elevation.

The coast is a sequence of sections, each a lowland between two headlands. A town has one section,
or several once its inland scale has reached the maximum.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import Affine
from scipy import ndimage

from tsunami_core.demo.noise import RandomField, as_xy

TOWN_NAMES = ("Heron Inlet", "Willow Flats", "Lantern Bay")
COAST_TYPES = ("ria", "plain", "plain")
RIVER_TOWN_INDEX = 1
CRS = "EPSG:32658"  # with the origin below: open Pacific, near 34° N 165° E
CENTER_X, SHORE_Y = 500_000.0, 3_800_000.0

# By town, at the default size.
BAY_LENGTH_M = np.array([1250.0, 170.0, 520.0])
BAY_WIDTH_FRACTION = np.array([0.135, 0.36, 0.24])  # of the section length
LOWLAND_WIDTH_FRACTION = np.array([0.33, 0.43, 0.35])
LOWLAND_DEPTH_M = np.array([1300.0, 1800.0, 1550.0])
HILL_HEIGHT_M = np.array([110.0, 25.0, 60.0])


@dataclass(frozen=True)
class Grid:
    x: np.ndarray  # cell centers, west to east
    y: np.ndarray  # north to south
    cell_m: float

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        half = self.cell_m / 2
        return self.x[0] - half, self.y[-1] - half, self.x[-1] + half, self.y[0] + half

    @property
    def transform(self) -> Affine:
        return Affine(self.cell_m, 0, self.bounds[0], 0, -self.cell_m, self.bounds[3])

    def sample_values(self, values: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Return `values` at the cell nearest to each position in `z`."""
        row = np.rint((self.y[0] - z.imag) / self.cell_m).astype(int)
        column = np.rint((z.real - self.x[0]) / self.cell_m).astype(int)
        return values[row.clip(0, len(self.y) - 1), column.clip(0, len(self.x) - 1)]

    def rasterize_shape(self, shape: shapely.Geometry) -> np.ndarray:
        size = len(self.y), len(self.x)
        return rasterize([shape], size, transform=self.transform, dtype="uint8").astype(bool)

    def compute_distance_to(self, mask: np.ndarray) -> np.ndarray:
        return ndimage.distance_transform_edt(~mask) * self.cell_m


@dataclass(frozen=True)
class Terrain:
    grid: Grid
    shore: np.ndarray  # (columns, 2), west to east
    bay_heads: np.ndarray  # one for each section
    quays: np.ndarray  # each section's port, offset along the shore from the bay head
    rivers: np.ndarray
    water: shapely.Geometry  # sea and rivers
    is_sea: np.ndarray
    sea_distance_m: np.ndarray
    water_distance_m: np.ndarray
    remoteness: np.ndarray  # 0 at a bay head, about 1 at the base of the hills
    ground_m: np.ndarray  # elevation without the sea bed and river beds
    elevation_m: np.ndarray

    def get_town_index(self, x: np.ndarray) -> np.ndarray:
        west, _, east, _ = self.grid.bounds
        return (3 * (x - west) / (east - west)).astype(int).clip(0, 2)


def make_terrain(building_count: int, rng: np.random.Generator) -> Terrain:
    size_ratio = max(building_count / 12_000, 0.25)
    scale = min(np.sqrt(size_ratio), 1.3)
    town_index = np.repeat(np.arange(3), round(size_ratio / scale**2))
    section_length_m = 8100 * size_ratio / scale / len(town_index)
    grid = _make_grid(section_length_m * len(town_index), scale)
    bay_x = grid.bounds[0] + section_length_m * (
        np.arange(len(town_index)) + rng.uniform(0.44, 0.56, len(town_index))
    )
    shore = _make_shore(
        grid,
        bay_x=bay_x,
        town_index=town_index,
        section_length_m=section_length_m,
        scale=scale,
        rng=rng,
    )
    bay_heads = _interpolate_shore(shore, bay_x)
    quays = _interpolate_shore(
        shore, bay_x + rng.choice([-0.11, 0.11], len(bay_x)) * section_length_m
    )
    sea = _make_sea(grid, shore).difference(_make_piers(shore, quays))
    rivers = np.array(
        [
            _make_river(grid, mouth, scale, rng)
            for mouth in bay_heads[town_index == RIVER_TOWN_INDEX][::3]
        ]
    )
    water = shapely.union_all([sea, *rivers])
    is_sea, is_water = grid.rasterize_shape(sea), grid.rasterize_shape(water)
    sea_distance_m = grid.compute_distance_to(is_sea)
    water_distance_m = grid.compute_distance_to(is_water)
    remoteness = _compute_remoteness(
        grid,
        bay_heads=bay_heads,
        town_index=town_index,
        section_length_m=section_length_m,
        scale=scale,
        rng=rng,
    )
    hill_height_m = np.interp(grid.x, bay_x, HILL_HEIGHT_M[town_index])
    # The hills start further out in a small town, where roads and port take more of the lowland.
    hill_threshold = max(0.72, 0.5 / scale)
    ground = _compute_ground(
        grid,
        inland_m=sea_distance_m / scale,
        water_distance_m=water_distance_m,
        hill_remoteness=remoteness - hill_threshold,
        hill_height_m=hill_height_m,
        rng=rng,
    )
    bed = -1 - 0.03 * np.maximum(shore[:, 1] - grid.y[:, None], 0).clip(max=800)
    elevation = np.where(is_water, ndimage.uniform_filter(bed, 9), ground)
    return Terrain(
        grid=grid,
        shore=shore,
        bay_heads=bay_heads,
        quays=quays,
        rivers=rivers,
        water=water,
        is_sea=is_sea,
        sea_distance_m=sea_distance_m,
        water_distance_m=water_distance_m,
        remoteness=remoteness,
        ground_m=ground,
        elevation_m=elevation,
    )


def make_coastlines(terrain: Terrain) -> np.ndarray:
    """Return one line for each town. Adjacent lines share an endpoint."""
    split_indices = np.searchsorted(terrain.get_town_index(terrain.shore[:, 0]), np.arange(4))
    return np.array(
        [
            shapely.LineString(terrain.shore[split_indices[i] : split_indices[i + 1] + 1])
            for i in range(3)
        ]
    )


def make_waterlines(terrain: Terrain) -> np.ndarray:
    return shapely.get_parts(shapely.clip_by_rect(terrain.water.boundary, *terrain.grid.bounds))


def make_seawalls(terrain: Terrain, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a wall on each side of every bay head, and the heights in metres."""
    columns_per_section = len(terrain.shore) / len(terrain.bay_heads)
    walls = []
    for bay_column in np.searchsorted(terrain.grid.x, terrain.bay_heads.real):
        for side in (-1, 1):
            first, last = np.sort(
                bay_column + side * columns_per_section * rng.uniform([0.05, 0.16], [0.09, 0.34])
            )
            walls.append(shapely.LineString(terrain.shore[int(first) : int(last)]))
    return shapely.offset_curve(walls, 14), rng.uniform(2.5, 7.5, len(walls)).round(1)


def _make_grid(length_m: float, scale: float) -> Grid:
    cell_m = 10.0 if length_m < 60_000 else 20.0
    half_width, north, south = (
        round(extent_m / cell_m) for extent_m in (length_m / 2, 2600 * scale, 800 * scale)
    )
    x, y = np.arange(-half_width, half_width) + 0.5, np.arange(north, -south, -1) - 0.5
    return Grid(CENTER_X + cell_m * x, SHORE_Y + cell_m * y, cell_m)


def _make_shore(
    grid: Grid,
    bay_x: np.ndarray,
    town_index: np.ndarray,
    section_length_m: float,
    scale: float,
    rng: np.random.Generator,
) -> np.ndarray:
    roughness_m = np.interp(grid.x, bay_x, np.array([60.0, 10.0, 30.0])[town_index])
    y = (
        roughness_m * RandomField(rng, 100 * scale).evaluate_points(grid.x)
        + 45 * RandomField(rng, 600 * scale).evaluate_points(grid.x)
        - 360
    )
    for x, index in zip(bay_x, town_index, strict=True):
        length, width = rng.uniform(0.8, 1.2, 2) * [
            BAY_LENGTH_M[index],
            BAY_WIDTH_FRACTION[index] * section_length_m,
        ]
        y += length * np.exp(-(np.abs((grid.x - x) / width) ** 2.4))
    return np.column_stack([grid.x, SHORE_Y + scale * y])


def _interpolate_shore(shore: np.ndarray, x: np.ndarray) -> np.ndarray:
    return x + 1j * np.interp(x, *shore.T)


def _make_piers(shore: np.ndarray, quays: np.ndarray) -> shapely.Geometry:
    tangent = _interpolate_shore(shore, quays.real + 60) - _interpolate_shore(
        shore, quays.real - 60
    )
    tangent = (tangent / np.abs(tangent))[:, None, None]
    endpoints = quays[:, None, None] + tangent * np.add.outer([-70, 0, 70], [40j, -90j])
    return shapely.multilinestrings(as_xy(endpoints).reshape(-1, 2, 2)).buffer(11, cap_style="flat")


def _make_sea(grid: Grid, shore: np.ndarray) -> shapely.Geometry:
    """Return a polygon that extends past the grid, so that the grid's edge is not a shoreline."""
    west, south, east, _ = np.add(grid.bounds, [-500, -500, 500, 500])
    return shapely.Polygon(
        [*shore, (east, shore[-1, 1]), (east, south), (west, south), (west, shore[0, 1])]
    )


def _make_river(
    grid: Grid, mouth: complex, scale: float, rng: np.random.Generator
) -> shapely.Geometry:
    y = np.arange(mouth.imag - 60, grid.y[0] + 200, 20)
    inland = (y - y[0]) / scale
    meander = 110 * np.sin(inland / rng.uniform(190, 280) + rng.uniform(0, 2 * np.pi))
    x = mouth.real + scale * (meander + rng.uniform(-0.25, 0.25) * inland) * np.tanh(inland / 600)
    half_width = scale * (18 + 30 * np.exp(-inland / 700))
    banks = np.column_stack([x - half_width, y]), np.column_stack([x + half_width, y])[::-1]
    return shapely.Polygon(np.vstack(banks))


def _compute_remoteness(
    grid: Grid,
    bay_heads: np.ndarray,
    town_index: np.ndarray,
    section_length_m: float,
    scale: float,
    rng: np.random.Generator,
) -> np.ndarray:
    def interpolate_sections(section_values: np.ndarray) -> np.ndarray:
        return np.interp(grid.x, bay_heads.real, section_values)

    width, depth = rng.uniform(0.9, 1.1, (2, len(town_index)))
    section_index = interpolate_sections(np.arange(len(town_index))).round().astype(int)
    across = (grid.x - bay_heads.real[section_index]) / interpolate_sections(
        width * LOWLAND_WIDTH_FRACTION[town_index] * section_length_m
    )
    inland = grid.y[:, None] - interpolate_sections(bay_heads.imag)
    inland /= interpolate_sections(depth * LOWLAND_DEPTH_M[town_index] * scale)
    return np.hypot(across, inland) * (
        1 + 0.09 * RandomField(rng, 260 * scale).evaluate_grid(grid.x, grid.y)
    )


def _compute_ground(
    grid: Grid,
    inland_m: np.ndarray,
    water_distance_m: np.ndarray,
    hill_remoteness: np.ndarray,
    hill_height_m: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    noise = RandomField(rng, 170).evaluate_grid(grid.x, grid.y)
    lowland = (1.3 + inland_m / 1100) * np.exp(0.16 * noise)
    rise = np.maximum(hill_remoteness, 0) ** 2
    hills = 2 * hill_height_m * np.tanh(rise) * (1 + 0.12 * noise) * np.tanh(water_distance_m / 160)
    return ndimage.uniform_filter(lowland + hills, 3)
