"""Convert a layer's raw values to SI units, and reject layers whose meaning is ambiguous.

Feet, ranks, hazard indices and water levels can all be mistaken for depth in metres.
"""

import re
from dataclasses import replace

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.hazard.sample import WATER_LEVEL_UNIT, LayerSample, RawSample
from tsunami_core.i18n.messages import N_, LazyText, _, lazy_gettext
from tsunami_core.io.band import UNREADABLE_VALUE
from tsunami_core.io.source import SHORTENED_NAME_MARKER
from tsunami_core.schema.depth_classes import (
    DEFAULT_RANKS,
    RANK_NAME_PATTERN,
    RANKS_PREFIX,
    VERTICAL_DATUM_PATTERN,
    get_rank_bounds,
)
from tsunami_core.schema.plausibility import PLAUSIBLE_MAXIMA, check_magnitude, is_sentinel
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.units import (
    find_unit_factor,
    get_unit_factor,
    list_common_units,
    list_units,
    split_header,
)

_AMBIGUOUS_DEPTH_PATTERNS = {
    r"基準水位|kijun|run ?up": N_("it may be 基準水位, which is depth plus run-up"),
    r"\b(wse|wsel|eta|zeta|elev\w*|level(?! [12]\b)|stage|surface|dem|dtm|z ?max|amplitude)\b"
    rf"|(wave|tsunami) height|水位|浸水高|津波高|痕跡高|{VERTICAL_DATUM_PATTERN}": N_(
        "it may be a height above sea level, not a depth above ground"
    ),
    RANK_NAME_PATTERN: N_("it may hold ranks, not depths"),
    r"\b(index|indeks|indice|prob\w*)\b|指数": N_("it may be an index, not a depth"),
    r"\b(vel\w*|speed|flux|arrival)\b|流速|到達": N_("its name suggests another quantity"),
}
_MAX_RANK = 12
_UNIT_NAME_PATTERN = r"(?:(?<![a-z])|(?<=depth))(ft|feet|cm|mm|fps|knots)(?![a-z])"
_DEPTH_NAME_PATTERN = r"depth(?! ?(averag|integrat))|浸水深|profundidad|kedalaman"


def convert_sample(
    raw: RawSample, quantity: str, user_unit: str | None, ground_m: np.ndarray | None
) -> LayerSample:
    """Convert `raw` to SI units. A `user_unit` overrides the file's and skips the ambiguity checks.

    `ground_m` is each building's ground elevation, which a water level requires.
    """
    role = ROLES[quantity]
    sample = raw.sample
    is_unreadable = sample.values >= UNREADABLE_VALUE / 2  # a class's midpoint may halve it
    sample = replace(sample, values=np.where(is_unreadable, np.nan, sample.values))
    raw = replace(
        raw, sample=sample, cell_values=raw.cell_values[raw.cell_values < UNREADABLE_VALUE]
    )
    file_unit = raw.unit if raw.unit == "SI" or _find_factor(role.dimension, raw.unit) else None
    if user_unit is None:
        _check_unambiguous(raw, quantity, file_unit)
    unit = _resolve_unit(raw, role.dimension, user_unit, file_unit)
    factor = _find_factor(role.dimension, unit.removeprefix(f"{WATER_LEVEL_UNIT}:")) or 1.0
    has_sentinel = is_sentinel(sample.values, role.max_value / factor)
    low, high = (
        np.where(has_sentinel | is_unreadable, np.nan, bound)
        for bound in sample.bounds or (sample.values,) * 2
    )
    low, high = _convert_to_si(low, high, quantity, unit, ground_m)
    values = (low + high) / 2
    is_out_of_range = (values < role.min_value) | (values > role.max_value)
    notes = [
        *sample.notes,
        lazy_gettext("Read as {role} in {unit}.", role=LazyText(role.label), unit=unit),
    ]
    has_classes = sample.bounds is not None or unit.startswith(RANKS_PREFIX)
    if has_classes:
        notes.append(
            lazy_gettext("A class is read as its middle, and an open one as its lower end.")
        )
    if count := int((is_out_of_range | is_unreadable).sum()):
        notes.append(
            lazy_gettext("Buildings on an impossible value, read as unknown: {count}.", count=count)
        )
    is_nodata = sample.is_nodata | has_sentinel | (values < role.min_value)
    values, low, high = np.where(is_out_of_range, np.nan, [values, low, high])
    bounds = (low, high) if has_classes else None
    return replace(sample, values=values, is_nodata=is_nodata, bounds=bounds, notes=tuple(notes))


def _find_factor(dimension: str, unit: str | None) -> float | None:
    """Return the factor from `unit` to SI; None for no unit, ranks and water levels."""
    if not unit or unit.startswith((RANKS_PREFIX, WATER_LEVEL_UNIT)):
        return None
    return 1.0 if unit == "SI" else find_unit_factor(dimension, unit)


def _get_vertical_unit(raw: RawSample, dimension: str) -> str | None:
    """Return the vertical unit of the CRS as "m" or "ft", if the values are lengths."""
    if not raw.vertical_unit or dimension != "length":
        return None
    return {"metre": "m"}.get(raw.vertical_unit, "ft" if "foot" in raw.vertical_unit else None)


def _resolve_unit(
    raw: RawSample, dimension: str, user_unit: str | None, file_unit: str | None
) -> str:
    default_unit = file_unit or _get_vertical_unit(raw, dimension)
    if user_unit == WATER_LEVEL_UNIT and _find_factor(dimension, default_unit) not in (None, 1):
        return f"{WATER_LEVEL_UNIT}:{default_unit}"
    unit = user_unit or default_unit or "SI"
    if unit == "SI" or (file_unit == "SI" and _find_factor(dimension, unit)):
        return list_units(dimension)[0]
    return unit


def _convert_to_si(
    low: np.ndarray, high: np.ndarray, quantity: str, unit: str, ground_m: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if quantity == "depth" and unit.startswith(RANKS_PREFIX):
        return get_rank_bounds(low, unit)
    if quantity != "depth" or not unit.startswith(WATER_LEVEL_UNIT):
        factor = get_unit_factor(ROLES[quantity].dimension, unit)
        return low * factor, high * factor
    if ground_m is None:
        raise InputError(
            _(
                "A water level gives depth only with the ground's height. Add an elevation "
                "raster or column."
            ),
            "elevation",
        )
    factor = get_unit_factor("length", unit.partition(":")[2] or "m")
    # Rounding makes the depth exactly 0 where the level equals `ground_m`.
    depths = np.maximum(np.array([low, high]) * factor - ground_m, 0).round(4)
    # Models write a level of exactly 0 on dry ground, which may be below the datum.
    low, high = np.where(high == 0, 0, depths)
    return low, high


def _normalize_words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).casefold()


def _check_unambiguous(raw: RawSample, quantity: str, file_unit: str | None) -> None:
    dimension = ROLES[quantity].dimension
    name_text = _normalize_words(raw.name_hints)
    reasons = [raw.ambiguity] if raw.ambiguity else []
    reasons += _list_name_ambiguities(raw, name_text, quantity, file_unit)
    reasons += _list_unit_ambiguities(raw, name_text, dimension, file_unit)
    if file_unit is None and quantity == "depth":
        reasons += _list_value_ambiguities(raw)
    if SHORTENED_NAME_MARKER.search(raw.name_hints):
        # The removed part may have named a unit or another quantity, such as 基準水位.
        reasons.append(N_("its name was too long, so part of it could not be checked"))
    if reasons:
        choices = list_common_units(dimension)
        if quantity == "depth":
            choices = [*choices, WATER_LEVEL_UNIT, DEFAULT_RANKS]
        raise InputError(
            _(
                "Is {name} really '{role}' in {unit}? Doubt: {reason}. Say what its numbers are.",
                name=raw.file_name,
                role=_(ROLES[quantity].label),
                unit=choices[0],
                reason=_(reasons[0]),
            ),
            Remedy("units", quantity),
            choices=choices,
        )
    if file_unit is None and quantity in PLAUSIBLE_MAXIMA:
        values = raw.sample.values[~is_sentinel(raw.sample.values, ROLES[quantity].max_value)]
        factor = _find_factor(dimension, _get_vertical_unit(raw, dimension)) or 1.0
        check_magnitude(values * factor, quantity, raw.file_name)


def _list_name_ambiguities(
    raw: RawSample, name_text: str, quantity: str, file_unit: str | None
) -> list[str]:
    has_depth_name = re.search(_DEPTH_NAME_PATTERN, name_text)
    if quantity != "depth":
        is_other_quantity = has_depth_name and quantity != "elevation"
        return [N_("its name suggests another quantity")] if is_other_quantity else []
    if (
        has_depth_name
        and file_unit
        and not re.search(f"基準水位|{VERTICAL_DATUM_PATTERN}", name_text)
    ):
        return []
    can_be_ranks = raw.is_integer and file_unit != "SI"
    return [
        reason
        for pattern, reason in _AMBIGUOUS_DEPTH_PATTERNS.items()
        if re.search(pattern, name_text) and (pattern != RANK_NAME_PATTERN or can_be_ranks)
    ]


def _list_unit_ambiguities(
    raw: RawSample, name_text: str, dimension: str, file_unit: str | None
) -> list[str]:
    def matches_scale_factor(unit: str) -> bool:
        return raw.scale != 1 and bool(np.isclose(_find_factor(dimension, unit) or 0, raw.scale))

    if file_unit:
        reason = N_("its scale factor may already have converted the unit that it states")
        return [reason] if matches_scale_factor(file_unit) else []
    if raw.unit:
        return [N_("the unit that it states does not fit")]
    vertical_unit = _get_vertical_unit(raw, dimension)
    text = f"{name_text} {_normalize_words(raw.description)}"
    if unit_match := re.search(_UNIT_NAME_PATTERN, text):
        is_vertical_unit = vertical_unit == "ft" and unit_match[1] in ("ft", "feet")
        is_explained = is_vertical_unit or matches_scale_factor(unit_match[1])
        return [] if is_explained else [N_("its name suggests a unit such as feet or centimetres")]
    has_metric_crs = raw.crs.is_geographic or raw.crs.axis_info[0].unit_conversion_factor == 1
    if has_metric_crs or vertical_unit:
        return []
    if _find_factor(dimension, split_header(raw.name_hints, dimension)[1]) == 1:
        return []
    return [N_("its coordinate system is in feet, and it states no unit for its values")]


def _list_value_ambiguities(raw: RawSample) -> list[str]:
    positive_values = raw.cell_values[raw.cell_values > 0]
    if len(positive_values) == 0:
        return []
    if positive_values.max() <= 1:
        return [N_("no value is above 1, as in a hazard index")]
    if positive_values.max() > _MAX_RANK:
        return []
    has_only_integers = (
        len(positive_values) > 50
        and (positive_values % 1 == 0).all()
        and len(np.unique(positive_values)) > 2
    )
    is_ranked = raw.sample.bounds is None and (raw.is_integer or has_only_integers)
    return [N_("it holds only small whole numbers, as ranks do")] if is_ranked else []
