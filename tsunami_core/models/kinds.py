"""The registry of model kinds.

The estimators are imported lazily, inside lambdas, because `--help` reads this module.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tsunami_core.errors import check_choice
from tsunami_core.i18n.messages import N_
lazy from tsunami_core.models.ensemble import blending, forest, recommended
lazy from tsunami_core.models.parametric import curves, fitting, ordinal

if TYPE_CHECKING:
    from tsunami_core.models.estimator import DamageEstimator, FitInput


@dataclass(frozen=True, kw_only=True)
class ModelKind:
    name: str  # stored in model files
    label: str
    description: str = ""  # kinds that have one are offered on the Model page
    get_estimator_type: Callable[[], type]
    fit_estimator: Callable[[FitInput], DamageEstimator]
    # Fits one estimator to each subset of the features, for towns that lack some of them.
    fit_variants: Callable[[FitInput, list[tuple[str, ...]]], Sequence[DamageEstimator]] | None = (
        None
    )
    curve_method: str = ""  # "probit", "logit" or "binned" for a parametric fragility curve
    default_features: str = ""  # a feature set's name; depth alone if empty
    selects_features: bool = False  # chooses its own features by default, and always uses depth
    is_tunable: bool = False  # by the protocol of Scorzini et al. 2024
    limitation: str = ""
    citation: str = ""


DEFAULT_KIND = "recommended"
SCORZINI_CITATION = (
    "Scorzini et al. 2024, Communications Earth & Environment, doi:10.1038/s43247-024-01468-7"
)
VESCOVO_CITATION = "Vescovo et al. 2023, Scientific Reports, doi:10.1038/s41598-023-41047-y"
_FOREST_LIMITATION = N_("A forest can predict less damage for deeper water in a single building.")
_KINDS = (
    ModelKind(
        name="recommended",
        label=N_("Recommended"),
        description=N_(
            "Best in places it has not seen. Never predicts less damage for deeper water, or more "
            "for concrete or steel than for wood."
        ),
        get_estimator_type=lambda: recommended.BlendedEnsemble,
        fit_estimator=lambda data: blending.fit_recommended(data),
        fit_variants=lambda data, subsets: blending.fit_linear_variants(data, subsets),
        selects_features=True,
    ),
    ModelKind(
        name="extra-trees",
        label=N_("Extra Trees"),
        description=N_("As Scorzini et al. 2024 set it up."),
        get_estimator_type=lambda: forest.Forest,
        fit_estimator=lambda data: forest.fit_extra_trees(data),
        default_features="ID3",
        is_tunable=True,
        limitation=_FOREST_LIMITATION,
        citation=SCORZINI_CITATION,
    ),
    ModelKind(
        name="random-forest",
        label=N_("Random forest"),
        description=N_("Method 3 of Vescovo et al. 2023."),
        get_estimator_type=lambda: forest.Forest,
        fit_estimator=lambda data: forest.fit_random_forest(data),
        default_features="Vescovo",
        limitation=_FOREST_LIMITATION,
        citation=VESCOVO_CITATION,
    ),
    ModelKind(
        name="ordinal",
        label=N_("Ordinal probit"),
        description=N_("A classic fragility curve. Other features are covariates."),
        get_estimator_type=lambda: ordinal.OrdinalRegression,
        fit_estimator=lambda data: fitting.fit_curve_estimator(data, "probit"),
        curve_method="probit",
    ),
    ModelKind(
        name="ordinal-logit",
        label=N_("Ordinal logit"),
        get_estimator_type=lambda: ordinal.OrdinalRegression,
        fit_estimator=lambda data: fitting.fit_curve_estimator(data, "logit"),
        curve_method="logit",
    ),
    ModelKind(
        name="binned",
        label=N_("Binned least squares"),
        get_estimator_type=lambda: curves.CurveSet,
        fit_estimator=lambda data: fitting.fit_curve_estimator(data, "binned"),
        curve_method="binned",
    ),
)
MODEL_KINDS = {kind.name: kind for kind in _KINDS}


def get_model_kind(name: str) -> ModelKind:
    check_choice(name, MODEL_KINDS, "kind")
    return MODEL_KINDS[name]
