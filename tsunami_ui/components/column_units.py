"""The controls for the units of the buildings' columns that have a return period."""

from functools import partial

from tsunami_core.i18n.messages import _
from tsunami_core.project.slots import FileTarget, list_filled_slots
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.units import list_common_units
from tsunami_ui.components.widgets import escape_markdown, select_one
from tsunami_ui.state.pending_upload import correct_file
from tsunami_ui.state.session import get_workspace


def select_column_units(only_unread: bool = True) -> None:
    """Show a unit picker for each role of these columns; by default only for unread ones."""
    study = get_workspace().study
    slots = [s for s in list_filled_slots(study.project) if s.kind in ("buildings", "footprints")]
    for slot in slots:
        file = slot.get_file(study.project)
        assert file is not None
        target, columns = FileTarget.from_file(slot, file), study.read_period_columns(file)
        for role in dict.fromkeys(item.role for item in columns.headers):
            if only_unread and role not in columns.deferred_errors:
                continue
            selected_unit = file.reading.units.get(role)
            units = filter(None, [*list_common_units(ROLES[role].dimension), selected_unit])
            labels: dict[str | None, str] = {
                None: _("Choose…") if role in columns.deferred_errors else _("As the file says")
            }
            label = _("{role}: unit", role=_(ROLES[role].label))
            select_one(
                f"{label} ({escape_markdown(file.source.name)})" if len(slots) > 1 else label,
                f"column-unit-{role}-{slot.kind}-{slot.index}",
                labels | {unit: unit for unit in units},
                selected_unit,
                partial(_set_unit, target, role),
                width=250,
            )


def _set_unit(target: FileTarget, role: str, unit: str | None) -> None:
    correct_file(get_workspace(), target, units={role: unit})
