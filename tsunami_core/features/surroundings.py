"""Features that are in neither Scorzini et al. 2024 nor Vescovo et al. 2023.

None of them uses observed damage.
"""

import numpy as np

from tsunami_core.features.feature import (
    BUFFER_INPUTS,
    NEEDS_BUFFER,
    NEEDS_LOCATIONS,
    Feature,
    SiteInput,
)
from tsunami_core.features.scorzini import compute_distance, compute_shielding
from tsunami_core.features.vescovo import compute_density
from tsunami_core.i18n.messages import N_

WIDE_APEX_DEG = 120.0
NEAR_APEX_DEG = 90.0
NEAR_DISTANCE_M = 100.0
LOCAL_RADIUS_M = 50.0


def compute_wide_shielding(xy: np.ndarray, coast_xy: np.ndarray, area_m2: np.ndarray) -> np.ndarray:
    """NShArea over a 120° triangle, since the flow is rarely normal to the nearest shore."""
    return compute_shielding(xy, coast_xy, area_m2, WIDE_APEX_DEG)


def compute_near_shielding(xy: np.ndarray, coast_xy: np.ndarray, area_m2: np.ndarray) -> np.ndarray:
    """NShArea over a 90° triangle that ends 100 m seaward, or at the coast if that is nearer."""
    fraction = NEAR_DISTANCE_M / np.maximum(compute_distance(xy, coast_xy), NEAR_DISTANCE_M)
    return compute_shielding(xy, xy + (coast_xy - xy) * fraction[:, None], area_m2, NEAR_APEX_DEG)


def compute_built_belt(wide_shielding: np.ndarray, distance_m: np.ndarray) -> np.ndarray:
    """Wide shielding × distance: the metres of building on a typical path from the coast.

    >>> compute_built_belt(np.array([0.25]), np.array([200.0])).tolist()
    [50.0]
    """
    return wide_shielding * distance_m


def compute_local_density(xy: np.ndarray) -> np.ndarray:
    """Density with a kernel radius of 50 m."""
    return compute_density(xy, LOCAL_RADIUS_M)


def compute_relative_value(value: np.ndarray, area_m2: np.ndarray) -> np.ndarray:
    """Value per m² of footprint ÷ its median: a currency-independent proxy for build quality.

    >>> compute_relative_value(np.array([100.0, 400.0, 800.0, 0.0]), np.full(4, 50.0)).tolist()
    [0.25, 1.0, 2.0, nan]
    """
    is_known = (value > 0) & (area_m2 > 0)
    value_per_m2 = np.divide(value, area_m2, out=np.full(len(value), np.nan), where=is_known)
    return value_per_m2 / np.median(value_per_m2[is_known]) if is_known.any() else value_per_m2


SURROUNDINGS_FEATURES = (
    Feature(
        symbol="WideShielding",
        label=N_("Shielding over a wide angle"),
        needs=NEEDS_BUFFER,
        requires=BUFFER_INPUTS,
        compute=lambda site, _settings: compute_wide_shielding(*site.coast_segments, site.area_m2),
        uses_neighbors=True,
    ),
    Feature(
        symbol="NearShielding",
        label=N_("Shielding by the nearest buildings"),
        needs=NEEDS_BUFFER,
        requires=BUFFER_INPUTS,
        compute=lambda site, _settings: compute_near_shielding(*site.coast_segments, site.area_m2),
        uses_neighbors=True,
    ),
    Feature(
        symbol="BuiltBelt",
        label=N_("Built-up ground to seaward"),
        needs=NEEDS_BUFFER,
        unit="m",
        requires=BUFFER_INPUTS,
        compute=lambda site, settings: compute_built_belt(
            site.get_feature("WideShielding", settings).to_numpy(),
            compute_distance(*site.coast_segments),
        ),
        uses_neighbors=True,
    ),
    Feature(
        symbol="LocalDensity",
        label=N_("Closeness of neighbours"),
        needs=NEEDS_LOCATIONS,
        requires=(SiteInput.LOCATIONS,),
        compute=lambda site, _settings: compute_local_density(site.geometry.xy_m),
        uses_neighbors=True,
    ),
    Feature(
        symbol="RelativeValue",
        label=N_("Value for its size"),
        needs=N_("a value column and footprint areas"),
        requires=(SiteInput.VALUES, SiteInput.AREAS),
        compute=lambda site, _settings: compute_relative_value(
            site.inventory.values["value"].to_numpy(), site.area_m2
        ),
    ),
)
