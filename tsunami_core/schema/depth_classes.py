"""Parsing of hazard map depth classes, such as "2m以上5m未満", "0.5 - 1 m" and "> 20 m"."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import _
from tsunami_core.schema.unit_syntax import (
    build_pint_expression,
    find_units,
    is_unknown_unit,
    normalize_unit_text,
)
from tsunami_core.schema.units import find_unit_factor
from tsunami_core.schema.vocabulary import get_terms, normalize_text

RANKS_PREFIX = "ranks:"  # a pseudo-unit, followed by the lower edge of each rank
DEFAULT_RANKS = "ranks:0,0.3,1,3,5,10,20"
VERTICAL_DATUM_PATTERN = (
    r"\b(t ?p|a?msl|[ma]+sl|navd\w*|ngvd\w*|datum|sea level|m?snm|m?dpl)\b|海抜|標高"
)
RANK_NAME_PATTERN = r"\b(rank\w*|class\w*|kelas|code|categor\w*)\b|ランク|区分|コード"

# The 2 of "m2" or "s-2" is an exponent. In "1m-2m" and "1m2m", it is a number.
_NUMBER = re.compile(r"((?:(?<![a-z^])(?<!s-)|(?![123](?:[/ ]s|\W*$)))\d+(?:[.,]\d+)?)")
_APPROXIMATE = r"≈|約|about|approx\w*\.?|aprox\w*\.?|ca?\.|sekitar"
_BELOW = r"未満|以下|<|≤|^[~〜]|less|under|below|up to|menos|menor|hasta|kurang"
_ABOVE = r"以上|超|>|≥|\+|[~〜]$|more|over|above|greater|mas|más|mayor|lebih"
_RANGE = r"[-–—~〜<≤]|以上|超|から|\b(?:to|a|sampai|hingga|s/d)\b"
_CONNECTIVES = re.compile(
    rf"(?:{_RANGE})(?!\d)|{_BELOW}|{_ABOVE}|まで|\b(?:and|or|than|y|o|de|atau|dari)\b|[=,;:]"
)


def parse_column_bounds(
    texts: Sequence[str], factor: float = 1.0, dimension: str = "length"
) -> np.ndarray:
    """Apply `parse_class_bounds` to each text, and return the (n, 2) bounds.

    "~2" means "up to 2" if any text is a range, and "about 2" otherwise.

    >>> parse_column_bounds(["~2", "約3m"]).tolist(), parse_column_bounds(["~2", "2~5"]).tolist()
    ([[2.0, 2.0], [3.0, 3.0]], [[0.0, 2.0], [2.0, 5.0]])
    """
    has_ranges = any(re.search(r"\d\D*[-–~〜～]", text) for text in texts)
    approximate_prefix = re.compile(
        rf"^(?:{_APPROXIMATE}{'' if has_ranges else '|~'})\s*(?=\d)", re.IGNORECASE
    )
    # "≥x" parses to the bounds (x, x), which is also the result for "about x".
    return np.array(
        [parse_class_bounds(approximate_prefix.sub("≥", text), factor, dimension) for text in texts]
    )


def parse_class_bounds(
    text: str, factor: float = 1.0, dimension: str = "length"
) -> tuple[float, float]:
    """Return a class's lower and upper bound in SI units; NaN if `text` is not a class.

    `factor` converts the numbers if `text` has no unit. A unit that is not one of `dimension` gives
    NaN. A class with no upper bound gets its lower bound for both.

    >>> [parse_class_bounds(t) for t in ("0.3m以上1m未満", "50 cm - 2 m", "0.3m未満", "20m以上")]
    [(0.3, 1.0), (0.5, 2.0), (0.0, 0.3), (20.0, 20.0)]
    """
    if normalize_text(text) in get_terms("dry"):
        return 0.0, 0.0
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    numbers, units = split_class_label(text)
    if last_unit := next(filter(None, reversed(units)), None):
        factor = find_unit_factor(dimension, last_unit) or np.nan
    bounds = [
        number * ((find_unit_factor(dimension, unit) or np.nan) if unit else factor)
        for number, unit in zip(numbers, units, strict=True)
    ]
    if not np.isfinite(bounds).all():
        return np.nan, np.nan
    range_match = re.search(rf"\d.*(?:{_RANGE}).*\d", text)
    if len(bounds) == 2 and range_match and bounds[0] < bounds[1] and not text.startswith("-"):
        return bounds[0], bounds[1]
    if len(bounds) == 1 and re.search(_BELOW, text):
        return 0.0, bounds[0]
    if len(bounds) == 1 and re.search(_ABOVE, text):
        return bounds[0], bounds[0]
    return np.nan, np.nan


def split_class_label(text: str) -> tuple[list[float], list[str | None]]:
    """Return the numbers in `text`, and the known or unknown unit that follows each.

    >>> split_class_label("50cm以上2 cubits未満"), split_class_label("1 to 2 (moderate)")
    (([50.0, 2.0], ['cm', 'cubits']), ([1.0, 2.0], [None, None]))
    """
    parts = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    numbers = [float(number.replace(",", ".")) for number in parts[1::2]]
    return numbers, [_find_unit_after_number(suffix) for suffix in parts[2::2]]


@lru_cache(maxsize=1000)
def _find_unit_after_number(suffix: str) -> str | None:
    suffix = _CONNECTIVES.sub(" ", suffix).strip()
    if matches := find_units(normalize_unit_text(suffix)):
        return matches[0][0]
    word = suffix.partition("(")[0].strip()
    return word if build_pint_expression(word) or is_unknown_unit(word) else None


def get_rank_bounds(ranks: np.ndarray, edges: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper bounds of `ranks`. Rank 0 is dry.

    `edges` lists the lower edges of ranks 1, 2, … in metres.

    >>> [end.tolist() for end in get_rank_bounds(np.array([0.0, 1.0, 3.0]), "0,0.5,2")]
    [[0.0, 0.0, 2.0], [0.0, 0.5, 2.0]]
    """
    try:
        lower_edges = [float(edge) for edge in edges.removeprefix(RANKS_PREFIX).split(",")]
    except ValueError:
        lower_edges = []
    covers_all_ranks = np.isin(ranks[ranks >= 0], range(len(lower_edges) + 1)).all()
    if not (lower_edges and sorted(set(lower_edges)) == lower_edges and covers_all_ranks):
        raise InputError(
            _("Give the lower edge of every rank in metres, rising, such as 0,0.3,1,3,5,10,20."),
            Remedy("units", "depth", DEFAULT_RANKS),
            value=edges,
        )
    index = np.where(ranks >= 0, ranks, len(lower_edges) + 1).astype(int)
    low = [0.0, *lower_edges, np.nan]
    high = [0.0, *lower_edges[1:], lower_edges[-1], np.nan]
    return np.array(low)[index], np.array(high)[index]
