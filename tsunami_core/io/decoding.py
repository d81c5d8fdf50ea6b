"""Decoding of text files in the supported encodings."""

import codecs

import charset_normalizer

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list

ENCODINGS = ["utf_8", "utf_16", "cp932", "cp1252"]


def decode_text(data: bytes, encoding: str | None, name: str) -> tuple[str, str]:
    """Return the decoded text and its encoding, which is detected if `encoding` is None."""
    try:
        candidates = [codecs.lookup(encoding).name] if encoding else ENCODINGS
    except LookupError:
        raise InputError(
            _("'{name}' is not an encoding.", name=encoding), "encoding", value=encoding
        ) from None
    matches = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=1.0)
    # Other encodings are almost never valid UTF-8, so it overrides the library's ranking.
    best_match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best_match is None:
        raise InputError(
            _(
                "{name} is not text in {tried}. Choose its encoding, or save it as UTF-8.",
                name=name,
                tried=format_list(candidates),
            ),
            "encoding",
            value=encoding,
            choices=[*ENCODINGS, "euc_jp"],
        )
    return str(best_match), best_match.encoding
