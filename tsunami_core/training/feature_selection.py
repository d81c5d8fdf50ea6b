"""Automatic feature selection for the recommended model, with a reason for each exclusion."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.features.feature import ENCODES_POSITION, REPEATS_DEPTH, FeatureSettings
from tsunami_core.features.registry import FEATURES, get_lazy_feature_label
from tsunami_core.i18n.messages import LazyText, _, lazy_gettext
from tsunami_core.models.card import Recipe
from tsunami_core.models.encoding import MAX_CATEGORIES
from tsunami_core.schema.intensity import DEPTH, EXTENT
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text
from tsunami_core.training.data import TrainingData
lazy from tsunami_core.training.rank_correlation import RankedColumns, compute_rank_correlation

AUTOMATIC_PRESET = "automatic"  # the preset of a recipe whose features are selected at every fit

_MAX_SAMPLE_ROWS = 5_000
_MIN_VALID_FRACTION = 0.2
# Thresholds on the absolute Spearman correlation.
_MIN_DUPLICATE_CORRELATION = 0.995
_MIN_DEPTH_PROXY_CORRELATION = 0.98
_MIN_MONOTONIC_CORRELATION = 0.9
_MIN_PREDICTIVE_LAMBDA = 0.9  # Goodman and Kruskal's lambda
_INCREASING_FEATURES = tuple(name for name, feature in FEATURES.items() if feature.increases_damage)

_OUTCOME_REASON = lazy_gettext("its name says that it was recorded with the damage in view")
_LEAKAGE_REASON = lazy_gettext("it is nearly a copy of the observed damage")
_RECORD_REASON = lazy_gettext("it identifies or describes the record, not the building")
_LOCATION_REASON = LazyText(ENCODES_POSITION)
_DEPTH_PROXY_REASON = LazyText(REPEATS_DEPTH)
_EMPTY_REASON = lazy_gettext("it is nearly empty")
_CONSTANT_REASON = lazy_gettext("it is the same for all the buildings")
_FREE_TEXT_REASON = lazy_gettext("it is free text, or has too many different values")
# The keys are topics in `left_out.toml`.
_TOPIC_REASONS = {"outcome": _OUTCOME_REASON, "record": _RECORD_REASON, "place": _LOCATION_REASON}
_ROLE_REASONS = {
    "id": _RECORD_REASON,
    "name": _RECORD_REASON,
    "occupants": lazy_gettext("it describes the residents, not the building"),
} | dict.fromkeys(["x", "y", "wkt", "zone", "district"], _LOCATION_REASON)
_ROLES_WITHOUT_FEATURE = ("floor_area", "design_level")  # screened like the user's columns


@dataclass(frozen=True)
class FeatureSelection:
    features: tuple[str, ...]
    notes: tuple[LazyText, ...]  # the reason for each exclusion


def select_features(survey: TrainingData, settings: FeatureSettings) -> FeatureSelection:
    """Screen the registered features, then the user's columns. No held-out label is read."""
    scenario_features = survey.scenario_features
    inventory = scenario_features.site.inventory
    scenario_features.require_features([EXTENT])
    screener = _FeatureScreener(survey, settings)
    registered = [
        name for name in FEATURES if name != DEPTH and scenario_features.has_feature(name)
    ]
    role_columns = [
        inventory.roles[role] for role in _ROLES_WITHOUT_FEATURE if role in inventory.roles
    ]
    user_columns = [
        name for name in (*role_columns, *inventory.user_columns) if name not in (*FEATURES, EXTENT)
    ]
    selected = {} if screener.depth is None else {DEPTH: screener.depth}
    ranked = RankedColumns(len(screener.rows), 1 + len(registered) + len(user_columns))
    if screener.depth is not None:
        ranked.append_column(screener.depth)
    exclusions = {
        name: _ROLE_REASONS[role] for role, name in inventory.roles.items() if role in _ROLE_REASONS
    }
    for name in (*registered, *user_columns):
        reason = screener.find_exclusion_reason(name)
        reason = reason or _find_duplicate_reason(name, screener.get_sample(name), selected, ranked)
        if reason:
            exclusions[name] = reason
        else:
            selected[name] = screener.get_sample(name)
            ranked.append_column(selected[name])
    if not selected:
        raise make_no_features_error()
    return FeatureSelection(tuple(selected), _describe_exclusions(exclusions))


def make_no_features_error() -> InputError:
    return InputError(
        _(
            "Without depths, a model needs another feature of the buildings. Add a coastline, "
            "footprints, or a column such as the structure."
        ),
        "coastline",
        "footprints",
        Remedy("columns", "structure"),
    )


def get_monotonic_constraints(frame: pd.DataFrame, intensity: str) -> dict[str, int]:
    """The sign of each constrained feature's effect on damage.

    It is 1 for a feature with `increases_damage`. For a user column that is strongly correlated
    with `intensity`, it is the sign of the correlation.
    """
    sample = frame.iloc[:: len(frame) // _MAX_SAMPLE_ROWS + 1]
    correlations = {
        str(name): compute_rank_correlation(values, sample[intensity])
        for name, values in sample.items()
        if name not in FEATURES and intensity != EXTENT
    }
    user_constraints = {
        name: int(np.sign(correlation))
        for name, correlation in correlations.items()
        if abs(correlation) >= _MIN_MONOTONIC_CORRELATION
    }
    return dict.fromkeys(_INCREASING_FEATURES, 1) | user_constraints


def is_predictive_of(groups: pd.Series, values: pd.Series) -> bool:
    """Whether `groups` predict `values` with a lambda of at least `_MIN_PREDICTIVE_LAMBDA`.

    False if `values` is constant, or if the groups average fewer than about five rows.

    >>> structure, subtype = pd.Series(list("wwwr" * 5)), pd.Series(list("aabc" * 5))
    >>> is_predictive_of(subtype, structure), is_predictive_of(structure, subtype)
    (True, False)
    """
    value_codes = pd.factorize(values)[0]
    is_valid = value_codes >= 0
    group_codes = pd.factorize(pd.factorize(groups)[0][is_valid])[0]
    value_codes = value_codes[is_valid]
    if not value_codes.any() or group_codes.max() >= len(group_codes) / 5:
        return False
    pairs, pair_counts = np.unique(group_codes * len(values) + value_codes, return_counts=True)
    mode_counts = np.zeros(group_codes.max() + 1, dtype=int)
    np.maximum.at(mode_counts, pairs // len(values), pair_counts)
    error_count = len(value_codes) - mode_counts.sum()
    baseline_error_count = len(value_codes) - np.bincount(value_codes).max()
    return bool(error_count <= (1 - _MIN_PREDICTIVE_LAMBDA) * baseline_error_count)


def matches_topic(topic: str, header: str) -> bool:
    """Whether `header` contains a term that `left_out.toml` lists under `topic`.

    >>> [matches_topic("outcome", name) for name in ("RepairCost", "Pérdidas", "修理費", "glossy")]
    [True, True, True, False]
    """
    spaced_header = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    tokens = [normalize_text(token) for token in re.split(r"[\W_]+", spaced_header)]
    tokens += [token.rstrip("0123456789") for token in tokens]
    terms = _load_topic_terms(topic)
    if any(token in terms["words"] or token.startswith(terms["starts"]) for token in tokens):
        return True
    normalized_header = normalize_text(header)
    return any(substring in normalized_header for substring in terms["within"])


@cache
def _load_topic_terms(topic: str) -> dict[str, tuple[str, ...]]:
    return {
        match_type: tuple(map(normalize_text, entries))
        for match_type, entries in load_vocabulary("left_out")[topic].items()
    }


@dataclass(frozen=True, eq=False)
class _FeatureScreener:
    """Tests of single features on a fixed sample of the training rows."""

    survey: TrainingData
    settings: FeatureSettings
    _samples: dict[str, pd.Series] = field(default_factory=dict)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.sort(np.random.default_rng(0).permutation(self.survey.rows)[:_MAX_SAMPLE_ROWS])

    @cached_property
    def depth(self) -> pd.Series | None:
        return self.get_sample(DEPTH) if self.survey.scenario_features.has_feature(DEPTH) else None

    def get_sample(self, name: str) -> pd.Series:
        if name not in self._samples:
            values = self.survey.scenario_features.get_feature(name, self.settings)
            self._samples[name] = values.iloc[self.rows]
        return self._samples[name]

    @cached_property
    def _damage_targets(self) -> np.ndarray:
        """The state, then an indicator of each threshold that has ten rows on either side."""
        states = self.survey.codes[self.rows]
        is_at_least = states[:, None] >= np.arange(1, len(self.survey.scale))
        is_testable = np.minimum(is_at_least.sum(axis=0), (~is_at_least).sum(axis=0)) >= 10
        return np.asfortranarray(np.column_stack([states, is_at_least[:, is_testable]]), float)

    @cached_property
    def _unexplained_by_depth(self) -> np.ndarray | float:
        if self.depth is None:
            return 1.0
        return _compute_unexplained_variance(self.depth, self._damage_targets)

    def find_exclusion_reason(self, name: str) -> LazyText | None:
        """The reason to exclude the feature or user column `name`, or None."""
        scenario_features = self.survey.scenario_features
        if name in FEATURES and FEATURES[name].exclusion_reason:
            return LazyText(FEATURES[name].exclusion_reason)
        if name == "flux" and scenario_features.is_flux_upper_bound:
            return lazy_gettext("it is worked out from depth and velocity")
        if name == "RelativeValue":  # the value may have been assessed after the event
            header = scenario_features.site.inventory.roles["value"]
            if (
                matches_topic("outcome", header)
                or self._is_damage_proxy(self.get_sample(header))
                or self._is_damage_proxy(self.get_sample(name))
            ):
                return _LEAKAGE_REASON
        if name in FEATURES:
            return _find_degenerate_reason(self.get_sample(name))
        for topic, reason in _TOPIC_REASONS.items():
            if matches_topic(topic, name):
                return reason
        return _find_degenerate_reason(self.get_sample(name)) or self._find_content_reason(name)

    def _find_content_reason(self, name: str) -> LazyText | None:
        """The reason to exclude a user column because of what its values encode, or None."""
        values = self.get_sample(name)
        if values.dtype == "category" and _is_free_text(values):
            return _FREE_TEXT_REASON
        if self._is_damage_proxy(values):
            return _LEAKAGE_REASON
        if self._is_depth_proxy(values):
            return _DEPTH_PROXY_REASON
        if _is_row_counter(self.survey.scenario_features.get_feature(name, self.settings)):
            return _RECORD_REASON
        is_location = self._is_zone_proxy(values) or self._is_position_proxy(values)
        return _LOCATION_REASON if is_location and not matches_topic("distance", name) else None

    def _is_damage_proxy(self, values: pd.Series) -> bool:
        """Whether `values` explain the state, or one threshold, far better than depth does."""
        unexplained = _compute_unexplained_variance(values, self._damage_targets)
        limits = np.r_[0.2, np.full(len(unexplained) - 1, 0.15)]
        is_suspect = (unexplained < self._unexplained_by_depth / 2) | (unexplained < 0.01)
        return bool(((unexplained < limits) & is_suspect).any())

    def _is_depth_proxy(self, values: pd.Series) -> bool:
        if self.depth is None:
            return False
        if values.dtype == "category":
            depth_ranks = self.depth.rank().to_numpy()[:, None]
            return _compute_unexplained_variance(values, depth_ranks)[0] < 0.15
        return abs(compute_rank_correlation(values, self.depth)) >= _MIN_DEPTH_PROXY_CORRELATION

    def _is_zone_proxy(self, values: pd.Series) -> bool:
        """Whether each category lies in one zone, or each zone or district has one value."""
        site = self.survey.scenario_features.site
        zones, districts = site.zones.iloc[self.rows], site.districts.iloc[self.rows]
        return (
            (values.dtype == "category" and _is_determined_by(zones, values))
            or _is_determined_by(values, zones)
            or _is_determined_by(values, districts)
        )

    def _is_position_proxy(self, values: pd.Series) -> bool:
        """Whether `values` are linear in the coordinates, or categories of compact areas."""
        xy_m = self.survey.scenario_features.site.xy_m
        if xy_m is None:
            return False
        is_valid = values.notna().to_numpy() & np.isfinite(xy_m[self.rows, 0])
        xy_m, values = xy_m[self.rows][is_valid], values[is_valid]
        if len(xy_m) < 20 or not np.ptp(xy_m, axis=0).any():
            return False
        if values.dtype == "category":
            unexplained = _compute_unexplained_variance(values, xy_m)
            return np.average(unexplained, weights=xy_m.var(axis=0)) < 0.1
        # Each cluster has its own origin in `xy_m`, so each is centered separately.
        plane = self.survey.scenario_features.site.geometry.plane
        table = pd.DataFrame(np.column_stack([xy_m, values]))
        cluster_means = table.groupby(plane.cluster_indices[self.rows][is_valid]).transform("mean")
        centered = (table - cluster_means).to_numpy()
        coefficients = np.linalg.lstsq(centered[:, :2], centered[:, 2])[0]
        residuals = centered[:, 2] - centered[:, :2] @ coefficients
        return residuals.var() < 0.002 * values.var(ddof=0)


def _find_degenerate_reason(values: pd.Series) -> LazyText | None:
    if not len(values) or values.notna().mean() < _MIN_VALID_FRACTION:
        return _EMPTY_REASON
    return _CONSTANT_REASON if values.nunique() < 2 else None


def _find_duplicate_reason(
    name: str, values: pd.Series, selected: dict[str, pd.Series], ranked: RankedColumns
) -> LazyText | None:
    """`ranked` holds the columns of `selected`, in the same order."""
    is_duplicate = abs(ranked.compute_correlations(values)) >= _MIN_DUPLICATE_CORRELATION
    names = list(selected)
    for other_name in selected.keys() & {"BS", "Use"} if name not in FEATURES else ():
        is_duplicate[names.index(other_name)] |= is_predictive_of(selected[other_name], values)
    if not is_duplicate.any():
        return None
    label = get_lazy_feature_label(names[is_duplicate.argmax()])
    return lazy_gettext("it repeats '{name}'", name=label)


def _is_free_text(values: pd.Series) -> bool:
    counts = values.value_counts()
    frequent_counts = counts[counts >= 3].iloc[:MAX_CATEGORIES]
    return frequent_counts.sum() < 0.7 * counts.sum()


def _is_row_counter(values: pd.Series) -> bool:
    """Whether `values` are serial numbers, in file order or shuffled."""
    if values.dtype == "category":
        return False
    sample = values.dropna().to_numpy()[:_MAX_SAMPLE_ROWS]
    if not (sample % 1 == 0).all():
        return False
    is_consecutive = (np.diff(sample) == 1).mean() > 0.8
    is_unique = len(sample) >= 50 and len(np.unique(sample)) == len(sample)
    is_dense = np.ptp(sample) < 2 * len(values)
    is_increasing = (np.diff(sample) > 0).all()
    return is_consecutive or (is_unique and (is_dense or is_increasing))


def _is_determined_by(values: pd.Series, groups: pd.Series) -> bool:
    """Whether `values` vary only between `groups`, which must average at least five rows."""
    group_codes, value_codes = pd.factorize(groups)[0], pd.factorize(values)[0]
    is_valid = (group_codes >= 0) & (value_codes >= 0)
    group_codes, value_codes = group_codes[is_valid], value_codes[is_valid]
    group_count = np.count_nonzero(np.bincount(group_codes))
    if not 1 < group_count <= len(group_codes) / 5 or not np.ptp(value_codes):
        return False
    value_by_group = np.empty(group_codes.max() + 1, dtype=int)
    value_by_group[group_codes] = value_codes
    return bool((value_by_group[group_codes] == value_codes).all())


def _compute_unexplained_variance(values: pd.Series, targets: np.ndarray) -> np.ndarray:
    """For each column of `targets`, the fraction of its variance within bins of `values`.

    Missing values form one bin. The result is 1 if there are too few rows to estimate it.
    """
    if values.dtype != "category" and values.nunique() > 20:
        values = np.ceil(values.rank(pct=True) * np.clip(len(values) // 10, 2, 50))
    bins = pd.factorize(values, use_na_sentinel=False)[0]
    bin_sizes = np.bincount(bins)
    if len(bins) < max(2 * len(bin_sizes), 10):
        return np.ones(targets.shape[1])
    bin_means = np.column_stack([np.bincount(bins, target) / bin_sizes for target in targets.T])
    squared_errors = np.square(targets - bin_means[bins]).sum(axis=0)
    within_variance = squared_errors / (len(bins) - len(bin_sizes))
    variance = targets.var(axis=0, ddof=1)
    return np.divide(within_variance, variance, out=np.ones(len(variance)), where=variance > 0)


def _describe_exclusions(exclusions: dict[str, LazyText]) -> tuple[LazyText, ...]:
    return tuple(
        lazy_gettext(
            "'{name}' is left out: {reason}.", name=get_lazy_feature_label(name), reason=reason
        )
        for name, reason in exclusions.items()
    )


def resolve_automatic_features(recipe: Recipe, survey: TrainingData) -> Recipe:
    """`recipe` with features selected from `survey` if its preset is automatic, else unchanged."""
    if recipe.preset != AUTOMATIC_PRESET:
        return recipe
    selection = select_features(survey, recipe.settings)
    return replace(recipe, features=selection.features, notes=selection.notes)
