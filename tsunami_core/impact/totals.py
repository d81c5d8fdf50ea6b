"""Totals for the whole inventory and by group, as sums of probabilities over flooded buildings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tsunami_core.features.scenario import Status
from tsunami_core.features.site import SiteFeatures
from tsunami_core.impact.aggregation import GroupAggregator
from tsunami_core.impact.costs import Costs, Valuation, compute_default_storeys, compute_valuation
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.schema import vocabulary
from tsunami_core.schema.intensity import DEPTH, EXTENT

_MAX_GROUPS = 2000  # the least damaged groups beyond this are pooled
_POOLED_LABEL = "(pooled)"  # a user's group may have this name too; `pooled_groups` marks the row
_STATUS_RANK = {Status.WET: 0, Status.UNKNOWN: 1, Status.OUTSIDE: 1, Status.DRY: 2}


@dataclass(frozen=True, eq=False)
class Impact:
    """Expected totals with 80% ranges, from `Study.impact`.

    Attributes
    ----------
    town
        A Series of totals for the whole inventory, where k is a state's index:

        - `buildings`, `wet`, `dry`, `unknown`, `outside`: the counts, in all and by status.
        - `flooded`: `wet`, plus the flooded buildings that the curves have no class for, whose
          status is unknown. Damage and cost cover only the wet buildings.
        - `state_k` (k ≥ 0), `at_least_k` (k ≥ 1): the expected number of buildings in state k,
          and in state k or worse.
        - `whole_k`: `state_k` rounded to integers that sum to `wet`.
        - `assumed_k`: the part of `at_least_k` with an assumed structure, if any was assumed.
        - `unusual_k`: the part of `at_least_k` that is unlike the training data, if the model
          has a summary of that data.
        - `residents`, `flooded_residents`, `residents_k`: the occupants of all buildings, of the
          `flooded` ones, and the expected occupants of those in state k or worse. `no_occupants`
          is the number of `flooded` buildings with no count. They need an occupants column.
        - `cost`: the expected repair cost. It covers `costed` wet buildings, and omits `no_value`.
          Of the `costed`, `given_value` take their value from the value column, `no_storeys`
          rest on `default_storeys`, and `height_reduced` cost less under the height rule (see
          `Costs`). They need `ratios`.

        `state_k`, `at_least_k`, `residents_k` and `cost` also have the suffixes `_low` and
        `_high`, for the 10th and 90th percentiles.
    prediction
        The prediction that is summed.
    uncertainty
        The error model. Its `description` says what the ranges include.
    costs, currency
        The cost settings, and the label of all amounts.
    default_storeys
        The storeys assumed for a building that has none: the median of the inventory, else 1.
    reference_site
        The site whose inventory gives `default_storeys`; by default, that of `prediction`.
    values
        Each building's value; NaN where it is unknown.
    ratios
        The loss ratio of each state. None if the scale has none or no building has a value.
    losses
        Each building's expected repair cost. None if `ratios` is None.

    Examples
    --------
    >>> from tsunami_core import open_study
    >>> buildings = pd.DataFrame({"depth_m": [0.0, 3.0, 6.0], "structure": "wood"})
    >>> totals = open_study(buildings).impact().town
    >>> totals[["wet", "at_least_5", "at_least_5_low", "at_least_5_high"]].round(1).tolist()
    [2.0, 1.7, 1.0, 2.0]
    """

    uncertainty: Uncertainty
    costs: Costs
    reference_site: SiteFeatures | None = None

    @property
    def prediction(self) -> Prediction:
        return self.uncertainty.prediction

    @cached_property
    def default_storeys(self) -> float:
        site = self.reference_site
        return compute_default_storeys(
            self.prediction.scenario_features.site if site is None else site
        )

    @cached_property
    def _valuation(self) -> Valuation:
        return compute_valuation(self.prediction, self.costs, self.default_storeys)

    @property
    def values(self) -> np.ndarray:
        return self._valuation.values

    @cached_property
    def ratios(self) -> np.ndarray | None:
        loss_ratios = self.costs.get_loss_ratios(self.prediction.scale)
        if loss_ratios is None or not np.isfinite(self.values).any():
            return None
        return np.array(loss_ratios.ratios)

    @property
    def currency(self) -> str:
        return self.costs.get_currency(self.prediction.scenario_features.site)

    @cached_property
    def losses(self) -> np.ndarray | None:
        if self.ratios is None:
            return None
        cost = sum(
            values * (self.prediction.probabilities @ ratios)
            for values, ratios in self._valuation.split_values(self.ratios)
        )
        return np.where(self.prediction.status == Status.DRY, 0.0, cost)

    @cached_property
    def town(self) -> pd.Series:
        return self._build_table(np.zeros(len(self.values), dtype=int), [""]).iloc[0]

    def aggregate_by(self, role: str) -> pd.DataFrame:
        """The entries of `town` as columns, with one row for each group.

        `role` is "district", "zone", "structure" or "use". Buildings with no label are in the
        row "". `whole_k` is rounded so that both rows and columns sum to their totals, and the
        groups keep their order at the scale's headline state.

        Of more than 2,000 groups, those with the least expected damage are pooled in the row
        "(pooled)". The column `pooled_groups` then holds their number, and 0 in the other rows.
        """
        labels = self.prediction.scenario_features.site.get_group_labels(role)
        names = [*labels.cat.categories, _POOLED_LABEL, ""]
        pooled_code = len(names) - 2
        codes = labels.cat.codes.to_numpy(int) % len(names)  # maps the code -1 to ""
        is_pooled = self._find_pooled_groups(codes, len(names))
        row_codes, group_indices = np.unique(
            np.where(is_pooled[codes], pooled_code, codes), return_inverse=True
        )
        table = self._build_table(group_indices, [names[code] for code in row_codes])
        if is_pooled.any():
            table["pooled_groups"] = np.where(row_codes == pooled_code, is_pooled.sum(), 0)
        return table

    def _find_pooled_groups(self, codes: np.ndarray, code_count: int) -> np.ndarray:
        """A mask of the groups beyond `_MAX_GROUPS`. The last code, for no label, is exempt."""
        is_pooled = np.bincount(codes, minlength=code_count) > 0
        is_pooled[-1] = False
        if is_pooled.sum() <= _MAX_GROUPS:
            return np.zeros(code_count, dtype=bool)
        aggregator = GroupAggregator(self.uncertainty, codes, code_count)
        is_pooled[aggregator.select_worst_groups(_MAX_GROUPS, is_pooled)] = False
        return is_pooled

    def _build_table(self, group_indices: np.ndarray, names: list[str]) -> pd.DataFrame:
        prediction = self.prediction
        aggregator = GroupAggregator(self.uncertainty, group_indices, len(names))
        columns = aggregator.count_statuses() | aggregator.sum_buildings()
        if prediction.is_assumed.any():
            columns |= aggregator.sum_subset("assumed", prediction.is_assumed)
        if prediction.outlier_reasons is not None:
            columns |= aggregator.sum_subset("unusual", prediction.outlier_reasons.codes >= 0)
        occupants = prediction.scenario_features.site.inventory.values.get("occupants")
        if occupants is not None:
            columns |= aggregator.sum_residents(occupants.to_numpy())
        if self.ratios is not None:
            columns |= aggregator.sum_costs(self._valuation, self.ratios)
        return pd.DataFrame(columns, index=pd.Index(names, dtype="str"))

    def rank_facilities(self, state: int, uses: tuple[str, ...] | None = None) -> pd.DataFrame:
        """Critical facilities: wet ones by descending P(damage ≥ `state`), unknown, then dry."""
        prediction, site = self.prediction, self.prediction.scenario_features.site
        prediction.scale.check_threshold(state)
        use = site.get_labels("use")
        rows = np.flatnonzero(use.isin(find_critical_uses(use) if uses is None else uses))
        values = site.inventory.values.iloc[rows]
        intensity = prediction.model.intensity
        measure = prediction.scenario_features.intensities.get(
            DEPTH if intensity == EXTENT else intensity
        )
        table = pd.DataFrame(
            {
                "id": values["id"],
                "name": values.get("name"),
                "use": use.iloc[rows],
                "district": site.districts.iloc[rows],
                "status": prediction.status[rows],
                "intensity": measure.values[rows] if measure else np.nan,
                "probability": prediction.exceedance[rows, state - 1],
                "damage_probability": prediction.exceedance[rows, 0],
            }
        )
        rank = table["status"].map(_STATUS_RANK)
        order = np.lexsort((-table["damage_probability"], -table["probability"], rank))
        return table.iloc[order]

    def compute_depth_class_bounds(self, state: int) -> tuple[float, float] | None:
        """`Prediction.expected(state)` with every depth class at its lower and its upper bound."""
        prediction, scenario_features = self.prediction, self.prediction.scenario_features
        depth = scenario_features.intensities.get(DEPTH)
        # Inspections already correct for depth errors, so the bounds would not enclose the total.
        if depth is None or depth.bounds is None or prediction.is_inspected is not None:
            return None
        if prediction.model.intensity == EXTENT:
            return None

        def compute_total(depth_m: np.ndarray) -> float:
            # The event is unchanged, so the file's columns that describe it remain valid.
            features = replace(
                scenario_features.with_depth(depth_m),
                is_surveyed_event=scenario_features.is_surveyed_event,
            )
            bounded = predict_damage(prediction.model, features, prediction.assumptions)
            return bounded.expected(state)

        return compute_total(depth.bounds[0]), compute_total(depth.bounds[1])


def is_named_group(groups: pd.DataFrame) -> np.ndarray:
    """A mask of the rows of `Impact.aggregate_by` other than the unlabelled and the pooled one."""
    return (groups.index != "") & (np.asarray(groups.get("pooled_groups", 0)) == 0)


def rank_groups(groups: pd.DataFrame, state: int) -> pd.DataFrame:
    """The named rows of `Impact.aggregate_by`, by descending count at `state` or worse."""
    return groups[is_named_group(groups)].sort_values(
        f"at_least_{state}", ascending=False, kind="stable"
    )


def find_critical_uses(use: pd.Series) -> list[str]:
    return [name for name in use.cat.categories if vocabulary.lookup_term("facility", name)]
