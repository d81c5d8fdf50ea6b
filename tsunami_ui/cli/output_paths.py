"""The check that a command overwrites none of its inputs."""

import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _


def check_output_paths(output_paths: Iterable[Path | None], input_paths: Iterable[Path]) -> None:
    """Raise an `InputError` if an output is an input or another output, under any name."""
    outputs = list(filter(None, output_paths))
    for input_path in input_paths:
        for output_path in outputs:
            if _is_same_file(output_path, input_path):
                raise InputError(
                    _("{path} is one of the inputs. Write to another file.", path=output_path),
                    value=str(output_path),
                )
    for first, second in combinations(outputs, 2):
        if _is_same_file(first, second):
            raise InputError(
                _("Two outputs would be written to {path}. Give each its own file.", path=second),
                value=str(second),
            )


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)  # also detects hard links and case-insensitive names
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
