"""The input frame of a model, and its predicted probabilities under `Assumptions`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.scenario import ScenarioFeatures, Status
from tsunami_core.features.scorzini import compute_debris, estimate_velocity
from tsunami_core.models.encoding import get_category_indices
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import POOLED_CLASS
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.schema.taxonomy import STRUCTURES

MIX_COLUMN = "structure mix"  # the frame column that holds indices into `Assumptions.mixes`
FixedValues = Mapping[str, float | str]


def build_model_frame(
    model: Model, scenario_features: ScenarioFeatures, observed: DamageLabels | None = None
) -> pd.DataFrame:
    """The model's inputs for all buildings. `observed` is used only for NDIArea."""
    frame = pd.DataFrame(index=pd.RangeIndex(len(scenario_features)))
    for name, is_categorical in model.inputs.items():
        if name == "NDIArea" and not scenario_features.is_supplied(name):
            frame[name] = _predict_debris_feature(model, scenario_features, observed)
        elif model.curves and name != model.intensity and not scenario_features.has_feature(name):
            # These inputs are optional, because curves fall back on a broader class.
            frame[name] = _make_constant_category(None, len(frame)) if is_categorical else np.nan
        else:
            frame[name] = scenario_features.get_feature(name, model.settings, is_categorical)
    return frame


def _predict_debris_feature(
    model: Model, scenario_features: ScenarioFeatures, observed: DamageLabels | None
) -> np.ndarray:
    scenario_features.require_features(["NDIArea"])
    assert model.debris is not None  # an invariant of `Model`
    probability = predict_debris_probability(model.debris, scenario_features, model.settings)
    if observed and scenario_features.is_surveyed_event and observed.scale == model.debris.scale:
        probability = override_observed_debris(probability, observed, model.settings)
    return compute_debris_feature(scenario_features, probability, model.settings)


def predict_debris_probability(
    model: Model, scenario_features: ScenarioFeatures, settings: FeatureSettings
) -> np.ndarray:
    """Each building's probability of becoming debris; 0 unless its status is wet."""
    wet_rows = np.flatnonzero(scenario_features.get_status(model.intensity) == Status.WET)
    probability = np.zeros(len(scenario_features))
    probabilities = model.predict_proba(build_model_frame(model, scenario_features).iloc[wet_rows])
    first_state = _resolve_debris_state(settings, len(model.scale))
    probability[wet_rows] = probabilities[:, first_state:].sum(axis=1)
    return probability


def _resolve_debris_state(settings: FeatureSettings, state_count: int) -> int:
    """`settings.debris_state` as an index from 1 to the last state; state 0 is never debris."""
    state = settings.debris_state
    return min(max(state + state_count if state < 0 else state, 1), state_count - 1)


def override_observed_debris(
    probability: np.ndarray, observed: DamageLabels, settings: FeatureSettings
) -> np.ndarray:
    """Replace `probability` with 0 or 1 at surveyed buildings, if `settings` asks for that."""
    if settings.debris != "observed":
        return probability
    is_debris = observed.codes >= _resolve_debris_state(settings, len(observed.scale))
    return np.where(observed.codes >= 0, is_debris, probability)


def compute_debris_feature(
    scenario_features: ScenarioFeatures, probability: np.ndarray, settings: FeatureSettings
) -> np.ndarray:
    site = scenario_features.site
    return compute_debris(*site.coast_segments, site.area_m2, probability, settings.apex_deg)


def _make_constant_category(value: str | None, length: int) -> pd.Categorical:
    """A categorical that repeats `value`; all missing if `value` is None."""
    codes = np.full(length, -1 if value is None else 0, dtype=np.int8)
    return pd.Categorical.from_codes(codes, pd.Index([] if value is None else [value], dtype="str"))


def override_features(
    frame: pd.DataFrame, fixed: FixedValues, settings: FeatureSettings
) -> pd.DataFrame:
    """A copy of `frame` with the `fixed` features and those derived from them overwritten."""
    fixed = dict(fixed)
    if "BS" in fixed:
        fixed["structure_text"] = fixed["BS"]
    if DEPTH in fixed and "vc" not in fixed:
        depth_m = np.array(float(fixed[DEPTH]))
        fixed["vc"] = float(estimate_velocity(depth_m, settings.velocity_coefficient))
    frame = frame.copy(deep=False)
    for name, value in fixed.items():
        if name in frame and isinstance(value, str):
            frame[name] = _make_constant_category(value, len(frame))
        elif name in frame:
            frame[name] = float(value)
    return frame


def has_known_class(model: Model, frame: pd.DataFrame) -> np.ndarray:
    """The mask of rows whose structure is a class of `model`, even one outside `STRUCTURES`."""
    if curves := model.curves:
        class_indices = [i for i, name in enumerate(curves.classes) if name != POOLED_CLASS]
        return np.isin(curves.get_class_indices(frame), class_indices)
    if model.seen and "BS" in model.seen.categories:
        return get_category_indices(frame["BS"], model.seen.categories["BS"]) >= 0
    return np.zeros(len(frame), dtype=bool)


def get_applied_mixes(frame: pd.DataFrame) -> np.ndarray:
    """Each row's index into `Assumptions.mixes`; -1 if its structure is known or it has no mix."""
    if MIX_COLUMN not in frame or "BS" not in frame:
        return np.full(len(frame), -1)
    return np.where(frame["BS"].isin(STRUCTURES), -1, frame[MIX_COLUMN])


def predict_with_assumptions(
    model: Model, frame: pd.DataFrame, assumptions: Assumptions
) -> tuple[np.ndarray, np.ndarray]:
    """The state probabilities of flooded buildings, and the mask of those with an assumed class."""
    probabilities, is_uncovered = _predict_with_fallback(model, frame, assumptions.fallback_class)
    mix_indices = get_applied_mixes(frame)
    for index, mix in enumerate(assumptions.mixes):
        if (is_in_mix := mix_indices == index).any():
            probabilities[is_in_mix] = _predict_mixture(
                model, frame[is_in_mix], mix, assumptions.fallback_class
            )
    is_assumed = (is_uncovered | (mix_indices >= 0)) & ~np.isnan(probabilities[:, 0])
    return probabilities, is_assumed


def _predict_with_fallback(
    model: Model, frame: pd.DataFrame, fallback_class: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """The state probabilities, and the mask of rows whose class is missing from `model`."""
    probabilities = model.predict_proba(frame)
    is_uncovered = np.isnan(probabilities[:, 0])
    curves = model.curves
    if is_uncovered.any() and fallback_class and curves and fallback_class in curves.classes:
        substituted = override_features(frame[is_uncovered], {"BS": fallback_class}, model.settings)
        probabilities[is_uncovered] = model.predict_proba(substituted)
    return probabilities, is_uncovered


def _predict_mixture(
    model: Model, frame: pd.DataFrame, mix: StructureMix, fallback_class: str | None
) -> np.ndarray:
    """The mean of the probabilities under each structure class, weighted by `mix.shares`."""
    probabilities = np.zeros((len(frame), len(model.scale)))
    for structure, weight in mix.shares.items():
        if weight > 0:
            substituted = override_features(frame, {"BS": structure}, model.settings)
            probabilities += weight * _predict_with_fallback(model, substituted, fallback_class)[0]
    return probabilities
