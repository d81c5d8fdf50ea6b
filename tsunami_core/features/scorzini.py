"""The features of Scorzini et al. 2024, doi:10.1038/s43247-024-01468-7.

Lengths are ground metres. † marks our interpretation where the paper gives no definition.
"""

import numpy as np
import shapely

from tsunami_core.features.feature import (
    BUFFER_INPUTS,
    COAST_INPUTS,
    ENCODES_POSITION,
    NEEDS_BUFFER,
    NEEDS_COAST,
    REPEATS_DEPTH,
    Feature,
    SiteInput,
)
from tsunami_core.i18n.messages import N_
from tsunami_core.schema.intensity import DEPTH, INTENSITIES
lazy from tsunami_core.geometry.neighbor_sums import sum_in_buffers
lazy from tsunami_core.geometry.rectangles import find_minimum_rectangles
lazy from tsunami_core.geometry.segments import sum_lengths_in_buffers

GRAVITY = 9.81
_SQUARE_TOLERANCE = 0.005  # relative difference below which two sides are equal


def estimate_velocity(depth_m: np.ndarray, coefficient: float = 0.7) -> np.ndarray:
    """vc = c·√(g·h).

    >>> estimate_velocity(np.array([4.0])).round(2).tolist()
    [4.38]
    """
    return coefficient * np.sqrt(GRAVITY * depth_m)


def compute_footprint_area(footprints: np.ndarray, jacobians: np.ndarray) -> np.ndarray:
    """FA: the footprint's area without holes. `jacobians` convert CRS units to metres."""
    (a, b), (c, d) = jacobians.T
    return shapely.area(footprints) * np.abs(a * d - b * c)


def compute_distance(xy: np.ndarray, shore_xy: np.ndarray) -> np.ndarray:
    """Distance: from the centroid to the nearest shore point. Vescovo et al. call it d_coast."""
    return np.hypot(*(xy - shore_xy).T)


def compute_wave_direction(xy: np.ndarray, coast_xy: np.ndarray) -> np.ndarray:
    """WDir †: azimuth from the nearest coast point to the centroid; NaN on the coastline.

    >>> compute_wave_direction(np.array([[-5.0, 0.0]]), np.zeros((1, 2))).tolist()
    [270.0]
    """
    east, north = (xy - coast_xy).T
    return np.where(np.hypot(east, north) > 1e-6, np.degrees(np.arctan2(east, north)) % 360, np.nan)


def compute_building_orientation(
    vertices: np.ndarray, starts: np.ndarray, jacobians: np.ndarray, wave_direction_deg: np.ndarray
) -> np.ndarray:
    """BOrient †: the angle, 0–90°, from WDir to the long side of the minimum bounding rectangle.

    † For a square, the side closer to WDir is used, so that rounding error does not select it.
    """
    azimuth, length, width = find_minimum_rectangles(vertices, starts, jacobians).T
    angle = np.abs((azimuth - wave_direction_deg + 90) % 180 - 90)
    is_square = np.abs(length - width) < _SQUARE_TOLERANCE * width
    return np.where(np.where(is_square, angle > 45, length < width), 90 - angle, angle)


def compute_buffer_vertices(xy: np.ndarray, coast_xy: np.ndarray, apex_deg: float) -> np.ndarray:
    """The buffer †: a triangle from the centroid to a base through the nearest coast point."""
    half_base = (coast_xy - xy)[:, ::-1] * [-1, 1] * np.tan(np.radians(apex_deg) / 2)
    return np.stack([xy, coast_xy + half_base, coast_xy - half_base], axis=1)


def _divide_by_buffer_area(
    sums: np.ndarray, xy: np.ndarray, coast_xy: np.ndarray, apex_deg: float
) -> np.ndarray:
    area = compute_distance(xy, coast_xy) ** 2 * np.tan(np.radians(apex_deg) / 2)
    return np.divide(sums, area, out=np.where(np.isnan(area), np.nan, 0.0), where=area > 1e-12)


def compute_shielding(
    xy: np.ndarray, coast_xy: np.ndarray, area_m2: np.ndarray, apex_deg: float = 45.0
) -> np.ndarray:
    """NShArea = Σ FA ÷ Ab (eq. 1). † Sums other buildings by centroid; clipped to 1."""
    sums = sum_in_buffers(xy, coast_xy, area_m2, apex_deg)
    return np.clip(_divide_by_buffer_area(sums, xy, coast_xy, apex_deg), 0.0, 1.0)


def compute_debris(
    xy: np.ndarray,
    coast_xy: np.ndarray,
    area_m2: np.ndarray,
    debris_probability: np.ndarray,
    apex_deg: float = 45.0,
) -> np.ndarray:
    """NDIArea (eq. 2): NShArea with each area weighted by `debris_probability`."""
    return compute_shielding(xy, coast_xy, area_m2 * debris_probability, apex_deg)


def compute_seawall_shielding(
    xy: np.ndarray,
    coast_xy: np.ndarray,
    walls_m: np.ndarray,
    height_m: np.ndarray,
    apex_deg: float = 45.0,
) -> np.ndarray:
    """NSW = Σ length × height ÷ Ab (eq. 1). † Only the length inside the buffer counts."""
    sums = sum_lengths_in_buffers(xy, coast_xy, walls_m, height_m, apex_deg)
    return _divide_by_buffer_area(sums, xy, coast_xy, apex_deg)


# vc and NDIArea depend on the scenario, so `ScenarioFeatures` and `prediction` compute them.
ESTIMATED_VELOCITY = Feature(
    symbol="vc",
    label=N_("Velocity estimated from depth"),
    needs=INTENSITIES[DEPTH].needs,
    role="vc",
    unit="m/s",
    depth_exponent=0.5,
    increases_damage=True,
    exclusion_reason=REPEATS_DEPTH,
)
SCORZINI_FEATURES = (
    Feature(
        symbol="BS",
        label=N_("Structure"),
        needs=N_("a structure column"),
        role="structure",
        categorical=True,
    ),
    Feature(symbol="NF", label=N_("Floors"), needs=N_("a floors column"), role="floors"),
    Feature(symbol="Use", label=N_("Use"), needs=N_("a use column"), role="use", categorical=True),
    Feature(
        symbol="FA",
        label=N_("Footprint area"),
        needs=N_("footprints or an area column"),
        role="area",
        unit="m²",
        requires=(SiteInput.FOOTPRINTS,),
        compute=lambda site, _settings: compute_footprint_area(
            np.asarray(site.geometry.footprints), site.geometry.jacobians
        ),
    ),
    Feature(
        symbol="Distance",
        label=N_("Distance to the coast"),
        needs=NEEDS_COAST,
        role="Distance",
        unit="m",
        requires=COAST_INPUTS,
        compute=lambda site, _settings: compute_distance(*site.coast_segments),
    ),
    Feature(
        symbol="WDir",
        label=N_("Direction from the coast"),
        needs=NEEDS_COAST,
        role="WDir",
        unit="°",
        requires=COAST_INPUTS,
        compute=lambda site, _settings: compute_wave_direction(*site.coast_segments),
        exclusion_reason=ENCODES_POSITION,
    ),
    Feature(
        symbol="BOrient",
        label=N_("Orientation to the wave"),
        needs=N_("footprints and a coastline"),
        role="BOrient",
        unit="°",
        requires=(*COAST_INPUTS, SiteInput.FOOTPRINTS),
        compute=lambda site, settings: compute_building_orientation(
            *site.geometry.vertices,
            site.geometry.jacobians,
            site.get_feature("WDir", settings).to_numpy(),
        ),
    ),
    Feature(
        symbol="CoastType",
        label=N_("Coast type"),
        needs=N_(
            "a coast type: a column, an attribute of the coastline or one choice for the town"
        ),
        role="coast_type",
        categorical=True,
        requires=(SiteInput.COAST_TYPE,),
        compute=lambda site, _settings: site.assign_coast_types(),
    ),
    Feature(
        symbol="NShArea",
        label=N_("Shielding by seaward buildings"),
        needs=NEEDS_BUFFER,
        role="NShArea",
        requires=BUFFER_INPUTS,
        compute=lambda site, settings: compute_shielding(
            *site.coast_segments, site.area_m2, settings.apex_deg
        ),
        setting_names=("apex_deg",),
        uses_neighbors=True,
    ),
    Feature(
        symbol="NDIArea",
        label=N_("Debris from seaward buildings"),
        needs=NEEDS_BUFFER,
        role="NDIArea",
        requires=BUFFER_INPUTS,
        increases_damage=True,
        uses_neighbors=True,
        exclusion_reason=N_("it depends on the damage to other buildings"),
    ),
    Feature(
        symbol="NSW",
        label=N_("Shielding by seawalls"),
        needs=N_("building locations, a coastline and seawalls"),
        role="NSW",
        requires=(*COAST_INPUTS, SiteInput.SEAWALLS),
        compute=lambda site, settings: compute_seawall_shielding(
            *site.coast_segments,
            site.get_layer_shapes_m("seawalls"),
            site.get_layer_attribute("seawalls"),
            settings.apex_deg,
        ),
        setting_names=("apex_deg",),
    ),
)
