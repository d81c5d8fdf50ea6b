"""A reader for KML and KMZ.

GDAL receives only the geometry elements, so no link, style or schema URL can be followed.
Attributes stay text, since GDAL would read "n/a" in a numeric field as 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import shapely
lazy import pyogrio.raw
lazy from lxml import html

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import WGS84
from tsunami_core.i18n.messages import _
from tsunami_core.io.layers import find_layer, has_building_name, select_best_layer
from tsunami_core.io.source import open_zip
from tsunami_core.io.table import Reading, Table, deduplicate_names
from tsunami_core.io.xml_stream import get_local_name, iterate_xml
from tsunami_core.runtime.process_state import IGNORED_WARNINGS
from tsunami_core.schema import cells, limits

ALL_FOLDERS = "(all)"
_GEOMETRY_NAMES = frozenset({"Point", "LineString", "LinearRing", "Polygon", "MultiGeometry"})
_GEOMETRY_PART_NAMES = _GEOMETRY_NAMES | {"outerBoundaryIs", "innerBoundaryIs", "coordinates"}


@dataclass(frozen=True)
class _Placemark:
    folder: str
    fields: dict[str, str | None]
    geometry_xml: str


def read_kml(path: Path, reading: Reading, prefer_lines: bool) -> Table:
    """Read the placemarks of one folder, or of all for the layer `ALL_FOLDERS`."""
    placemarks = [
        placemark
        for stream in _open_documents(path)
        for placemark in _iterate_placemarks(stream, path)
    ]
    if not placemarks:
        raise InputError(
            _(
                "{name} has no placemarks. Network links and image overlays are not read; save "
                "the features themselves as KML.",
                name=path.name,
            )
        )
    limits.check_row_count(len(placemarks), path.name)
    shapes = _parse_geometries(placemarks)
    folders = np.array([placemark.folder for placemark in placemarks], dtype=object)
    layers = list(dict.fromkeys(folders))
    layer = None
    is_selected = np.ones(len(placemarks), dtype=bool)
    if len(layers) > 1:
        scores = {n: _score_folder(n, shapes[folders == n], prefer_lines) for n in layers}
        if list(scores.values()).count(max(scores.values())) > 1:
            scores[ALL_FOLDERS] = max(scores.values())
        layers.append(ALL_FOLDERS)
        layer = (
            find_layer(reading.layer, layers) if reading.layer else select_best_layer(scores, path)
        )
        is_selected = (folders == layer) | (layer == ALL_FOLDERS)
    frame = pd.DataFrame([placemarks[i].fields for i in np.flatnonzero(is_selected)], dtype="str")
    frame = frame.dropna(axis="columns", how="all")
    frame.columns = deduplicate_names(list(frame.columns))
    texts = pd.Series(frame.iloc[:200].to_numpy().ravel(), dtype="str")
    numbers = texts[texts.str.fullmatch(r"[-+\d.,]+", na=False)]
    # Without a comma, "1.250" is not ambiguous.
    decimal = None if numbers.str.contains(",").any() else "."
    return Table(
        path.name,
        frame.apply(cells.as_text),
        replace(reading, layer=layer, decimal=reading.decimal or decimal),
        layers=tuple(layers) if layer else (),
        shapes=shapes[is_selected],
        crs=WGS84,
    )


def _open_documents(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".kml":
        with path.open("rb") as stream:
            yield stream
        return
    with open_zip(path, select_members=lambda infos: filter(_is_kml_member, infos)) as archive:
        for info in filter(_is_kml_member, archive.infolist()):
            with archive.open(info) as stream:
                yield stream


def _is_kml_member(info: Any) -> bool:
    return info.filename.lower().endswith(".kml") and "__MACOSX" not in info.filename


def _iterate_placemarks(stream: IO[bytes], path: Path) -> Iterator[_Placemark]:
    parent, folder = None, ""
    for _event, element in iterate_xml(stream, path.name, ("end",), "{*}Placemark"):
        if parent is None or element.getparent() is not parent:
            parent = element.getparent()
            folder = ("" if parent is None else parent.findtext("{*}name", "")).strip() or path.stem
        geometries = [child for child in element if get_local_name(child) in _GEOMETRY_NAMES]
        yield _Placemark(folder, _read_fields(element), "".join(map(_copy_geometry, geometries)))
        element.clear()


def _read_fields(placemark: Any) -> dict[str, str | None]:
    fields = {
        data.get("name", "").strip(): data.findtext("{*}value") if len(data) else data.text
        for data in placemark.iter("{*}Data", "{*}SimpleData")
    }
    description = placemark.findtext("{*}description")
    if not fields and description and "<td" in description.lower():
        # ArcGIS exports attributes as a two-column HTML table.
        rows = [row.xpath("th|td") for row in html.fromstring(description).iter("tr")]
        fields = {
            row[0].text_content().strip(): row[1].text_content() for row in rows if len(row) == 2
        }
        description = None if fields else description
    standard_fields = {
        "id": placemark.get("id"),
        "name": placemark.findtext("{*}name"),
        "description": description,
    }
    used_names = {name.casefold() for name in fields}
    fields |= {name: text for name, text in standard_fields.items() if name not in used_names}
    return {name: None if text == "<Null>" else text for name, text in fields.items()}


def _copy_geometry(element: Any) -> str:
    """Serialize the geometry elements in `element`, without attributes or other elements."""
    name = get_local_name(element)
    if name not in _GEOMETRY_PART_NAMES:
        return ""
    content = escape(element.text or "") if name == "coordinates" else ""
    return f"<{name}>{content}{''.join(map(_copy_geometry, element))}</{name}>"


def _parse_geometries(placemarks: list[_Placemark]) -> np.ndarray:
    # GDAL skips a placemark without a valid geometry, so each is named by its index.
    body = "".join(
        f"<Placemark><name>{index}</name>{placemark.geometry_xml}</Placemark>"
        for index, placemark in enumerate(placemarks)
    )
    document = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'
    with IGNORED_WARNINGS:
        _metadata, _ids, wkb, (names,) = pyogrio.raw.read(
            document.encode(), columns=["Name"], force_2d=True
        )
    shapes = np.full(len(placemarks), None, dtype=object)
    shapes[names.astype(int)] = shapely.from_wkb(wkb, on_invalid="fix")
    return shapes


def _score_folder(name: str, shapes: np.ndarray, prefer_lines: bool) -> int:
    dimension = shapely.get_dimensions(shapes).max()
    if prefer_lines:
        return {1: 2, 2: 1}.get(dimension, 0)
    return 2 * (dimension in (0, 2)) + has_building_name(name)
