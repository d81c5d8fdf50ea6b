"""The features that Vescovo et al. 2023 add, doi:10.1038/s41598-023-41047-y.

Lengths are ground metres. † marks our interpretation where the paper gives no definition.
"""

from threading import Thread

import numpy as np

from tsunami_core.features.feature import ENCODES_POSITION, NEEDS_LOCATIONS, Feature, SiteInput
from tsunami_core.features.scorzini import compute_distance
from tsunami_core.i18n.messages import N_
lazy from tsunami_core.geometry.neighbor_sums import sum_quartic_kernel


def compute_density(xy: np.ndarray, radius_m: float = 500.0) -> np.ndarray:
    """Density † = Σ (1 − (d/r)²)² over centroids within r, the building included."""
    return sum_quartic_kernel(xy, radius_m)


def warm_up_numba() -> None:
    """Load the first Numba kernel (about 0.5 s) in a thread, while the input files are read."""
    Thread(target=compute_density, args=(np.zeros((1, 2)),)).start()


VESCOVO_FEATURES = (
    Feature(
        symbol="WaterDistance",
        label=N_("Distance to any water"),
        needs=N_("building locations and a water line"),
        role="WaterDistance",
        unit="m",
        requires=(SiteInput.LOCATIONS, SiteInput.WATERLINE),
        compute=lambda site, _settings: compute_distance(
            site.geometry.xy_m, site.find_nearest_points("waterline")[0]
        ),
    ),
    Feature(
        symbol="Elevation",
        label=N_("Ground elevation"),
        needs=N_("an elevation column or raster"),
        role="elevation",
        unit="m",
        requires=(SiteInput.ELEVATION,),
        compute=lambda site, _settings: site.elevation and site.elevation.values,
    ),
    Feature(
        symbol="Density",
        label=N_("Building density"),
        needs=NEEDS_LOCATIONS,
        role="Density",
        requires=(SiteInput.LOCATIONS,),
        compute=lambda site, settings: compute_density(
            site.geometry.xy_m, settings.density_radius_m
        ),
        setting_names=("density_radius_m",),
        uses_neighbors=True,
        exclusion_reason=ENCODES_POSITION,
    ),
)
