"""Conversion between a project and its revision in the store."""

import hashlib
import json
import shutil
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import IO
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter

from tsunami_core.io.archive import check_version
from tsunami_core.io.read_errors import wrap_read_errors
from tsunami_core.io.source import Source
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.project.project_file import PROJECT_VERSION
from tsunami_core.project.settings import Project
from tsunami_core.study import Study
from tsunami_ui.state.store import Blob, ProjectStore, Revision

# The digests of the objects in memory. With them a save hashes nothing again, and an undo reuses
# the objects and so their cached results.
_model_digests: WeakKeyDictionary[Model, str] = WeakKeyDictionary()
_source_digests: WeakKeyDictionary[Source, dict[str, str]] = WeakKeyDictionary()


@cache
def _get_adapter() -> TypeAdapter[Project]:
    return TypeAdapter(Project)


class _BlobWriter:
    """The Pydantic context that replaces each source by its files' digests."""

    def __init__(self) -> None:
        self.blobs: dict[str, Blob] = {}

    def add_source(self, source: Source) -> list[str]:
        digests = _source_digests[source] = {p.name: d for p, d in source.checksums.items()}
        for path, digest in source.checksums.items():
            self.blobs[digest] = Blob(partial(_copy_file, path), path.stat().st_size)
        return [f"{digest}/{name}" for name, digest in digests.items()]

    def add_model(self, model: Model) -> str:
        serialize_model = cache(partial(model_bytes, model))
        if model not in _model_digests:
            _model_digests[model] = hashlib.sha256(serialize_model()).hexdigest()
        self.blobs[_model_digests[model]] = Blob(lambda file: file.write(serialize_model()))
        return _model_digests[model]


class _BlobReader:
    """The Pydantic context that restores sources. Each is a copy, so it outlives its blobs."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def read_source(self, names: list[str]) -> Source:
        digests = {name.partition("/")[2]: name.partition("/")[0] for name in names}
        if (source := _find_key(_source_digests, digests)) is None:
            with ExitStack() as stack:
                source = Source.from_streams(
                    (name, stack.enter_context(self._store.get_blob_path(digest).open("rb")))
                    for name, digest in digests.items()
                )
            _source_digests[source] = digests
        return source

    def read_model(self, digest: str) -> Model:
        model = _find_key(_model_digests, digest) or read_model(self._store.get_blob_path(digest))
        _model_digests[model] = digest
        return model


def build_revision(study: Study) -> Revision:
    project, writer = study.project, _BlobWriter()
    content = _get_adapter().dump_python(project, mode="json", context=writer, exclude={"models"})
    content["models"] = [writer.add_model(model) for model in project.models]
    inventory = study.inventory if project.buildings else None
    return Revision(
        json.dumps({"version": PROJECT_VERSION, "content": content}),
        writer.blobs,
        default_name=project.title or (inventory.name if inventory else ""),
        is_synthetic=bool(inventory and inventory.synthetic),
    )


def restore_project(store: ProjectStore, document: str, name: str) -> Project:
    """`name` identifies the project in error messages."""
    with wrap_read_errors(name):
        stored, reader = json.loads(document), _BlobReader(store)
        check_version(stored["version"], PROJECT_VERSION, name)
        content = stored["content"]
        content["models"] = [reader.read_model(digest) for digest in content["models"]]
        return _get_adapter().validate_python(content, context=reader, extra="forbid")


def _find_key[K, V](values: WeakKeyDictionary[K, V], expected: V) -> K | None:
    return next((key for key, value in values.copy().items() if value == expected), None)


def _copy_file(path: Path, destination: IO[bytes]) -> None:
    with path.open("rb") as file:
        shutil.copyfileobj(file, destination)
