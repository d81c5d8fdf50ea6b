"""Conversion factors to SI units, and the units that column headers state."""

import re
import unicodedata
from functools import cache, lru_cache

lazy import pint

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.schema.unit_syntax import (
    build_pint_expression,
    find_units,
    is_remark,
    is_unknown_unit,
    normalize_unit_text,
)
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text

_BRACKETS = re.compile(r"[(\[【〔]([^()\[\]【】〔〕]*)[)\]】〕]")
_UNIT_INTRODUCTION = re.compile(
    r"^\s*(?:(?:units?|単位|unidad|satuan)\s*[:=]|(?:in|en|dalam)\s)", re.I
)
_TRAILING_PREPOSITION = re.compile(r"[\s_-](?:in|en|dalam)[\s_-]+$")


def is_physical_dimension(dimension: str) -> bool:
    """Whether values of `dimension` have an SI unit to convert to."""
    return dimension in load_vocabulary("units")["choices"]


def _get_label_factors(dimension: str) -> dict[str, float]:
    return load_vocabulary("units")["factors"].get(dimension, {})


def list_units(dimension: str) -> list[str]:
    """List one name for each unit to choose from, the SI unit first."""
    if is_physical_dimension(dimension):
        return list(load_vocabulary("units")["choices"][dimension])
    labels: dict[float, str] = {}
    for label, factor in _get_label_factors(dimension).items():
        labels.setdefault(factor, label)
    return list(labels.values())


def list_common_units(dimension: str) -> list[str]:
    """List the units to offer as choices for an intensity measure."""
    return [unit for unit in list_units(dimension) if unit not in ("km", "dm", "yd")]


def is_known_unit(text: str) -> bool:
    """Whether `text` is a unit of any dimension. This does not load Pint."""
    return build_pint_expression(text) is not None or any(
        find_unit_factor(dimension, text) for dimension in load_vocabulary("units")["factors"]
    )


def is_si_unit(text: str) -> bool:
    """Whether `text` is the SI unit of any dimension. This does not load Pint."""
    return build_pint_expression(text) in _get_si_expressions().values()


@cache
def _get_si_expressions() -> dict[str, str | None]:
    choices = load_vocabulary("units")["choices"]
    return {dimension: build_pint_expression(units[0]) for dimension, units in choices.items()}


@cache
def _load_registry() -> pint.UnitRegistry:
    registry: pint.UnitRegistry = pint.UnitRegistry()
    registry.define("tsubo = 400 / 121 * meter ** 2")
    return registry


@lru_cache(maxsize=1000)  # called for each distinct cell of a column such as "60 cm"
def find_unit_factor(dimension: str, unit: str) -> float | None:
    """Return the factor from `unit` to SI, or None if it is not a unit of `dimension`.

    >>> [find_unit_factor("speed", unit) for unit in ("meters/second", "ft_per_sec", "ft")]
    [1.0, 0.3048, None]
    """
    if not is_physical_dimension(dimension):
        label = re.sub(r"[\s.()\[\]]", "", normalize_unit_text(unit))
        return _get_label_factors(dimension).get(label)
    expression, si_expression = build_pint_expression(unit), _get_si_expressions()[dimension]
    if expression == si_expression:
        return 1.0
    if expression is None or is_si_unit(unit):
        return None
    try:
        factor = _load_registry().Quantity(1.0, expression).m_as(si_expression)
    except pint.DimensionalityError:
        return None
    return float(f"{factor:.15g}")  # Pint's foot is 0.30479999999999996 m


def get_unit_factor(dimension: str, unit: str) -> float:
    factor = find_unit_factor(dimension, unit)
    if factor is None:
        raise InputError(
            _(
                "'{unit}' is not a unit for this quantity. Use one of: {units}.",
                unit=unit,
                units=format_list(list_units(dimension)),
            ),
            "units",
            value=unit,
            choices=list_units(dimension),
        )
    return factor


def make_stated_unit_error(name: str, unit: str, role: str, dimension: str) -> InputError:
    """Return the question for column `name`, whose `unit` is unknown or of another dimension."""
    return InputError(
        _(
            "'{name}' states the unit '{unit}', which is not a known unit for this quantity. "
            "Say which unit it is in.",
            name=name,
            unit=unit,
        ),
        Remedy("units", role),
        value=unit,
        choices=list_units(dimension),
    )


@lru_cache(maxsize=50_000)  # header row detection calls this for every cell and role
def split_header(header: str, dimension: str) -> tuple[str, str | None]:
    """Return the normalized name in `header`, and the unit that it states or None.

    For a physical `dimension`, the unit may be unknown or of another dimension, and then
    `find_unit_factor` returns None for it. This function does not load Pint.

    >>> split_header("Flow Depth [ft]", "length"), split_header("area_sq_ft", "area")
    (('flowdepth', 'ft'), ('area', 'sq_ft'))
    >>> split_header("depth (cubits)", "length"), split_header("depth (max)", "length")
    (('depth', 'cubits'), ('depth', None))
    """
    text = unicodedata.normalize("NFKC", header)
    remarks, name = _BRACKETS.findall(text), _BRACKETS.sub(" ", text).strip()
    if dimension == "money":
        return _split_currency(name, remarks)
    if not is_physical_dimension(dimension):  # "storeys" in a header is its name, not a unit
        return normalize_text(name), None
    name = normalize_unit_text(name)
    if dimension == "length":  # "depth_m_2" is a second depth column, and not in m²
        name = re.sub(r"[\s_.](?=\d$)", "#", name)
    units = []
    for match in reversed(find_units(name)[-3:]):  # bounded, since each pass copies the name
        if match.start() > 0:
            name = _TRAILING_PREPOSITION.sub("", name[: match.start()]) + name[match.end() :]
            units.append(match[0])
        elif not units and not remarks:  # a leading unit, as in "sqft", is part of the name
            units.append(match[0])
    units += [unit for remark in remarks for unit in _find_bracketed_units(remark)]
    if any(map(build_pint_expression, units)):  # beside a known unit, an unknown word is a remark
        units = [unit for unit in units if build_pint_expression(unit) or not unit.isalpha()]
    # Units that contradict each other are joined, so the result is not a known unit.
    distinct_units = {build_pint_expression(unit): unit for unit in units}
    return normalize_text(name), ", ".join(distinct_units.values()) or None


def _find_bracketed_units(remark: str) -> list[str]:
    remark = _UNIT_INTRODUCTION.sub("", remark).strip()
    if is_remark(remark):  # such as "m.s.n.m.", which starts like metres per second
        return []
    if build_pint_expression(remark) or is_unknown_unit(remark):
        return [remark.casefold()]
    return [match[0] for match in find_units(normalize_unit_text(remark))]


def _split_currency(name: str, remarks: list[str]) -> tuple[str, str | None]:
    """Of a currency and a magnitude, as in "value (thousand USD)", the magnitude is the unit."""
    factors = _get_label_factors("money")
    words = re.split(r"[\s_,:/-]+|\.(?=\w)", normalize_unit_text(name))
    labels = []
    while len(words) > 1 and words[-1] in factors:
        labels.append(words.pop())
    if labels:
        name = _TRAILING_PREPOSITION.sub("", " ".join([*words, ""]))
    labels += re.findall(r"[^\s,:.$€£¥'’]+|[$€£¥]", " ".join(remarks).casefold())
    known_labels = [label for label in labels if label in factors]
    return normalize_text(name), max(known_labels, key=factors.__getitem__, default=None)
