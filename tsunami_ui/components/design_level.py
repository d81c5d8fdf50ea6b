"""The control for the Hazus design level of buildings that have none."""

from dataclasses import replace

from tsunami_core.i18n.messages import _
from tsunami_ui.components.widgets import select_one
from tsunami_ui.state.session import get_workspace


def select_design_level() -> None:
    workspace = get_workspace()
    labels = {
        None: _("Not stated"),
        "PC": _("Pre-code"),
        "LC": _("Low code"),
        "MC": _("Moderate code"),
        "HC": _("High code"),
    }

    def set_level(level: str | None) -> None:
        workspace.edit_project(
            lambda project: replace(
                project, assumptions=replace(project.assumptions, design_level=level)
            )
        )

    select_one(
        _("Design level of buildings that have none"),
        "design-level",
        labels,
        workspace.project.assumptions.design_level,
        set_level,
        width=500,
    )
