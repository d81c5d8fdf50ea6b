"""The values of an ESRI ASCII grid. GDAL reads any token that is not a number as 0 (dry)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io.band import UNREADABLE_VALUE

_HEADER_LINE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(ncols|nrows|[xy]ll\w+|cellsize|d[xy]|nodata\w*)[ \t]+(\S+)",
    re.IGNORECASE,
)
_CHUNK_BYTES = 2**22
# Fixed-width Fortran output has no space before a field that fills its width.
_TOKEN = re.compile(r"\*+|[-+]?[\d.]+(?:e[-+]?\d+)?(?=-\d+\.|\*)|[^\s*\x1a]+")
_BLANK_TOKEN = r"[-+]?(?:nan.*|1\.#(?:qnan|ind).*)|na|n/a|null|none|nodata|-+"


def read_ascii_grid(path: Path, width: int, height: int) -> tuple[np.ndarray, float | None]:
    """Return the (row, column) array of values, and the nodata value if it is a number."""
    with path.open("rb") as file:
        head, offset, nodata_token = file.read(2048), 0, ""
        while match := _HEADER_LINE.match(head, offset):
            offset = match.end()
            if match[1].lower().startswith(b"nodata"):
                nodata_token = match[2].decode("latin-1").lower()
        file.seek(offset)
        chunks, is_integer = [], True
        while data := file.read(_CHUNK_BYTES) + file.readline():
            data = data.replace(b",", b".")
            is_integer = is_integer and b"." not in data
            chunks.append(_parse_values(data, nodata_token))
    values = np.concatenate([np.empty(0, np.float32), *chunks])
    if len(values) != width * height:
        raise InputError(
            _(
                "{name} holds {count} values, but its header gives {columns} columns and {rows} "
                "rows. It is incomplete, or values have run together. Write it again, with "
                "spaces between the values.",
                name=path.name,
                count=len(values),
                columns=width,
                rows=height,
            )
        )
    if is_integer and (np.abs(values) < 2**24).all() and (values % 1 == 0).all():
        values = values.astype(np.int32)
    nodata = pd.to_numeric(nodata_token.replace(",", ".").replace("d", "e"), errors="coerce")
    return values.reshape(height, width), None if np.isnan(nodata) else float(nodata)


def _parse_values(data: bytes, nodata_token: str) -> np.ndarray:
    try:
        fields = pc.ascii_split_whitespace(pa.array([data.strip()], pa.large_string())).flatten()
        values = fields.cast(pa.float64()).to_numpy()
    except pa.ArrowException:
        text = data.decode("latin-1").lower()
        codes, tokens = pd.Series(_TOKEN.findall(text), dtype="str").factorize()
        values = parse_tokens(pd.Series(tokens), nodata_token)[codes]
    with np.errstate(over="ignore"):
        return np.where(values == np.inf, UNREADABLE_VALUE, values).astype(np.float32)


def parse_tokens(tokens: pd.Series, nodata_token: str = "") -> np.ndarray:
    """Parse lower-case numbers as Fortran and C print them.

    >>> parse_tokens(pd.Series(["1.5d+01", "-nan(ind)", "*****"])) / [1, 1, UNREADABLE_VALUE]
    array([15., nan,  1.])
    """
    numbers = pd.to_numeric(tokens.str.replace("d", "e"), errors="coerce").to_numpy(dtype=float)
    is_blank = tokens.str.fullmatch(_BLANK_TOKEN) | (tokens == nodata_token)
    return np.where(is_blank, np.nan, np.where(numbers < np.inf, numbers, UNREADABLE_VALUE))
