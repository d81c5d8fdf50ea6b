"""The candidates of a comparison: a model or a recipe, with a state assignment method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsunami_core.i18n.messages import N_, LazyText, lazy_gettext
from tsunami_core.models.card import Recipe
from tsunami_core.models.library import load_curve_set
from tsunami_core.models.model import Model
from tsunami_core.prediction.assumptions import Assignment
from tsunami_core.recipes import make_recipe
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.schema.scales import DamageScale
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import describe_recipe

_METHOD_NAMES = {
    "method-1": N_("Method 1"),
    "method-2": N_("Method 2"),
    "most-probable": N_("most probable"),
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """A fitted model, or a recipe to fit on the training zones, with its assignment method."""

    source: Model | Recipe
    assign: Assignment = "most-probable"

    @property
    def name(self) -> LazyText:
        if isinstance(self.source, Recipe) and self.source.kind == "random-forest":
            return lazy_gettext(
                "{model}: {method}",
                model=describe_recipe(self.source),
                method=lazy_gettext("Method 3"),
            )
        name = self.source.name if isinstance(self.source, Model) else describe_recipe(self.source)
        return lazy_gettext(
            "{model}: {method}", model=name, method=LazyText(_METHOD_NAMES[self.assign])
        )


def make_candidates(source: Model | Recipe, survey: TrainingData) -> list[Candidate]:
    """One candidate for each assignment method that applies to `source`."""
    if isinstance(source, Recipe):
        is_curve = source.is_parametric
        is_depth_based = source.features == (DEPTH,)
    else:
        is_curve = source.curves is not None or list(source.inputs) == [source.intensity]
        is_depth_based = source.intensity == DEPTH
    if not is_curve:
        return [Candidate(source)]
    if is_depth_based and survey.scenario_features.has_feature("Distance"):
        return [Candidate(source, "method-1"), Candidate(source, "method-2")]
    return [Candidate(source, "method-2")]


def make_paper_candidates(
    survey: TrainingData, scale: DamageScale, user_curves: Sequence[Model] = ()
) -> list[Candidate]:
    """The candidates of Vescovo et al. 2023. Koshimura 2009 requires a binary `scale`."""
    names = ["suppasri-2013", "koshimura-2009"] if len(scale) == 2 else ["suppasri-2013"]
    models = [*map(load_curve_set, names), *user_curves]
    candidates = [candidate for model in models for candidate in make_candidates(model, survey)]
    return [*candidates, Candidate(make_recipe(survey, "random-forest"))]


def is_trained_on_zone(source: Model | Recipe, survey: TrainingData, zone: str) -> bool:
    """Whether the labels of `zone` were used to fit `source` or to compute one of its features."""
    features = source.features if isinstance(source, Recipe) else source.inputs
    if "NDIArea" in features and survey.scenario_features.is_supplied("NDIArea"):
        return True
    if isinstance(source, Recipe):
        return False
    origin = source.origin
    is_same_survey = (
        origin.survey_digest == survey.scenario_features.site.inventory.digest and not origin.zones
    )
    # Suppasri 2013 was fitted to the MLIT survey of the Tohoku coast.
    is_fitted_to_mlit = origin.data == "Tohoku 2011" and _is_in_tohoku(survey)
    return zone in origin.zones or is_same_survey or is_fitted_to_mlit


def _is_in_tohoku(survey: TrainingData) -> bool:
    inventory = survey.scenario_features.site.inventory
    if inventory.geometry is None:
        return inventory.roles.get("depth") == "hMLIT"
    lon, lat = np.nanmedian(inventory.geometry.lon_lat, axis=0)
    return bool(140 < lon < 142.5 and 35 < lat < 41.6)
