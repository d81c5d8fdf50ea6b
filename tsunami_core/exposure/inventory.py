"""The validated building inventory and its data quality findings."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import pandas as pd

from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.i18n.messages import LazyText, Paragraph
from tsunami_core.io.table import deduplicate_names
from tsunami_core.schema import cells
from tsunami_core.schema.plausibility import is_sentinel
from tsunami_core.schema.roles import find_column


@dataclass(frozen=True, eq=False)
class Finding:
    """A data quality message and the indices of the rows that it applies to."""

    message: LazyText
    rows: np.ndarray


def collect_findings(*checks: tuple[np.ndarray, LazyText]) -> tuple[Finding, ...]:
    """Return a `Finding` for each (mask, message) pair whose mask selects any row."""
    return tuple(Finding(message, np.flatnonzero(mask)) for mask, message in checks if mask.any())


@dataclass(frozen=True, eq=False)
class Inventory:
    """One row for each building, in the order of the file."""

    name: str
    table: pd.DataFrame  # the input columns, unchanged
    values: pd.DataFrame  # one validated column for each role, in SI units
    roles: dict[str, str]  # role to header
    geometry: BuildingGeometry | None
    findings: tuple[Finding, ...] = ()
    notes: tuple[Paragraph, ...] = ()  # one for each file that was read, join and filter
    decimal: str | None = "."
    synthetic: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the row count and of a sample of ids, depths and coordinates.

        It identifies the same buildings under another file name or with other damage labels.
        """
        rows = slice(None, None, len(self) // 1000 + 1)
        fingerprint = self.values.iloc[rows].filter(["id", "depth"]).to_csv()
        fingerprint += str(self.geometry.xy[rows].round(4).tolist()) if self.geometry else ""
        return sha256(f"{len(self)} {fingerprint}".encode()).hexdigest()

    @property
    def user_columns(self) -> list[str]:
        """Headers that have no role."""
        return [name for name in self.table.columns if name not in self.roles.values()]

    def find_header(self, name: str) -> str | None:
        return find_column(name, list(self.table.columns))

    def parse_numbers(self, header: str) -> np.ndarray:
        values = cells.parse_numbers(self.table[header], self.decimal).values
        return np.where(is_sentinel(values), np.nan, values)

    def is_numeric(self, header: str) -> bool:
        """Whether at least 90% of the first 2,000 non-missing cells parse as numbers."""
        texts = cells.as_text(self.table[header].dropna().iloc[:2000]).dropna()
        return len(texts) > 0 and cells.parse_numbers(texts).is_invalid.mean() <= 0.1

    def append_user_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """Append the input columns to `table`. A duplicate header gets a numeric suffix."""
        duplicate_headers = [
            name for name in ("id", "data_origin") if name in table and name in self.table
        ]
        user_table = self.table.drop(
            columns=[
                name for name in duplicate_headers if name != "id" or self.roles.get("id") == name
            ]
        )
        combined = pd.concat([table, user_table], axis=1)
        return combined.set_axis(deduplicate_names(list(combined.columns)), axis=1)

    def select_rows(self, rows: np.ndarray) -> Inventory:
        """Return the inventory of `rows`, with its findings reindexed."""
        new_indices = np.full(len(self), -1)
        new_indices[rows] = np.arange(len(rows))
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            values=self.values.iloc[rows].reset_index(drop=True),
            geometry=self.geometry and self.geometry.select_rows(rows),
            findings=reindex_findings(self.findings, new_indices),
        )


def reindex_findings(findings: tuple[Finding, ...], new_indices: np.ndarray) -> tuple[Finding, ...]:
    """Map row i of each finding to `new_indices[i]`, which is -1 for a dropped row."""
    reindexed = []
    for finding in findings:
        rows = new_indices[finding.rows]
        reindexed.append(Finding(finding.message, rows[rows >= 0]))
    return tuple(finding for finding in reindexed if len(finding.rows))
