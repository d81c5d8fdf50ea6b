"""PLATEAU's data model: buildings, their parts and their linked attributes, as one table."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.io.layers import find_layer
from tsunami_core.io.table import Reading, Table
from tsunami_core.schema import cells
from tsunami_core.schema.depth_classes import parse_column_bounds
from tsunami_core.schema.roles import find_role_headers
from tsunami_core.schema.vocabulary import load_vocabulary

BUILDING_LAYER = "bldg:Building"
DETAIL_FIELDS = ("buildingStructureType", "totalFloorArea")
RISK_FIELDS = ("description", "rank", "rankOrg", "depth")
_PART_LAYER = "bldg:BuildingPart"
_DETAIL_LAYERS = ("uro:BuildingDetailAttribute",)
_RISK_LAYERS = ("uro:TsunamiRiskAttribute", "uro:BuildingTsunamiRiskAttribute")
_NUMERIC_FIELDS = ("storeysAboveGround", "storeysBelowGround", "measuredHeight", "totalFloorArea")
_UNKNOWN_NUMBER = 9999  # with either sign
_UNKNOWN_LABEL = "不明"
_DEPTH_HEADER = "tsunami_depth_m"
_RANK_HEADER = "浸水深ランク"  # the building reader asks for the edges of a column with this name


def has_linked_layers(layers: Sequence[str]) -> bool:
    """Whether `layers` are those of a GeoPackage from PLATEAU GIS Converter."""
    return BUILDING_LAYER in layers and any(
        name in layers for name in (_PART_LAYER, *_DETAIL_LAYERS, *_RISK_LAYERS)
    )


def read_linked_layers(
    read_layer: Callable[[str], Table], layers: Sequence[str], reading: Reading
) -> Table:
    """Join the converter's attribute tables to its buildings by `parentId`."""
    buildings = read_layer(BUILDING_LAYER)
    if "id" not in buildings.frame or buildings.shapes is None:
        return buildings
    frame = buildings.frame.assign(building_key=buildings.frame["id"], is_part=False)
    shapes = buildings.shapes
    if _PART_LAYER in layers and (parts := read_layer(_PART_LAYER)).shapes is not None:
        part_frame = parts.frame.assign(building_key=parts.frame["parentId"], is_part=True)
        frame = pd.concat([frame, part_frame], ignore_index=True)
        shapes = np.concatenate([shapes, parts.shapes])
    # A row that was added in a GIS has no id, and is a building of its own.
    frame["building_key"] = frame["building_key"].fillna(pd.Series(frame.index).astype("str"))

    def read_attributes(names: Sequence[str], fields: Sequence[str]) -> pd.DataFrame:
        frames = [read_layer(name).frame for name in names if name in layers]
        return pd.concat(frames or [pd.DataFrame()]).reindex(columns=["parentId", *fields])

    details = read_attributes(_DETAIL_LAYERS, DETAIL_FIELDS).groupby("parentId").first()
    for name in DETAIL_FIELDS:
        if name not in frame:
            frame[name] = frame["id"].map(details[name])
    for name in frame.columns.intersection(["name", "usage"]):
        frame[name] = cells.as_text(frame[name]).map(_get_first_item, na_action="ignore")
    risks = read_attributes(_RISK_LAYERS, RISK_FIELDS)
    risks["building_key"] = risks["parentId"].map(frame.groupby("id")["building_key"].first())
    footprints = shapely.force_2d(shapes)
    is_solid = shapely.get_num_geometries(footprints) > 1
    footprints[is_solid] = [merge_faces(shapely.get_parts(s)) for s in footprints[is_solid]]
    objects = replace(buildings, frame=frame, shapes=footprints, reading=reading)
    return build_table(objects, risks.dropna(subset="building_key"))


def _get_first_item(text: str) -> str | None:
    """The converter stores a field that can repeat as a JSON array."""
    try:
        items = json.loads(text)
    except ValueError:
        return text
    return next(map(str, items), None) if isinstance(items, list) else text


def merge_faces(faces: np.ndarray) -> shapely.Geometry | None:
    """Return the union of 2D `faces`, among which the walls of a solid have no area."""
    if len(faces) == 1:
        return faces[0]
    faces = faces[shapely.area(faces) > 1e-9 * shapely.length(faces) ** 2]
    faces = shapely.make_valid(faces, method="structure", keep_collapsed=False)
    return shapely.union_all(faces) if len(faces) else None


def build_table(objects: Table, risks: pd.DataFrame) -> Table:
    """Return one row for each building, with the depth of one tsunami scenario.

    `objects` has a row for each building and each part, with the columns `building_key` and
    `is_part`. `risks` has `building_key` and any of `RISK_FIELDS`.
    """
    frame, shapes = _merge_parts(_decode_fields(objects.frame), np.asarray(objects.shapes))
    frame = frame.dropna(axis="columns", how="all")
    frame = frame.rename(columns={"totalFloorArea": "totalFloorArea (m2)"})
    reading = replace(objects.reading, decimal=".")
    scenarios: list[str] = []
    notes: tuple[LazyText, ...] = ()
    has_joined_depths = bool(find_role_headers("depth", frame.columns))
    if len(risks) and not has_joined_depths:
        risks = risks.reindex(columns=["building_key", *RISK_FIELDS]).reset_index(drop=True)
        risks = risks.assign(**{name: cells.as_text(risks[name]) for name in RISK_FIELDS})
        descriptions = risks["description"].fillna("?")
        scenarios = sorted(descriptions.unique())
        scenario = _select_scenario(scenarios, reading.layer, objects.name)
        columns = _build_depth_columns(risks[descriptions == scenario]).reindex(frame.index)
        frame = frame.assign(**{header: columns[header] for header in columns})
        reading = replace(reading, layer=scenario if len(scenarios) > 1 else None)
        notes = (
            lazy_gettext(
                "PLATEAU tsunami scenario: {name}. Buildings with a depth or rank: {count}.",
                name=scenario,
                count=int(columns.notna().any(axis="columns").sum()),
            ),
        )
    return replace(
        objects,
        frame=frame.reset_index(drop=True),
        shapes=shapes,
        reading=reading,
        layers=tuple(scenarios) if len(scenarios) > 1 else (),
        notes=notes,
    )


def _decode_fields(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace the national codes with their labels, and the codes for "unknown" with NaN."""
    frame = frame.copy()
    for name in frame.columns.intersection(_NUMERIC_FIELDS):
        numbers = _to_numbers(frame[name])
        frame[name] = numbers.mask(numbers.abs() == _UNKNOWN_NUMBER)
    for name, labels in load_vocabulary("plateau").items():
        if name in frame:
            texts = cells.as_text(frame[name]).replace(labels)
            frame[name] = texts.mask(texts.isin([_UNKNOWN_LABEL, str(_UNKNOWN_NUMBER)]))
    return frame


def _merge_parts(frame: pd.DataFrame, shapes: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Index by `building_key`. A field that a building lacks comes from its largest part."""
    keys, is_part = frame["building_key"], frame["is_part"].to_numpy(dtype=bool)
    frame = frame.drop(columns=["is_part", "parentId", "parentType"], errors="ignore")
    if not is_part.any():
        return frame.set_index("building_key"), shapes
    order = np.lexsort((-np.nan_to_num(shapely.area(shapes)), is_part))
    merged = frame.iloc[order].groupby("building_key").first().reindex(keys.unique())
    if "totalFloorArea" in frame:
        totals = frame.groupby([keys, is_part])["totalFloorArea"].sum(min_count=1)
        merged["totalFloorArea"] = totals.groupby(level=0).first()
    rows_by_key = frame.groupby("building_key").indices
    footprints = [merge_faces(shapes[rows_by_key[key]]) for key in merged.index]
    return merged, np.array(footprints, dtype=object)


def _select_scenario(scenarios: list[str], layer: str | None, name: str) -> str:
    if len(scenarios) == 1:
        return scenarios[0]
    if layer and layer != BUILDING_LAYER:
        return find_layer(layer, scenarios)
    raise InputError(
        _(
            "{name} has several tsunami scenarios: {all}. Choose one.",
            name=name,
            all=format_list(scenarios),
        ),
        "layer",
        choices=scenarios,
    )


def _build_depth_columns(risks: pd.DataFrame) -> pd.DataFrame:
    """Return each building's greatest depth or depth class, indexed by `building_key`.

    Rank numbers that no code list resolved get their own column if a building has nothing else.
    """
    ranks = risks["rank"].fillna(risks["rankOrg"])
    ranks = ranks.mask(ranks.isin([_UNKNOWN_LABEL, str(_UNKNOWN_NUMBER)]))
    rank_numbers = _to_numbers(ranks)
    texts = risks["depth"].mask(_to_numbers(risks["depth"]).abs() == _UNKNOWN_NUMBER)
    texts = texts.fillna(ranks[rank_numbers.isna()])
    depths = _to_numbers(texts)
    is_class = depths.isna() & texts.notna()
    if is_class.any():
        codes, labels = pd.factorize(texts[is_class])
        depths[is_class] = parse_column_bounds(list(labels)).mean(axis=1)[codes]
    order = depths.sort_values(ascending=False).index
    values = texts if is_class.any() else depths
    columns = pd.DataFrame(
        {
            _DEPTH_HEADER: values.loc[order].groupby(risks["building_key"]).first(),
            _RANK_HEADER: rank_numbers.groupby(risks["building_key"]).max(),
        }
    )
    if not (columns[_DEPTH_HEADER].isna() & columns[_RANK_HEADER].notna()).any():
        return columns[[_DEPTH_HEADER]]
    return columns.dropna(axis="columns", how="all")


def _to_numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce").astype(float)
