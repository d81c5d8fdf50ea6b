"""Selection of the variant of a model that the available features can feed."""

from functools import cache

from tsunami_core.features.scenario import ScenarioFeatures
from tsunami_core.models.model import Model


def select_variant(model: Model, *scenarios: ScenarioFeatures) -> Model:
    """`model` or its variant with the most features that all of `scenarios` have values for."""

    @cache
    def is_available(name: str) -> bool:
        return all(_has_values(scenario, name, model) for scenario in scenarios)

    if not model.variants:
        return model
    usable = [
        candidate
        for candidate in (model, *model.variants)
        if all(map(is_available, candidate.inputs))
    ]
    return max(usable, key=lambda candidate: len(candidate.inputs), default=model)


def _has_values(scenario: ScenarioFeatures, name: str, model: Model) -> bool:
    if not scenario.has_feature(name):
        return False
    return name == "NDIArea" or bool(
        scenario.get_feature(name, model.settings, model.inputs[name]).notna().any()
    )
