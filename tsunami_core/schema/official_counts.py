"""The groups of MLIT damage states that official statistics use, for the current language."""

import tomllib
from functools import cache

from tsunami_core.i18n.messages import current_language
from tsunami_core.resources import DATA
from tsunami_core.schema.scales import MLIT, DamageScale


@cache
def _load_official_counts() -> dict[str, list[tuple[str, int, int]]]:
    return tomllib.loads((DATA / "locale" / "official_counts.toml").read_text(encoding="utf-8"))


def get_official_counts(scale: DamageScale) -> list[tuple[str, int, int]]:
    """Return (name, first state, last state) for each group; empty if there are none."""
    return _load_official_counts().get(current_language.get(), []) if scale == MLIT else []


def get_headline_state(scale: DamageScale) -> int:
    return next((first for _name, first, _last in get_official_counts(scale)), scale.headline_state)
