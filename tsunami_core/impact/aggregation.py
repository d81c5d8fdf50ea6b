"""The columns of a table of totals, for any grouping of the buildings."""

from dataclasses import dataclass

import numpy as np

from tsunami_core.features.scenario import STATUS_NAMES, Status
from tsunami_core.i18n.rounding import round_table
from tsunami_core.impact.costs import Valuation
from tsunami_core.impact.ranges import Uncertainty, compute_range
from tsunami_core.prediction.result import Prediction

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class GroupAggregator:
    """Sums over the buildings of each group. Each column has one value for each group."""

    uncertainty: Uncertainty
    group_indices: np.ndarray  # of each building
    group_count: int

    @property
    def _prediction(self) -> Prediction:
        return self.uncertainty.prediction

    @property
    def _is_flooded(self) -> np.ndarray:
        return (self._prediction.status == Status.WET) | self._prediction.is_uncovered

    def count_statuses(self) -> Columns:
        flat_indices = self.group_indices * len(Status) + self._prediction.status
        flat_counts = np.bincount(flat_indices, minlength=self.group_count * len(Status))
        counts = flat_counts.reshape(self.group_count, -1)
        return {
            "buildings": counts.sum(axis=1),
            **dict(zip(STATUS_NAMES, counts.T, strict=True)),
            "flooded": self._sum_all_buildings(self._is_flooded).astype(int),
        }

    def sum_buildings(self) -> Columns:
        state_totals = self._sum_columns(self._prediction.probabilities)
        draws = self._simulate_totals()
        wet_counts = np.broadcast_to(state_totals.sum(axis=1, keepdims=True), (*draws.shape[:2], 1))
        state_draws = -np.diff(draws, axis=2, prepend=wet_counts, append=0)
        rounded = round_table(state_totals, self._prediction.scale.headline_state)
        return (
            _build_range_columns("state", 0, state_totals, np.round(state_draws))
            | _build_range_columns("at_least", 1, self._sum_exceedance(), np.round(draws))
            | _build_state_columns("whole", 0, rounded)
        )

    def sum_subset(self, name: str, mask: np.ndarray) -> Columns:
        """The exceedance totals of the buildings in `mask`, as the columns `{name}_k`."""
        return _build_state_columns(name, 1, self._sum_exceedance(mask))

    def sum_residents(self, occupants: np.ndarray) -> Columns:
        columns = _build_range_columns(
            "residents", 1, self._sum_exceedance(occupants), self._simulate_totals(occupants)
        )
        lacks_occupants = np.isnan(occupants) & self._is_flooded
        return columns | {
            "residents": self._sum_all_buildings(occupants),
            "flooded_residents": self._sum_all_buildings(occupants * self._is_flooded),
            "no_occupants": self._sum_all_buildings(lacks_occupants).astype(int),
        }

    def sum_costs(self, valuation: Valuation, ratios: np.ndarray) -> Columns:
        """The sum over thresholds of the loss ratio's increment × the value that exceeds it."""
        cost = np.zeros(self.group_count)
        draws = np.zeros(self.group_count)
        # `simulate_totals` reseeds on each call, so the terms share their draws.
        for values, term_ratios in valuation.split_values(ratios):
            base_cost = term_ratios[0] * self._sum_values(values)
            increments = np.diff(term_ratios)
            cost = cost + base_cost + self._sum_exceedance(values) @ increments
            draws = draws + base_cost + self._simulate_totals(values) @ increments
        low, high = compute_range(draws, cost)
        return {
            "cost": cost,
            "cost_low": low,
            "cost_high": high,
            "costed": self._count_wet(~np.isnan(valuation.values)),
            "no_value": self._count_wet(np.isnan(valuation.values)),
            "given_value": self._count_wet(valuation.has_given_value),
            "no_storeys": self._count_wet(valuation.has_assumed_storeys),
            "height_reduced": self._count_wet(valuation.height_factors < 1),
        }

    def select_worst_groups(self, max_groups: int, is_candidate: np.ndarray) -> np.ndarray:
        """The indices of the `max_groups` candidate groups with the most expected damage.

        A group's rank is its best at any threshold, so that the worst groups are selected
        whichever state is counted. Ties go to the greater total damage, then the larger group.
        """
        candidates = np.flatnonzero(is_candidate)
        totals = self._sum_exceedance()[candidates]
        ranks = np.argsort(np.argsort(-totals, axis=0, kind="stable"), axis=0)
        best_ranks = np.where(totals > 0, ranks, len(candidates)).min(axis=1)
        sizes = np.bincount(self.group_indices, minlength=self.group_count)[candidates]
        return candidates[np.lexsort((-sizes, -totals.sum(axis=1), best_ranks))[:max_groups]]

    def _sum_all_buildings(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` over each group's buildings of any status. NaN counts as 0."""
        return np.bincount(self.group_indices, np.nan_to_num(values), self.group_count)

    def _sum_values(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` over each group's wet buildings. NaN counts as 0."""
        wet_rows = self._prediction.wet_rows
        return np.bincount(
            self.group_indices[wet_rows], np.nan_to_num(values[wet_rows]), self.group_count
        ).astype(float)

    def _sum_columns(self, values: np.ndarray) -> np.ndarray:
        return np.column_stack([self._sum_values(column) for column in values.T])

    def _sum_exceedance(self, weights: np.ndarray | None = None) -> np.ndarray:
        exceedance = self._prediction.exceedance
        return self._sum_columns(exceedance if weights is None else exceedance * weights[:, None])

    def _count_wet(self, mask: np.ndarray) -> np.ndarray:
        return self._sum_values(mask).astype(int)

    def _simulate_totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        return self.uncertainty.simulate_totals(self.group_indices, self.group_count, weights)


def _build_state_columns(
    name: str, first_state: int, totals: np.ndarray, suffix: str = ""
) -> Columns:
    return {f"{name}_{state}{suffix}": column for state, column in enumerate(totals.T, first_state)}


def _build_range_columns(
    name: str, first_state: int, expected: np.ndarray, draws: np.ndarray
) -> Columns:
    low, high = compute_range(draws, expected)
    return (
        _build_state_columns(name, first_state, expected)
        | _build_state_columns(name, first_state, low + 0.0, "_low")  # -0.0 + 0.0 is 0.0
        | _build_state_columns(name, first_state, high + 0.0, "_high")
    )
