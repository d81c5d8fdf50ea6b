"""Export of all saved projects, including those whose browser has lost its cookie."""

import re
from collections.abc import Iterator

from tsunami_core.project.project_file import PROJECT_SUFFIX, serialize_project
from tsunami_ui.state.revisions import restore_project
from tsunami_ui.state.store import ProjectStore


def iterate_project_files(store: ProjectStore) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of a project file for each saved project."""
    for record in store.list_records():
        if document := store.read_document(record.token):
            stem = re.sub(r"\W+", "-", record.name)[:60].strip("-") or "project"
            content = serialize_project(restore_project(store, document, record.name))
            yield f"{stem}-{record.token[-6:]}{PROJECT_SUFFIX}", content
