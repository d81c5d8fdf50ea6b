"""The design matrix of the recommended model.

Its columns have comparable scales, so that one penalty suits them all and no outlier dominates.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tsunami_core.io.stored_fields import StoredArray, check_invariant
from tsunami_core.models.encoding import ColumnEncoding, FeatureEncoding, get_category_indices
from tsunami_core.models.training_domain import (
    QUANTILE_LEVELS,
    compute_normal_scores,
    compute_quantiles,
)
from tsunami_core.schema.intensity import EXTENT

_MIN_DEPTH_M = 1e-3
_IMPUTATION_COUNT = 8
_REFERENCE_STRUCTURE = "wood"
_STRONGER_STRUCTURES = ("RC", "steel")


@dataclass(frozen=True, eq=False)
class DesignEncoding:
    """Columns of ln intensity, the normal score of each numeric feature, then one-hot categories.

    An unseen category is encoded as the training frequencies. So is a missing one, except in
    `often_blank`, where it is all zeros; a missing number has the score 0. Only models of format
    version 1 meet missing values here, since later ones impute them first.

    If `intensity` is `EXTENT`, the first column is 0 and is read from no feature.
    """

    intensity: str
    numbers: tuple[str, ...]  # the numeric features besides `intensity`
    quantiles: StoredArray  # as (`numbers`, `QUANTILE_LEVELS`)
    classes: FeatureEncoding  # of the categorical features
    mixes: dict[str, tuple[float, ...]]  # the training frequency of each category, by feature
    often_blank: tuple[str, ...] = ()  # categorical features with a level fitted to missing values
    imputes_missing: bool = False
    orders_structures: bool = False  # wood is all zeros, so that signs can bound RC and steel

    def __post_init__(self) -> None:
        expected_shape = (len(self.numbers), len(QUANTILE_LEVELS))
        check_invariant(
            self.quantiles.shape == expected_shape,
            f"quantiles has shape {self.quantiles.shape}, but {expected_shape} is expected",
        )
        check_invariant(np.isfinite(self.quantiles).all(), "quantiles has non-finite values")
        check_invariant(
            all(self.classes.inputs.values()),
            f"classes must have only categorical inputs, but has {self.classes.inputs}",
        )
        names = [self.intensity, *self.numbers, *(column.name for column in self.classes.columns)]
        check_invariant(len(set(names)) == len(names), f"the features {names} have duplicates")
        for column in self.classes.columns:
            frequencies = self.mixes.get(column.name, [np.nan])
            check_invariant(
                len(frequencies) == column.width and np.isfinite(frequencies).all(),
                f"mixes[{column.name!r}] must have {column.width} finite values",
            )

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, intensity: str) -> DesignEncoding:
        categorical = frame.select_dtypes("category")
        numeric = frame.drop(columns=[intensity, *categorical.columns], errors="ignore")
        encoding = FeatureEncoding.from_frame(categorical)
        frequencies = {}
        for column in encoding.columns:
            one_hot = FeatureEncoding((column,)).encode_frame(categorical, float)
            frequencies[column.name] = tuple(one_hot.mean(axis=0).tolist())
        return cls(
            intensity=intensity,
            numbers=tuple(numeric.columns),
            quantiles=compute_quantiles(numeric),
            classes=encoding,
            mixes=frequencies,
            imputes_missing=True,
            orders_structures=True,
        )

    @property
    def inputs(self) -> dict[str, bool]:
        names = [name for name in (self.intensity, *self.numbers) if name != EXTENT]
        return dict.fromkeys(names, False) | self.classes.inputs

    @property
    def column_features(self) -> list[str]:
        """The source feature of each column of the matrix."""
        one_hot = [column.name for column in self.classes.columns for _i in range(column.width)]
        return [self.intensity, *self.numbers, *one_hot]

    def get_column_constraints(self, constraints: Mapping[str, int]) -> np.ndarray:
        """The monotonic constraint of each column: 1, -1 or 0. `constraints` is by feature."""
        signs = [1, *(constraints.get(name, 0) for name in self.numbers)]
        for column in self.classes.columns:
            categories = column.categories or ()
            signs += [
                -1 if column.name == "BS" and name in _STRONGER_STRUCTURES else 0
                for name in categories
            ]
        return np.array(signs)

    def select_features(self, names: Collection[str]) -> DesignEncoding:
        is_selected = np.array([name in names for name in self.numbers], dtype=bool)
        return replace(
            self,
            numbers=tuple(name for name in self.numbers if name in names),
            quantiles=self.quantiles[is_selected],
            classes=FeatureEncoding(tuple(c for c in self.classes.columns if c.name in names)),
            mixes={name: mix for name, mix in self.mixes.items() if name in names},
        )

    def iterate_imputations(
        self, matrix: np.ndarray, is_missing: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Copies of `matrix` with its missing values set to a Latin hypercube of training values.

        `is_missing` has a column for each of `inputs`. All rows get the same values, so a
        building's prediction does not depend on the others.
        """
        indices = {name: index for index, name in enumerate(self.inputs)}
        is_filled = np.zeros(matrix.shape, dtype=bool)  # the intensity is never imputed
        is_filled[:, 1:] = is_missing[:, [indices[name] for name in self.column_features[1:]]]
        for fill_values in self._encoded_imputations:
            yield np.where(is_filled, fill_values, matrix)

    @cached_property
    def _encoded_imputations(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        levels = (np.arange(_IMPUTATION_COUNT) + 0.5) / _IMPUTATION_COUNT
        columns: dict[str, object] = {self.intensity: np.ones(_IMPUTATION_COUNT)}
        for name, quantiles in zip(self.numbers, self.quantiles, strict=True):
            columns[name] = np.quantile(quantiles, rng.permutation(levels), method="nearest")
        for column in self.classes.columns:
            indices = np.full(_IMPUTATION_COUNT, -1)
            if column.categories:
                cumulative = np.cumsum(self.mixes[column.name])
                indices = np.searchsorted(cumulative, rng.permutation(levels) * cumulative[-1])
            columns[column.name] = pd.Categorical.from_codes(indices, column.categories or ())
        return self.encode_frame(pd.DataFrame(columns))

    def encode_frame(self, frame: pd.DataFrame) -> np.ndarray:
        intensity = np.ones(len(frame)) if self.intensity == EXTENT else frame[self.intensity]
        return np.column_stack(
            [
                np.log(np.maximum(np.asarray(intensity, dtype=float), _MIN_DEPTH_M)),
                compute_normal_scores(frame, self.numbers, self.quantiles),
                *(self._encode_categories(column, frame) for column in self.classes.columns),
            ]
        )

    def _encode_categories(self, column: ColumnEncoding, frame: pd.DataFrame) -> np.ndarray:
        values = frame[column.name]
        lookup_table = np.vstack([np.eye(column.width), self.mixes[column.name]])
        matrix = lookup_table[get_category_indices(values, column.categories or ())]
        if column.name == "BS" and self.orders_structures:
            categories = np.array(column.categories, dtype=str)
            matrix[:, categories == _REFERENCE_STRUCTURE] = 0
            # An ordered class that training lacked is treated as wood, which keeps the order.
            ordered = (_REFERENCE_STRUCTURE, *_STRONGER_STRUCTURES)
            unseen = tuple(name for name in ordered if name not in categories)
            matrix[get_category_indices(values, unseen) >= 0] = 0
        if column.name in self.often_blank:
            matrix[values.isna().to_numpy()] = 0
        return matrix


def impute_randomly(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Fill each missing value with a random observed one, so that no fit can detect it.

    Surveys often lack the attributes of destroyed buildings, which would reveal the outcome.
    """
    frame = frame.copy(deep=False)
    for name, values in frame.items():
        is_missing = values.isna().to_numpy()
        if is_missing.any() and not is_missing.all():
            sources = np.arange(len(frame))
            sources[is_missing] = rng.choice(sources[~is_missing], is_missing.sum())
            frame[name] = values.array[sources]
    return frame
