"""Feature effects estimated by a model, against those planted by the demo's damage rule."""

from functools import cache
from typing import NamedTuple

from tsunami_core.demo import rule
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.fragility.curves import Population, fragility_curves
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import fit_model

RULE_FEATURES = "hMLIT,BS,NF,NShArea,NDIArea"  # in the order of `rule.exceedance`'s parameters
# The two values of each feature that are compared.
CONTRASTS: dict[str, tuple[float | str, float | str]] = {
    "NShArea": (0.05, 0.30),
    "NDIArea": (0.02, 0.22),
    "BS": ("wood", "RC"),
    "NF": (1.0, 3.0),
}
_COLLAPSE_INDEX = 4  # the exceedance column of state 5


class Effect(NamedTuple):
    """The change in the probability of collapse or worse, averaged over all depths."""

    estimated: float
    planted: float


def measure_effect(
    survey: TrainingData, kind: str, feature: str, model_features: str = RULE_FEATURES
) -> Effect:
    """The effect of changing `feature` from the first of its `CONTRASTS` to the second."""
    population = _fit_population(survey, kind, model_features)
    rule_sample = _fit_population(survey, kind, RULE_FEATURES).sample
    estimated, planted = [], []
    for value in CONTRASTS[feature]:
        curves = fragility_curves(population, {feature: value})
        estimated.append(curves.middle[:, _COLLAPSE_INDEX].mean())
        sample = rule_sample.assign(**{feature: value})
        inputs = (sample[name].to_numpy() for name in RULE_FEATURES.split(","))
        planted.append(rule.exceedance(*inputs)[:, _COLLAPSE_INDEX].mean())
    return Effect(estimated[1] - estimated[0], planted[1] - planted[0])


@cache
def _fit_population(survey: TrainingData, kind: str, features: str) -> Population:
    recipe = make_recipe(survey, kind, features, FeatureSettings(debris="observed"))
    model = fit_model(recipe, survey)
    return Population.of(predict_damage(model, survey.scenario_features, observed=survey.labels))
