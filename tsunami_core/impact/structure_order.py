"""The check of a rebuild against the order: RC and steel are never more fragile than wood."""

import numpy as np
import pandas as pd

from tsunami_core.impact.rebuilding import get_structure_class
from tsunami_core.prediction.model_frame import (
    get_applied_mixes,
    override_features,
    predict_with_assumptions,
)
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.scales import to_exceedance
from tsunami_core.schema.taxonomy import STRUCTURES

# By (old class, new class): the sign of a change in damage that contradicts the order.
_CONTRADICTING_SIGNS = {
    ("wood", "RC"): 1,
    ("wood", "steel"): 1,
    ("RC", "wood"): -1,
    ("steel", "wood"): -1,
}


def find_contradicted_states(
    baseline: Prediction, rebuilt_frame: pd.DataFrame, structure: str
) -> tuple[int, ...]:
    """The states whose total "or worse" the rebuild as `structure` moves against the order.

    `rebuilt_frame` holds the flooded, rebuilt rows of `baseline.frame`, with only the structure
    replaced. Each old class is summed separately, so that one cannot offset another.
    """
    rows = rebuilt_frame.index.to_numpy()
    new_exceedance = to_exceedance(baseline.model.predict_proba(rebuilt_frame))
    inventory_totals = baseline.exceedance[baseline.wet_rows].sum(axis=0)
    is_contradicted = np.zeros(len(inventory_totals), dtype=bool)
    for (old_class, new_class), sign in _CONTRADICTING_SIGNS.items():
        if new_class != get_structure_class(structure):
            continue
        fractions, old_exceedance = _predict_class_component(baseline, rows, old_class)
        old_totals = fractions @ old_exceedance
        difference = fractions @ new_exceedance - old_totals
        # A change is visible if it alters the rounded total of these buildings or of all.
        for totals in (old_totals, inventory_totals):
            is_contradicted |= sign * (np.round(totals + difference) - np.round(totals)) > 0
    return tuple((np.flatnonzero(is_contradicted) + 1).tolist())


def _predict_class_component(
    baseline: Prediction, rows: np.ndarray, structure_class: str
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`: its recorded or assumed fraction of the class, and that exceedance."""
    model, assumptions = baseline.model, baseline.assumptions
    frame = baseline.frame.iloc[rows]
    fractions = (frame["BS"] == structure_class).to_numpy(dtype=float, copy=True)
    if get_structure_class(assumptions.fallback_class or "") == structure_class:
        fractions[baseline.is_assumed[rows] & ~frame["BS"].isin(STRUCTURES).to_numpy()] = 1
    exceedance = baseline.exceedance[rows]
    mix_indices = get_applied_mixes(frame)
    if (has_mix := mix_indices >= 0).any():
        mix_fractions = np.array([mix.shares.get(structure_class, 0) for mix in assumptions.mixes])
        fractions[has_mix] = mix_fractions[mix_indices[has_mix]]
        substituted = override_features(frame[has_mix], {"BS": structure_class}, model.settings)
        probabilities = predict_with_assumptions(model, substituted, assumptions)[0]
        # NaN occurs only for a class that has no curve, whose fraction in a wet row's mix is 0.
        exceedance[has_mix] = np.nan_to_num(to_exceedance(probabilities))
    return fractions, exceedance
