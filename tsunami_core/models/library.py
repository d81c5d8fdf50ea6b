"""The published curve sets in `data/curves`."""

import tomllib
from dataclasses import replace
from functools import cache
from typing import Any

import pandas as pd

from tsunami_core.errors import check_choice
from tsunami_core.i18n.messages import LazyText
from tsunami_core.models.curve_tables import parse_curve_table
from tsunami_core.models.model import Model
from tsunami_core.resources import DATA

DEFAULT_CURVE_SET = "suppasri-2013"


@cache
def list_curve_sets() -> dict[str, dict[str, Any]]:
    return tomllib.loads((DATA / "curves" / "library.toml").read_text(encoding="utf-8"))


@cache
def load_curve_set(name: str) -> Model:
    """Load the curve set that `library.toml` lists under `name`.

    >>> import numpy as np
    >>> curves = load_curve_set("suppasri-2013").curves
    >>> curves.compute_exceedance("all", np.array([2.0])).round(2).tolist()
    [[0.98, 0.95, 0.82, 0.6, 0.41, 0.18]]
    """
    check_choice(name, list_curve_sets(), "model")
    entry = list_curve_sets()[name]
    table = pd.read_csv(DATA / "curves" / entry["file"])
    if "event" in entry:
        table = table[table["event"] == entry["event"]]
    if "classes" in entry:
        table = pd.concat([table.assign(building_class=label) for label in entry["classes"]])
    if "state_label" in entry:
        table = table.assign(state_label=entry["state_label"])
    model = parse_curve_table(table)
    origin = replace(model.origin, citation=entry["citation"])
    return replace(model, name=LazyText("{name}", {"name": entry["title"]}), origin=origin)
