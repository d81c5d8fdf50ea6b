"""Edits of the open project's `ViewSettings`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tsunami_core.project.view_settings import ViewSettings
from tsunami_ui.state.session import get_workspace


def edit_view(transform: Callable[[ViewSettings], ViewSettings]) -> None:
    """Apply `transform` to the current view, which another tab may have changed."""
    get_workspace().edit_project(lambda project: replace(project, view=transform(project.view)))


def update_view(**changes: Any) -> None:
    edit_view(lambda view: replace(view, **changes))
