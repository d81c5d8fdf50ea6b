"""The model kinds as a scikit-learn classifier."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from tsunami_core.errors import InputError, check_choice
from tsunami_core.exposure.building_reader import recode_categories
from tsunami_core.exposure.damage_labels import DamageLabels, check_state_order, read_damage_labels
from tsunami_core.features.registry import FEATURES
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io.table import deduplicate_names
from tsunami_core.models.estimator import FitInput
from tsunami_core.models.kinds import DEFAULT_KIND, get_model_kind
from tsunami_core.models.parametric.fitting import check_states
from tsunami_core.runtime.progress import ignore_progress
from tsunami_core.schema.cells import parse_labels, parse_numbers
from tsunami_core.schema.intensity import DEPTH, EXTENT, INTENSITIES
from tsunami_core.schema.roles import assign_roles
from tsunami_core.schema.scales import DamageScale
from tsunami_core.schema.taxonomy import parse_structure_class
from tsunami_core.training.feature_selection import get_monotonic_constraints
from tsunami_core.training.fitting import make_curve_error
from tsunami_core.training.splitters import split_spatially


class DamageClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of ordered damage states, fitted as `train` fits a model.

    `X` is a DataFrame. Each column except a geometry is a feature: numeric columns are numbers,
    the others are categories, and both may have missing values. A building with an intensity of 0
    is in the first state by rule. `y` holds integers that ascend with damage, an ordered
    Categorical, or labels with a known order such as "DS2" or "minor". Give integers to
    scikit-learn's `cross_val_predict`, which renumbers labels alphabetically.

    Parameters
    ----------
    kind
        As in `make_recipe`.
    intensity
        The column of `X` that holds the depth, or another intensity measure. None if there is
        none: every row is then a flooded building, and `kind` must not be a curve.
    options
        For the forests, parameters of scikit-learn's estimator, such as `n_estimators`.
    random_state
        The seed.

    Attributes
    ----------
    classes_
        The labels in sorted order, which is the order of the columns of `predict_proba`.
    states_
        The labels from least to most damage.
    estimator_
        The fitted `DamageEstimator`.

    Examples
    --------
    >>> from tsunami_core import DATA
    >>> survey = pd.read_csv(DATA / "templates" / "survey.csv")
    >>> X = survey[["depth_m", "structure", "floors"]]
    >>> classifier = DamageClassifier("ordinal", intensity="depth_m").fit(X, survey["damage"])
    >>> classifier.predict(X[:1]).tolist()
    ['washed away']
    """

    def __init__(
        self,
        kind: str = DEFAULT_KIND,
        intensity: str | None = "depth",
        options: Mapping[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.kind = kind
        self.intensity = intensity
        self.options = options
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the flooded rows that have a label.

        `groups` holds each row's zone. With it the recommended model calibrates itself on held-out
        zones, and without it on random folds.
        """
        model_kind = get_model_kind(self.kind)
        if self.intensity is None and model_kind.curve_method:
            raise make_curve_error(model_kind)
        symbol = EXTENT if self.intensity is None else DEPTH
        check_consistent_length(X, y, groups)
        self._learn_columns(X)
        frame, labels = self._build_frame(X), pd.Series(y)
        self.states_ = np.array(order_states(labels))
        self.classes_ = np.sort(self.states_)
        states = pd.Index(self.states_).get_indexer(labels)
        is_used = (states >= 0) & (self._get_intensity(frame) > 0)
        frame, states = frame[is_used], states[is_used]
        scale = DamageScale(tuple(map(str, self.states_)))
        check_states(states, scale.labels, bool(model_kind.curve_method))
        check_state_order(
            DamageLabels(scale, states, is_order_assumed=labels.dtype != "category"),
            self._get_intensity(frame),
        )
        if model_kind.curve_method == "binned" and frame.shape[1] > 1:
            message = _("Binned curves take one intensity measure and no other column.")
            raise InputError(message, "kind", value=self.kind)
        zones = (
            np.full(len(X), -1) if groups is None else pd.factorize(pd.Series(groups), sort=True)[0]
        )

        def split_folds(max_folds: int) -> list[np.ndarray]:
            rows = np.arange(len(frame))
            return list(
                split_spatially(rows, zones[is_used], None, self.random_state, max_folds).folds
            )

        data = FitInput(
            frame=frame,
            states=states,
            state_labels=scale.labels,
            intensity=symbol,
            seed=self.random_state,
            options=self.options or {},
            split_folds=split_folds,
            get_constraints=lambda: get_monotonic_constraints(frame, symbol),
            progress=ignore_progress,
        )
        self.estimator_ = model_kind.fit_estimator(data)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Probabilities as (buildings, `classes_`). NaN where the intensity is missing."""
        check_is_fitted(self, "estimator_")
        frame = self._build_frame(X)
        intensity = self._get_intensity(frame)
        probabilities = np.full((len(frame), len(self.states_)), np.nan)
        probabilities[intensity == 0] = np.eye(len(self.states_))[0]
        probabilities[intensity > 0] = self.estimator_.predict_proba(frame[intensity > 0])
        return probabilities[:, np.argsort(self.states_)]

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The most probable label. For totals, sum `predict_proba` instead."""
        probabilities = self.predict_proba(X)
        if missing_count := int(np.isnan(probabilities[:, 0]).sum()):
            raise InputError(
                _(
                    "'{name}' is missing or negative in {count} "
                    "{count|row, so it has|rows, so they have} no state.",
                    name=self.intensity,
                    count=missing_count,
                ),
                "X",
            )
        return self.classes_[probabilities.argmax(axis=1)]

    def _get_intensity(self, frame: pd.DataFrame) -> np.ndarray:
        return np.ones(len(frame)) if self.intensity is None else frame[DEPTH].to_numpy()

    def _learn_columns(self, X: pd.DataFrame) -> None:
        _check_is_frame(X)
        headers = [header for header, dtype in X.dtypes.items() if dtype.name != "geometry"]
        if self.intensity is not None:
            check_choice(self.intensity, headers, "intensity")
        covariates = [header for header in headers if header != self.intensity]
        # The recommended model treats some features, such as the structure, by their symbols.
        role_symbols = {
            f.role: name for name, f in FEATURES.items() if f.role and name not in INTENSITIES
        }
        roles = assign_roles(list(map(str, covariates)), {}, role_symbols)
        symbols = {header: role_symbols[role] for role, header in roles.items()}
        names = deduplicate_names(
            [DEPTH, *(symbols.get(header, str(header)) for header in covariates)]
        )
        self._names: dict[Hashable, str] = dict(zip(covariates, names[1:], strict=True))
        if self.intensity is not None:
            self._names = {self.intensity: DEPTH} | self._names
        self._categorical = {
            header for header in covariates if not pd.api.types.is_numeric_dtype(X[header])
        }
        self.feature_names_in_ = np.array(X.columns, dtype=object)
        self.n_features_in_ = X.shape[1]

    def _build_frame(self, X: pd.DataFrame) -> pd.DataFrame:
        _check_is_frame(X)
        frame = pd.DataFrame(index=pd.RangeIndex(len(X)))
        for header, name in self._names.items():
            if header not in X:
                raise InputError(
                    _(
                        "The buildings have no column '{name}'. Their columns are: {columns}.",
                        name=header,
                        columns=format_list(X.columns, 40),
                    ),
                    "X",
                    value=header,
                )
            if header not in self._categorical:
                frame[name] = _parse_numeric(X[header])
                continue
            frame[name] = parse_labels(X[header])
            if name == "BS":
                frame[name] = recode_categories(
                    frame[name], lambda text: parse_structure_class(text) or text
                )
        return frame


def order_states(labels: pd.Series) -> list:
    """The distinct `labels` from least to most damage."""
    distinct = labels.dropna().drop_duplicates()
    is_ordered = labels.dtype == "category" and labels.cat.ordered
    if is_ordered or pd.api.types.is_numeric_dtype(distinct.astype(object).infer_objects()):
        return distinct.sort_values().tolist() if is_ordered else sorted(distinct)
    codes = read_damage_labels(distinct.astype("str").astype("category")).codes
    if (codes < 0).any():
        raise InputError(_("y has missing values. Leave out the rows that were not surveyed."), "y")
    return distinct.iloc[np.argsort(codes, kind="stable")].tolist()


def _check_is_frame(X: object) -> None:
    if not isinstance(X, pd.DataFrame):
        raise InputError(
            _("X must be a DataFrame. In a Pipeline, call set_output(transform='pandas')."),
            "X",
            value=type(X).__name__,
        )


def _parse_numeric(column: pd.Series) -> np.ndarray:
    numbers = parse_numbers(column)
    if numbers.is_invalid.any():
        raise InputError(
            _("The model needs numbers in column '{name}', which holds text.", name=column.name),
            "X",
            value=column.name,
        )
    return numbers.values
