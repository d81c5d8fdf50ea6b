"""What a flood outline contains: buildings, residents and critical facilities, with no damage."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tsunami_core.features.scenario import STATUS_NAMES, ScenarioFeatures, Status
from tsunami_core.impact.totals import find_critical_uses
from tsunami_core.io.table import mark_synthetic
from tsunami_core.schema.intensity import EXTENT

_STATUS_RANKS = np.array([0, 2, 1, 1])  # by `Status`: wet, then unknown and outside, then dry


@dataclass(frozen=True, eq=False)
class Exposure:
    """Exact counts. The column names are those of `Impact.town`, plus `flooded_facilities`."""

    scenario_features: ScenarioFeatures
    critical_uses: tuple[str, ...] | None = None  # None detects them by name

    @cached_property
    def status(self) -> np.ndarray:
        return self.scenario_features.get_status(EXTENT)

    @cached_property
    def _is_facility(self) -> np.ndarray:
        use = self.scenario_features.site.get_labels("use")
        uses = find_critical_uses(use) if self.critical_uses is None else self.critical_uses
        return use.isin(uses).to_numpy()

    @cached_property
    def _counts(self) -> pd.DataFrame:
        """Each building's contribution to each total."""
        values = self.scenario_features.site.inventory.values
        is_wet = self.status == Status.WET
        columns = {"buildings": np.ones(len(is_wet), dtype=bool)}
        columns |= {name: self.status == status for status, name in enumerate(STATUS_NAMES)}
        if "occupants" in values:
            occupants = values["occupants"].to_numpy()
            columns |= {
                "residents": np.nan_to_num(occupants),
                "flooded_residents": np.nan_to_num(occupants) * is_wet,
                "no_occupants": np.isnan(occupants) & is_wet,
            }
        if self._is_facility.any():
            columns["facilities"] = self._is_facility
            columns["flooded_facilities"] = self._is_facility & is_wet
        return pd.DataFrame(columns)

    @cached_property
    def town(self) -> pd.Series:
        return self._counts.sum()

    def aggregate_by(self, role: str) -> pd.DataFrame:
        """The entries of `town` for each group, by descending `wet`. No label is the row ""."""
        labels = self.scenario_features.site.get_group_labels(role)
        table = self._counts.groupby(labels.cat.codes.to_numpy()).sum()
        names = np.array([*labels.cat.categories, ""], dtype=object)
        table.index = pd.Index(names[table.index], dtype="str")
        return table.sort_values("wet", ascending=False, kind="stable")

    def list_facilities(self) -> pd.DataFrame:
        """The critical facilities: wet ones, then unknown, then dry."""
        site = self.scenario_features.site
        rows = np.flatnonzero(self._is_facility)
        rows = rows[np.argsort(_STATUS_RANKS[self.status[rows]], kind="stable")]
        values = site.inventory.values.iloc[rows]
        return pd.DataFrame(
            {
                "id": values["id"],
                "name": values.get("name"),
                "use": site.get_labels("use").iloc[rows],
                "district": site.districts.iloc[rows],
                "status": self.status[rows],
            }
        )

    def build_building_table(self) -> pd.DataFrame:
        """The first columns of `prediction_table`, and the user's columns."""
        inventory = self.scenario_features.site.inventory
        table = pd.DataFrame({"id": inventory.values["id"]})
        table["status"] = pd.Categorical.from_codes(self.status, STATUS_NAMES)
        table["depth_m"] = np.nan
        return inventory.append_user_columns(
            mark_synthetic(table, self.scenario_features.synthetic)
        )
