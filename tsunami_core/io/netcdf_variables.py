"""The gridded variables of a NetCDF file, and the choice of the one that holds a quantity."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import N_, _, format_list
from tsunami_core.io.layers import find_layer
from tsunami_core.io.netcdf_axes import Axes, get_attribute, identify_axis, list_axes
from tsunami_core.schema.roles import find_role_headers

# What a variable holds, by its standard name, long name or name. The first match applies.
_KIND_PATTERNS = {
    "other": r"^(time|min|minimum|direction)\b|\btime (of|at|to)\b|\b(arrival|travel|duration)\b"
    r"|^(mask|msk)$|\b(deformation|wind|(flow|current) direction)\b",
    "component": r"\b(eastward|northward|zonal|meridional|[xyuv] (velocity|component|direction))\b"
    r"|\b(along|in) (longitude|latitude|[xy])\b|^[uv][axy]?$|^v(el|elocity) [xy]$",
    "flux": r"\bmom(entum)? flux\b|^hss$",
    "velocity": r"\b(speed|velocity)\b|^(s|[suv]max)$",
    "depth": r"sea floor depth below sea surface|flood water thickness"
    r"|\b(inundation|flow|flood|total water|max(imum)? water) depth\b(?! below)",
    "sea_floor": r"\b(sea ?floor|sea ?bed|bathy\w*|still water|(ocean|sea|bottom) depth)\b"
    r"|\bdepth below\b|水深(?<!浸水深)",
    "level": r"\b(sea|water|free) surface\b|\b(water|sea) level$|\bamplitude\b"
    r"|\b(wave|tsunami|inundation|max(imum)?) height\b|\b(surface|water) (elevation|level)\b"
    r"|^(max )?(eta|zeta|zs|ha|ssh|wse|stage)( ?max)?$|^zmax$",
    "elevation": r"\b(altitude|topo\w*|bed level|elevation|dem)\b|^zb$",
}
_DEPTH_SYMBOLS = ("h", "hmax", "h max", "max h")
_AMBIGUITY_BY_KIND = {
    "component": N_("it is one component of a vector, not its magnitude"),
    "sea_floor": N_("it may be the depth of the sea floor"),
    "level": N_("it may be a height above sea level, not a depth above ground"),
}
_TIME_PATTERN = r".*time.*|n?t|(n_?)?(steps?|frames?)|.* since .*|s|sec(ond)?s?|min(ute)?s?|hours?"
_MAX_SLICES = 1000  # of one variable along dimensions other than time


@dataclass(frozen=True, eq=False)
class Field:
    """A variable, or one slice of it, with only horizontal and time dimensions."""

    name: str
    variable: xr.Variable
    axes: list[Axes]
    dataset: xr.Dataset
    kind: str | None  # a key of `_KIND_PATTERNS`

    @property
    def long_name(self) -> str:
        return str(self.variable.attrs.get("long_name", "")).strip()

    @property
    def is_positive_down(self) -> bool:
        return get_attribute(self.variable, "positive") == "down" or get_attribute(
            self.variable, "standard_name"
        ).startswith("sea_floor_depth")

    def find_ambiguity(self, quantity: str) -> str | None:
        """Return the msgid of the reason that this field may not hold `quantity`, if any."""
        if self.kind in (None, quantity):
            return None
        has_direction = self.is_positive_down or get_attribute(self.variable, "positive") == "up"
        if (quantity, self.kind) == ("elevation", "sea_floor") and has_direction:
            return None
        if quantity != "depth" and self.kind == "level":
            return N_("its name suggests another quantity")
        return _AMBIGUITY_BY_KIND.get(self.kind or "", N_("its name suggests another quantity"))


def list_fields(groups: Mapping[str, xr.Dataset], file_name: str) -> list[Field]:
    fields: list[Field] = []
    for group_path, group in groups.items():
        dataset = _reshape_gmt_grid(group)
        variables = {**groups["/"].variables, **dataset.variables}
        coordinates: dict[str, list[tuple[str, xr.Variable]]] = {}
        for name, variable in variables.items():
            if axis := identify_axis(name, variable):
                coordinates.setdefault(axis, []).append((str(name), variable))
        for name, variable in dataset.variables.items():
            if variable.dtype.kind not in "iuf" or identify_axis(name, variable):
                continue
            if axes := list_axes(variable, coordinates):
                kind = _classify_variable(str(name), variable)
                prefix = f"{group_path}/{name}".lstrip("/")
                fields += [
                    Field(prefix + suffix, each, axes, dataset, kind)
                    for suffix, each in _slice_variable(variable, axes[0], variables)
                ]
    if not fields:
        raise InputError(
            _(
                "{name} has no variable on a grid with x and y, or longitude and latitude, "
                "coordinates. Export an unstructured mesh as a GeoTIFF or as polygons.",
                name=file_name,
            )
        )
    return fields


def _reshape_gmt_grid(dataset: xr.Dataset) -> xr.Dataset:
    """Convert GMT's version 3 layout, which JAGURS writes: `z` is flat, from north to south."""
    if not {"x_range", "y_range", "dimension", "z"} <= dataset.variables.keys():
        return dataset
    z, (width, height) = dataset.variables["z"], dataset["dimension"].values
    values = z.values.reshape(height, width)[::-1]

    def compute_centers(name: str, count: int) -> np.ndarray:
        start, stop = dataset[f"{name}_range"].values.astype(float)
        if z.attrs.get("node_offset"):  # pixel registration
            return np.linspace(start, stop, 2 * count + 1)[1::2]
        return np.linspace(start, stop, count)

    centers = {"x": compute_centers("x", width), "y": compute_centers("y", height)}
    return dataset.assign(z=(("y", "x"), values, z.attrs)).assign_coords(centers)


def _slice_variable(
    variable: xr.Variable, axes: Axes, variables: Mapping[Hashable, xr.Variable]
) -> Iterator[tuple[str, xr.Variable]]:
    """Yield a name suffix and a slice for each scenario, layer or other index that is not time."""

    def is_time(dimension: Hashable) -> bool:
        coordinate = variables.get(dimension, xr.Variable((), 0))
        texts = [get_attribute(coordinate, key) for key in ("standard_name", "axis", "units")]
        return any(re.fullmatch(_TIME_PATTERN, text) for text in [str(dimension).lower(), *texts])

    sizes = {
        name: size
        for name, size in variable.sizes.items()
        if name not in axes.dimensions and size > 1 and not is_time(name)
    }
    if math.prod(sizes.values()) > _MAX_SLICES:
        return
    labels = {}
    for name, size in sizes.items():
        values = variables[name].values if name in variables else np.empty(0)
        is_usable = values.shape == (size,) and len(set(values)) == size
        labels[name] = values.astype(str) if is_usable else np.arange(1, size + 1)
    for indices in product(*map(range, sizes.values())):
        selection = dict(zip(sizes, indices, strict=True))
        suffix = "".join(f"/{name}={labels[name][i]}" for name, i in selection.items())
        yield suffix, variable.isel(selection)


def _normalize_words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower().strip()


def _classify_variable(name: str, variable: xr.Variable) -> str | None:
    keys = ("standard_name", "long_name", "description")
    for text in (*(get_attribute(variable, key) for key in keys), name):
        words = _normalize_words(text)
        for kind, pattern in _KIND_PATTERNS.items():
            if re.search(pattern, words):
                return kind
    return "sea_floor" if get_attribute(variable, "positive") == "down" else None


def select_field(fields: list[Field], layer: str | None, quantity: str, path: Path) -> Field:
    """Return the field named `layer`, or else the only one that can hold `quantity`."""
    by_name = {field.name: field for field in fields}
    if layer:
        return by_name[find_layer(layer, list(by_name))]
    if len(fields) == 1:
        return fields[0]
    matches = [field for field in fields if _is_match(field, quantity)]
    if all(field.kind == quantity for field in matches):
        # Snapshots can miss the peak that the model's own maximum has.
        matches = [each for each in matches if _is_maximum(each)] or matches
    elif any(field.kind == "level" for field in fields):
        # Beside a water level, a plain "depth" or "h" is often the sea floor.
        matches = [each for each in matches if each.kind or _is_maximum(each)]
    if len(matches) == 1:
        return matches[0]
    choices = list(dict.fromkeys(field.name for field in [*matches, *fields]))
    raise InputError(
        _(
            "{name} has several variables that could be meant: {all}. Choose one.",
            name=path.name,
            all=format_list(choices),
        ),
        "layer",
        choices=choices,
    )


def _is_match(field: Field, quantity: str) -> bool:
    if field.kind:
        return field.find_ambiguity(quantity) is None
    names = [*field.name.split("/"), field.long_name]
    has_symbol = quantity == "depth" and any(_normalize_words(n) in _DEPTH_SYMBOLS for n in names)
    return has_symbol or bool(find_role_headers(quantity, names))


def _is_maximum(field: Field) -> bool:
    return "max" in f"{field.name} {field.long_name}".lower()
