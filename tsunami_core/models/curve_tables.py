"""Conversion between curve sets and the table format of the library, imports and exports."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.models.card import Origin
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import POOLED_CLASS, Curve, CurveSet, Distribution
from tsunami_core.schema import cells, vocabulary
from tsunami_core.schema.intensity import HAZARD_LAYERS, INTENSITIES
from tsunami_core.schema.roles import ROLES, find_column, find_role_headers
from tsunami_core.schema.scales import BINARY, MLIT, THREE_CLASSES, DamageScale
from tsunami_core.schema.units import get_unit_factor

_TEXT_COLUMNS = (
    "source",
    "event",
    "building_class",
    "im",
    "unit",
    "distribution",
    "state_label",
    "checked",
)
COLUMNS = (
    *("source", "event", "building_class", "im", "unit", "distribution", "damage_state"),
    *("state_label", "mu", "sigma", "intensity", "probability", "checked"),
)
_REQUIRED_COLUMNS = ("im", "unit", "distribution", "damage_state")
# Published curves cross slightly. A larger difference in probability indicates a data entry error.
_MAX_CROSSING = 0.25

# A curve table as plain data: the cells of each row by column, without the blank cells.
type CurveRows = tuple[dict[str, str | float], ...]


def make_curve_rows(records: Iterable[Mapping[Any, Any]]) -> CurveRows:
    """Convert `records` to `CurveRows`, without validating the curves."""
    return tuple(
        {
            name: str(record[name]) if name in _TEXT_COLUMNS else float(record[name])
            for name in COLUMNS
            if pd.notna(record.get(name)) and record[name] != ""
        }
        for record in records
    )


def check_curve_rows(rows: CurveRows) -> None:
    """Raise `ValueError` unless every cell is in one of `COLUMNS` and has that column's type."""
    for row in rows:
        for name, value in row.items():
            check_invariant(
                name in COLUMNS and isinstance(value, str) == (name in _TEXT_COLUMNS),
                f"a curve table cannot hold {value!r} in column {name!r}",
            )


def convert_rows_to_table(rows: CurveRows) -> pd.DataFrame:
    dtypes = {name: "str" if name in _TEXT_COLUMNS else "float64" for name in COLUMNS}
    return pd.DataFrame(list(rows), columns=list(COLUMNS)).astype(dtypes)


def parse_curve_table(table: pd.DataFrame, decimal: str | None = ".") -> Model:
    """Validate `table`, in which each row is one curve or one point of a tabulated curve."""
    rows = _parse_columns(table, decimal)
    intensity, unit, unit_si = _parse_intensity(rows)
    states = sorted(rows["damage_state"].unique())
    if states != list(range(1, len(states) + 1)):
        raise InputError(
            _("Number the damage states 1, 2, 3 … with no gaps; 0, no damage, needs no curve.")
        )
    classes = {}
    for name, class_rows in rows.groupby("building_class", sort=False):
        if set(class_rows["damage_state"]) != set(states):
            raise InputError(_("Class '{name}' needs a curve for every damage state.", name=name))
        classes[str(name)] = tuple(
            _parse_curve(curve_rows) for _state, curve_rows in class_rows.groupby("damage_state")
        )
    curves = CurveSet(intensity, _normalize_class_names(classes), unit, unit_si)
    _check_state_order(curves)
    metadata = rows.bfill().iloc[0].fillna("")
    origin = Origin(
        data=metadata["event"],
        citation=metadata["source"],
        checked=tuple(rows["checked"].dropna().unique()),
    )
    name = (
        LazyText("{name}", {"name": metadata["source"]})
        if metadata["source"]
        else lazy_gettext("Own curves")
    )
    return Model(name, _infer_scale(rows), intensity, curves, origin)


def _parse_columns(table: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """`COLUMNS` as text or numbers, without blank rows. The index is the position in `table`."""
    table = table.reset_index(drop=True)
    rows = pd.DataFrame(index=table.index)
    for name in COLUMNS:
        header = find_column(name, list(table.columns))
        column = table[header] if header else pd.Series(None, index=table.index, dtype="str")
        if name in _TEXT_COLUMNS:
            rows[name] = cells.as_text(column)
        else:
            rows[name] = cells.parse_numbers(column, decimal).values
    rows = rows.dropna(how="all")
    if rows.empty:
        raise InputError(
            _(
                "The table holds no curves. It needs the columns {columns}.",
                columns=format_list(COLUMNS, 20),
            )
        )
    for name in _REQUIRED_COLUMNS:
        if rows[name].isna().any():
            raise _make_row_error(rows[rows[name].isna()], _("'{name}' is missing", name=name))
    classes = pd.Series(cells.parse_labels(rows["building_class"]), index=rows.index).astype("str")
    return rows.assign(
        building_class=classes.fillna(POOLED_CLASS),
        distribution=rows["distribution"].map(vocabulary.normalize_text),
    )


def _make_row_error(rows: pd.DataFrame, problem: str) -> InputError:
    return InputError(
        _("Row {row} of the curve table: {problem}.", row=int(rows.index[0]) + 1, problem=problem)
    )


def _parse_intensity(rows: pd.DataFrame) -> tuple[str, str, float]:
    """The intensity measure's symbol, its unit and the factor from that unit to SI."""
    measures = rows["im"].str.casefold().unique()
    units = rows["unit"].str.casefold().unique()
    roles = {
        next((role for role in HAZARD_LAYERS if find_role_headers(role, [measure])), "")
        for measure in measures
    }
    if len(roles) > 1 or "" in roles or len(units) > 1:
        raise InputError(
            _(
                "A curve set needs one 'im' ({names}) and one 'unit'.",
                names=format_list(HAZARD_LAYERS),
            )
        )
    role = roles.pop()
    return HAZARD_LAYERS[role].symbol, units[0], get_unit_factor(ROLES[role].dimension, units[0])


def _parse_curve(rows: pd.DataFrame) -> Curve:
    first_row = rows.iloc[0]
    distribution: Any = first_row["distribution"]
    checked = "" if pd.isna(first_row["checked"]) else first_row["checked"]
    if distribution not in get_args(Distribution):
        raise _make_row_error(
            rows, _("'distribution' must be one of {all}", all=format_list(get_args(Distribution)))
        )
    if distribution != "tabulated" and len(rows) > 1:
        raise _make_row_error(rows[1:], _("this class and state already have a curve"))
    try:
        if distribution != "tabulated":
            mu, sigma = float(first_row["mu"]), float(first_row["sigma"])
            return Curve(distribution, mu, sigma, checked=checked)
        points = rows.sort_values("intensity")[["intensity", "probability"]].to_numpy().tolist()
        return Curve(distribution, points=tuple(map(tuple, points)), checked=checked)
    except ValueError:
        raise _make_row_error(
            rows,
            _("'probability' must lie between 0 and 1 and never fall as 'intensity' rises")
            if distribution == "tabulated"
            else _("'mu' must be a number, and 'sigma' a number above 0"),
        ) from None


def _normalize_class_names(classes: dict[str, tuple[Curve, ...]]) -> dict[str, tuple[Curve, ...]]:
    """Rename each class to its structure type ("Madera" to "wood") if no other class has it."""
    structures = [vocabulary.lookup_term("structure", name) for name in classes]
    return {
        structure if structure and structures.count(structure) == 1 else name: curves
        for structure, (name, curves) in zip(structures, classes.items(), strict=True)
    }


def _check_state_order(curves: CurveSet) -> None:
    intensity = np.geomspace(0.01, 1000, 200) * curves.unit_si
    for name in curves.classes:
        if np.diff(curves.compute_exceedance(name, intensity)).max(initial=0) > _MAX_CROSSING:
            raise InputError(
                _(
                    "In class '{name}' a worse state is far likelier than a milder one. Check "
                    "the order of the states, and that mu is the logarithm of the median.",
                    name=name,
                )
            )


def _infer_scale(rows: pd.DataFrame) -> DamageScale:
    labels = rows.groupby("damage_state")["state_label"].first()
    names = tuple(f"DS{state:g}" if pd.isna(name) else name for state, name in labels.items())
    if tuple(vocabulary.lookup_term("mlit", name) for name in names) == MLIT.states[1:]:
        return MLIT
    standard_scales = {scale.states[1:]: scale for scale in (BINARY, THREE_CLASSES)}
    return standard_scales.get(names) or DamageScale(
        ("not destroyed" if names == ("destroyed",) else "no damage", *names)
    )


def build_curve_table(model: Model) -> pd.DataFrame:
    curves = model.curves
    if model.ordinal and len(model.inputs) == 1:
        curves = CurveSet.from_si_curves(model.intensity, {POOLED_CLASS: model.ordinal.to_curves()})
    if curves is None:
        raise InputError(_("{name} is not a set of curves, so it has no table.", name=model.title))
    scale = model.mapping.source if model.mapping else model.scale
    metadata = {
        "source": model.origin.citation or model.title,
        "event": model.origin.data,
        "im": INTENSITIES[curves.intensity].layer,
        "unit": curves.unit,
    }
    rows = []
    for name, class_curves in curves.classes.items():
        for state, curve in enumerate(class_curves, start=1):
            row = metadata | {
                "building_class": name,
                "distribution": curve.distribution,
                "checked": curve.checked,
                "damage_state": state,
                "state_label": scale.states[state],
            }
            if curve.points:
                rows += [row | {"intensity": x, "probability": p} for x, p in curve.points]
            else:
                rows.append(row | {"mu": curve.mu, "sigma": curve.sigma})
    return pd.DataFrame(rows, columns=list(COLUMNS))
