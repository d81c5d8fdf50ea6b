"""Recognition of units in text, and their translation to Pint expressions.

Pint evaluates what it parses, so it never receives a user's text. An expression is built from the
keys of `units.toml` and from exponents of at most 3.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text

_SEPARATOR = r"[\s_.·⋅*-]{0,2}"
_PER = rf"{_SEPARATOR}(?:/|per|por|毎){_SEPARATOR}"
_EXPONENT_MARK = r"[\s_.]?(?:\^|\*\*)?\{?"
_SYMBOLS = {"'": "ft", "′": "ft", "’": "ft", '"': "in", "′′": "in", "''": "in"}
_WORD_BOUNDARY = re.compile(
    r"""(?<=[a-z])(?=[A-Z])                  # depthFt
    | (?<=[^\x00-\xff])(?=[A-Za-z])          # 浸水深cm
    | (?<=[A-Za-z])(?=[\u3040-\u9fff])       # m以上
    | (?=単位)
    | (?i:(?<=[a-z]{4})(?=(?:sqft|sqm|(?<!sq)ft|(?<!sq)feet|fps|cm)$))  # DEPTHFT
    """,
    re.VERBOSE,
)
_SCALE = r"(?:[x×]?\s?\d[\d.,/^-]*|[十百千万]+|(?:ten|hundred|thousand)(?:th)?s?(?: of(?: an?)?)?)"


def normalize_unit_text(text: str) -> str:
    """Fold the case and width of `text`, after separating its camel-case words."""
    return _WORD_BOUNDARY.sub(" ", unicodedata.normalize("NFKC", text)).casefold().strip()


@cache
def _index_spellings(table: str) -> dict[str, str]:
    return {
        normalize_text(spelling): key
        for key, spellings in load_vocabulary("units")[table].items()
        for spelling in spellings
    }


def _join_alternatives(spellings: Iterable[str]) -> str:
    longest_first = sorted(spellings, key=len, reverse=True)
    return "|".join(_SEPARATOR.join(map(re.escape, text.split())) for text in longest_first)


@cache
def _compile_unit_pattern() -> re.Pattern[str]:
    lengths, times, compounds, powers = (
        _join_alternatives(
            text for texts in load_vocabulary("units")[table].values() for text in texts
        )
        for table in ("lengths", "times", "compounds", "powers")
    )
    return re.compile(
        rf"""(?<![a-z0-9à-ÿ])
        (?: (?P<compound>{compounds})
          | (?:(?P<prefix>{powers}){_SEPARATOR})? (?P<length>{lengths})
            (?:{_EXPONENT_MARK}(?P<exponent>[23])\}}? | {_SEPARATOR}(?P<suffix>{powers}))?
            (?: (?:{_PER} | {_SEPARATOR}(?!min))  # in depth_m_min, "min" is the minimum
                (?P<time>{times})
                (?: {_EXPONENT_MARK}[-−]?(?P<time_exponent>[12])\}}?
                  | {_SEPARATOR}(?P<time_suffix>{powers}))?
            )?
        )
        (?P<unknown_divisor>\s?/\s?[^\W_]+ | [\s_]per[\s_][^\W_]+)?
        (?![^\W_])""",
        re.VERBOSE,
    )


def build_pint_expression(unit: str) -> str | None:
    """Return None unless the whole of `unit` is a known unit.

    A time is always a divisor, since headers drop the slash, as in "speed_m_s".

    >>> [build_pint_expression(unit) for unit in ("sq. ft", "m3 s-2", "9**9**9")]
    ['foot ** 2', 'meter ** 3 / second ** 2', None]
    """
    text = unicodedata.normalize("NFKC", unit).casefold().strip(" .()[]")
    match = _compile_unit_pattern().fullmatch(_SYMBOLS.get(text, text))
    if match is None or match["unknown_divisor"]:
        return None
    if match["compound"]:
        return _index_spellings("compounds")[normalize_text(match["compound"])]
    if sum(bool(match[group]) for group in ("prefix", "exponent", "suffix")) > 1:
        return None
    length_power = match["prefix"] or match["exponent"] or match["suffix"]
    terms = [_format_term("lengths", match["length"], length_power)]
    if match["time"]:
        time_power = match["time_exponent"] or match["time_suffix"]
        terms.append(_format_term("times", match["time"], time_power))
    return " / ".join(terms)


def _format_term(table: str, spelling: str, power: str | None) -> str:
    name = _index_spellings(table)[normalize_text(spelling)]
    exponent = _index_spellings("powers").get(normalize_text(power), power)
    return name if exponent in (None, "1") else f"{name} ** {exponent}"


def find_units(text: str) -> list[re.Match[str]]:
    """Find the units of any physical dimension in `text`, a result of `normalize_unit_text`.

    >>> [match[0] for match in find_units("speed in ft_per_sec, class min")]
    ['ft_per_sec']
    """
    ambiguous_words = load_vocabulary("units")["ambiguous"]
    last_word_end = len(text.rstrip(" ._)]"))
    return [
        match
        for match in _compile_unit_pattern().finditer(text)
        if match[0] not in ambiguous_words or match.end() == last_word_end
    ]


@cache
def _get_remark_words() -> frozenset[str]:
    roles = load_vocabulary("roles")
    role_names = [name for names in roles["names"].values() for name in names]
    words = [*load_vocabulary("units")["remarks"], *roles["qualifiers"], *role_names]
    return frozenset(map(normalize_text, words))


def is_remark(text: str) -> bool:
    return normalize_text(text) in _get_remark_words()


def is_unknown_unit(text: str) -> bool:
    """Whether `text`, which stands where a unit does, is neither a known unit nor a remark.

    >>> [is_unknown_unit(text) for text in ("cubits", "尺", "0.1 m", "ft", "observed", "DEM")]
    [True, True, True, False, False, False]
    """
    is_acronym = re.fullmatch(r"[A-Z]{2,4}", text.strip())
    text = unicodedata.normalize("NFKC", text).casefold().strip(" .")
    if is_acronym or build_pint_expression(text) or is_remark(text):
        return False
    if scaled := re.fullmatch(rf"{_SCALE}\s?(.*)", text):
        is_multiplier = text[0] in "x×" and not scaled[1]
        return is_multiplier or build_pint_expression(scaled[1]) is not None
    word = r"(?:[^\W\d_\u3040-\u9fff]+(?<!ed)\^?[23]?|[\u4e00-\u9fff]|[ァ-ヶー]+|%)"
    return bool(re.fullmatch(rf"(?:(?:sq\.?|square|cubic) )?{word}(?:(?:/| per ){word})*", text))
