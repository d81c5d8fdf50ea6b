"""Conversion of parser exceptions to messages that name the cause and contain no library text."""

import errno
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _


@contextmanager
def wrap_read_errors(name: str) -> Iterator[None]:
    """Convert any exception to an `InputError`: parsers raise many types for invalid files."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise _convert_exception(error, name) from error


def make_password_error(name: str) -> InputError:
    return InputError(_("{name} is protected by a password. Save a copy without one.", name=name))


def make_geometry_type_error(name: str) -> InputError:
    return InputError(
        _(
            "{name} has a geometry type that is not supported, such as a curve or a 3D mesh. "
            "Convert it to polygons, lines or points in a GIS.",
            name=name,
        )
    )


def _convert_exception(error: Exception, name: str) -> InputError:
    match error:
        # These are matched by name, so that Calamine and Pyogrio load only when they are used.
        case _ if type(error).__name__ == "PasswordError":
            return make_password_error(name)
        case _ if type(error).__name__ == "GeometryError":
            return make_geometry_type_error(name)
        case MemoryError():
            message = _("{name} does not fit in memory. Clip it to your town.", name=name)
        case PermissionError():
            message = _(
                "Access to {name} is denied. Close it in other programs, and check its "
                "permissions.",
                name=name,
            )
        case OSError(errno=errno.ENOSPC):
            message = _("The disk is too full to read {name}. Free some space.", name=name)
        case zipfile.BadZipFile() | zlib.error() | EOFError():
            message = _(
                "{name} could not be read: it is incomplete, or not the kind of file that its "
                "name says. Download or save it again.",
                name=name,
            )
        case _:
            message = _(
                "{name} could not be read: it is not in the format that its name says, or uses a "
                "feature that is not supported. Save it again from the program that made it.",
                name=name,
            )
    return InputError(message)
