"""Observed damage labels, with the features of the scenario that caused the damage."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.features.scenario import ScenarioFeatures, Status
from tsunami_core.schema.intensity import DEPTH, EXTENT
from tsunami_core.schema.scales import DamageScale, ScaleMapping
from tsunami_core.training.splitters import Split, split_spatially


@dataclass(frozen=True, eq=False)
class TrainingData:
    scenario_features: ScenarioFeatures
    labels: DamageLabels
    is_held_out: np.ndarray | None = None  # true where a label is excluded from training
    intensity: str = DEPTH  # replaced by `EXTENT` if there is only a flood outline

    def __post_init__(self) -> None:
        if self.intensity == DEPTH and self.scenario_features.has_only_extent:
            object.__setattr__(self, "intensity", EXTENT)

    @property
    def scale(self) -> DamageScale:
        return self.labels.scale

    @cached_property
    def codes(self) -> np.ndarray:
        """The state of each building; -1 if it is unlabeled or held out."""
        codes = self.labels.codes
        return codes if self.is_held_out is None else np.where(self.is_held_out, -1, codes)

    @cached_property
    def rows(self) -> np.ndarray:
        """The indices of the flooded, labeled buildings. Dry ones are undamaged by definition."""
        is_wet = self.scenario_features.get_status(self.intensity) == Status.WET
        return np.flatnonzero(is_wet & (self.codes >= 0))

    def mask_labels(self, rows: np.ndarray) -> TrainingData:
        """A copy without the labels of `rows`. Those buildings still affect neighbors' features."""
        if self.is_held_out is None:
            is_held_out = np.zeros(len(self.codes), dtype=bool)
        else:
            is_held_out = self.is_held_out.copy()
        is_held_out[rows] = True
        return replace(self, is_held_out=is_held_out)

    def map_scale(self, mapping: ScaleMapping) -> TrainingData:
        return replace(self, labels=self.labels.map_scale(mapping))

    def split_spatially(self, seed: int, max_folds: int | None = None) -> Split:
        site = self.scenario_features.site
        return split_spatially(
            self.rows, site.zones.cat.codes.to_numpy(), site.xy_m, seed, max_folds
        )
