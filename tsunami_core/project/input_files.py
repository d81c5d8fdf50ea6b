"""The input files of a project, and the release of results whose files it no longer has."""

from tsunami_core.io.source import Source
from tsunami_core.project.settings import Project
from tsunami_core.project.slots import FileSlot, list_filled_slots
from tsunami_core.runtime.cache import Cache


def get_sources(project: Project) -> dict[FileSlot, Source]:
    slots = list_filled_slots(project)
    return {slot: file.source for slot in slots if (file := slot.get_file(project))}


def discard_replaced_results(cache: Cache, previous: Project, current: Project) -> None:
    """Remove the results that depend on a file that is in `previous` but not in `current`."""
    current_digests = {source.digest for source in get_sources(current).values()}
    for source in get_sources(previous).values():
        if source.digest not in current_digests:
            cache.discard_matching(repr(source))
