"""Encoding of features as a numeric matrix, fitted in training and reused in prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.schema.cells import normalize_label

MAX_CATEGORIES = 30
_MAX_MAGNITUDE = 1e30  # still finite as float32


@dataclass(frozen=True)
class ColumnEncoding:
    """One numeric column, or a one-hot column for each category (all zero if unseen)."""

    name: str
    categories: tuple[str, ...] | None = None  # by descending frequency; None if numeric
    fill: float = 0.0  # the training median, which replaces missing values
    centre: float = 0.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        check_invariant(
            np.isfinite([self.fill, self.centre, self.spread]).all() and self.spread > 0,
            f"column {self.name!r} needs a finite fill ({self.fill}) and centre ({self.centre}), "
            f"and a finite, positive spread ({self.spread})",
        )

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)


def get_category_indices(values: pd.Series, categories: tuple[str, ...]) -> np.ndarray:
    """The index of each value in `categories`, ignoring case; -1 if it is missing or absent."""
    index_by_label = {normalize_label(name): i for i, name in enumerate(categories)}
    indices = [
        index_by_label.get(normalize_label(name), -1) for name in values.dtype.categories.tolist()
    ]
    return np.array([*indices, -1])[values.array.codes]


@dataclass(frozen=True)
class FeatureEncoding:
    columns: tuple[ColumnEncoding, ...]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, scaled: bool = False) -> FeatureEncoding:
        """If `scaled`, center numeric columns on the median and divide them by the IQR."""
        return cls(tuple(_fit_column(str(name), values, scaled) for name, values in frame.items()))

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def inputs(self) -> dict[str, bool]:
        """Each feature, and whether it is categorical."""
        return {column.name: column.categories is not None for column in self.columns}

    def encode_frame(self, frame: pd.DataFrame, dtype: type = np.float32) -> np.ndarray:
        matrix: np.ndarray = np.zeros((len(frame), self.width), dtype=dtype)
        start = 0
        for column in self.columns:
            if column.categories is None:
                values = frame[column.name].to_numpy(dtype=float)
                imputed = np.where(np.isnan(values), column.fill, values)
                scaled = (imputed - column.centre) / column.spread
                matrix[:, start] = np.clip(scaled, -_MAX_MAGNITUDE, _MAX_MAGNITUDE)
            else:
                indices = get_category_indices(frame[column.name], column.categories)
                rows = np.flatnonzero(indices >= 0)
                matrix[rows, start + indices[rows]] = 1
            start += column.width
        return matrix


def _fit_column(name: str, values: pd.Series, scaled: bool) -> ColumnEncoding:
    if values.dtype == "category":
        codes, labels = values.array.codes, values.dtype.categories.tolist()
        counts = np.bincount(codes[codes >= 0], minlength=len(labels))
        order = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
        return ColumnEncoding(name, categories=tuple(labels[i] for i in order if counts[i]))
    valid_values = values.dropna().to_numpy()
    if not len(valid_values):
        return ColumnEncoding(name)
    q1, median, q3 = np.percentile(valid_values, [25, 50, 75]).tolist()
    if scaled:
        return ColumnEncoding(name, fill=median, centre=median, spread=q3 - q1 or 1.0)
    return ColumnEncoding(name, fill=median)
