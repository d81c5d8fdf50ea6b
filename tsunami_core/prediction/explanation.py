"""The features with the largest effect on one building's prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.features.registry import format_feature_value, get_feature_label
from tsunami_core.features.scenario import CLASS_COLUMNS, Status
from tsunami_core.i18n.messages import _
from tsunami_core.prediction.model_frame import MIX_COLUMN, predict_with_assumptions
from tsunami_core.prediction.result import Prediction
from tsunami_core.schema.intensity import DEPTH

_BACKGROUND_SIZE = 300  # flooded buildings that the substituted values are sampled from
_MIN_EFFECT = 0.005  # a smaller effect rounds to 0 percentage points
_DEPENDENT_COLUMNS = {"BS": ("structure_text", MIX_COLUMN), DEPTH: ("vc",)}


@dataclass(frozen=True)
class FeatureEffect:
    feature: str
    value: str  # formatted for display
    effect: float  # the change in exceedance probability


def explain_prediction(
    prediction: Prediction, row: int, state: int, max_effects: int = 4
) -> list[FeatureEffect]:
    """The largest feature effects on P(damage ≥ `state`) of building `row`; empty unless flooded.

    An effect is the building's probability minus its mean probability when that feature takes
    the values of other flooded buildings. Features interact, so the effects are not additive.
    """
    if prediction.status[row] != Status.WET:
        return []
    frame, model = prediction.frame, prediction.model
    background = frame.iloc[np.random.default_rng(0).choice(prediction.wet_rows, _BACKGROUND_SIZE)]
    copies = frame.iloc[[row] * _BACKGROUND_SIZE]
    names = [name for name in model.inputs if name not in CLASS_COLUMNS]
    variants = pd.concat([copies, *(_replace_feature(copies, background, name) for name in names)])
    probabilities = predict_with_assumptions(model, variants, prediction.assumptions)[0]
    exceedance = probabilities[:, state:].sum(axis=1).reshape(-1, _BACKGROUND_SIZE)
    # The pandas mean skips NaN, which marks the variants that a curve set has no class for.
    baseline, *variant_means = pd.DataFrame(exceedance).mean(axis=1)
    effects = [
        FeatureEffect(name, format_feature_value(name, frame[name].iloc[row]), baseline - mean)
        for name, mean in zip(names, variant_means, strict=True)
        if abs(baseline - mean) > _MIN_EFFECT
    ]
    return sorted(effects, key=lambda effect: -abs(effect.effect))[:max_effects]


def _replace_feature(target: pd.DataFrame, source: pd.DataFrame, name: str) -> pd.DataFrame:
    """`target` with feature `name` and its dependent columns taken from `source`."""
    columns = [column for column in (name, *_DEPENDENT_COLUMNS.get(name, ())) if column in target]
    return target.assign(**{column: source[column].array for column in columns})


def describe_effect(effect: FeatureEffect) -> str:
    values = {"feature": get_feature_label(effect.feature), "value": effect.value}
    points = round(abs(effect.effect) * 100)
    if effect.effect > 0:
        return _(
            "{feature} ({value}) raises it by {points} {points|point|points}.",
            points=points,
            **values,
        )
    return _(
        "{feature} ({value}) lowers it by {points} {points|point|points}.", points=points, **values
    )


def describe_outlier(reason: str) -> str:
    """Translate a category of `Prediction.outlier_reasons`, such as "NF above", for display."""
    name, _separator, kind = reason.rpartition(" ")
    label = get_feature_label(name)
    return {
        "above": _("{feature} is above anything in the training data", feature=label),
        "below": _("{feature} is below anything in the training data", feature=label),
        "unseen": _("{feature} has a value that the training data lacks", feature=label),
        "combination": _("An unusual combination of values"),
    }[kind]
