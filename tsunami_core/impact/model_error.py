"""How far a fragility curve from one event lies from the truth in another place."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from tsunami_core.models import library
from tsunami_core.models.parametric.curves import POOLED_CLASS
from tsunami_core.resources import DATA
from tsunami_core.schema.scales import MLIT

_COLLAPSE_STATE = MLIT.headline_state
_LOGIT_PER_PROBIT = 1.702  # the factor that best matches the two distribution functions


@dataclass(frozen=True)
class ModelError:
    """Standard deviations of one error that all the buildings share."""

    ln_intensity_sd: float
    log_odds_sd: float  # the equivalent shift of the reference curves


def read_local_curves() -> pd.DataFrame:
    """Collapse curves fitted by ETRiS in 24 places, with Suppasri 2013 for the same structure."""
    table = pd.read_csv(DATA / "curves" / "local_collapse_curves.csv").fillna(
        {"structure": POOLED_CLASS}
    )
    curve_set = library.load_curve_set("suppasri-2013").curves
    assert curve_set is not None
    references = [curve_set.classes[name][_COLLAPSE_STATE - 1] for name in table["structure"]]
    return table.assign(
        reference_mu=[curve.mu for curve in references],
        reference_sigma=[curve.sigma for curve in references],
    )


def estimate_model_error(curves: pd.DataFrame) -> ModelError:
    """The root mean square error of the reference medians, which includes their bias."""
    errors = np.log(curves["median_m"]) - curves["reference_mu"]
    shifts = _LOGIT_PER_PROBIT * errors / curves["reference_sigma"]
    return ModelError(float(np.sqrt(np.mean(errors**2))), float(np.sqrt(np.mean(shifts**2))))


@cache
def get_default_model_error() -> ModelError:
    """The estimate from all the places.

    >>> round(get_default_model_error().ln_intensity_sd, 2)
    0.52
    """
    return estimate_model_error(read_local_curves())
