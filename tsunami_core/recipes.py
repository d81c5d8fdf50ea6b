"""From what a user asks for to a recipe that the data can supply."""

from collections.abc import Sequence

from tsunami_core.errors import InputError
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.presets import FEATURE_SETS
from tsunami_core.features.scenario import ScenarioFeatures
from tsunami_core.i18n.messages import _
from tsunami_core.models.card import Recipe
from tsunami_core.models.kinds import DEFAULT_KIND, get_model_kind
from tsunami_core.schema.intensity import DEPTH, DEPTH_SYMBOLS, EXTENT, INTENSITIES
from tsunami_core.training.data import TrainingData
from tsunami_core.training.feature_selection import (
    AUTOMATIC_PRESET,
    make_no_features_error,
    resolve_automatic_features,
)
from tsunami_core.training.fitting import make_curve_error


def make_recipe(
    survey: TrainingData,
    kind: str = DEFAULT_KIND,
    features: str | Sequence[str] | None = None,
    settings: FeatureSettings | None = None,
    seed: int = 0,
    by_class: bool = False,
) -> Recipe:
    """Specify a model that `survey` can supply the features for.

    Parameters
    ----------
    survey
        The training data, from `Study.survey`.
    kind
        "recommended", "extra-trees", "random-forest", "ordinal", "ordinal-logit" or "binned".
    features
        The name of a feature set ("ID0" to "ID10", "Vescovo"), or a list of feature symbols,
        column roles and headers. A set omits the features that the data lacks and records them in
        `Recipe.lacking`; a listed feature must be available. None selects the kind's default.
    settings
        The settings of the computed features.
    seed
        The seed of the fit and of its cross-validation splits.
    by_class
        Fit one set of curves for each structure class. For parametric kinds only.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> survey = open_study(DATA / "templates" / "survey.csv").survey
    >>> make_recipe(survey, "ordinal", ["structure", "floors"]).features
    ('hMLIT', 'BS', 'NF')
    """
    model_kind, settings = get_model_kind(kind), settings or FeatureSettings()
    if not survey.scenario_features.intensities:
        survey.scenario_features.require_features([EXTENT])
    has_only_extent = survey.scenario_features.has_only_extent
    if has_only_extent and model_kind.curve_method and not features:
        raise make_curve_error(model_kind)
    if (
        model_kind.selects_features
        and not by_class
        and (not features or features == AUTOMATIC_PRESET)
    ):
        recipe = Recipe(kind, (), settings, seed, preset=AUTOMATIC_PRESET)
        return resolve_automatic_features(recipe, survey)
    preset, names = _resolve_features(
        survey.scenario_features, features or model_kind.default_features or [DEPTH]
    )
    intensities = INTENSITIES if model_kind.curve_method else DEPTH_SYMBOLS
    needs_intensity = model_kind.curve_method or model_kind.selects_features
    if needs_intensity and set(names).isdisjoint(intensities):
        if not has_only_extent:
            names.insert(0, DEPTH)
        elif model_kind.curve_method:
            raise make_curve_error(model_kind)
    if not names and has_only_extent:
        raise make_no_features_error()
    if not set(names) - {"NDIArea"}:
        raise InputError(_("Choose at least one feature besides debris."), "features")
    is_univariate = model_kind.curve_method and len(names) == 1
    if (model_kind.curve_method == "binned" or by_class) and not is_univariate:
        raise InputError(
            _("Binned curves and curves by class take one intensity measure and no other feature.")
        )
    if by_class:
        survey.scenario_features.require_features(["BS"])
    lacking = tuple(name for name in FEATURE_SETS.get(preset, ()) if name not in names)
    return Recipe(
        kind, tuple(names), settings, seed, by_class=by_class, preset=preset, lacking=lacking
    )


def _resolve_features(
    scenario_features: ScenarioFeatures, requested: str | Sequence[str]
) -> tuple[str, list[str]]:
    """The feature set's name, or "" for a list, and the names of the features."""
    if isinstance(requested, str):
        for preset, names in FEATURE_SETS.items():
            if preset.casefold() == requested.casefold():
                scenario_features.require_features([EXTENT])
                return preset, list(filter(scenario_features.has_feature, names))
        requested = requested.split(",")
    resolved = [scenario_features.resolve_feature_name(n.strip()) for n in requested if n.strip()]
    scenario_features.require_features(resolved)
    return "", list(dict.fromkeys(resolved))
