"""Applies the edits of `tsunami_core.project.edits` to the session's project."""

from collections.abc import Callable
from typing import Any

from tsunami_ui.state.session import get_workspace
lazy from tsunami_core.project.settings import Project


def apply_edit(edit: Callable[..., Project], /, *args: Any, **kwargs: Any) -> None:
    """Call `edit` on the project as it is now, which may differ from the one on the screen."""
    get_workspace().edit_project(lambda project: edit(project, *args, **kwargs))
