"""Structure classes, Hazus types and storey counts, parsed from inventory text."""

import re
import unicodedata

from tsunami_core.i18n.messages import N_
from tsunami_core.schema.vocabulary import (
    load_vocabulary,
    lookup_term,
    normalize_text,
    strip_code_prefix,
)

STRUCTURES = (N_("wood"), N_("RC"), N_("steel"), N_("masonry"))
DESIGN_LEVELS = ("PC", "LC", "MC", "HC")  # Hazus: pre-code, then low, moderate and high code
COAST_TYPES = (N_("ria"), N_("plain"))
FACILITIES = (N_("school"), N_("hospital"), N_("emergency"))
USES = (N_("residential"), N_("commercial"), N_("industrial"), N_("public"), *FACILITIES)
_MAX_STOREYS = 170


def list_hazus_types() -> list[str]:
    return [*names for names in load_vocabulary("values")["hazus"].values()]


def parse_hazus_type(text: str) -> str | None:
    """The Hazus building type in `text`, with its height letter and design level if given.

    >>> parse_hazus_type("c1l"), parse_hazus_type("W1-PC"), parse_hazus_type("wood")
    ('C1L', 'W1_PC', None)
    """
    match = re.fullmatch(
        f"((?:{'|'.join(list_hazus_types())})[LMH]?)([PLMH]C)?", normalize_text(text).upper()
    )
    return "_".join(filter(None, match.groups())) if match else None


def has_hazus_header(role: str, header: str) -> bool:
    """Whether `header`, whole or cut to ten letters, is one of Hazus's own for `role`."""
    names = load_vocabulary("roles")["hazus_headers"][role]
    return any(
        normalize_text(header) == normalize_text(name)
        or (len(header) == 10 and normalize_text(name).startswith(normalize_text(header)))
        for name in names
    )


def decode_hazus_number(role: str, header: str, text: str) -> str:
    """The name of Hazus's code `text`; `text` itself if it is no code or `header` is not Hazus's.

    >>> [decode_hazus_number("structure", header, "19") for header in ("EqBldgType", "structure")]
    ['C2L', '19']
    """
    names = load_vocabulary("values")["hazus_numbers"][role]
    match = re.fullmatch(r"0*([1-9]\d?)(?:[.,]0+)?", text)
    is_code = match and int(match[1]) <= len(names) and has_hazus_header(role, header)
    return names[int(match[1]) - 1] if match and is_code else text


def parse_gem_storeys(text: str) -> float:
    """The storeys above ground in a GEM taxonomy string; NaN if it gives none.

    A range gives its lower end if that is 3 or more, as "3+" does, and otherwise nothing.

    >>> texts = ("W/LWAL/H:2", "CR/HEX:4+HBEX:1", "CR/HBET:7,4", "MUR/H:1-2", "S/HBEX:1", "H1")
    >>> [parse_gem_storeys(text) for text in texts]
    [2.0, 4.0, 4.0, nan, nan, nan]
    """
    match = re.search(
        r"[/+]\s*(?:H:?|(?:HEX|HAPP|HBET):)(\d{1,3})(?:([-,+])(\d{1,3})?)?\s*(?:[/+]|$)",
        text.upper(),
    )
    if match is None:
        return float("nan")
    low, high = sorted((int(match[1]), int(match[3] or (999 if match[2] else match[1]))))
    return float(low if 1 <= low <= _MAX_STOREYS and (low == high or low >= 3) else "nan")


def parse_structure_class(text: str) -> str | None:
    """Return one of `STRUCTURES`, or None unless `text` identifies exactly one class.

    >>> texts = ("木造", "C2M", "MUR+CLBRS/LWAL/H:1", "610", "wood/steel")
    >>> [parse_structure_class(text) for text in texts]
    ['wood', 'RC', 'masonry', None, None]
    """
    if structure := lookup_term("structure", text):
        return structure
    if hazus_type := parse_hazus_type(text):
        base_type = re.sub(r"(?<=\d)[LMH]$|(?<=URM)[LM]$", "", hazus_type.split("_")[0])
        hazus_class = lookup_term("hazus", base_type)
        return hazus_class if hazus_class in STRUCTURES else None
    return _parse_gem_class(text) or _parse_annotated_class(text)


def _parse_gem_class(text: str) -> str | None:
    """Parse the leading material of a GEM taxonomy string; None for mixed materials."""
    tokens = re.split(r"[/+]", text.strip())
    classes = {lookup_term("structure", token) for token in tokens} - {None}
    return (
        lookup_term("structure", tokens[0]) if tokens[0].isupper() and len(classes) == 1 else None
    )


def _parse_annotated_class(text: str) -> str | None:
    """Parse a class with a code, a synonym, or a Japanese roof and storey suffix.

    >>> texts = ("1:木造", "Steel (S)", "木造瓦葺2階建", "wood (RC base)")
    >>> [_parse_annotated_class(text) for text in texts]
    ['wood', 'steel', 'wood', None]
    """
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<=造)[^造]*(?:葺|屋根|階建て?|平[家屋]建?て?)$", "", strip_code_prefix(text))
    classes = {
        lookup_term("structure", token)
        for token in re.split(r"[();]", text)
        if normalize_text(token)
    }
    return classes.pop() if len(classes) == 1 else None


def parse_storey_count(text: str) -> float:
    """The storeys above ground in a description; NaN if it gives none.

    >>> texts = ("平屋", "3+", "3階以上", "地上2階地下1階", "2-storey", "2-3")
    >>> [parse_storey_count(text) for text in texts]
    [1.0, 3.0, 3.0, 2.0, 2.0, nan]
    """
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    match = re.fullmatch(
        r"(?:地上|>=|≥)?\s*(\d+)\s*(?:階建?て?|-stor(?:e?y))?\s*(?:\+|以上|or more|\W*地下.*)?",
        text,
    )
    return float(match[1] if match else lookup_term("storeys", text) or "nan")
