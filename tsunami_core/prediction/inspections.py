"""Update of any prediction with the first inspections after an event."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.i18n.messages import _
from tsunami_core.inspections.posterior import fit_posterior
from tsunami_core.inspections.stock import STOCK_FEATURES, Stock
from tsunami_core.models.uniform import UniformEstimator
from tsunami_core.prediction.result import Prediction
from tsunami_core.runtime.parallel import run_parallel


def update_prediction(
    prediction: Prediction, states: np.ndarray, is_targeted: bool | None = None
) -> Prediction:
    """Condition `prediction` on `states`, which are on the model's scale and -1 if not inspected.

    Only flooded buildings inform the others, but every inspected building shows its state.
    """
    wet_rows = prediction.wet_rows
    if not (states[wet_rows] >= 0).any():
        raise InputError(_("No flooded building has an observed state to update from."))
    posterior = fit_posterior(
        _build_stock(prediction), states[wet_rows], prediction.assumptions.seed
    )
    is_inspected = states >= 0
    probabilities = prediction.probabilities.copy()
    probabilities[wet_rows] = posterior.probabilities
    probabilities[is_inspected] = np.eye(len(prediction.scale))[states[is_inspected]]
    return replace(
        prediction,
        probabilities=probabilities,
        is_inspected=is_inspected,
        posterior=posterior,
        is_targeted=is_targeted,
    )


def _build_stock(prediction: Prediction) -> Stock:
    features, model, rows = prediction.scenario_features, prediction.model, prediction.wet_rows
    names = list(filter(features.has_feature, STOCK_FEATURES))
    columns = run_parallel(partial(features.get_feature, name, FeatureSettings()) for name in names)
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)), index=range(len(features)))
    xy_m = features.site.xy_m
    has_prior = not isinstance(model.part, UniformEstimator)
    return Stock(
        xy_m=np.full((len(rows), 2), np.nan) if xy_m is None else xy_m[rows],
        features=frame.iloc[rows].dropna(axis=1, how="all"),
        state_count=len(prediction.scale),
        prior=prediction.probabilities[rows] if has_prior else None,
        prior_inputs=tuple(model.inputs) if has_prior else (),
        is_prior_tested=prediction.shared_error is not None and not prediction.is_transferred,
    )
