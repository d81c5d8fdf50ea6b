"""The registry of column roles, and the assignment of a table's columns to them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import N_, _, format_list
from tsunami_core.schema.intensity import HAZARD_LAYERS, INTENSITY_ROLES
from tsunami_core.schema.units import split_header
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text


@dataclass(frozen=True)
class Role:
    label: str
    dimension: str  # "text", "number", or a table of units.toml
    min_value: float = 0.0
    max_value: float = float("inf")


_INTENSITY_ROLES = {
    role: Role(measure.label, measure.dimension, 0, measure.max_value)
    for role, measure in INTENSITY_ROLES.items()
}
ROLES = {
    "id": Role(N_("Building id"), "text"),
    "x": Role(N_("Longitude or easting"), "coordinate"),
    "y": Role(N_("Latitude or northing"), "coordinate"),
    "wkt": Role(N_("Geometry as WKT"), "coordinate"),
    "depth": _INTENSITY_ROLES["depth"],
    "structure": Role(N_("Structure"), "text"),
    "floors": Role(N_("Floors"), "count", 1, 170),
    "use": Role(N_("Use"), "text"),
    "area": Role(N_("Footprint area"), "area", 0.01, 2e6),
    "damage": Role(N_("Observed damage"), "text"),
    "zone": Role(N_("Town or zone"), "text"),
    "district": Role(N_("District"), "text"),
    "value": Role(N_("Building value"), "money"),
    "occupants": Role(N_("Residents"), "count"),
    "building_count": Role(N_("Number of buildings in the row"), "count"),
    "name": Role(N_("Building name"), "text"),
    "floor_area": Role(N_("Total floor area"), "area", 0.01),
    "elevation": Role(N_("Ground elevation"), "length", -450, 6000),
    **_INTENSITY_ROLES,
    "design_level": Role(N_("Hazus design level"), "text"),
    "coast_type": Role(N_("Coast type"), "text"),
    "vc": Role(N_("Velocity estimated from depth"), "speed", 0, 100),
    "Distance": Role(N_("Distance to the coast"), "length"),
    "WaterDistance": Role(N_("Distance to any water"), "length"),
    "WDir": Role(N_("Direction from the coast"), "number", -360, 360),
    "BOrient": Role(N_("Orientation to the wave"), "number", -360, 360),
    "NShArea": Role(N_("Shielding by seaward buildings"), "number"),
    "NDIArea": Role(N_("Debris from seaward buildings"), "number"),
    "NSW": Role(N_("Shielding by seawalls"), "number"),
    "Density": Role(N_("Building density"), "number"),
}
# Several matching columns are an error for these, since a wrong choice changes every result.
_UNIQUE_MATCH_ROLES = ("depth", "damage")
_CUT_HEADER = re.compile(r"(?i)building[_:]s")  # "building:structure" cut short, not "buildings"
_CITYGML_PREFIX = re.compile(r"^.*(?:uro|bldg):")


@cache
def _build_name_ranks(role: str) -> dict[str, int]:
    """Map each normalized header name of `role` to its priority, where 0 is the best."""
    names = load_vocabulary("roles")["names"].get(role, [role])
    if role in HAZARD_LAYERS:
        qualifiers = load_vocabulary("roles")["qualifiers"]
        names = names + [
            variant
            for name in names
            for qualifier in qualifiers
            for variant in (qualifier + name, name + qualifier)
        ]
    return {normalize_text(name): rank for rank, name in reversed(list(enumerate(names)))}


def find_role_headers(role: str, headers: Iterable[str], dimension: str | None = None) -> list[str]:
    """Return the headers that match `role`, best first."""
    dimension = dimension or ROLES[role].dimension
    dimension = "length" if dimension == "coordinate" else dimension
    headers = list(headers)
    names = [split_header(_CITYGML_PREFIX.sub("", header), dimension)[0] for header in headers]
    ranked = [
        (_build_name_ranks(role)[name], position, header)
        for position, (header, name) in enumerate(zip(headers, names, strict=True))
        if name in _build_name_ranks(role)
        and not is_false_match(header, headers)
        and not _CUT_HEADER.fullmatch(header)
    ]
    return [header for *_rank, header in sorted(ranked)]


def is_false_match(header: str, headers: list[str]) -> bool:
    """Whether `roles.toml` excludes `header`, always or because of another of `headers`."""
    vocabulary = load_vocabulary("roles")
    marker_lists = [
        markers
        for name, markers in vocabulary["not_beside"].items()
        if normalize_text(name) == split_header(header, "area")[0]
    ]
    has_marker = any(find_column(marker, headers) for markers in marker_lists for marker in markers)
    return has_marker or header.casefold() in vocabulary["never"]


def find_column(name: str, headers: Sequence[str]) -> str | None:
    """Return the header that equals `name`, exactly or else after `normalize_text`."""
    return (
        name
        if name in headers
        else next((h for h in headers if normalize_text(h) == normalize_text(name)), None)
    )


def assign_roles(
    headers: Sequence[str], user_columns: Mapping[str, str], roles: Iterable[str] = ROLES
) -> dict[str, str]:
    """Map roles to headers, from `user_columns` ("" disables a role) and else by header name."""
    assigned = {}
    for role, name in user_columns.items():
        if name and (header := find_column(name, headers)):
            assigned[role] = header
        elif name:
            raise InputError(
                _(
                    "There is no column '{name}'. The columns are: {columns}.",
                    name=name,
                    columns=format_list(headers, 40),
                ),
                Remedy("columns", role),
                value=name,
                choices=headers,
            )
    for role in roles:
        if role in user_columns:
            continue
        matches = [h for h in find_role_headers(role, headers) if h not in assigned.values()]
        if len(matches) > 1 and role in _UNIQUE_MATCH_ROLES:
            raise InputError(
                _(
                    "More than one column could be '{role}': {columns}. Choose one.",
                    role=_(ROLES[role].label),
                    columns=format_list(matches),
                ),
                Remedy("columns", role),
                choices=matches,
            )
        if matches:
            assigned[role] = matches[0]
    return assigned
