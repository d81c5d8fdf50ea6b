"""Validation of a shapefile's parts, and the encoding of its text."""

import codecs
import re
import struct
from pathlib import Path

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io.decoding import decode_text
from tsunami_core.io.table import Reading

# Asterisks are a null. Some writers store "nan" or "inf", which GDAL parses.
_IS_DBF_NUMBER_BYTE = np.isin(np.arange(256), list(b"0123456789+-.eE *\0nNaAiIfF"))
# Windows programs write these supersets under the name of the standard encoding.
_SUPERSET_BY_CODEC = {"shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949", "big5": "cp950"}


def detect_shapefile_encoding(path: Path, reading: Reading) -> str:
    """Check that the shapefile is complete, and return GDAL's name for its encoding."""
    components = {p.suffix.lower(): p for p in path.parent.iterdir() if p.stem == path.stem}
    if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in components]:
        raise InputError(
            _(
                "{name} lacks its {parts} file. Give all parts of the shapefile together.",
                name=path.name,
                parts=", ".join(missing),
            )
        )
    # The text of a dBase file: 11 bytes of name in each 32-byte field header, then whole records.
    with components[".dbf"].open("rb") as file:
        record_count, header_size, record_size = struct.unpack("<4xIHH20x", file.read(32))
        fields = file.read(header_size - 32)
        records = file.read(record_size * 20_000).rstrip(b"\x1a")
    if components[".dbf"].stat().st_size < header_size + record_count * record_size:
        # GDAL would silently read fewer rows.
        raise InputError(
            _(
                "{name} has fewer rows than its header declares. Copy or save it again.",
                name=components[".dbf"].name,
            )
        )
    _check_dbf_numbers(components[".dbf"], fields, (record_count, record_size), header_size)
    names = [fields[i : i + 11].split(b"\0")[0] for i in range(0, len(fields) - 1, 32)]
    words = list(dict.fromkeys([*names, *_split_words(records)]))
    if reading.encoding:
        codec = _find_codec(reading.encoding) or reading.encoding
    else:
        label = components[".cpg"].read_bytes()[:100] if ".cpg" in components else b""
        codec = _find_codec(label.decode("ascii", "ignore")) or ""
    if not (_find_codec(codec) and _can_decode(words, codec)):
        codec = decode_text(b" ".join(words), reading.encoding, path.name)[1]
    return codec.replace("_", "-").replace("utf-8", "UTF-8")


def _split_words(records: bytes) -> list[bytes]:
    """Return the words of `records`, or none if all are ASCII and so fit any encoding."""
    return [] if records.isascii() else records.replace(b"\0", b" ").split()


def _check_dbf_numbers(path: Path, fields: bytes, shape: tuple[int, int], header_size: int) -> None:
    """Reject text in a numeric field, which GDAL would read as 0 or as its leading digits."""
    records = np.fromfile(path, np.uint8, shape[0] * shape[1], offset=header_size).reshape(shape)
    is_live = records[:, 0] != ord("*")
    end = 1
    for name, field_type, width in struct.iter_unpack(
        "<11sc4xB15x", fields[: len(fields) // 32 * 32]
    ):
        end += width
        if field_type in b"NF":
            is_invalid = is_live & ~_IS_DBF_NUMBER_BYTE[records[:, end - width : end]].all(axis=1)
            if is_invalid.any():
                raise InputError(
                    _(
                        "Row {row} of the numeric field '{name}' in {file} holds text. Correct "
                        "it in a GIS.",
                        file=path.name,
                        row=int(is_invalid.argmax()) + 1,
                        name=name.partition(b"\0")[0].decode(errors="replace"),
                    )
                )


def _find_codec(label: str) -> str | None:
    """Return Python's name for a .cpg label, or None if it is unknown.

    >>> [_find_codec(label) for label in ("SJIS", "ANSI 1251", "88591", "65001", "System")]
    ['cp932', 'cp1251', 'iso8859-1', 'utf-8', None]
    """
    label = re.sub(r"^(?:ANSI|OEM|Windows)?[ -]*(?=\d+$)", "cp", label.strip(), flags=re.IGNORECASE)
    try:
        codec = codecs.lookup(re.sub(r"^(?:cp)?8859-?", "iso8859-", label)).name
        b"a".decode(codec, "ignore")  # rejects codecs that are not text encodings
    except LookupError, ValueError:
        return None
    return _SUPERSET_BY_CODEC.get(codec, codec)


def _can_decode(words: list[bytes], codec: str) -> bool:
    """Whether most non-ASCII `words` are valid: a field's width can truncate a character."""
    texts = [word.decode(codec, "replace") for word in words if not word.isascii()]
    return sum("\ufffd" in text[:-1] for text in texts) <= len(texts) / 2
