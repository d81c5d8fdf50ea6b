"""Recognition of known headers that a shapefile has cut to ten bytes."""

import re
from functools import cache

from tsunami_core.schema.depth_classes import RANK_NAME_PATTERN
from tsunami_core.schema.vocabulary import load_vocabulary, normalize_text

_MAX_FIELD_BYTES = 10
_WORD_BREAK = re.compile(r"[ :]|(?<=[a-z])(?=[A-Z])")
# The reader checks the values of these roles, so less of their name has to remain.
_ROLES_WITH_CHECKED_VALUES = ("structure", "floors", "use")


def is_cut_from(header: str, name: str) -> bool:
    """Whether `header` fills a shapefile's field name and is the start of `name`.

    >>> is_cut_from("building_l", "building:levels"), is_cut_from("build", "building:levels")
    (True, False)
    """
    start, full_name = normalize_text(header), normalize_text(name)
    return _fills_field_name(header) and start != full_name and full_name.startswith(start)


def _fills_field_name(header: str) -> bool:
    character_bytes = {"utf-8": 1} if header.isascii() else {"utf-8": 3, "cp932": 2}
    is_full = any(
        0 <= _MAX_FIELD_BYTES - len(header.encode(encoding, "replace")) < size
        for encoding, size in character_bytes.items()
    )
    return is_full and header[-1].isalpha()


@cache
def _list_names() -> list[tuple[str, str, str]]:
    """Each role, header name and normalized header name."""
    names_by_role = load_vocabulary("roles")["names"]
    return [(role, n, normalize_text(n)) for role, names in names_by_role.items() for n in names]


def complete_header(header: str) -> dict[str, str]:
    """Map each role that `header` may have been cut from to the full name.

    >>> complete_header("water_dept"), complete_header("building_a")  # area or age
    ({'depth': 'water depth'}, {})
    """
    completions: dict[str, str] = {}
    start = normalize_text(header)
    for role, name, key in _list_names() if _fills_field_name(header) else ():
        if key.startswith(start) and key != start and _is_distinctive(header, name, role):
            completions.setdefault(role, name)
    return completions


def _is_distinctive(header: str, name: str, role: str) -> bool:
    """Whether `header` retains enough of `name` to rule out other meanings."""
    if role in _ROLES_WITH_CHECKED_VALUES:
        return True
    if role == "depth" and re.search(RANK_NAME_PATTERN, name):
        return False  # The cut removed the word that says that the numbers are not metres.
    leading_words = normalize_text("".join(_WORD_BREAK.split(name)[:-1]))
    min_letter_count = 2 if leading_words == "building" else 1
    return len(normalize_text(header)) - len(leading_words) >= min_letter_count
