"""Apply files of inspection records to the damage column of an inventory."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.damage_labels import is_unsurveyed_term, list_state_cells
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.exposure.record_matching import RecordMatcher, RecordMatches
from tsunami_core.i18n.messages import N_, LazyText, Paragraph, _, format_list, lazy_gettext
from tsunami_core.io.table import deduplicate_names
from tsunami_core.schema import cells, vocabulary

_EXAMPLE_COUNT = 5


def apply_inspection_records(
    inventory: Inventory, records: Sequence[Inventory], states: tuple[str, ...] = ()
) -> Inventory:
    """Return `inventory` with each building's latest damage from `records`, oldest file first.

    `values["inspection_batch"]` is the source of each state: 0 for the inventory's own column,
    1 and up for `records`, -1 for none. `states` is that of `read_damage_labels`: a label that it
    omits, such as 99, replaces nothing.
    """
    for file in records:
        _require_damage_column(file)
    labels, (codes, *file_codes) = _merge_labels([inventory, *records])
    # The last entry of each mask is for code -1.
    is_state = np.append(labels.isin(list_state_cells(list(labels), states)), False)
    is_omitted = ~is_state & np.array([*(not is_unsurveyed_term(text) for text in labels), False])
    batches = np.where(is_state[codes], 0, -1)
    if not records:
        return replace(inventory, values=inventory.values.assign(inspection_batch=batches))

    matcher = RecordMatcher(inventory)
    paragraphs = []
    for batch, (file, record_codes) in enumerate(zip(records, file_codes, strict=True), start=1):
        matches = matcher.match_records(file)
        order, order_notes = _order_records(file)
        order = order[matches.rows[order] >= 0]
        applied = order[is_state[record_codes[order]]]
        latest = applied[~pd.Index(matches.rows[applied]).duplicated(keep="last")]
        rows = matches.rows[latest]
        replaced_count = len(applied) - int((batches[rows] < 0).sum())
        codes[rows], batches[rows] = record_codes[latest], batch
        # A label that `states` omits fills a blank, so that it can still be chosen as a state.
        omitted = order[is_omitted[record_codes[order]] & (codes[matches.rows[order]] < 0)]
        codes[matches.rows[omitted]] = record_codes[omitted]
        summary = _describe_matches(file, matches, replaced_count, len(order) - len(applied))
        paragraphs.append((*summary, *order_notes))

    damage = pd.Categorical.from_codes(codes, labels).remove_unused_categories()
    damage = damage.reorder_categories(sorted(damage.categories, key=cells.get_natural_sort_key))
    values = inventory.values.assign(damage=damage, inspection_batch=batches)
    header = inventory.roles.get("damage") or deduplicate_names([*inventory.table, "damage"])[-1]
    table = inventory.table.copy(deep=False)
    table[header] = values["damage"].astype("str").array
    return replace(
        inventory,
        table=table,
        values=values,
        roles=inventory.roles | {"damage": header},
        notes=(*inventory.notes, *paragraphs),
        synthetic=inventory.synthetic or any(file.synthetic for file in records),
    )


def _require_damage_column(records: Inventory) -> None:
    if "damage" not in records.values:
        raise InputError(
            _(
                "No column of {name} holds the observed damage. Choose one of: {columns}.",
                name=records.name,
                columns=format_list(records.table.columns, 40),
            ),
            Remedy("columns", "damage"),
            choices=list(records.table.columns),
        )


def _merge_labels(inventories: Sequence[Inventory]) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the distinct damage labels, as first spelled, and each inventory's codes."""
    labels: list[str] = []
    code_by_key: dict[str, int] = {}
    codes = []
    for inventory in inventories:
        if "damage" not in inventory.values:
            codes.append(np.full(len(inventory), -1))
            continue
        damage = inventory.values["damage"].cat
        lookup = []
        for text in damage.categories:
            label = re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
            lookup.append(code_by_key.setdefault(cells.normalize_label(label), len(labels)))
            if lookup[-1] == len(labels):
                labels.append(label)
        codes.append(np.array([*lookup, -1])[damage.codes])
    return pd.Index(labels, dtype="str"), codes


def _order_records(records: Inventory) -> tuple[np.ndarray, Paragraph]:
    """Return the record indices from earliest to latest, and the notes. Undated ones are first."""
    notes: Paragraph = ()
    for header in records.user_columns:
        if vocabulary.normalize_text(header) not in vocabulary.get_terms("inspection_date"):
            continue
        texts = cells.as_text(records.table[header]).str.normalize("NFKC")
        if texts.isna().all():
            continue
        # Only year-first dates are parsed, since 01/02/2024 has two readings.
        texts = texts.str.replace(r"^(\d{4})[/.年](\d+)[/.月](\d+)日?", r"\1-\2-\3", regex=True)
        dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if dates.count() == texts.count():
            order = dates.reset_index(drop=True).sort_values(kind="stable", na_position="first")
            note = lazy_gettext("Records are ordered by '{column}'.", column=header)
            return order.index.to_numpy(), (note,)
        notes = (
            lazy_gettext(
                "'{column}' does not hold year-first dates, so the row order is used.",
                column=header,
            ),
        )
    return np.arange(len(records)), notes


def _describe_matches(
    records: Inventory, matches: RecordMatches, replaced_count: int, unsurveyed_count: int
) -> Paragraph:
    is_matched = matches.rows >= 0
    notes = [
        lazy_gettext(
            "{name}: {count} of {rows} records matched a building, {id_count} by id and "
            "{location_count} by location.",
            name=records.name,
            count=int(is_matched.sum()),
            rows=len(records),
            id_count=int(matches.is_by_id.sum()),
            location_count=int((is_matched & ~matches.is_by_id).sum()),
        ),
        *matches.notes,
        lazy_gettext("Replaced an earlier record: {count}.", count=replaced_count),
    ]
    if unsurveyed_count:
        notes.append(
            lazy_gettext("Blank or not surveyed, so not applied: {count}.", count=unsurveyed_count)
        )
    is_unmatched = ~(is_matched | matches.is_ambiguous | matches.is_conflicting)
    for mask, template in (
        (is_unmatched, N_("Matched no building: {count} ({examples}).")),
        (matches.is_ambiguous, N_("Left out, since several buildings fit: {count} ({examples}).")),
        (
            matches.is_conflicting,
            N_("Left out, since the location contradicts the id: {count} ({examples})."),
        ),
    ):
        if mask.any():
            examples = _format_examples(records, np.flatnonzero(mask))
            notes.append(LazyText(template, {"count": int(mask.sum()), "examples": examples}))
    return tuple(notes)


def _format_examples(records: Inventory, indices: np.ndarray) -> str:
    """List the first ids of `indices`. A record with no id is named by its number, as in #3."""
    indices = indices[: _EXAMPLE_COUNT + 1]
    names = [
        text if "id" in records.roles and isinstance(text, str) else f"#{index + 1}"
        for index, text in zip(indices, records.values["id"].iloc[indices], strict=True)
    ]
    return format_list(names, _EXAMPLE_COUNT)
