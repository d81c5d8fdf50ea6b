"""Lookup of cell text in the synonym tables of `data/vocabulary`."""

import re
import tomllib
import unicodedata
from functools import cache
from typing import Any

from tsunami_core.resources import DATA


@cache
def load_vocabulary(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "vocabulary" / f"{name}.toml").read_text(encoding="utf-8"))


def normalize_text(text: object) -> str:
    """Return a key that ignores case, character width, accents, whitespace and punctuation.

    >>> normalize_text(" Hormigón_Armado "), normalize_text("ＲＣ")
    ('hormigonarmado', 'rc')
    """
    return "".join(c for c in unicodedata.normalize("NFKD", str(text)).casefold() if c.isalnum())


@cache
def _build_term_index(topic: str) -> dict[str, str]:
    return {
        normalize_text(synonym): term
        for term, synonyms in load_vocabulary("values")[topic].items()
        for synonym in synonyms
    }


def lookup_term(topic: str, text: str) -> str | None:
    """Return the canonical term for `text` in the table `topic` of `values.toml`, or None."""
    return _build_term_index(topic).get(normalize_text(text))


@cache
def get_terms(topic: str) -> frozenset[str]:
    """Return the normalized entries of the list `topic` in `values.toml`."""
    return frozenset(normalize_text(word) for word in load_vocabulary("values")[topic])


def strip_code_prefix(text: str) -> str:
    """Remove a leading numeric code from a label, as in "2: major"."""
    return re.sub(r"^\d+[\s:：.．)_-]+(?=\D)", "", text)
