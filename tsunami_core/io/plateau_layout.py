"""The directory layout of a PLATEAU download: udx/bldg/*.gml and codelists/*.xml."""

import re
from pathlib import Path, PurePath

_CODE_LIST_NAME = re.compile(
    r".*(_usage|StructureType|Tsunami\w*_(description|rank|rankOrg))\.xml", re.IGNORECASE
)


def is_building_tile(path: PurePath) -> bool:
    return path.suffix.lower() == ".gml" and ("_bldg_" in path.name or path.parent.name == "bldg")


def is_code_list(name: str) -> bool:
    """Whether `name` is a code list of use, structure, or tsunami scenario or rank."""
    return bool(_CODE_LIST_NAME.fullmatch(name))


def get_download_root(path: PurePath) -> PurePath:
    """Return the directory that a tile or a code list shares with the rest of its city."""
    return next(
        (parent.parent for parent in path.parents if parent.name in ("udx", "codelists")),
        path.parent.parent if path.parent.name == "bldg" else path.parent,
    )


def find_code_lists(tile_path: Path) -> list[Path]:
    """Return the code lists of an unpacked download, or else those beside `tile_path`.

    The paths in the tile's `codeSpace` attributes are never opened.
    """
    directory = tile_path.resolve().parent
    if directory.parts[-2:] == ("udx", "bldg") and (directory.parents[1] / "codelists").is_dir():
        directory = directory.parents[1] / "codelists"
    return sorted(path for path in directory.glob("*.xml") if is_code_list(path.name))
