"""The prior of an update from inspections, and the damage scale that they share."""

from collections.abc import Sequence

from tsunami_core.exposure.damage_labels import DamageLabels, check_state_order
from tsunami_core.features.scenario import ScenarioFeatures
from tsunami_core.i18n.messages import N_, LazyText
from tsunami_core.models.model import Model
from tsunami_core.models.uniform import UniformEstimator
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.schema.scales import ScaleMapping, find_mapping, require_mapping

NO_PRIOR_NAME = N_("Inspections alone")


def predict_prior(
    model: Model | None,
    scenario_features: ScenarioFeatures,
    assumptions: Assumptions,
    labels: DamageLabels,
    mappings: Sequence[ScaleMapping],
) -> tuple[Prediction, DamageLabels]:
    """Return the prediction that inspections update, and `labels` on its scale.

    The labels are mapped to the model's scale if `mappings` allow it, and otherwise the model is
    mapped to the labels' scale.
    """
    if scenario_features.has_feature(DEPTH):
        check_state_order(labels, scenario_features.intensities[DEPTH].values)
    if model is None:
        model = Model(
            name=LazyText(NO_PRIOR_NAME),
            scale=labels.scale,
            intensity=scenario_features.default_intensity,
            part=UniformEstimator(len(labels.scale)),
        )
        return predict_damage(model, scenario_features, assumptions), labels
    observed = map_observed_labels(labels, model, scenario_features, mappings)
    # `observed` is None for another event, but the mapping between the scales still applies.
    if mapping := find_mapping(labels.scale, model.scale, mappings):
        labels = labels.map_scale(mapping)
    model = model.map_scale(require_mapping(model.scale, labels.scale, mappings, model.title))
    return predict_damage(model, scenario_features, assumptions, observed), labels


def map_observed_labels(
    labels: DamageLabels,
    model: Model,
    scenario_features: ScenarioFeatures,
    mappings: Sequence[ScaleMapping],
) -> DamageLabels | None:
    """`labels` on the model's scale; None without a mapping or for another event."""
    mapping = find_mapping(labels.scale, model.scale, mappings)
    return labels.map_scale(mapping) if mapping and scenario_features.is_surveyed_event else None
