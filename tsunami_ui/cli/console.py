"""Printing of notes, warnings and errors. Click removes the styles unless it is on a terminal."""

import os
import sys
from collections.abc import Iterable
from typing import IO, Any

import click

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_ui.cli.remedies import format_remedies


class CommandError(click.ClickException):
    """Prints an `InputError` and the options that resolve it to stderr. The exit status is 1."""

    def __init__(self, error: InputError) -> None:
        super().__init__(str(error))
        option = format_remedies(error)
        self.hint = _("Use: {option}", option=option) if option else ""

    def show(self, file: IO[Any] | None = None) -> None:
        lines = ["", _apply_style(f"Error: {self.message}", fg="red", bold=True)]
        if self.hint:
            lines.append(_apply_style(self.hint, bold=True))
        click.echo("\n".join(lines), file, err=True)


def _apply_style(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **style)


def format_warning(message: object) -> str:
    return _apply_style(_("Warning: {message}", message=message), fg="yellow", bold=True)


def print_lines(lines: Iterable[object]) -> None:
    """Print to stdout. Warnings go there too, so that a saved report keeps its caveats."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        # Replace characters that the console's encoding lacks, to avoid a UnicodeEncodeError.
        click.echo(str(line).encode(encoding, "replace").decode(encoding))
