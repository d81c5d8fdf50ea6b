"""Held-out predictions for inspected buildings that a model was trained on."""

from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.i18n.messages import _
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import fit_model

_FOLD_COUNT = 4


def cross_fit_prior(prediction: Prediction, labels: DamageLabels) -> Prediction:
    """Predict the inspected buildings in the model's training zones from refits without them.

    A model repeats its training labels, so the update would otherwise trust it too much.
    """
    model, features = prediction.model, prediction.scenario_features
    if not model.recipe or model.origin.survey_digest != features.site.inventory.digest:
        return prediction
    survey = TrainingData(features, labels, intensity=model.intensity)
    zones = features.site.zones.iloc[survey.rows]
    is_trained = (zones.isin(model.origin.zones) | zones.isna()).to_numpy()
    survey = survey.mask_labels(survey.rows[~is_trained])
    rows = np.random.default_rng(model.recipe.seed).permutation(survey.rows)
    recipe = replace(model.recipe, preset="")  # keeps the features that were selected
    probabilities = prediction.probabilities.copy()
    for fold in filter(len, np.array_split(rows, _FOLD_COUNT)):
        try:
            refit = fit_model(recipe, survey.mask_labels(fold))
        except InputError as error:
            raise InputError(
                _(
                    "This model was trained on these inspections, which are too few to test it. "
                    "Use the inspections alone, or another model."
                ),
                "model",
            ) from error
        held_out = predict_damage(refit, features, prediction.assumptions).probabilities[fold]
        probabilities[fold] = np.where(np.isnan(held_out), probabilities[fold], held_out)
    # A test on these inspections says nothing about the buildings that they do not cover.
    shared_error = None if len(rows) else prediction.shared_error
    return replace(prediction, probabilities=probabilities, shared_error=shared_error)
