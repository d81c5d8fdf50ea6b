"""The archive format: a zip of versioned JSON, NumPy arrays and input files, with no code."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
lazy from pydantic import TypeAdapter, ValidationError

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.io.read_errors import wrap_read_errors
from tsunami_core.io.source import Source, open_zip
from tsunami_core.schema import limits

_CONTENTS_NAME = "contents.json"


class Archive:
    """The Pydantic context through which stored dataclasses read and write arrays and files."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._zip = file
        self._sources: dict[str, Any] = {}

    def add_array(self, array: np.ndarray) -> str:
        name = f"arrays/{len(self._zip.infolist())}.npy"
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        self.add_member(name, buffer.getvalue())
        return name

    def read_array(self, name: str) -> np.ndarray:
        array = np.load(io.BytesIO(self._zip.read(name)), allow_pickle=False)
        if array.dtype.kind not in "iuf":
            raise ValueError(f"{name} has dtype {array.dtype}, but a numeric dtype is expected")
        return array

    def add_source(self, source: Source) -> list[str]:
        if source.digest not in self._sources:
            names = [f"files/{source.digest[:16]}/{path.name}" for path in source.files]
            for name, path in zip(names, source.files, strict=True):
                self.add_member(name, path.read_bytes())
            self._sources[source.digest] = names
        return self._sources[source.digest]

    def read_source(self, names: list[str]) -> Source:
        return Source.from_streams((name, self._zip.open(name)) for name in names)

    def add_member(self, name: str, data: bytes) -> None:
        # A fixed timestamp makes the output reproducible.
        self._zip.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


def write_archive(kind: str, version: int, content: object) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        archive = Archive(file)
        data = TypeAdapter(type(content)).dump_python(content, mode="json", context=archive)
        document = {"format": kind, "version": version, "content": data}
        archive.add_member(
            _CONTENTS_NAME, json.dumps(document, ensure_ascii=False, indent=1).encode()
        )
    return buffer.getvalue()


def check_version(stored_version: int, latest_version: int, name: str) -> None:
    if stored_version > latest_version:
        raise InputError(
            _("{name} was saved by a newer release. Update this program to open it.", name=name)
        )


@contextmanager
def _open_archive(file: Path | IO[bytes], name: str, kind: str, version: int) -> Iterator[tuple]:
    wrong_kind_error = InputError(
        _(
            "{name} is not a {kind} file, or is cut short. Save it again from this program.",
            name=name,
            kind=kind,
        )
    )
    if not zipfile.is_zipfile(file):
        raise wrong_kind_error
    with wrap_read_errors(name), open_zip(file, name) as archive:
        if _CONTENTS_NAME not in archive.namelist():
            raise wrong_kind_error
        limits.check_byte_count(archive.getinfo(_CONTENTS_NAME).file_size, 200 * 2**20, name)
        document = json.loads(archive.read(_CONTENTS_NAME))
        if document["format"] != kind:
            raise wrong_kind_error
        check_version(document["version"], version, name)
        yield document["content"], Archive(archive)


def read_archive(
    file: Path | IO[bytes], name: str, kind: str, version: int, content_type: type
) -> Any:
    with _open_archive(file, name, kind, version) as (content, archive):
        # Unknown keys are rejected, since ignoring one would silently drop a setting.
        adapter: TypeAdapter[Any] = TypeAdapter(content_type)
        try:
            return adapter.validate_python(content, context=archive, extra="forbid")
        except ValidationError as error:
            raise InputError(
                _(
                    "{name} could not be read: its entry '{key}' is unknown or invalid. Save it "
                    "again from this program.",
                    name=name,
                    key=".".join(map(str, error.errors()[0]["loc"])),
                )
            ) from error
