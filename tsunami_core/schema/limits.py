"""Size limits for inputs. The manual lists the same values."""

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _

MAX_FILE_BYTES = 2_000 * 2**20
MAX_UNPACKED_BYTES = 8_000 * 2**20
MAX_ARCHIVE_MEMBERS = 5_000
MAX_ROWS = 3_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_SHEET_CELLS = 10_000_000  # for a sheet with a value in under 1 of 50 cells
MAX_RASTER_CELLS = 2_000_000_000
MAX_STATES = 20


def check_row_count(row_count: int, name: str) -> None:
    if row_count > MAX_ROWS:
        raise InputError(
            _(
                "{name} has {count} rows, and the limit is {limit}. Split it by town or district.",
                name=name,
                count=row_count,
                limit=MAX_ROWS,
            )
        )


def check_byte_count(byte_count: int, max_bytes: int, name: str) -> None:
    if byte_count > max_bytes:
        raise InputError(
            _(
                "{name} holds {size} MB, and the limit is {limit} MB. Clip it to your town.",
                name=name,
                size=byte_count >> 20,
                limit=max_bytes >> 20,
            )
        )


def check_cell_count(cell_count: int, filled_count: int, name: str) -> None:
    limit = MAX_SPARSE_SHEET_CELLS if cell_count > 50 * filled_count else MAX_SHEET_CELLS
    if cell_count > limit:
        raise InputError(
            _(
                "A sheet of {name} spans {count} cells, and the limit is {limit}. Delete the "
                "unused rows and columns, or save the table as CSV.",
                name=name,
                count=cell_count,
                limit=limit,
            )
        )
