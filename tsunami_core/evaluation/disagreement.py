"""Differences between the predictions of several models, which need no survey."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.i18n.messages import _
from tsunami_core.prediction.result import Prediction


@dataclass(frozen=True, eq=False)
class Disagreement:
    """The differences between models at one damage threshold."""

    totals: pd.DataFrame  # expected counts, (districts, models); the first row is the overall total
    probability_range: (
        np.ndarray
    )  # each building's maximum minus minimum probability; NaN if any is NaN


def compute_disagreement(
    predictions: Sequence[Prediction], states: Sequence[int], names: Sequence[str]
) -> Disagreement:
    """Compare P(state ≥ `states[i]`) of each `predictions[i]`, in a column called `names[i]`."""
    probabilities = np.array(
        [
            prediction.exceedance[:, state - 1]
            for prediction, state in zip(predictions, states, strict=True)
        ]
    )
    is_predicted_by_all = np.isfinite(probabilities).all(axis=0)
    table = pd.DataFrame(probabilities.T[is_predicted_by_all], columns=list(names))
    site = predictions[0].scenario_features.site
    districts = site.districts[is_predicted_by_all].astype("str").fillna("").to_numpy()
    totals = pd.concat([table.sum().to_frame(_("Whole town")).T, table.groupby(districts).sum()])
    return Disagreement(totals, np.ptp(probabilities, axis=0))
