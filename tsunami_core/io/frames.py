"""Data frames as input files."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tsunami_core.io.source import Source
from tsunami_core.io.table import deduplicate_names
from tsunami_core.schema.cells import as_text

Paths = Path | str | Sequence[Path | str]


def open_source(source: Paths | pd.DataFrame, name: str) -> Source:
    """Wrap paths or a data frame in a `Source`.

    A data frame is copied to `name`.parquet, so that it is validated, cached and saved as a file.
    """
    if isinstance(source, Path | str):
        return Source(source)
    if not isinstance(source, pd.DataFrame):
        return Source(*source)
    has_named_index = any(level is not None and level not in source for level in source.index.names)
    frame = source.reset_index(drop=not has_named_index)
    frame.columns = deduplicate_names([str(header) for header in frame.columns])
    for header in frame.columns[frame.dtypes == "object"]:
        frame[header] = as_text(frame[header])  # Parquet has no columns of mixed types
    buffer = io.BytesIO()
    frame.to_parquet(buffer, index=False)
    buffer.seek(0)
    return Source.from_streams([(f"{name}.parquet", buffer)])
