"""The files of one input: a single file, a zip archive, a shapefile's parts or raster tiles."""

import hashlib
import os
import re
import shutil
import weakref
import zipfile
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import IO

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.io import plateau_layout
from tsunami_core.io.raster_formats import RASTER_SIDECAR_SUFFIXES, RASTER_SUFFIXES, is_raster_file
from tsunami_core.io.read_errors import make_password_error, wrap_read_errors
from tsunami_core.runtime.temporary_files import create_temporary_directory
from tsunami_core.schema import limits

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
VECTOR_SUFFIXES = (
    ".gpkg",
    ".geojson",
    ".json",
    ".shp",
    ".fgb",
    ".parquet",
    ".geoparquet",
    ".gml",
    ".kml",
    ".kmz",
    ".gdb",
)

SIDECAR_SUFFIXES = (".shx", ".dbf", ".prj", ".cpg", ".xml", *RASTER_SIDECAR_SUFFIXES)
# Indexes, styles, metadata and locks that GIS programs write beside a dataset.
_IGNORED_NAME = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|.*\.(sb[nx]|fb[nx]|ai[nh]|atx|ixs|mxs|idx|fix|cst|qix|qmd|qml|qpj"
    r"|qlr|sld|lyrx?|lock|ovr|rrd|aux|gfs|xsd)",
    re.IGNORECASE,
)
# A file geodatabase is a directory. GDAL needs only these of its files.
_GEODATABASE_TABLE_NAME = re.compile(r"a[0-9a-f]{8}\.gdbtabl[ex]", re.IGNORECASE)
_ZIP_METHODS = (
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
    zipfile.ZIP_BZIP2,
    zipfile.ZIP_LZMA,
    zipfile.ZIP_ZSTANDARD,
)
# Nothing else is unpacked, so no file can make GDAL open another file or a URL.
_ALLOWED_SUFFIXES = TABLE_SUFFIXES + VECTOR_SUFFIXES + RASTER_SUFFIXES + SIDECAR_SUFFIXES
# Pyogrio parses a path that contains one of these as a URI into an archive.
_URI_DELIMITERS = re.compile(r"[!;]")
# The suffixes after the stem that a dataset's files share, such as .shp.xml or .tif.aux.xml.
_DATASET_SUFFIXES = re.compile(r"(\.(shp|tiff?|asc|nc|txt|grd))?(\.aux)?\.\w+$", re.IGNORECASE)
SHORTENED_NAME_MARKER = re.compile(r"~[0-9a-f]{8}~")  # see `_shorten_file_name`
_MAX_STEM_BYTES = 255 - len(".tiff.aux.xml")  # file systems limit a name to 255 bytes


def is_ignored_file(name: str) -> bool:
    """Whether `name` is a hidden or auxiliary file, which holds none of a dataset's data.

    >>> is_ignored_file("town.SBN"), is_ignored_file("town.shx")
    (True, False)
    """
    return bool(_IGNORED_NAME.fullmatch(PureWindowsPath(name).name))


class Source:
    """Files on disk. The repr is a digest of their names and content, for use in cache keys."""

    def __init__(self, *paths: Path | str) -> None:
        self.paths = tuple(Path(path) for path in paths)
        for path in self.paths:
            if path.is_dir():
                raise InputError(_("{path} is a directory. Zip it, and give the zip.", path=path))
            if not path.is_file():
                raise InputError(_("There is no file {path}. Check its name.", path=path))
            limits.check_byte_count(path.stat().st_size, limits.MAX_FILE_BYTES, path.name)

    @classmethod
    def from_streams(cls, files: Iterable[tuple[str, IO[bytes]]]) -> Source:
        """Copy (name, stream) pairs to a temporary directory that is deleted with the source."""
        source = cls()
        ignored_names = []
        for name, stream in files:
            if is_ignored_file(name):
                ignored_names.append(name)
            else:
                source.paths += (source._copy_stream(name, stream),)
        if ignored_names and not source.paths:
            raise InputError(
                _("{name} is not a kind of file that can be read.", name=ignored_names[0])
            )
        return source

    @property
    def name(self) -> str:
        primary_names = [
            path.name for path in self.paths if path.suffix.lower() not in SIDECAR_SUFFIXES
        ]
        return format_list(primary_names or [path.name for path in self.paths], 3)

    @cached_property
    def files(self) -> list[Path]:
        """`paths`, and the sidecar files in the same directories, and the code lists of tiles."""
        sidecars = [
            sibling
            for path in self.paths
            if path.suffix.lower() == ".shp" or is_raster_file(path)
            for sibling in sorted(path.parent.iterdir())
            if sibling.name.casefold().startswith(f"{path.stem}.".casefold())
            and sibling.suffix.lower() in SIDECAR_SUFFIXES
        ]
        code_lists = [
            code_list
            for path in self.paths
            if path.suffix.lower() == ".gml"
            for code_list in plateau_layout.find_code_lists(path)
        ]
        return list(dict.fromkeys([*self.paths, *sidecars, *code_lists]))

    @cached_property
    def checksums(self) -> dict[Path, str]:
        """The SHA-256 of each of `files`, as `sha256sum` prints it."""
        checksums = {}
        for path in self.files:
            with path.open("rb") as file:
                checksums[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return checksums

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(self.files, key=lambda path: path.name):
            digest.update(os.fsencode(path.name) + bytes.fromhex(self.checksums[path]))
        return digest.hexdigest()

    def __repr__(self) -> str:
        return f"Source({self.digest})"

    def find_members(self, suffixes: Sequence[str]) -> list[Path]:
        """Return the files that have one of `suffixes`, including those inside zip archives."""
        matches = [path for path in self._members if path.suffix.lower() in suffixes]
        if not matches:
            raise InputError(
                _(
                    "{name} holds no file that can be used here. Give one of: {kinds}. A "
                    "shapefile needs its .shp, .shx, .dbf and .prj together.",
                    name=self.name,
                    kinds=format_list(suffixes, 30),
                )
            )
        return matches

    @cached_property
    def _members(self) -> list[Path]:
        return [member for path in self.paths for member in self._prepare_members(path)]

    def _prepare_members(self, path: Path) -> list[Path]:
        """Unpack a zip archive, or copy a vector file whose path Pyogrio would misparse."""
        if path.suffix.lower() == ".zip":
            return self._extract_zip(path)
        is_opened_by_gdal = path.suffix.lower() in VECTOR_SUFFIXES and path.suffix.lower() != ".gml"
        if not (is_opened_by_gdal and _URI_DELIMITERS.search(str(path.resolve()))):
            return [path]
        copies = {}
        for component in self.files:
            if component.stem == path.stem and component.suffix.lower() in _ALLOWED_SUFFIXES:
                with component.open("rb") as stream:
                    copies[component] = self._copy_stream(
                        component.name, stream, _make_directory_name(path)
                    )
        return [copies[path]]

    def _extract_zip(self, path: Path) -> list[Path]:
        members = []
        with wrap_read_errors(path.name), open_zip(path, select_members=_select_members) as archive:
            infos = _select_members(archive.infolist())
            has_tiles = any(plateau_layout.is_building_tile(_get_member_path(i)) for i in infos)
            for info in infos:
                member = _get_member_path(info)
                parent = plateau_layout.get_download_root(member) if has_tiles else member.parent
                directory = _make_directory_name(f"{path}/{parent}")
                with archive.open(info) as stream:
                    if _GEODATABASE_TABLE_NAME.fullmatch(member.name):
                        stem = PureWindowsPath(parent.name or path.stem).stem
                        database = self._make_path(f"{stem}.gdb", directory)
                        _write_stream(stream, database / member.name.lower())
                        members.append(database)
                    else:
                        members.append(self._copy_stream(member.name, stream, directory))
        return list(dict.fromkeys(members))

    @cached_property
    def _temporary_directory(self) -> Path:
        directory = create_temporary_directory()
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        return directory

    def _copy_stream(self, name: str, stream: IO[bytes], subdirectory: str = "uploads") -> Path:
        """Write `stream` to the temporary directory, under a sanitized form of `name`."""
        if PureWindowsPath(name).suffix.lower() not in (*_ALLOWED_SUFFIXES, ".zip"):
            raise InputError(_("{name} is not a kind of file that can be read.", name=name))
        path = self._make_path(name, subdirectory)
        _write_stream(stream, path)
        return path

    def _make_path(self, name: str, subdirectory: str) -> Path:
        windows_path = PureWindowsPath(name)
        file_name = _URI_DELIMITERS.sub("_", windows_path.stem) + windows_path.suffix.lower()
        return self._temporary_directory / subdirectory / _shorten_file_name(file_name)


def _write_stream(stream: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)


def _select_members(infos: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Return the members to unpack. Of a PLATEAU download, only building tiles and code lists."""
    paths = {
        info: path
        for info in infos
        if "__MACOSX" not in (path := _get_member_path(info)).parts
        and not (info.is_dir() or is_ignored_file(path.name))
    }
    download_roots = {
        plateau_layout.get_download_root(path)
        for path in paths.values()
        if "udx" in path.parts and plateau_layout.is_building_tile(path)
    }

    def is_needed(path: PureWindowsPath) -> bool:
        if any(path.is_relative_to(root) for root in download_roots):
            return plateau_layout.is_building_tile(path) or plateau_layout.is_code_list(path.name)
        is_geodatabase_table = bool(_GEODATABASE_TABLE_NAME.fullmatch(path.name))
        return is_geodatabase_table or path.suffix.lower() in _ALLOWED_SUFFIXES

    return [info for info, path in paths.items() if is_needed(path)]


def _shorten_file_name(name: str) -> str:
    """Replace the middle of a stem over `_MAX_STEM_BYTES` with a hash of the stem.

    Equal stems stay equal, so a shapefile's parts stay together, and distinct stems stay distinct.
    """
    stem = _DATASET_SUFFIXES.sub("", name, count=1)
    encoded = stem.encode(errors="replace")
    if len(encoded) <= _MAX_STEM_BYTES:
        return name
    marker = f"~{hashlib.sha256(encoded).hexdigest()[:8]}~"
    part_bytes = (_MAX_STEM_BYTES - len(marker)) // 2
    head = encoded[:part_bytes].decode(errors="ignore")
    tail = encoded[-part_bytes:].decode(errors="ignore")
    return head + marker + tail + name.removeprefix(stem)


def _get_member_path(info: zipfile.ZipInfo) -> PureWindowsPath:
    """Decode a non-UTF-8 name as CP932, since a name such as 基準水位 identifies the quantity."""
    is_unicode = info.flag_bits & 0x800
    return PureWindowsPath(
        info.filename if is_unicode else info.filename.encode("cp437").decode("cp932", "replace")
    )


def _make_directory_name(origin: object) -> str:
    return hashlib.sha256(ascii(origin).encode()).hexdigest()[:12]


def open_zip(
    file: Path | IO[bytes],
    name: str | None = None,
    select_members: Callable[[list[zipfile.ZipInfo]], Iterable[zipfile.ZipInfo]] = list,
) -> zipfile.ZipFile:
    """Open a zip archive, and check that `select_members` of it can be unpacked within limits."""
    archive = zipfile.ZipFile(file)
    try:
        _check_members(
            list(select_members(archive.infolist())), name or Path(archive.filename or "").name
        )
    except InputError:
        archive.close()
        raise
    return archive


def _check_members(infos: list[zipfile.ZipInfo], name: str) -> None:
    limits.check_byte_count(sum(info.file_size for info in infos), limits.MAX_UNPACKED_BYTES, name)
    if len(infos) > limits.MAX_ARCHIVE_MEMBERS:
        raise InputError(
            _(
                "{name} holds more than {limit} files. Zip only the ones that you need.",
                name=name,
                limit=limits.MAX_ARCHIVE_MEMBERS,
            )
        )
    if any(info.flag_bits & 0x1 for info in infos):
        raise make_password_error(name)
    if any(info.compress_type not in _ZIP_METHODS for info in infos):
        raise InputError(
            _(
                "{name} uses a compression method that is not supported, such as Deflate64. "
                "Unpack it, and give its files or zip them with standard Deflate.",
                name=name,
            )
        )
