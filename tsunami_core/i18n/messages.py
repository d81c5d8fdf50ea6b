"""User-facing text, translated through the gettext catalogs in `data/locale`."""

import gettext
import io
import re
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from numbers import Integral

lazy from babel import Locale
lazy from babel.messages import mofile, pofile

from tsunami_core.resources import DATA

current_language: ContextVar[str] = ContextVar("language", default="en")
_PLACEHOLDER = re.compile(r"\{(\w+)(?:\|([^{}|]*)\|([^{}|]*))?\}")


def list_languages() -> list[str]:
    return ["en", *sorted(path.stem for path in (DATA / "locale").glob("*.po"))]


def get_language_name(code: str) -> str:
    """Return the native name of the language `code`."""
    return str(Locale.parse(code).display_name)


@cache
def _load_catalog(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with (DATA / "locale" / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(template: str, /, **values: object) -> str:
    """Translate `template` and fill in its {names}.

    `{name|singular|plural}` gives `singular` if the value prints as "1", else `plural`.
    A translation may omit that form.

    >>> _("Rows: {count}", count=12345)
    'Rows: 12,345'
    >>> [_("{count} {count|row|rows}", count=count) for count in (0, 1, 2)]
    ['0 rows', '1 row', '2 rows']
    """

    def fill_placeholder(match: re.Match[str]) -> str:
        name, singular, plural = match.groups()
        if name not in values:
            return match[0]
        value = values[name]
        text = f"{value:,}" if isinstance(value, Integral) else str(value)
        if singular is None:
            return text
        return singular if text == "1" else plural

    # Not str.format: templates also come from model files, and must not reach attributes.
    translated = _load_catalog(current_language.get()).gettext(template) if template else ""
    return _PLACEHOLDER.sub(fill_placeholder, translated)


def N_(template: str) -> str:
    """Mark `template` for extraction without translating it. `_` translates it on display."""
    return template


@dataclass(frozen=True)
class LazyText:
    """A message that is translated on each `str()`, so that cached results suit any language."""

    template: str
    values: dict[str, int | str | LazyText] = field(default_factory=dict)

    def __str__(self) -> str:
        return _(self.template, **self.values)


Paragraph = tuple[LazyText, ...]


def format_paragraphs(paragraphs: Iterable[Paragraph]) -> list[str]:
    """Translate each non-empty paragraph into one line."""
    return [" ".join(map(str, sentences)) for sentences in paragraphs if sentences]


def lazy_gettext(template: str, /, **values: int | str | LazyText) -> LazyText:
    return LazyText(template, values)


def format_list(items: Iterable[object], max_items: int = 12) -> str:
    """Join `items` with commas, truncated after `max_items`.

    >>> format_list("abcd", max_items=2)
    'a, b, …'
    >>> format_list([])
    '(none)'
    """
    names = [str(item) for item in items]
    if len(names) > max_items:
        names = [*names[:max_items], "…"]
    return ", ".join(names) or _("(none)")
