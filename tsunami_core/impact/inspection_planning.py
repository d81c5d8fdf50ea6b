"""The next buildings to inspect, and the totals after each inspection file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.features.site import SiteFeatures
from tsunami_core.i18n.messages import _
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.inspections.posterior import Posterior, fit_posterior
from tsunami_core.inspections.ranking import MAX_RANKED_COUNT, rank_inspections
from tsunami_core.io.table import mark_synthetic
from tsunami_core.prediction.result import Prediction
from tsunami_core.training.splitters import assign_spatial_blocks

_MAX_DISTRICT_COUNT = 200
_BLOCK_COUNT = 10  # these stand in for districts where there are none, or too many


def get_posterior(prediction: Prediction) -> Posterior:
    if prediction.posterior is None:
        raise InputError(
            _("This needs an update from inspections, in the scenario that caused the damage."),
            "use_inspections",
        )
    return prediction.posterior


def select_next_inspections(prediction: Prediction, count: int, state: int | None) -> np.ndarray:
    posterior = get_posterior(prediction)
    state = prediction.scale.headline_state if state is None else state
    prediction.scale.check_threshold(state)
    if not 1 <= count <= MAX_RANKED_COUNT:
        raise InputError(
            _(
                "From 1 to {most} buildings can be ranked, not {count}.",
                most=MAX_RANKED_COUNT,
                count=count,
            ),
            value=count,
        )
    rows = prediction.wet_rows
    groups = prediction.scenario_features.site.districts.cat.codes.to_numpy()[rows]
    has_location = posterior.stock.has_location
    if not 2 <= len(np.unique(groups)) <= _MAX_DISTRICT_COUNT:
        groups = np.full(len(rows), -1)
        if has_location.any():
            groups[has_location] = assign_spatial_blocks(
                posterior.stock.xy_m[has_location], _BLOCK_COUNT
            )
    return rows[rank_inspections(posterior, state, groups, count, prediction.assumptions.seed)]


def build_rank_column(rows: np.ndarray, building_count: int) -> pd.arrays.IntegerArray:
    """Each building's position in `rows`, from 1; missing for the others."""
    ranks = np.zeros(building_count, dtype=np.int32)
    ranks[rows] = np.arange(len(rows)) + 1
    return pd.arrays.IntegerArray(ranks, ranks == 0)


def build_field_list(site: SiteFeatures, rows: np.ndarray) -> pd.DataFrame:
    """The list for the teams. With its damage column filled in, it is an inspection file."""
    inventory = site.inventory
    table = pd.DataFrame({"inspection_rank": np.arange(len(rows)) + 1})
    table["id"] = inventory.values["id"].to_numpy()[rows]
    if inventory.geometry:
        table[["longitude", "latitude"]] = inventory.geometry.lon_lat[rows].round(7)
    if site.districts.notna().any():
        table["district"] = site.districts.to_numpy()[rows]
    return mark_synthetic(table.assign(damage=None), inventory.synthetic)


def compute_history(
    prediction: Prediction, state: int, damage_columns: Sequence[pd.Series]
) -> pd.DataFrame:
    """The total at `state` or worse with its range, for each version of the damage column.

    The index is the position in `damage_columns`. Those with no flooded inspection are omitted.
    """
    posterior, rows = get_posterior(prediction), prediction.wet_rows
    labels = prediction.scenario_features.site.inventory.values["damage"].iloc[rows]
    state_by_label = pd.Series(posterior.states).groupby(labels.to_numpy()).first()
    records = {}
    for index, column in enumerate(damage_columns):
        states = column.iloc[rows].astype(object).map(state_by_label).fillna(-1).to_numpy(int)
        if not (states >= 0).any():
            continue
        earlier = prediction
        if (states != posterior.states).any():
            refit = fit_posterior(posterior.stock, states, prediction.assumptions.seed)
            probabilities = prediction.probabilities.copy()
            probabilities[rows] = refit.probabilities
            earlier = replace(prediction, posterior=refit, probabilities=probabilities)
        totals = Impact(Uncertainty(earlier), Costs()).town
        figures = (totals[f"at_least_{state}{suffix}"] for suffix in ("", "_low", "_high"))
        records[index] = [(states >= 0).sum(), *figures]
    columns = ["inspected", "expected", "low", "high"]
    return pd.DataFrame.from_dict(records, orient="index", columns=columns)
