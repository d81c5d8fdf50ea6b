"""The interface that every estimator implements, and the data that it is fitted to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tsunami_core.runtime.progress import ProgressCallback


class DamageEstimator(Protocol):
    """A frozen dataclass whose fields are stored in model files."""

    @property
    def kind(self) -> str:
        """A `Literal` field that identifies the class in model files."""

    @property
    def inputs(self) -> dict[str, bool]:
        """Each feature that `predict_proba` reads, and whether it is categorical."""

    @property
    def state_count(self) -> int: ...

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Probabilities as (buildings, states). Every row of `frame` is a flooded building."""


@dataclass(frozen=True, eq=False, kw_only=True)
class FitInput:
    frame: pd.DataFrame  # the features of the flooded, labelled buildings
    states: np.ndarray
    state_labels: list[str]
    intensity: str  # a column of `frame`, or `EXTENT` if there is no intensity measure
    seed: int
    options: Mapping[str, Any] = field(default_factory=dict)
    by_class: bool = False  # fit each class of the "BS" column separately
    split_folds: Callable[[int], list[np.ndarray]]  # spatial folds, as positions in `frame`
    get_constraints: Callable[[], dict[str, int]]  # 1 or -1 for each monotonic feature
    progress: ProgressCallback

    @property
    def state_count(self) -> int:
        return len(self.state_labels)
