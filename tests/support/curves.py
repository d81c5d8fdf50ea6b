"""Published curve sets, their closed-form probabilities, and user curve tables."""

import numpy as np
import pandas as pd

from tests.support import references
from tsunami_core.models.library import load_curve_set
from tsunami_core.resources import DATA

SUPPASRI = load_curve_set("suppasri-2013")
KOSHIMURA = load_curve_set("koshimura-2009")
KOSHIMURA_MEDIAN_M = 2.99


def compute_published_probabilities(file_name: str, intensity: float, **filters: str) -> np.ndarray:
    """State probabilities from the rows of `data/curves/file_name` that match `filters`."""
    table = pd.read_csv(DATA / "curves" / file_name)
    rows = table[(table[list(filters)] == pd.Series(filters, dtype=object)).all(axis=1)]
    curves = rows[["distribution", "mu", "sigma"]].to_numpy()
    return np.array(references.compute_state_probabilities(intensity, curves))


def compute_suppasri_probabilities(building_class: str, depth_m: float) -> np.ndarray:
    return compute_published_probabilities(
        "suppasri_2013.csv", depth_m, building_class=building_class
    )


def make_curve_table(**overrides: object) -> pd.DataFrame:
    """A valid table of two lognormal curves, with the columns in `overrides` replaced."""
    columns: dict[str, object] = {
        "im": "depth",
        "unit": "m",
        "distribution": "lognormal",
        "damage_state": [1, 2],
        "mu": [0.0, 1.0],
        "sigma": 0.5,
    }
    return pd.DataFrame(columns | overrides)
