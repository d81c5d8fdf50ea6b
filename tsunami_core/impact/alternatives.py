"""Exceedance probabilities with one uncertain input changed.

Each function returns an array of shape (flooded buildings, thresholds).
"""

from dataclasses import replace

import numpy as np

from tsunami_core.features.registry import DEPTH_EXPONENTS
from tsunami_core.prediction.model_frame import (
    get_applied_mixes,
    override_features,
    predict_with_assumptions,
)
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.intensity import DEPTH_SYMBOLS
from tsunami_core.schema.scales import to_exceedance


def predict_scaled_intensity(prediction: Prediction, factor: float) -> np.ndarray:
    """Multiply the intensity by `factor`. For a depth, the features derived from it scale too."""
    model, frame = prediction.model, prediction.frame.iloc[prediction.wet_rows]
    exponents = DEPTH_EXPONENTS if model.intensity in DEPTH_SYMBOLS else {model.intensity: 1.0}
    scaled = {
        name: frame[name] * factor**exponent
        for name, exponent in exponents.items()
        if name in frame
    }
    return to_exceedance(
        predict_with_assumptions(model, frame.assign(**scaled), prediction.assumptions)[0]
    )


def predict_single_structure(prediction: Prediction, mix_index: int, structure: str) -> np.ndarray:
    """Give `structure` to all buildings of the mix at `mix_index`. Other rows are 0."""
    model, frame = prediction.model, prediction.frame.iloc[prediction.wet_rows]
    is_in_mix = get_applied_mixes(frame) == mix_index
    substituted = override_features(frame[is_in_mix], {"BS": structure}, model.settings)
    exceedance = np.zeros((len(frame), len(model.scale) - 1))
    exceedance[is_in_mix] = to_exceedance(
        predict_with_assumptions(model, substituted, replace(prediction.assumptions, mixes=()))[0]
    )
    return exceedance


def apply_other_curves(
    prediction: Prediction, other: Prediction, matching_states: dict[int, int]
) -> np.ndarray:
    """Take the probabilities of `other` at the matching states, wherever they are not NaN.

    `matching_states` maps states of `prediction` to states of `other`.
    """
    exceedance = prediction.exceedance[prediction.wet_rows]
    for state, other_state in matching_states.items():
        probability = other.exceedance[prediction.wet_rows, other_state - 1, None]
        # Both slices include the column of `state`. Clipping the others keeps the curves ordered.
        exceedance[:, :state] = np.fmax(exceedance[:, :state], probability)
        exceedance[:, state - 1 :] = np.fmin(exceedance[:, state - 1 :], probability)
    return exceedance
