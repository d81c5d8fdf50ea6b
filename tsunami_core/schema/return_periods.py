"""Headers that name an intensity measure and a return period, such as `depth_rp100`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from tsunami_core.schema.intensity import HAZARD_LAYERS
from tsunami_core.schema.roles import find_role_headers
from tsunami_core.schema.vocabulary import load_vocabulary

HeadersByPeriod = dict[int, dict[str, str]]  # return period in years, to role, to header

_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z])|(?<=\dy)(?=[A-Z])")
_MARKER = r"(?:rp(?![a-z])|(?<![a-z])(?:tr|ari|mri|return\s?period|1[\s-]?in)(?![a-z])|再現期間)"
_PERIOD = re.compile(
    rf"""(?P<prefix>{_MARKER}[\s=-]?)?
    (?<![\d.])(?P<years>[1-9]\d?,\d{{3}}|0{{0,4}}[1-9]\d{{0,5}})(?!\.?\d)
    (?P<unit>[\s-]?(?:(?:years?|yrs?|y|años|anos|tahun|thn)(?![a-z])|年))?
    (?P<suffix>[\s-]?(?:{_MARKER}(?![\s=-]?\d)|確率|に[1一][度回]))?""",
    re.VERBOSE | re.IGNORECASE,
)
_CALENDAR_YEARS = range(1600, 2151)  # of past tsunamis and of sea level projections
_DIMENSIONS = dict.fromkeys(measure.dimension for measure in HAZARD_LAYERS.values())


@dataclass(frozen=True)
class PeriodHeader:
    header: str
    role: str
    years: int
    statistic: str  # in lower case; empty if the header names none
    may_be_date: bool

    @property
    def key(self) -> str:
        """The name of the parsed column in `Inventory.values`. It is the same in every file."""
        return f"{self.role}@{self.years}"


@lru_cache(maxsize=10_000)  # `Scenario` parses its headers whenever it is copied
def parse_period_header(header: str) -> PeriodHeader | None:
    """Return None unless `header` names an intensity measure and a number of years.

    >>> parsed = parse_period_header("FlowDepth_475yr_Median_ft")
    >>> parsed.role, parsed.years, parsed.statistic, parse_period_header("depth_2011")
    ('depth', 475, 'median', None)
    """
    if (match := _match_period(header)) is None:
        return None
    text = match.string
    name, statistic = _split_statistic(f"{text[: match.start()]} {text[match.end() :]}")
    # A unit of another measure's dimension still matches, so that the reader can ask about it.
    for role in HAZARD_LAYERS:
        if any(find_role_headers(role, [name], dimension) for dimension in _DIMENSIONS):
            return PeriodHeader(header, role, _get_years(match), statistic, _may_be_date(match))
    return None


def find_return_period(file_name: str) -> float | None:
    """The years in a name such as `depth_500yr.tif`; None if they may be a date.

    >>> [find_return_period(name) for name in ("depth_rp2000.tif", "浸水深2011年.tif")]
    [2000.0, None]
    """
    match = _match_period(file_name)
    return float(_get_years(match)) if match and not _may_be_date(match) else None


def _match_period(name: str) -> re.Match[str] | None:
    matches = _PERIOD.finditer(_WORD_BREAK.sub(" ", unicodedata.normalize("NFKC", name)))
    return next((m for m in matches if m["prefix"] or m["unit"] or m["suffix"]), None)


def _get_years(match: re.Match[str]) -> int:
    return int(match["years"].replace(",", ""))


def _may_be_date(match: re.Match[str]) -> bool:
    years = _get_years(match)
    is_date_like = years in _CALENDAR_YEARS or (match["unit"] == "年" and years % 5 > 0)
    return is_date_like and not (match["prefix"] or match["suffix"])


def _split_statistic(text: str) -> tuple[str, str]:
    """Remove the last word that names a statistic, and any empty brackets."""
    statistics = load_vocabulary("roles")["statistics"]
    pattern = "|".join((*statistics["central"], *statistics["other"]))
    matches = list(re.finditer(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", text, re.IGNORECASE))
    # In "max depth P84", "max" is part of the measure's name.
    match = max(matches, key=lambda m: (m[0].lower() != "max", m.start()), default=None)
    if match:
        text = f"{text[: match.start()]} {text[match.end() :]}"
    name = " ".join(re.sub(r"[(\[][\s,]*[)\]]", " ", text).split()).strip("-,. ")
    return name, match[0].lower() if match else ""


def list_period_headers(headers: Iterable[str]) -> list[PeriodHeader]:
    """Parse `headers`, and omit those whose number is a calendar year."""
    parsed = list(filter(None, map(parse_period_header, headers)))
    dates = {item.years for item in parsed if item.may_be_date}
    # 2000 is a return period if it is among others, and beside no other date.
    is_period = dates == {2000} and not all(item.may_be_date for item in parsed)
    return [item for item in parsed if is_period or not item.may_be_date]


def select_period_headers(candidates: list[PeriodHeader]) -> list[PeriodHeader]:
    """Select one column for each role and return period: that of the central statistic.

    A role without a central statistic is selected only if all its columns have the same one.
    """
    central = ["", *load_vocabulary("roles")["statistics"]["central"]]
    selected: dict[str, PeriodHeader] = {}
    for role in HAZARD_LAYERS:
        items = [item for item in candidates if item.role == role]
        if len({item.statistic for item in items}) > 1:
            items = [item for item in items if item.statistic in central]
            items.sort(key=lambda item: central.index(item.statistic))
        for item in items:
            selected.setdefault(item.key, item)
    return sorted(selected.values(), key=lambda item: item.years)
