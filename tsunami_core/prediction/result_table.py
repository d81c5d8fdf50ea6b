"""A prediction's results as table columns, with one row for each building."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsunami_core.features.scenario import STATUS_NAMES, Status
from tsunami_core.schema.intensity import DEPTH, DEPTH_SYMBOLS, INTENSITIES
from tsunami_core.schema.scales import MLIT

if TYPE_CHECKING:
    from tsunami_core.prediction.result import Prediction

_UNDAMAGED_LABEL = MLIT.states[0]


def build_result_table(prediction: Prediction) -> pd.DataFrame:
    """The id, status, depth, state probabilities, predicted state, exceedances and flags."""
    features = prediction.scenario_features
    states = prediction.states
    intensity = prediction.model.intensity
    sample = features.intensities[intensity]
    depth = sample if intensity in DEPTH_SYMBOLS else features.intensities.get(DEPTH)
    table = pd.DataFrame({"id": features.site.inventory.values["id"]})
    table["status"] = pd.Categorical.from_codes(prediction.status, STATUS_NAMES)
    table["depth_m"] = depth.values if depth else np.nan
    for state, probability in enumerate(prediction.probabilities.T):
        table[f"p_{state}"] = probability
    table["predicted"] = pd.arrays.IntegerArray(states.astype(np.int32), states < 0)
    # A scale's first state can itself be damage, which must not be reported for a dry building.
    labels = list(dict.fromkeys([*prediction.scale.states, _UNDAMAGED_LABEL]))
    is_dry = prediction.status == Status.DRY
    if prediction.is_inspected is not None:
        is_dry &= ~prediction.is_inspected
    codes = np.where(is_dry, labels.index(_UNDAMAGED_LABEL), states)
    table["predicted_state"] = pd.Categorical.from_codes(codes, labels)
    for state, exceedance in enumerate(prediction.exceedance.T, 1):
        table[f"p_at_least_{state}"] = exceedance
    if intensity in INTENSITIES:
        table[INTENSITIES[intensity].export_column] = sample.values
    optional_columns = {
        "depth_low_m": depth.bounds[0] if depth and depth.bounds else None,
        "depth_high_m": depth.bounds[1] if depth and depth.bounds else None,
        "from_footprint_edge": sample.is_from_edge if sample.is_from_edge.any() else None,
        "structure_assumed": prediction.is_assumed if prediction.is_assumed.any() else None,
        "no_curve_for_class": prediction.is_uncovered if prediction.is_uncovered.any() else None,
        "inspected": prediction.is_inspected,
        "unlike_inspected": _find_uncovered_buildings(prediction),
        "unlike_training_data": prediction.outlier_reasons,
    }
    return table.assign(
        **{name: column for name, column in optional_columns.items() if column is not None}
    )


def _find_uncovered_buildings(prediction: Prediction) -> np.ndarray | None:
    if prediction.posterior is None:
        return None
    is_uncovered = np.zeros(len(prediction.status), dtype=bool)
    is_uncovered[prediction.wet_rows] = prediction.posterior.coverage.is_uncovered
    return is_uncovered
