"""The flooded buildings, as the inspection model sees them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.schema.intensity import DEPTH

_TESTED_ERROR_SCALE = 0.5
DISTANCE = "Distance"
# None of these is computed from observed damage. The model uses those that the site has.
STOCK_FEATURES = (
    DISTANCE,
    DEPTH,
    "vsim",
    "Elevation",
    "FA",
    "NShArea",
    "WideShielding",
    "NearShielding",
    "BuiltBelt",
    "LocalDensity",
    "Density",
    "NSW",
    "NF",
    "BS",
    "Use",
    "RelativeValue",
)


@dataclass(frozen=True, eq=False)
class Stock:
    """Each array has one row for each flooded building."""

    xy_m: np.ndarray  # NaN for a building with no location
    features: pd.DataFrame
    state_count: int
    prior: np.ndarray | None = None  # a model's state probabilities
    prior_inputs: tuple[str, ...] = ()  # the features that the model reads
    is_prior_tested: bool = False  # in held-out places of this event

    def __len__(self) -> int:
        return len(self.xy_m)

    @property
    def error_scale(self) -> float:
        """The factor on every prior SD: a tested model needs smaller corrections."""
        return _TESTED_ERROR_SCALE if self.is_prior_tested else 1.0

    @property
    def has_location(self) -> np.ndarray:
        return np.isfinite(self.xy_m[:, 0])
