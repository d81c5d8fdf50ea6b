"""Saved projects: their revisions in SQLite, and their files and models by SHA-256 beside it.

A write transaction is also the lock on the blobs, so several servers can share one directory.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _

DIRECTORY_VARIABLE = "TSUNAMI_DAMAGE_DATA_DIRECTORY"
DISK_LIMIT_VARIABLE = "TSUNAMI_DAMAGE_DISK_LIMIT_GB"
DEFAULT_DISK_LIMIT_GB = 20.0
UNDO_COUNT = 30
STORE_ERRORS = (OSError, sqlite3.Error)
_LOCK_TIMEOUT_S = 300  # another writer may be copying a large upload
_SCHEMA = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS projects (
    token TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL DEFAULT '', head INTEGER
);
CREATE TABLE IF NOT EXISTS revisions (
    token TEXT REFERENCES projects ON DELETE CASCADE, number INTEGER, document TEXT,
    default_name TEXT, is_synthetic INTEGER, saved_at REAL, PRIMARY KEY (token, number)
);
CREATE TABLE IF NOT EXISTS revision_blobs (
    token TEXT, number INTEGER, digest TEXT, PRIMARY KEY (token, number, digest),
    FOREIGN KEY (token, number) REFERENCES revisions ON DELETE CASCADE
);
"""
_HEADS = "projects JOIN revisions ON revisions.token = projects.token AND number = head"


def configure_store(directory: str | None, limit_gb: float | None = None) -> None:
    """Set the environment, through which `streamlit run` also takes these settings."""
    for variable, value in ((DIRECTORY_VARIABLE, directory), (DISK_LIMIT_VARIABLE, limit_gb)):
        if value is not None:
            os.environ[variable] = str(value)


@dataclass(frozen=True)
class Blob:
    write_to: Callable[[IO[bytes]], object]
    upload_byte_count: int = 0  # 0 for a model, which the disk limit never refuses


@dataclass(frozen=True)
class Revision:
    document: str
    blobs: Mapping[str, Blob]  # by the SHA-256 of the content
    default_name: str
    is_synthetic: bool


@dataclass(frozen=True)
class ProjectRecord:
    token: str
    owner: str
    name: str
    is_synthetic: bool
    saved_at: float
    can_undo: bool
    can_redo: bool


@dataclass(frozen=True)
class ProjectStore:
    directory: Path
    byte_limit: int

    @classmethod
    def from_environment(cls) -> ProjectStore:
        root = os.environ.get(DIRECTORY_VARIABLE) or user_data_path("tsunami-damage", False)
        limit_gb = float(os.environ.get(DISK_LIMIT_VARIABLE, DEFAULT_DISK_LIMIT_GB))
        return cls(Path(root) / "projects", round(limit_gb * 1e9))

    def get_blob_path(self, digest: str) -> Path:
        return self.directory / "blobs" / digest

    def list_records(self, owner: str | None = None) -> list[ProjectRecord]:
        """The projects of `owner`, or all of them, with the latest first."""
        return self._select_records("?1 IS NULL OR owner = ?1", owner)

    def find_record(self, token: str) -> ProjectRecord | None:
        return next(iter(self._select_records("projects.token = ?1", token)), None)

    def read_document(self, token: str, offset: int = 0) -> str | None:
        """The revision at `offset` from the current one, or None if there is none."""
        with self._connect() as database:
            return self._read_document(database, token, offset)

    def add_revisions(self, token: str, owner: str, revisions: Sequence[Revision]) -> None:
        """Append all or none of `revisions` after the current one, in place of the undone ones."""
        with self._write() as database:
            for revision in revisions:
                if self._read_document(database, token, 0) != revision.document:
                    self._write_blobs(revision.blobs)
                    self._insert_revision(database, token, owner, revision)
        self.delete_unused_blobs()

    def move_head(self, token: str, offset: int) -> None:
        with self._write() as database:
            if self._read_document(database, token, offset) is not None:
                database.execute(
                    "UPDATE projects SET head = head + ? WHERE token = ?", (offset, token)
                )

    def rename_project(self, token: str, name: str) -> None:
        with self._write() as database:
            database.execute("UPDATE projects SET name = ? WHERE token = ?", (name.strip(), token))

    def duplicate_project(self, token: str, new_token: str, name: str) -> None:
        """Copy the current revision. The copy shares its blobs."""
        values = {"token": token, "new": new_token, "name": name, "now": time.time()}
        is_head = "token = :token AND number = (SELECT head FROM projects WHERE token = :token)"
        with self._write() as database:
            for statement in (
                "projects SELECT :new, owner, :name, 0 FROM projects WHERE token = :token",
                "revisions SELECT :new, 0, document, default_name, is_synthetic, :now "
                f"FROM revisions WHERE {is_head}",
                f"revision_blobs SELECT :new, 0, digest FROM revision_blobs WHERE {is_head}",
            ):
                database.execute(f"INSERT INTO {statement}", values)

    def delete_project(self, token: str) -> None:
        with self._write() as database:
            database.execute("DELETE FROM projects WHERE token = ?", (token,))
        self.delete_unused_blobs()

    def delete_unused_blobs(self) -> None:
        """Runs in its own transaction, since a rollback could not restore a deleted file."""
        with self._write() as database:
            used = {row[0] for row in database.execute("SELECT digest FROM revision_blobs")}
            for path in self._list_blob_paths():
                if path.name not in used:
                    path.unlink()

    def count_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._list_blob_paths())

    def _list_blob_paths(self) -> list[Path]:
        return list((self.directory / "blobs").iterdir())

    def _write_blobs(self, blobs: Mapping[str, Blob]) -> None:
        paths = {self.get_blob_path(digest): blob for digest, blob in blobs.items()}
        new_blobs = {path: blob for path, blob in paths.items() if not path.exists()}
        upload_byte_count = sum(blob.upload_byte_count for blob in new_blobs.values())
        if upload_byte_count and self.count_bytes() + upload_byte_count > self.byte_limit:
            raise InputError(
                _(
                    "Saved projects have reached their limit of {limit} GB, so this file cannot "
                    "be added. Delete a project on the home page, or raise --disk-limit.",
                    limit=f"{self.byte_limit / 1e9:g}",
                ),
                "disk_limit",
            )
        for path, blob in new_blobs.items():
            partial_path = path.with_suffix(".partial")
            partial_path.touch(0o600)
            with partial_path.open("wb") as file:
                blob.write_to(file)
                file.flush()
                os.fsync(file.fileno())
            partial_path.replace(path)

    def _select_records(self, condition: str, value: str | None) -> list[ProjectRecord]:
        has_revision = (
            "EXISTS (SELECT 1 FROM revisions other "
            "WHERE other.token = projects.token AND other.number = head + {})"
        )
        with self._connect() as database:
            rows = database.execute(
                "SELECT projects.token, owner, iif(name = '', default_name, name), is_synthetic, "
                f"saved_at, {has_revision.format(-1)}, {has_revision.format(1)} "
                f"FROM {_HEADS} WHERE {condition} ORDER BY saved_at DESC",
                (value,),
            )
            return [ProjectRecord(*row) for row in rows]

    @staticmethod
    def _insert_revision(
        database: sqlite3.Connection, token: str, owner: str, revision: Revision
    ) -> None:
        (head,) = database.execute(
            "INSERT INTO projects (token, owner, head) VALUES (?, ?, 0) "
            "ON CONFLICT DO UPDATE SET head = head + 1 RETURNING head",
            (token, owner),
        ).fetchone()
        database.execute(
            "DELETE FROM revisions WHERE token = ? AND number NOT BETWEEN ? AND ?",
            (token, head - UNDO_COUNT, head - 1),
        )
        summary = revision.default_name, revision.is_synthetic, time.time()
        database.execute(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)",
            (token, head, revision.document, *summary),
        )
        database.executemany(
            "INSERT INTO revision_blobs VALUES (?, ?, ?)",
            [(token, head, digest) for digest in revision.blobs],
        )

    @staticmethod
    def _read_document(database: sqlite3.Connection, token: str, offset: int) -> str | None:
        query = f"SELECT document FROM {_HEADS} + ? WHERE projects.token = ?"
        row = database.execute(query, (offset, token)).fetchone()
        return row[0] if row else None

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        database_path = self.directory / "projects.sqlite"
        if not database_path.exists():
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            (self.directory / "blobs").mkdir(0o700, exist_ok=True)
            database_path.touch(0o600)
        with closing(
            sqlite3.connect(database_path, timeout=_LOCK_TIMEOUT_S, autocommit=True)
        ) as database:
            database.executescript(_SCHEMA)
            yield database

    @contextmanager
    def _write(self) -> Iterator[sqlite3.Connection]:
        """A transaction. On an exception, closing the connection rolls it back."""
        with self._connect() as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
            database.execute("COMMIT")
