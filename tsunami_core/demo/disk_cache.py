"""The built demo as a project file in the user's cache directory."""

import logging
import os
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from tsunami_core.errors import InputError
from tsunami_core.io.export import write_bytes
from tsunami_core.project.project_file import PROJECT_SUFFIX, read_project, serialize_project
from tsunami_core.resources import DATA
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress
from tsunami_core.study import Study
lazy from tsunami_core.demo.showcase import make_demo_study

CACHE_DIRECTORY_VARIABLE = "TSUNAMI_DAMAGE_CACHE_DIRECTORY"
_SOURCES = {Path(__file__).parents[1]: "**/*.py", DATA / "curves": "*", DATA / "vocabulary": "*"}
_LIBRARIES = "numba numpy pandas pyogrio pyproj rasterio scikit-learn scipy shapely".split()  # noqa: SIM905
_MAX_FILE_COUNT = 3  # several installations can share the directory


def load_demo_study(
    building_count: int = 12_000, progress: ProgressCallback = ignore_progress
) -> Study:
    """`make_demo_study`, from the cache if it has a valid copy. The cache may be unwritable."""
    path = _get_cache_path(building_count)
    with suppress(InputError, OSError):  # the archive's checksums detect a corrupt file
        return Study(read_project(path))
    study = make_demo_study(building_count, progress)
    try:
        if path == _get_cache_path(building_count):  # else the program changed during the build
            write_bytes(path, serialize_project(study.project))
            paths = sorted(path.parent.glob(f"demo-*{PROJECT_SUFFIX}"), key=os.path.getmtime)
            for old_path in paths[:-_MAX_FILE_COUNT]:
                old_path.unlink()
    except (InputError, OSError) as error:
        logging.getLogger(__name__).warning("The demo cache was not updated: %s", error)
    return study


def _get_cache_path(building_count: int) -> Path:
    """The name is a digest of the code, data and library versions that the demo depends on."""
    digest = sha256(repr([building_count, *map(version, _LIBRARIES)]).encode())
    for root, pattern in _SOURCES.items():
        for path in sorted(filter(Path.is_file, root.glob(pattern))):
            digest.update(path.relative_to(root).as_posix().encode())
            digest.update(sha256(path.read_bytes()).digest())
    directory = os.environ.get(CACHE_DIRECTORY_VARIABLE) or user_cache_path("tsunami-damage", False)
    return Path(directory) / f"demo-{digest.hexdigest()[:32]}{PROJECT_SUFFIX}"
