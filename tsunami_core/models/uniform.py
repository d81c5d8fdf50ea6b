"""The estimator that stands for no model: every state is equally probable."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class UniformEstimator:
    state_count: int
    kind: Literal["uniform"] = "uniform"

    @property
    def inputs(self) -> dict[str, bool]:
        return {}

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return np.full((len(frame), self.state_count), 1 / self.state_count)
