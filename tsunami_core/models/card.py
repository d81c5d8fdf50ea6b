"""The metadata stored with a model: its recipe, provenance and cross-validation scores."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tsunami_core.features.feature import FeatureSettings
from tsunami_core.i18n.messages import LazyText
from tsunami_core.io.stored_fields import StoredArray, check_invariant
from tsunami_core.models.kinds import ModelKind, get_model_kind

SplitKind = Literal["zones", "blocks", "random"]


@dataclass(frozen=True)
class Recipe:
    """The specification of a model, from which it can be refitted to any subset of a survey.

    `make_recipe` builds one and checks that the survey supplies its features.

    Parameters
    ----------
    kind
        "recommended", "extra-trees", "random-forest", "ordinal", "ordinal-logit" or "binned".
    features
        Feature symbols, such as "hMLIT", or headers of the user's columns.
    settings
        The settings of the computed features.
    seed
        The seed of the fit and of its cross-validation splits.
    options
        Keyword arguments for scikit-learn's classifier. Only the two forest kinds read them.
    by_class
        Fit one set of curves for each structure class. For parametric kinds only.
    preset
        The name of the feature set, or "" for a list of features. With "automatic", every fit
        selects `features` again from its own training rows.
    lacking
        The features of `preset` that the survey could not supply.
    notes
        The reason for each column that automatic selection excluded.

    Examples
    --------
    >>> recipe = Recipe("extra-trees", ("hMLIT", "BS"), options={"n_estimators": 50})
    >>> recipe.model_kind.label, recipe.is_parametric
    ('Extra Trees', False)
    """

    kind: str
    features: tuple[str, ...]
    settings: FeatureSettings = field(default_factory=FeatureSettings)
    seed: int = 0
    options: dict[str, int | float | str | None] = field(default_factory=dict)
    by_class: bool = False
    preset: str = ""
    lacking: tuple[str, ...] = ()
    notes: tuple[LazyText, ...] = ()

    def __post_init__(self) -> None:
        get_model_kind(self.kind)  # raises an InputError for an unknown kind

    @property
    def model_kind(self) -> ModelKind:
        return get_model_kind(self.kind)

    @property
    def is_parametric(self) -> bool:
        return bool(self.model_kind.curve_method)


@dataclass(frozen=True)
class Origin:
    """The provenance of a model."""

    data: str = ""  # the survey's file name, or the event of a published curve set
    citation: str = ""
    checked: tuple[str, ...] = ()  # the distinct values of `Curve.checked`
    rows: int = 0  # the number of training rows
    zones: tuple[str, ...] = ()
    survey_digest: str = ""  # identifies the training survey when it is loaded again
    synthetic: bool = False
    post_event: bool = False  # a feature was computed from the observed damage
    event_digest: str = ""  # identifies the intensities that it was trained on


@dataclass(frozen=True, eq=False)
class Score:
    """The metrics of one cross-validation."""

    split: SplitKind
    folds: int
    confusion: StoredArray  # counts, as (observed state, predicted state)
    rps: float  # ranked probability score; lower is better
    baseline_hit_rate: float  # of predicting the most frequent training state
    baseline_rps: float  # of predicting the training state frequencies

    def __post_init__(self) -> None:
        is_square = self.confusion.ndim == 2 and len(set(self.confusion.shape)) == 1
        check_invariant(
            is_square and self.confusion.min() >= 0 and self.confusion.sum() > 0,
            f"confusion (shape {self.confusion.shape}) must be a square matrix of non-negative "
            "counts with a positive sum",
        )

    @property
    def row_count(self) -> int:
        return int(self.confusion.sum())

    @property
    def hit_rate(self) -> float:
        return float(np.trace(self.confusion) / self.row_count)

    @property
    def within_one(self) -> float:
        """The fraction of rows whose predicted state is at most one from the observed state."""
        count = sum(np.trace(self.confusion, offset) for offset in (-1, 0, 1))
        return float(count / self.row_count)


@dataclass(frozen=True)
class ZoneError:
    """The out-of-fold metrics of one zone or spatial block."""

    zone: str
    rows: int
    hit_rate: float
    rps: float
    observed: int  # the number of buildings at the scale's headline state or worse
    expected: float  # the predicted value of `observed`


@dataclass(frozen=True)
class SharedError:
    """Standard deviations of the log-odds error that the buildings of a spatial group share."""

    common: float  # of the component that is equal at all thresholds
    own: float  # of the component that is independent at each threshold
    places: int  # the number of spatial groups in the estimate

    def __post_init__(self) -> None:
        check_invariant(
            0 <= self.common < 99 and 0 <= self.own < 99 and self.places > 0,
            f"common ({self.common}) and own ({self.own}) must be in [0, 99), "
            f"and places ({self.places}) must be positive",
        )


@dataclass(frozen=True, eq=False)
class Scores:
    headline: Score  # on spatial folds if the survey has zones or locations
    random: Score | None  # on random folds; None if `headline` already uses them
    importance: dict[str, float]  # mean decrease in accuracy, by feature
    calibration: tuple[tuple[float, float, int], ...]  # predicted, observed and count, by bin
    zones: tuple[ZoneError, ...]
    shared_error: SharedError | None
