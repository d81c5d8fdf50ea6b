"""The `.tdproject` file: a versioned archive of the settings, models and input files."""

from pathlib import Path
from typing import IO

from tsunami_core.io.archive import read_archive, write_archive
from tsunami_core.project.settings import Project

PROJECT_SUFFIX = ".tdproject"
_FORMAT = "tsunami-damage-project"
PROJECT_VERSION = 2  # version 1 lacks some fields, whose defaults keep its results


def serialize_project(project: Project) -> bytes:
    """Serialize a project as the content of a `.tdproject` file.

    Parameters
    ----------
    project
        The project, such as `Study.project`. Its models and copies of its input files are included.

    Examples
    --------
    >>> content = serialize_project(Project(title="East Beach"))
    >>> content[:2]  # a zip archive
    b'PK'
    """
    return write_archive(_FORMAT, PROJECT_VERSION, project)


def read_project(file: Path | IO[bytes], name: str | None = None) -> Project:
    """Read a `.tdproject` file. Pass the result to `Study` to compute from it.

    Parameters
    ----------
    file
        A path or a seekable binary stream.
    name
        The file's name in error messages. By default the last component of the path.

    Raises
    ------
    InputError
        If the file is not a project file, is corrupt or has a newer format version.

    Examples
    --------
    >>> from io import BytesIO
    >>> from tsunami_core import DATA, Study, open_study
    >>> content = serialize_project(open_study(DATA / "templates" / "buildings.csv").project)
    >>> len(Study(read_project(BytesIO(content))).inventory)
    12
    """
    return read_archive(file, name or Path(str(file)).name, _FORMAT, PROJECT_VERSION, Project)
