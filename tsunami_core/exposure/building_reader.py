"""Parse and validate a table of buildings into an `Inventory`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from tsunami_core.exposure.area_check import check_area_columns
from tsunami_core.exposure.building_counts import expand_building_counts, is_row_number
from tsunami_core.exposure.damage_labels import describe_blank_terms
from tsunami_core.exposure.geometry_reader import read_geometry
from tsunami_core.exposure.inventory import (
    Finding,
    Inventory,
    collect_findings,
)
from tsunami_core.exposure.numeric_columns import (
    NonNumericColumnError,
    NumericColumn,
    read_numeric_column,
)
from tsunami_core.exposure.period_columns import PeriodColumns, build_intensity_columns
from tsunami_core.exposure.role_inference import assign_building_roles
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.geometry.crs import format_crs
from tsunami_core.i18n.messages import LazyText, format_list, lazy_gettext
from tsunami_core.io.input_file import describe_reading
from tsunami_core.io.locations import read_locations
from tsunami_core.io.table import Table
from tsunami_core.schema import cells, vocabulary
from tsunami_core.schema.intensity import INTENSITY_ROLES
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.taxonomy import (
    DESIGN_LEVELS,
    STRUCTURES,
    decode_hazus_number,
    parse_gem_storeys,
    parse_structure_class,
)


def read_buildings(table: Table, period_columns: PeriodColumns | None = None) -> Inventory:
    """Assign the column roles, convert the values to SI units and read the geometry."""
    roles = assign_building_roles(table)
    values = pd.DataFrame({"id": _read_ids(table, roles)})
    notes = describe_reading(table)
    findings: list[Finding] = []
    for role, header in list(roles.items()):
        unit = None
        if role == "name":
            values[role] = cells.as_text(table.frame[header])
        elif ROLES[role].dimension == "text" and role != "id":
            values[role] = cells.parse_labels(table.frame[header])
        elif ROLES[role].dimension not in ("text", "coordinate"):
            if (numeric_column := _read_optional_numeric_column(table, role, header)) is None:
                del roles[role]
                notes.append(lazy_gettext("'{name}' holds text, so it has no role.", name=header))
                continue
            if role == "building_count" and is_row_number(table, roles, numeric_column.values):
                del roles[role]
                continue
            if role in INTENSITY_ROLES:
                values = values.assign(**build_intensity_columns(role, numeric_column))
            else:
                values[role] = numeric_column.values
            unit = numeric_column.unit
            findings += numeric_column.findings
        if ROLES[role].dimension != "coordinate" or table.shapes is None:
            column_label = f"'{header}' ({unit})" if unit else f"'{header}'"
            notes.append(
                lazy_gettext(
                    "{role}: {column}.", role=LazyText(ROLES[role].label), column=column_label
                )
            )
    if "damage" in roles:
        notes += describe_blank_terms(table.frame[roles["damage"]], values["damage"])
    raw_structures = values.get("structure")
    notes += _decode_hazus_numbers(values, roles, table.reading.structures)
    if raw_structures is not None and table.reading.columns.get("floors") != "":
        notes += _fill_gem_storeys(values, roles["structure"])
    findings += _canonicalize_classes(values, table.reading.structures)
    findings += _find_levels_without_curves(values)
    if raw_structures is not None:
        notes += _describe_structure_mapping(raw_structures, values["structure"])
    geometry, geometry_findings = read_geometry(read_locations(table, roles))
    if geometry:
        notes.append(lazy_gettext("Coordinate system: {name}.", name=format_crs(geometry.crs)))
    elif table.shapes is not None or "wkt" in roles or {"x", "y"} <= roles.keys():
        message = lazy_gettext(
            "No row has a usable location. Check that the coordinates are numbers."
        )
        findings.append(Finding(message, np.arange(len(values))))
    else:
        notes.append(lazy_gettext("The file gives no locations."))
    findings += (*geometry_findings, *_find_duplicates(values["id"], geometry))
    inventory = Inventory(
        name=table.name,
        table=table.frame,
        values=values,
        roles=roles,
        geometry=geometry,
        findings=tuple(findings),
        notes=(tuple(notes),),
        decimal=table.reading.decimal,
        synthetic=table.synthetic,
    )
    if period_columns:
        inventory = period_columns.add_to(inventory)
    inventory = expand_building_counts(inventory, table)
    check_area_columns(inventory, table.reading)
    return inventory


def _read_optional_numeric_column(table: Table, role: str, header: str) -> NumericColumn | None:
    """Return None if an optional, automatically assigned column holds text.

    For example, "area" can hold district names instead of footprint areas.
    """
    try:
        return read_numeric_column(table, role, header)
    except NonNumericColumnError:
        if role in table.reading.columns or role in ("depth", "floors"):
            raise
        return None


def _decode_hazus_numbers(
    values: pd.DataFrame, roles: dict[str, str], structure_overrides: dict[str, str]
) -> list[LazyText]:
    """Replace Hazus's numeric codes in `values` with their names, in place. Return the notes."""
    notes = []
    overridden = set(map(cells.normalize_label, structure_overrides))
    for role in ("structure", "design_level", "use"):
        labels = list(values[role].cat.categories) if role in roles else []
        if role == "design_level" and {"0", "0.0"} & set(labels):
            continue  # Hazus counts from 1, so every level of this scale would be misread.
        names = {
            label: name
            for label in labels
            if (name := decode_hazus_number(role, roles[role], label)) != label
            and not (role == "structure" and cells.normalize_label(label) in overridden)
        }
        if names:
            values[role] = recode_categories(
                values[role], (dict(zip(labels, labels, strict=True)) | names).get
            )
            notes.append(
                lazy_gettext(
                    "'{name}' holds Hazus's codes: {pairs}.",
                    name=roles[role],
                    pairs=format_list([f"{code} = {name}" for code, name in names.items()]),
                )
            )
    return notes


def _fill_gem_storeys(values: pd.DataFrame, header: str) -> list[LazyText]:
    """Fill the missing floors from GEM taxonomy strings, in place. Return the notes."""
    labels = values["structure"].cat
    storeys = np.array([*map(parse_gem_storeys, labels.categories), np.nan])[labels.codes]
    floors = values["floors"].to_numpy() if "floors" in values else np.full(len(values), np.nan)
    is_filled = np.isnan(floors) & ~np.isnan(storeys)
    if not is_filled.any():
        return []
    values["floors"] = np.where(is_filled, storeys, floors)
    return [
        lazy_gettext(
            "Floors taken from the taxonomy in '{name}': {count}.",
            name=header,
            count=int(is_filled.sum()),
        )
    ]


def _find_levels_without_curves(values: pd.DataFrame) -> tuple[Finding, ...]:
    if "design_level" not in values:
        return ()
    levels = values["design_level"]
    names = [name for name in levels.cat.categories if name not in DESIGN_LEVELS]
    message = lazy_gettext(
        "The design level has no Hazus curves ({names}), so Hazus does not assess the building.",
        names=format_list(names),
    )
    return collect_findings((levels.isin(names).to_numpy(), message))


def _describe_structure_mapping(raw_structures: pd.Series, structures: pd.Series) -> list[LazyText]:
    unique_labels = raw_structures.dropna().drop_duplicates()
    pairs = [
        f"{text} = {structures[row]}"
        for row, text in unique_labels.items()
        if text != structures[row]
    ]
    if not pairs:
        return []
    return [lazy_gettext("Structures read as: {pairs}.", pairs=format_list(pairs, 20))]


def _read_ids(table: Table, roles: dict[str, str]) -> pd.Series:
    """Return the id column as text, or row numbers from 1 if there is none."""
    column = table.frame[roles["id"]] if "id" in roles else pd.Series(table.frame.index + 1)
    return column.astype("str") if column.dtype.kind in "iu" else cells.as_text(column)


def recode_categories(labels: pd.Series, recode: Callable[[str], str | None]) -> pd.Categorical:
    """Apply `recode` once to each category of `labels`. A result of None is a missing value."""
    recoded = pd.Categorical([recode(text) for text in labels.cat.categories])
    codes = np.append(recoded.codes, -1)[labels.cat.codes]
    return pd.Categorical.from_codes(codes, recoded.categories.astype("str"))


def _canonicalize_term(topic: str, text: str) -> str:
    return vocabulary.lookup_term(topic, text) or text


def _canonicalize_classes(
    values: pd.DataFrame, structure_overrides: dict[str, str]
) -> tuple[Finding, ...]:
    """Replace known synonyms in `values` with canonical terms, in place.

    Unknown labels are unchanged, so that a model can still use them as categories.
    """
    for role in ("design_level", "coast_type"):
        if role in values:
            values[role] = recode_categories(values[role], partial(_canonicalize_term, role))
    if "structure" not in values:
        return ()
    overrides = {cells.normalize_label(text): name for text, name in structure_overrides.items()}

    def classify_structure(text: str) -> str:
        name = overrides.get(cells.normalize_label(text), text)
        if name == "":
            return f"{text} (?)" if text in STRUCTURES else text
        return parse_structure_class(name) or text

    raw_structures = values["structure"]
    values["structure"] = recode_categories(raw_structures, classify_structure)
    values["structure_text"] = recode_categories(
        raw_structures,
        lambda text: overrides.get(cells.normalize_label(text), text) or classify_structure(text),
    )
    is_unknown = ~values["structure"].isin(STRUCTURES)
    unknown_classes = [
        name for name in values["structure"].cat.categories if name not in STRUCTURES
    ]
    return collect_findings(
        (
            (is_unknown & raw_structures.notna()).to_numpy(),
            lazy_gettext(
                "Structure is not a known class ({names}); published curves use their "
                "all-buildings curve.",
                names=format_list(unknown_classes),
            ),
        ),
        (
            raw_structures.isna().to_numpy(),
            lazy_gettext("Structure is blank; published curves use their all-buildings curve."),
        ),
    )


def _find_duplicates(ids: pd.Series, geometry: BuildingGeometry | None) -> tuple[Finding, ...]:
    has_duplicate_id = (ids.duplicated(keep=False) & ids.notna()).to_numpy()
    findings = collect_findings(
        (has_duplicate_id, lazy_gettext("The id is used more than once; every row is counted."))
    )
    if geometry is None:
        return findings
    positions = pd.Series(geometry.xy[:, 0] + 1j * geometry.xy[:, 1])
    has_duplicate_position = positions.duplicated(keep=False).to_numpy() & geometry.has_location
    return findings + collect_findings(
        (
            has_duplicate_position,
            lazy_gettext("Another row has the same position; every row is counted."),
        )
    )
