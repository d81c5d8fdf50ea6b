"""The status and damage-state probabilities of every building in the inventory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
lazy import geopandas

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.features.registry import get_feature_label, list_lazy_feature_labels
from tsunami_core.features.scenario import ScenarioFeatures, Status
from tsunami_core.i18n.messages import N_, LazyText, _, format_list, lazy_gettext
from tsunami_core.inspections.posterior import Posterior
from tsunami_core.io.export import build_geodataframe
from tsunami_core.io.table import mark_synthetic
from tsunami_core.models.card import SharedError
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import POOLED_CLASS, get_storey_counts
from tsunami_core.prediction import assignment
from tsunami_core.prediction.assumptions import Assumptions, get_mix_indices
from tsunami_core.prediction.model_frame import (
    MIX_COLUMN,
    build_model_frame,
    get_applied_mixes,
    has_known_class,
    predict_with_assumptions,
)
from tsunami_core.prediction.result_table import build_result_table
from tsunami_core.prediction.variants import select_variant
from tsunami_core.schema.intensity import DEPTH_SYMBOLS, EXTENT_LAYER, INTENSITIES
from tsunami_core.schema.scales import DamageScale, to_exceedance
from tsunami_core.schema.taxonomy import DESIGN_LEVELS

_POOLED_NOTE = N_(
    "Flooded buildings with no known structure class, given the all-buildings curve: {count}."
)
_UNCOVERED_NOTE = N_(
    "Flooded buildings that these curves have no class for, counted as unknown: {count}."
)
_ASSUMED_NOTE = N_("Flooded buildings with an assumed structure: {count}.")
_FROM_EDGE_NOTE = N_("Footprints on blank cells, given the wet cells at their edge: {count}.")


@dataclass(frozen=True, eq=False)
class Prediction:
    """The status and damage-state probabilities of every building, from `Study.prediction`.

    Arrays have one row for each building, in the order of the input file.

    Attributes
    ----------
    model, scenario_features, assumptions
        The inputs of the prediction.
    frame
        The feature values that were passed to the model.
    status
        0 (wet), 1 (dry), 2 (unknown) or 3 (outside the hazard map). `counts` has their totals.
    probabilities
        Shape (buildings, states). A dry building is in state 0 with probability 1. Rows are NaN
        where the status is unknown or outside.
    exceedance
        Shape (buildings, states - 1). Column k - 1 holds P(state ≥ k).
    states
        One state for each building, by `Assumptions.assign`; -1 for unknown and outside.
    is_assumed
        True where a structure mix or the fallback class was used.
    is_uncovered
        True for flooded buildings that the curve set has no class for. Their status is unknown.
    shared_error
        The log-odds error that neighboring buildings share, or None if it was not measured.
    is_inspected
        True where an inspection replaced the probabilities, whatever the status.
        None without an inspection update.
    posterior
        The fit to the inspections, with one row for each of `wet_rows`. None without an update.
    is_targeted
        See `InspectionSettings`.

    Examples
    --------
    >>> from tsunami_core import open_study
    >>> buildings = pd.DataFrame({"depth_m": [0.0, 6.0, None], "structure": "wood"})
    >>> prediction = open_study(buildings).prediction()
    >>> prediction.status.tolist(), prediction.states.tolist()
    ([1, 0, 2], [0, 6, -1])
    >>> prediction.scale.at_least(5), round(prediction.expected(5), 2)
    ('collapsed or washed away', 0.97)
    """

    model: Model
    scenario_features: ScenarioFeatures
    assumptions: Assumptions
    frame: pd.DataFrame
    status: np.ndarray
    probabilities: np.ndarray
    is_assumed: np.ndarray
    is_uncovered: np.ndarray
    shared_error: SharedError | None = None
    is_inspected: np.ndarray | None = None
    posterior: Posterior | None = None
    is_targeted: bool | None = None

    @property
    def scale(self) -> DamageScale:
        return self.model.scale

    @property
    def synthetic(self) -> bool:
        return self.scenario_features.synthetic or self.model.origin.synthetic

    @cached_property
    def wet_rows(self) -> np.ndarray:
        return np.flatnonzero(self.status == Status.WET)

    @property
    def counts(self) -> list[int]:
        """The number of buildings with each status, in the order of `Status`."""
        return np.bincount(self.status, minlength=len(Status)).tolist()

    @cached_property
    def exceedance(self) -> np.ndarray:
        return to_exceedance(self.probabilities)

    @property
    def is_transferred(self) -> bool:
        """Whether the model comes from another event than this scenario's."""
        origin, features = self.model.origin, self.scenario_features
        if origin.event_digest:
            return origin.event_digest != features.event_digests.get(self.model.intensity)
        return (
            origin.survey_digest != features.site.inventory.digest or not features.is_surveyed_event
        )

    def check_coverage(self) -> None:
        """Raise an `InputError` if the totals are 0 only because nothing could be assessed."""
        curves = self.model.curves
        if curves and self.is_uncovered.any() and not len(self.wet_rows):
            if curves.is_hazus and self.frame["design_level"].isna().all():
                message = _(
                    "No flooded building could be assessed. Hazus needs each building's Hazus "
                    "type, such as W1 or C2, and its design level. Choose their columns, or "
                    "state one design level for all."
                )
                raise InputError(
                    message,
                    "design_level",
                    Remedy("columns", "design_level"),
                    "fallback_class",
                    choices=DESIGN_LEVELS,
                )
            message = _(
                "No flooded building could be assessed, because these curves have no class for "
                "them. They have: {classes}. Correct the structures, or choose a stand-in class.",
                classes=format_list(curves.classes),
            )
            raise InputError(
                message,
                Remedy("columns", "structure"),
                "fallback_class",
                choices=list(curves.classes),
            )
        if (self.status > Status.DRY).all():
            measure = INTENSITIES.get(self.model.intensity)
            raise InputError(
                _(
                    "No building could be assessed, because none has a value for '{name}'.",
                    name=get_feature_label(self.model.intensity),
                ),
                measure.layer if measure else EXTENT_LAYER,
            )

    def expected(self, state: int) -> float:
        """The expected number of buildings in `state` or worse: a sum of probabilities."""
        self.scale.check_threshold(state)
        return float(self.exceedance[self.wet_rows, state - 1].sum())

    def to_geodataframe(self) -> geopandas.GeoDataFrame:
        """The columns of `prediction_table` on the footprints or points, in the input's CRS."""
        site = self.scenario_features.site
        table = mark_synthetic(build_result_table(self), self.synthetic)
        return build_geodataframe(
            site.inventory.append_user_columns(table), site.geometry, site.geometry.crs
        )

    @cached_property
    def states(self) -> np.ndarray:
        """One state for each building, by `Assumptions.assign`; -1 for unknown and outside."""
        method = self.assumptions.assign
        if method == "method-1":
            states = np.zeros(len(self.status), dtype=np.int8)
            states[self.wet_rows] = self._assign_by_coast_distance() if len(self.wet_rows) else 0
        elif method == "method-2":
            states = assignment.sample_states(self.probabilities, self.assumptions.seed)
        else:
            states = self.probabilities.argmax(axis=1).astype(np.int8)
        states[np.isnan(self.probabilities[:, 0])] = -1
        return states

    def _assign_by_coast_distance(self) -> np.ndarray:
        model = self.model
        is_curve = model.curves or list(model.inputs) == [model.intensity]
        if not is_curve or model.intensity not in DEPTH_SYMBOLS or self.is_inspected is not None:
            raise InputError(
                _(
                    "Method 1 works with fragility curves of depth, not updated by inspections. "
                    "Choose another method."
                ),
                "assign",
                value="method-1",
                choices=["most-probable", "method-2"],
            )
        wet_frame = self.frame.iloc[self.wet_rows]

        def predict_at_depth(rows: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
            frame = wet_frame.iloc[rows].assign(**{model.intensity: depth_m})
            return predict_with_assumptions(model, frame, self.assumptions)[0]

        distance_m = self.scenario_features.get_feature("Distance", model.settings).to_numpy()
        return assignment.assign_by_coast_distance(
            depth_m=wet_frame[model.intensity].to_numpy(),
            classes=self._encode_curve_classes(wet_frame),
            distance_m=distance_m[self.wet_rows],
            predict_at_depth=predict_at_depth,
        )

    def _encode_curve_classes(self, wet_frame: pd.DataFrame) -> np.ndarray:
        """An integer code for each flooded building. Equal codes imply equal curves."""
        curves = self.model.curves
        if curves is None:
            return np.zeros(len(wet_frame), dtype=int)
        # Both indices can be -1, so they are offset by 1 before they are combined.
        class_codes = curves.get_class_indices(wet_frame).astype(int) + 1
        codes = class_codes * (len(self.assumptions.mixes) + 1) + get_applied_mixes(wet_frame) + 1
        if not self.is_assumed.any():
            return codes
        # The curves of an assumed structure still depend on the building's storey count.
        storey_codes = np.minimum(get_storey_counts(wet_frame), 3)  # unknown, 1, 2, or 3 and more
        return codes * 4 + np.where(self.is_assumed[self.wet_rows], storey_codes, 0)

    @cached_property
    def outlier_reasons(self) -> pd.Categorical | None:
        """Why each flooded building is an outlier; None if the model has no training summary."""
        if self.model.seen is None:
            return None
        reasons = self.model.seen.find_outliers(self.frame)
        codes = np.where(self.status == Status.WET, reasons.codes, -1)
        return pd.Categorical.from_codes(codes, reasons.categories)

    @cached_property
    def notes(self) -> tuple[LazyText, ...]:
        """Caveats to display with the totals."""
        sample = self.scenario_features.intensities[self.model.intensity]
        counts = {
            _POOLED_NOTE: self._count_pooled_buildings(),
            _UNCOVERED_NOTE: self.is_uncovered.sum(),
            _ASSUMED_NOTE: self.is_assumed.sum(),
            _FROM_EDGE_NOTE: sample.is_from_edge.sum(),
        }
        notes = [LazyText(text, {"count": int(count)}) for text, count in counts.items() if count]
        if self.scenario_features.is_flux_upper_bound and "flux" in self.model.inputs:
            notes.append(
                lazy_gettext("Momentum flux is maximum depth × maximum velocity², an upper bound.")
            )
        recipe = self.model.recipe
        if recipe and recipe.lacking and not recipe.preset:
            notes.append(
                lazy_gettext(
                    "This town lacks some of the model's features, so it uses only {names}. Its "
                    "scores and ranges are those of these features.",
                    names=list_lazy_feature_labels(list(self.model.inputs)),
                )
            )
        if self.assumptions.design_level and self.is_assumed.any() and "design_level" in self.frame:
            notes.append(
                lazy_gettext(
                    "Buildings with no design level are taken as {level}.",
                    level=self.assumptions.design_level,
                )
            )
        return tuple(notes)

    def _count_pooled_buildings(self) -> int:
        curves = self.model.curves
        if curves is None or POOLED_CLASS not in curves.classes or len(curves.classes) == 1:
            return 0
        is_pooled = curves.get_class_indices(self.frame) == list(curves.classes).index(POOLED_CLASS)
        return int((is_pooled & ~self.is_assumed)[self.wet_rows].sum())


def predict_damage(
    model: Model,
    scenario_features: ScenarioFeatures,
    assumptions: Assumptions | None = None,
    observed: DamageLabels | None = None,
) -> Prediction:
    """Apply `model` to the wet buildings. Dry ones get state 0; unknown and outside ones NaN."""
    assumptions = assumptions or Assumptions()
    model = select_variant(model, scenario_features)
    scenario_features.require_features([model.intensity] if model.curves else model.inputs)
    status = scenario_features.get_status(model.intensity)
    frame = build_model_frame(model, scenario_features, observed)
    has_assumed_level = _fill_design_level(frame, model, assumptions.design_level)
    if assumptions.mixes:
        mix_indices = get_mix_indices(scenario_features.site, assumptions.mixes)
        frame[MIX_COLUMN] = np.where(has_known_class(model, frame), -1, mix_indices)
    wet_rows = np.flatnonzero(status == Status.WET)
    probabilities = np.full((len(status), len(model.scale)), np.nan)
    probabilities[status == Status.DRY] = np.eye(len(model.scale))[0]
    is_assumed = np.zeros(len(status), dtype=bool)
    probabilities[wet_rows], is_assumed[wet_rows] = predict_with_assumptions(
        model, frame.iloc[wet_rows], assumptions
    )
    is_uncovered = np.zeros(len(status), dtype=bool)
    is_uncovered[wet_rows] = np.isnan(probabilities[wet_rows, 0])
    status[is_uncovered] = Status.UNKNOWN
    is_assumed |= has_assumed_level & (status == Status.WET)
    return Prediction(
        model=model,
        scenario_features=scenario_features,
        assumptions=assumptions,
        frame=frame,
        status=status,
        probabilities=probabilities,
        is_assumed=is_assumed,
        is_uncovered=is_uncovered,
        shared_error=model.scores.shared_error if model.scores else None,
    )


def _fill_design_level(frame: pd.DataFrame, model: Model, level: str | None) -> np.ndarray:
    """Give `level` to the buildings that have no class for lack of one, and return their mask."""
    if not (level and model.curves and "design_level" in frame):
        return np.zeros(len(frame), dtype=bool)
    levels = frame["design_level"]
    is_filled = levels.isna().to_numpy() & (model.curves.get_class_indices(frame) < 0)
    levels = levels.cat.set_categories(levels.cat.categories.union([level]))
    frame["design_level"] = levels.mask(is_filled, level)
    return is_filled
