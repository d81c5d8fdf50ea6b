"""Parse a damage column into states on an ordinal scale."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import N_, LazyText, _, format_list, lazy_gettext
from tsunami_core.schema import vocabulary
from tsunami_core.schema.cells import as_text, normalize_label
from tsunami_core.schema.scales import MLIT, DamageScale, ScaleMapping

# The code of each MLIT state, from no damage to washed away.
MLIT_NUMBERINGS = {
    "mlit-0-6": (0, 1, 2, 3, 4, 5, 6),
    "mlit-1-7": (1, 2, 3, 4, 5, 6, 7),
    "mlit-7-1": (7, 6, 5, 4, 3, 2, 1),
}
SCALE_PRESETS = {
    "mlit-0-6": N_("MLIT states, 0 = no damage to 6 = washed away (Vescovo, Suppasri)"),
    "mlit-1-7": N_("MLIT states, 1 = no damage to 7 = washed away (Scorzini)"),
    "mlit-7-1": N_("MLIT's own code, 7 = no damage to 1 = washed away"),
    "mlit": N_("MLIT states, written as words"),
}

_MISSING_CODES = (9, 88, 98, 99, 999, 9999)


@dataclass(frozen=True, eq=False)
class DamageLabels:
    scale: DamageScale
    codes: np.ndarray  # each building's index into `scale.states`; -1 if not surveyed
    notes: tuple[LazyText, ...] = ()
    is_order_assumed: bool = False  # numeric labels were assumed to increase with damage

    def map_scale(self, mapping: ScaleMapping) -> DamageLabels:
        return DamageLabels(
            mapping.target, mapping.map_states(self.codes), self.notes, self.is_order_assumed
        )


def read_damage_labels(damage: pd.Series, states: tuple[str, ...] = ()) -> DamageLabels:
    """Parse the categorical column `damage`.

    `states` lists the cell values from least to most damage, or names one of `SCALE_PRESETS`.
    Values that it omits are read as not surveyed. If it is empty, terms such as "un-classified" are
    read as not surveyed, the order is inferred, and an ambiguous order raises an `InputError`.

    >>> read_damage_labels(pd.Series(["severe", None, "light"], dtype="category")).codes.tolist()
    [1, -1, 0]
    """
    cells = [str(cell) for cell in damage.cat.remove_unused_categories().cat.categories]
    state_cells = cells if states else list_state_cells(cells)
    if not state_cells:
        raise InputError(_("The damage column is empty. Fill it in, or use published curves."))
    scale, state_by_cell, is_order_assumed = (
        _apply_explicit_order(cells, states) if states else _infer_state_order(state_cells)
    )
    lookup = np.array([*(state_by_cell.get(cell, -1) for cell in damage.cat.categories), -1])
    codes = lookup[damage.cat.codes]
    notes = [
        lazy_gettext(
            "Damage states, least to most: {states}.",
            states=_format_state_order(scale, state_by_cell),
        )
    ]
    if ignored_cells := [cell for cell in cells if cell not in state_by_cell]:
        if len(ignored_cells) == len(cells):
            raise _make_order_error(
                _(
                    "None of the listed states is in the damage column: {cells}.",
                    cells=format_list(cells),
                )
            )
        notes.append(_describe_ignored_cells(ignored_cells, int(damage.isin(ignored_cells).sum())))
    return DamageLabels(scale, codes, tuple(notes), is_order_assumed)


def is_unsurveyed_term(cell: str) -> bool:
    """Whether `cell` is a term for "not surveyed". Numeric codes such as 99 are not."""
    key = vocabulary.normalize_text(vocabulary.strip_code_prefix(cell))
    return bool(key) and any(key in vocabulary.get_terms(t) for t in ("not_surveyed", "blank"))


def list_state_cells(cells: list[str], states: tuple[str, ...] = ()) -> list[str]:
    """Return the `cells` that `read_damage_labels` reads as a state, given `states`."""
    if states:
        return list(_apply_explicit_order(cells, states)[1])
    return [cell for cell in cells if not is_unsurveyed_term(cell)]


def has_damage_terms(cells: list[str]) -> bool:
    """Whether `cells` holds a state, and all its states are damage terms with a known order."""
    return bool(_rank_damage_terms(list_state_cells(cells)))


def describe_blank_terms(column: pd.Series, damage: pd.Series) -> list[LazyText]:
    """Return a note on the terms of `column`, such as "unknown", that are missing in `damage`."""
    terms = as_text(column[damage.isna().to_numpy()].dropna()).dropna()
    return [_describe_ignored_cells(list(terms.unique()), len(terms))] if len(terms) else []


def _describe_ignored_cells(cells: list[str], row_count: int) -> LazyText:
    return lazy_gettext(
        "Not a state, so read as not surveyed: {cells} (rows: {count}).",
        cells=format_list(cells),
        count=row_count,
    )


def _format_state_order(scale: DamageScale, state_by_cell: dict[str, int]) -> str:
    labels = list(scale.states)
    for cell, state in state_by_cell.items():
        if normalize_label(cell) != normalize_label(scale.states[state]):
            labels[state] = f"{cell} ({scale.states[state]})"
    return " < ".join(labels)


def _make_order_error(cause: str, *orders: Sequence[str]) -> InputError:
    remedy = _("List the states from least to most damage.")
    return InputError(f"{cause} {remedy}", "states", choices=[",".join(order) for order in orders])


def _parse_state_number(cell: str) -> float | None:
    """Return the number in `cell`, or None unless it contains exactly one."""
    text = unicodedata.normalize("NFKC", cell)
    matches = re.findall(r"^-\d+|\d+(?:[.,]\d+)?", text)
    mlit_term = vocabulary.lookup_term("mlit", cell)  # one MLIT term contains a digit
    return float(matches[0].replace(",", ".")) if len(matches) == 1 and not mlit_term else None


def _apply_explicit_order(
    cells: list[str], states: tuple[str, ...]
) -> tuple[DamageScale, dict[str, int], bool]:
    """Return the scale, each cell's state index and `is_order_assumed`, which is False."""
    if states == ("mlit",):
        return MLIT, _match_mlit_terms(cells), False
    if len(states) == 1 and (numbering := MLIT_NUMBERINGS.get(states[0])):
        state_by_cell = {
            cell: numbering.index(code)
            for cell in cells
            if (code := _parse_state_number(cell)) in numbering
        }
        return MLIT, state_by_cell, False
    state_by_cell = {
        cell: state
        for cell in cells
        for state, name in enumerate(states)
        if normalize_label(cell) == normalize_label(name)
        or (
            _parse_state_number(cell) is not None
            and re.fullmatch(r"-?\d+", name)
            and _parse_state_number(cell) == int(name)
        )
    }
    is_mlit = tuple(vocabulary.lookup_term("mlit", name) for name in states) == MLIT.states
    return MLIT if is_mlit else DamageScale(states), state_by_cell, False


def _match_mlit_terms(cells: list[str]) -> dict[str, int]:
    terms = {
        cell: vocabulary.lookup_term("mlit", vocabulary.strip_code_prefix(cell)) for cell in cells
    }
    return {cell: MLIT.states.index(state) for cell, state in terms.items() if state}


def _infer_state_order(cells: list[str]) -> tuple[DamageScale, dict[str, int], bool]:
    """Return the scale, each cell's state index and `is_order_assumed`."""
    mlit_states = _match_mlit_terms(cells)
    if len(mlit_states) == len(cells) and len(set(mlit_states.values())) == len(MLIT):
        return MLIT, mlit_states, False
    if ranks := _rank_damage_terms(cells):
        return *_build_scale(ranks), False
    number_by_cell = {
        cell: number for cell in cells if (number := _parse_state_number(cell)) is not None
    }
    if len(number_by_cell) == len(cells):
        _check_missing_value_codes(number_by_cell)
        return *_build_scale(number_by_cell), True
    orders = [cells, cells[::-1]] if len(cells) == 2 else []
    if len(number_by_cell) > 1:
        orders = [sorted(number_by_cell, key=number_by_cell.__getitem__)]
    raise _make_order_error(
        _("The order of these damage states is not known: {cells}.", cells=format_list(cells)),
        *orders,
    )


def _rank_damage_terms(cells: list[str]) -> dict[str, float] | None:
    """Rank `cells` by the damage vocabulary. Return None for an unknown term or a tie."""
    damage_terms = vocabulary.load_vocabulary("values")["damage"]
    rank_by_term = {
        vocabulary.normalize_text(term): index
        for index, synonyms in enumerate(damage_terms["order"])
        for term in synonyms
    }
    filler_pattern = "|".join(map(vocabulary.normalize_text, damage_terms["fillers"]))
    keys = {cell: vocabulary.normalize_text(vocabulary.strip_code_prefix(cell)) for cell in cells}
    ranks = {
        cell: rank_by_term.get(key, rank_by_term.get(re.sub(filler_pattern, "", key), -1))
        for cell, key in keys.items()
    }
    distinct_count = len(set(map(vocabulary.normalize_text, cells)))
    if -1 in ranks.values() or len(set(ranks.values())) < distinct_count:
        return None
    ungraded, first, last = (
        rank_by_term[vocabulary.normalize_text(damage_terms["ungraded"][key])]
        for key in ("term", "first", "last")
    )
    graded_ranks = {rank for rank in ranks.values() if first <= rank <= last}
    if ungraded in graded_ranks and len(graded_ranks) > 1:
        return None
    return {cell: float(rank) for cell, rank in ranks.items()}


def _build_scale(ranks: dict[str, float]) -> tuple[DamageScale, dict[str, int]]:
    order = sorted(set(ranks.values()))
    # The shortest cell of each rank names its state.
    names = {rank: cell for cell, rank in sorted(ranks.items(), key=lambda item: -len(item[0]))}
    scale = DamageScale(tuple(names[rank] for rank in order))
    return scale, {cell: order.index(rank) for cell, rank in ranks.items()}


def _check_missing_value_codes(number_by_cell: dict[str, float]) -> None:
    """Raise an `InputError` if a number such as -1 or 99 is likely to mean "not surveyed"."""
    numbers = sorted(set(number_by_cell.values()))
    suspect_codes = [
        number
        for number, previous in zip(numbers, [numbers[0], *numbers], strict=False)
        if number < 0 or (number in _MISSING_CODES and number - previous > 1)
    ]
    if suspect_codes:
        codes = format_list(f"{number:g}" for number in suspect_codes)
        all_states = _build_scale(number_by_cell)[0].states
        raise _make_order_error(
            _("{codes} looks like a code for 'not surveyed', not a state.", codes=codes),
            [cell for cell in all_states if number_by_cell[cell] not in suspect_codes],
            all_states,
        )


def check_state_order(labels: DamageLabels, depth: np.ndarray) -> None:
    """Raise an `InputError` if states in an assumed order correlate negatively with `depth`."""
    is_known = (labels.codes >= 0) & np.isfinite(depth)
    if not labels.is_order_assumed or is_known.sum() < 3:
        return
    codes = labels.codes[is_known]
    depth_ranks = pd.Series(depth[is_known]).rank().to_numpy()
    if np.dot(codes - codes.mean(), depth_ranks - depth_ranks.mean()) < 0:
        states = labels.scale.states
        orders = [",".join(states[::-1]), ",".join(states)]
        if all(_parse_state_number(state) in MLIT_NUMBERINGS["mlit-7-1"] for state in states):
            orders.insert(1, "mlit-7-1")
        raise InputError(
            _(
                "The damage numbers fall as the water gets deeper, so they may run backwards, "
                "as MLIT's own code does. List the states from least to most damage."
            ),
            *(Remedy("states", value=order) for order in orders),
            choices=orders,
        )
