"""A streaming reader for the buildings of CityGML tiles, which discards their 3D detail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from tsunami_core.errors import InputError
from tsunami_core.geometry.crs import reproject_shapes
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io import plateau
from tsunami_core.io.locations import parse_crs
from tsunami_core.io.plateau_layout import find_code_lists
from tsunami_core.io.read_errors import wrap_read_errors
from tsunami_core.io.table import Reading, Table
from tsunami_core.io.xml_stream import get_local_name, iterate_xml, release_element
from tsunami_core.schema import limits

_OBJECT_NAMES = ("Building", "BuildingPart")
_RISK_NAMES = ("TsunamiRiskAttribute", "BuildingTsunamiRiskAttribute")
_OBJECT_FIELDS = ("name", "usage", "storeysAboveGround", "measuredHeight", "yearOfConstruction")
_FIELDS_BY_PARENT = {
    **dict.fromkeys(_OBJECT_NAMES, _OBJECT_FIELDS),
    **dict.fromkeys(_RISK_NAMES, plateau.RISK_FIELDS),
    **dict.fromkeys(("BuildingDetailAttribute", "BuildingDetails"), plateau.DETAIL_FIELDS),
    "BuildingIDAttribute": ("buildingID",),
}
# The elements whose polygons give a footprint, best first.
_FOOTPRINT_SOURCES = ("lod0FootPrint", "lod0RoofEdge", "lod1Solid", "GroundSurface", "RoofSurface")
_EPSG_CODE = re.compile(r"EPSG[:/]+(?:[\d.]+[:/])?(\d{4,5})\b", re.IGNORECASE)

type CodeLists = dict[str, dict[str, str]]  # labels by file name and code


@dataclass
class _CityObject:
    """A building or a building part."""

    fields: dict[str, Any]
    risks: list[dict[str, str]] = field(default_factory=list)
    source_index: int = len(_FOOTPRINT_SOURCES)  # of the source of `faces`
    faces: list[list[np.ndarray]] = field(default_factory=list)  # the rings of each polygon


def read_citygml(paths: Sequence[Path], reading: Reading) -> Table:
    """Read the tiles at `paths` as one table. Tiles of other themes contribute no rows."""
    name = format_list([path.name for path in paths], 3)
    rows: list[dict[str, Any]] = []
    risks: list[dict[str, str]] = []
    shapes: list[np.ndarray] = []
    crs = None
    for tile_index, path in enumerate(paths):
        with wrap_read_errors(path.name):
            parser = _TileParser(path, key_prefix=f"{tile_index}:")
            footprints = []
            for city_object in parser.iterate_objects():
                rows.append(city_object.fields)
                risks += city_object.risks
                polygons = [shapely.Polygon(rings[0], rings[1:]) for rings in city_object.faces]
                footprints.append(plateau.merge_faces(np.array(polygons, dtype=object)))
            if footprints:
                tile_shapes, tile_crs = _order_axes(np.array(footprints), parser.srs_name)
                crs = crs or tile_crs
                shapes.append(reproject_shapes(tile_shapes, tile_crs or crs, crs))  # type: ignore[arg-type]
        limits.check_row_count(len(rows), name)
    if not rows:
        raise InputError(
            _(
                "{name} is CityGML without buildings. In a PLATEAU download, the building tiles "
                "are in udx/bldg.",
                name=name,
            )
        )
    objects = Table(name, pd.DataFrame(rows), reading, shapes=np.concatenate(shapes), crs=crs)
    return plateau.build_table(objects, pd.DataFrame(risks))


def _order_axes(shapes: np.ndarray, srs_name: str) -> tuple[np.ndarray, CRS | None]:
    """Return `shapes` with the easting first, and their 2D CRS. GML uses EPSG's axis order."""
    if not (match := _EPSG_CODE.search(srs_name)):
        return shapes, None
    crs = parse_crs(f"EPSG:{match[1]}").to_2d()
    if crs.axis_info[0].direction == "north":
        shapes = shapely.transform(shapes, lambda points: points[:, ::-1])
    return shapes, crs


def _read_code_list(path: Path) -> dict[str, str]:
    with path.open("rb") as stream:
        return {
            entry.findtext("{*}name", "").strip(): entry.findtext("{*}description", "").strip()
            for _event, entry in iterate_xml(stream, path.name, ("end",), "{*}Definition")
        }


class _TileParser:
    """Collects fields and rings from leaf elements, and frees each element at its end tag."""

    def __init__(self, path: Path, key_prefix: str) -> None:
        self.srs_name = ""
        self._path = path
        self._key_prefix = key_prefix
        self._code_lists: CodeLists = {
            list_path.name.casefold(): _read_code_list(list_path)
            for list_path in find_code_lists(path)
        }
        self._dimension = 3
        self._object_count = 0
        self._open_objects: list[_CityObject] = []  # a building, then its current part
        self._source_name: str | None = None  # the open element whose polygons are collected
        self._points: list[np.ndarray] = []  # of the open ring

    def iterate_objects(self) -> Iterator[_CityObject]:
        names: list[str] = []  # of the open elements
        with self._path.open("rb") as stream:
            for event, element in iterate_xml(stream, self._path.name, ("start", "end")):
                if event == "start":
                    names.append(get_local_name(element))
                    self._handle_start(element, names)
                    continue
                name = names.pop()
                if name in _OBJECT_NAMES:
                    yield self._open_objects.pop()
                elif self._source_name:
                    self._handle_geometry_end(element, name)
                elif self._open_objects and name in _FIELDS_BY_PARENT.get(names[-1], ()):
                    self._store_field(element, name, is_risk=names[-1] in _RISK_NAMES)
                release_element(element)

    def _handle_start(self, element: Any, names: list[str]) -> None:
        name = names[-1]
        if len(names) == 1 and name != "CityModel":
            raise InputError(
                _(
                    "{name} is XML, but not CityGML. Convert other kinds of GML to GeoPackage in "
                    "a GIS.",
                    name=self._path.name,
                )
            )
        if not self.srs_name and (srs_name := element.get("srsName")):
            self.srs_name = srs_name
            self._dimension = int(element.get("srsDimension", 3))
        if name in _OBJECT_NAMES:
            self._open_object(element)
        elif not self._open_objects:
            return
        elif name in _RISK_NAMES:
            city_object = self._open_objects[-1]
            city_object.risks.append({"building_key": city_object.fields["building_key"]})
        elif name in _FOOTPRINT_SOURCES:
            city_object, source_index = self._open_objects[-1], _FOOTPRINT_SOURCES.index(name)
            if not city_object.faces or source_index < city_object.source_index:
                city_object.source_index, city_object.faces = source_index, []
            if source_index == city_object.source_index:
                self._source_name = name

    def _open_object(self, element: Any) -> None:
        is_part = bool(self._open_objects)
        self._object_count += not is_part
        gml_id = next((value for key, value in element.items() if key.endswith("}id")), None)
        key = f"{self._key_prefix}{self._object_count}"
        self._open_objects.append(
            _CityObject({"id": gml_id, "building_key": key, "is_part": is_part})
        )

    def _handle_geometry_end(self, element: Any, name: str) -> None:
        if name in ("posList", "pos"):
            numbers = np.array((element.text or "").split(), dtype=float)
            dimension = int(element.get("srsDimension", self._dimension))
            self._points.append(numbers.reshape(-1, dimension)[:, :2])
        elif name == "LinearRing" and self._points:
            ring, self._points = np.concatenate(self._points), []
            faces = self._open_objects[-1].faces
            if len(ring) < 4 or not np.isfinite(ring).all():
                return
            if get_local_name(element.getparent()) != "interior":
                faces.append([ring])
            elif faces:
                faces[-1].append(ring)
        elif name == self._source_name:
            self._source_name = None

    def _store_field(self, element: Any, name: str, is_risk: bool) -> None:
        if not (text := (element.text or "").strip()):
            return
        if code_space := element.get("codeSpace"):
            labels = self._code_lists.get(PureWindowsPath(code_space).name.casefold(), {})
            text = labels.get(text) or text
        if name == "depth" and element.get("uom", "m") != "m":
            text = f"{text} {element.get('uom')}"
        city_object = self._open_objects[-1]
        (city_object.risks[-1] if is_risk else city_object.fields).setdefault(name, text)
