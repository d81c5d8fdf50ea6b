"""Repair cost: each building's value times the loss ratio of its state."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.features.site import SiteFeatures
from tsunami_core.i18n.messages import _
from tsunami_core.prediction.result import Prediction
from tsunami_core.resources import DATA
from tsunami_core.schema.intensity import DEPTH, DEPTH_SYMBOLS
from tsunami_core.schema.scales import MLIT, DamageScale
from tsunami_core.schema.units import split_header

_STOREY_HEIGHT_M = 3.0
_HOUSE_STOREYS = 2  # the height of the buildings that the MLIT loss ratios describe
_COLLAPSE_STATE = 5  # on the MLIT scale
_CURRENCIES = {"$": "$", "円": "JPY", "千円": "JPY", "万円": "JPY", "百万円": "JPY", "yen": "JPY"}


@dataclass(frozen=True)
class LossRatios:
    scale: DamageScale
    ratios: tuple[float, ...]  # repair cost as a fraction of value, for each state

    def __post_init__(self) -> None:
        ratios = np.array(self.ratios, dtype=float)
        is_monotonic = (np.diff(ratios, prepend=0, append=1) >= 0).all()
        if len(ratios) != len(self.scale) or not is_monotonic:
            raise InputError(
                _(
                    "Give each damage state a loss ratio from 0 to 1 that never falls as damage "
                    "grows."
                ),
                "ratios",
                value=self.ratios,
            )


@dataclass(frozen=True)
class Costs:
    """The settings for repair costs.

    Parameters
    ----------
    currency
        A label; no amounts are converted. By default, the unit in the value column's header.
    unit_cost
        The value of 1 m² of floor area, for buildings that have no value. With 0, those
        buildings are omitted from the cost and counted. A missing floor area is footprint
        area × storeys, and missing storeys are the inventory's median, or 1 if it has none.
    ratios
        A `LossRatios` for each damage scale. The MLIT scale defaults to `published_ratios`.
        Other scales have no cost without one. On the MLIT scale, the ratios below collapse are
        multiplied by min(1, max(2, flooded storeys) ÷ storeys), with 3 m to a storey.

    Examples
    --------
    >>> from tsunami_core import open_study
    >>> buildings = pd.DataFrame({"depth_m": [2.0], "floor_area_m2": [100.0]})
    >>> impact = open_study(buildings).changed(costs=Costs("USD", unit_cost=1500)).impact()
    >>> impact.values.tolist(), impact.currency
    ([150000.0], 'USD')
    """

    currency: str = ""
    unit_cost: float = 0.0
    ratios: tuple[LossRatios, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.unit_cost < np.inf:
            raise InputError(_("The cost for each square metre cannot be negative."))

    def get_loss_ratios(self, scale: DamageScale) -> LossRatios | None:
        """The entry of `ratios` for `scale`; else `published_ratios` for MLIT; else None."""
        candidates: Sequence[LossRatios] = (*self.ratios, published_ratios())
        return next((ratios for ratios in candidates if ratios.scale == scale), None)

    def get_currency(self, site: SiteFeatures) -> str:
        unit = split_header(site.inventory.roles.get("value", ""), "money")[1] or ""
        return self.currency or _CURRENCIES.get(unit, unit.upper())


@cache
def published_ratios() -> LossRatios:
    """Return the default loss ratios of the MLIT scale.

    Each is the midpoint of a range in Goda et al. 2021, whose last range covers two states.

    Returns
    -------
    LossRatios
        Its `ratios` hold the repair cost as a fraction of value, for each state of its `scale`.

    Examples
    --------
    >>> published_ratios().ratios
    (0.0, 0.065, 0.2, 0.4, 0.75, 1.0, 1.0)
    """
    table = pd.read_csv(DATA / "curves" / "loss_ratios.csv")
    midpoints = ((table["ratio_min"] + table["ratio_max"]) / 2).round(6).tolist()
    return LossRatios(MLIT, (0.0, *midpoints, midpoints[-1]))


@dataclass(frozen=True, eq=False)
class Valuation:
    """The inputs of the repair cost. Each array has one entry for each building."""

    values: np.ndarray  # NaN where unknown
    height_factors: np.ndarray  # the multiplier of the loss ratios below collapse
    has_given_value: np.ndarray  # True where the value is from the value column
    has_assumed_storeys: np.ndarray  # True where the value or height factor uses the default

    def split_values(self, ratios: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """(values, loss ratios) pairs whose costs sum to the cost under the height rule."""
        terms = [(self.values * self.height_factors, ratios)]
        if (self.height_factors < 1).any():
            collapse_ratios = np.where(np.arange(len(ratios)) >= _COLLAPSE_STATE, ratios, 0.0)
            terms.append((self.values * (1 - self.height_factors), collapse_ratios))
        return terms


def compute_default_storeys(site: SiteFeatures) -> float:
    """The storeys of a building that has none: the inventory's median, else 1."""
    storeys = _get_numbers(site, "floors")
    return 1.0 if np.isnan(storeys).all() else float(np.nanmedian(storeys))


def compute_valuation(prediction: Prediction, costs: Costs, default_storeys: float) -> Valuation:
    """A value is from the value column, else floor area × `costs.unit_cost`, else NaN."""
    site = prediction.scenario_features.site
    storeys = _get_numbers(site, "floors")
    lacks_storeys = np.isnan(storeys)
    storeys = np.where(lacks_storeys, default_storeys, storeys)

    given_values, floor_area_m2 = _get_numbers(site, "value"), _get_numbers(site, "floor_area")
    has_given_value = ~np.isnan(given_values)
    uses_storeys = ~has_given_value & np.isnan(floor_area_m2)
    if costs.unit_cost and site.has_feature("FA"):
        floor_area_m2 = np.where(uses_storeys, site.area_m2 * storeys, floor_area_m2)
    values = np.where(has_given_value, given_values, floor_area_m2 * (costs.unit_cost or np.nan))

    height_factors = np.ones(len(site))
    if prediction.scale == MLIT:
        depth_m = _get_flood_depths(prediction)
        rows = np.flatnonzero((depth_m > 0) & ~np.isnan(values))
        # The tolerance keeps a depth such as 6.0000002 m, from a float32 raster, at 2 storeys.
        flooded_storeys = np.ceil(depth_m[rows] / _STOREY_HEIGHT_M - 1e-6)
        fractions = np.maximum(_HOUSE_STOREYS, flooded_storeys) / storeys[rows]
        height_factors[rows] = np.minimum(1, fractions)
        uses_storeys[rows] = True
    has_assumed_storeys = lacks_storeys & uses_storeys & ~np.isnan(values)
    return Valuation(values, height_factors, has_given_value, has_assumed_storeys)


def _get_numbers(site: SiteFeatures, role: str) -> np.ndarray:
    column = site.inventory.values.get(role)
    return np.full(len(site), np.nan) if column is None else column.to_numpy(float)


def _get_flood_depths(prediction: Prediction) -> np.ndarray:
    """The depth that the model used, else the scenario's; NaN if the scenario has no depths."""
    intensity = prediction.model.intensity
    sample = prediction.scenario_features.intensities.get(
        intensity if intensity in DEPTH_SYMBOLS else DEPTH
    )
    return np.full(len(prediction.status), np.nan) if sample is None else sample.values
