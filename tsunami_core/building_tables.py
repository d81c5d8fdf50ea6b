"""Export tables with one row for each building, in input order."""

from functools import partial

import numpy as np
import pandas as pd

from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.registry import FEATURES
from tsunami_core.features.scenario import ScenarioFeatures
from tsunami_core.io.table import mark_synthetic
from tsunami_core.models.model import Model
from tsunami_core.prediction.model_frame import (
    compute_debris_feature,
    override_observed_debris,
    predict_debris_probability,
)
from tsunami_core.prediction.result import Prediction
from tsunami_core.prediction.result_table import build_result_table
from tsunami_core.runtime.parallel import run_parallel
lazy from tsunami_core.impact.inspection_planning import build_rank_column


def prediction_table(
    prediction: Prediction,
    losses: np.ndarray | None = None,
    next_inspections: np.ndarray | None = None,
) -> pd.DataFrame:
    """Build the table that `tsunami-damage predict` writes, with one row for each building.

    Parameters
    ----------
    prediction
        From `Study.prediction`.
    losses
        Each building's expected repair cost, from `Impact.losses`.
    next_inspections
        The rows from `Study.rank_inspections`, for the column `inspection_rank`.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> table = prediction_table(open_study(DATA / "templates" / "buildings.csv").prediction())
    >>> list(table.columns[:5])
    ['id', 'status', 'depth_m', 'p_0', 'p_1']
    """
    table = build_result_table(prediction)
    if losses is not None:
        table["repair_cost"] = losses
    if next_inspections is not None:
        table["inspection_rank"] = build_rank_column(next_inspections, len(table))
    inventory = prediction.scenario_features.site.inventory
    return inventory.append_user_columns(mark_synthetic(table, prediction.synthetic))


def compute_debris_column(
    scenario_features: ScenarioFeatures,
    settings: FeatureSettings,
    model: Model | None,
    labels: DamageLabels | None,
) -> np.ndarray | None:
    """Compute NDIArea for display and export, or return None if an input is missing.

    A supplied column takes precedence. Otherwise `model` predicts the debris sources, and `labels`
    override its predictions if `settings.debris` is "observed".
    """
    if scenario_features.is_supplied("NDIArea"):
        return scenario_features.get_feature("NDIArea", settings).to_numpy()
    observed_labels = labels if settings.debris == "observed" else None
    predictor = model if model and scenario_features.has_feature(model.intensity) else None
    if not scenario_features.has_feature("NDIArea") or not (observed_labels or predictor):
        return None
    probability = (
        predict_debris_probability(predictor.debris or predictor, scenario_features, settings)
        if predictor
        else np.zeros(len(scenario_features))
    )
    if observed_labels:
        probability = override_observed_debris(probability, observed_labels, settings)
    return compute_debris_feature(scenario_features, probability, settings)


def build_feature_table(
    scenario_features: ScenarioFeatures, settings: FeatureSettings, debris: np.ndarray | None
) -> pd.DataFrame:
    """Build a table of the id and every available feature. `debris` is the NDIArea column."""
    names = [name for name in FEATURES if name != "NDIArea" and scenario_features.has_feature(name)]
    values = run_parallel(partial(scenario_features.get_feature, name, settings) for name in names)
    columns = {**dict(zip(names, values, strict=True)), "NDIArea": debris}
    table = pd.DataFrame({"id": scenario_features.site.inventory.values["id"]})
    table = table.assign(
        **{name: columns[name] for name in FEATURES if columns.get(name) is not None}
    )
    return mark_synthetic(table, scenario_features.synthetic)
