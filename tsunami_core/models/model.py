"""A damage model: an estimator with its damage scale and metadata."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

import numpy as np
import pandas as pd
from pydantic import Field

from tsunami_core.features.feature import FeatureSettings
from tsunami_core.i18n.messages import LazyText, _
from tsunami_core.io.content_digest import compute_content_digest
from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.models.card import Origin, Recipe, Scores
from tsunami_core.models.estimator import DamageEstimator
from tsunami_core.models.kinds import MODEL_KINDS
from tsunami_core.models.parametric.curves import CurveSet
from tsunami_core.models.parametric.ordinal import OrdinalRegression
from tsunami_core.models.training_domain import TrainingDomain
from tsunami_core.models.uniform import UniformEstimator
from tsunami_core.schema.intensity import EXTENT, INTENSITIES
from tsunami_core.schema.scales import DamageScale, ScaleMapping

if TYPE_CHECKING:
    StoredEstimator = DamageEstimator
else:
    _ESTIMATOR_TYPES = (
        CurveSet,
        UniformEstimator,
        *(kind.get_estimator_type() for kind in MODEL_KINDS.values()),
    )
    StoredEstimator = Annotated[reduce(or_, _ESTIMATOR_TYPES), Field(discriminator="kind")]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A published or fitted damage model, from `open_model`, `read_model` or `train`.

    Attributes
    ----------
    name
        The name, translated on display. `title` is the text, with "(synthetic)" where it applies.
    scale
        The damage states that the model predicts, from least to most severe.
    intensity
        The symbol of the intensity measure that determines whether a building is flooded.
        "FloodExtent" for a model that was trained without depths. It is not one of `inputs`.
    inputs
        Each feature that `predict_proba` reads, and whether it is categorical.
    part
        The estimator. `curves` and `ordinal` return it if it has their type, and otherwise None.
    origin
        The provenance: the training data or the citation.
    recipe
        The specification of the fit. None for curves from the library or from a table.
    seen
        The training domain of a model from `train`, for flagging extrapolation.
    debris
        The model that predicts which neighbors become debris, if NDIArea is an input.
    scores
        The cross-validation results. None if the model was not scored on `scale`.
    mapping
        The mapping from the estimator's scale to `scale`, set by `map_scale`.

    Examples
    --------
    >>> from tsunami_core import open_model
    >>> model = open_model("koshimura-2009")
    >>> model.scale.states, model.inputs
    (('still standing', 'collapsed or washed away'), {'hMLIT': False})
    >>> model.predict_proba(pd.DataFrame({"hMLIT": [1.0, 4.0]})).round(2).tolist()
    [[0.96, 0.04], [0.18, 0.82]]
    """

    name: LazyText
    scale: DamageScale
    intensity: str
    part: StoredEstimator
    origin: Origin = field(default_factory=Origin)
    recipe: Recipe | None = None
    seen: TrainingDomain | None = None
    debris: Model | None = None
    scores: Scores | None = None
    mapping: ScaleMapping | None = None
    variants: tuple[Model, ...] = ()  # on fewer features, for towns that lack some

    def __post_init__(self) -> None:
        check_invariant(
            all((v.scale, v.intensity) == (self.scale, self.intensity) for v in self.variants),
            "each of variants must have the model's scale and intensity",
        )
        estimator_scale = self.mapping.source if self.mapping else self.scale
        check_invariant(
            self.part.state_count == len(estimator_scale),
            f"the estimator has {self.part.state_count} states, "
            f"but its scale has {len(estimator_scale)}",
        )
        check_invariant(
            self.intensity in INTENSITIES or self.intensity == EXTENT,
            f"intensity is {self.intensity!r}, but one of {[*INTENSITIES, EXTENT]} is expected",
        )
        if self.mapping is not None:
            check_invariant(
                self.mapping.target == self.scale,
                f"mapping.target has states {self.mapping.target.states}, "
                f"but scale has {self.scale.states}",
            )
        check_invariant(
            "NDIArea" not in self.inputs or self.debris, "NDIArea is an input, but debris is None"
        )
        if self.seen:
            domain_inputs = dict.fromkeys(self.seen.ranges, False)
            domain_inputs |= dict.fromkeys(self.seen.categories, True)
            check_invariant(
                domain_inputs.items() <= self.inputs.items(),
                f"the training domain has inputs {domain_inputs}, but the model has {self.inputs}",
            )
        if self.scores:
            scored_state_count = len(self.scores.headline.confusion)
            check_invariant(
                scored_state_count == len(self.scale),
                f"scores has {scored_state_count} states, but scale has {len(self.scale)}",
            )

    def __repr__(self) -> str:
        return f"Model({self.cache_id})"

    @cached_property
    def cache_id(self) -> str:
        """A random cache key for this instance, which is valid because models are immutable."""
        return uuid4().hex

    @cached_property
    def id(self) -> str:
        """A digest of the content, which identifies the model in a project, also after a reload."""
        return compute_content_digest(self)

    @property
    def title(self) -> str:
        return _("{name} (synthetic)", name=self.name) if self.origin.synthetic else str(self.name)

    @property
    def inputs(self) -> dict[str, bool]:
        """Each feature that the model reads, and whether it is categorical."""
        return ({} if self.intensity == EXTENT else {self.intensity: False}) | self.part.inputs

    @property
    def axis(self) -> str:
        """The feature on the x axis of the model's curves: its intensity, or else Distance."""
        return "Distance" if self.intensity == EXTENT else self.intensity

    @property
    def settings(self) -> FeatureSettings:
        return self.recipe.settings if self.recipe else FeatureSettings()

    @property
    def curves(self) -> CurveSet | None:
        return self.part if isinstance(self.part, CurveSet) else None

    @property
    def ordinal(self) -> OrdinalRegression | None:
        return self.part if isinstance(self.part, OrdinalRegression) else None

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Probabilities as (buildings, states). Every row of `frame` is a flooded building."""
        probabilities = self.part.predict_proba(frame)
        return self.mapping.map_probabilities(probabilities) if self.mapping else probabilities

    def map_scale(self, mapping: ScaleMapping) -> Model:
        """This model with its probabilities mapped to `mapping.target`, and without scores."""
        check_invariant(
            mapping.source == self.scale,
            f"mapping.source is {mapping.source}, but {self.scale} is expected",
        )
        if mapping.target == self.scale:
            return self
        return replace(
            self,
            scale=mapping.target,
            mapping=self.mapping.compose_with(mapping) if self.mapping else mapping,
            scores=None,
            variants=tuple(variant.map_scale(mapping) for variant in self.variants),
        )
