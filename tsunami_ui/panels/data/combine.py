"""The tab that joins footprints, appends buildings files and filters rows."""

from functools import partial

import pandas as pd
import streamlit as st

from tsunami_core.i18n.messages import _, format_paragraphs
from tsunami_core.project import edits
from tsunami_core.schema.cells import parse_labels
from tsunami_core.study import Study
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.uploads import show_layer_uploader
from tsunami_ui.components.widgets import bind_widget, select_many, select_one, show_bullets


def show_combine_tab(study: Study) -> None:
    buildings = study.project.buildings
    assert buildings is not None
    update_buildings = partial(apply_edit, edits.update_section, "buildings")

    join_column, append_column, filter_column = st.columns(3, border=True)
    with join_column:
        show_layer_uploader(
            "footprints",
            help=_(
                "Gives each row of a survey table its footprint. Rows that match nothing are kept."
            ),
        )
        join_methods = {"location": _("By location"), "id": _("By id")}
        select_one(
            _("Match rows"),
            "join-by",
            join_methods,
            buildings.join_by,
            lambda method: update_buildings(join_by=method),
            widget=st.radio,
            horizontal=True,
        )
    with append_column:
        st.markdown(f"**{_('More towns')}**", help=_("Each file becomes a zone of its own."))
        for file_index in range(1, len(buildings.files) + 1):
            show_layer_uploader("buildings", file_index, show_title=False)
    with filter_column:
        st.markdown(f"**{_('Leave out sheds and parts')}**")
        bind_widget(
            st.number_input,
            _("Footprints under (m²)"),
            "smallest",
            float(buildings.smallest_m2),
            lambda area_m2: update_buildings(smallest_m2=area_m2),
            min_value=0.0,
            step=5.0,
        )
        table = study.read_table(buildings.files[0]).frame
        header = select_one(
            _("Or by column"),
            "filter-column",
            list(table.columns),
            next(iter(buildings.left_out), None),
        )
        values = list(
            pd.Series(parse_labels(table[header].iloc[:200_000])).value_counts().index[:100]
        )
        excluded = buildings.left_out.get(header, ())
        select_many(
            _("Values to leave out"),
            "filter-values",
            list(dict.fromkeys([*values, *excluded])),
            excluded,
            lambda selected: apply_edit(
                edits.change_excluded_values,
                header,
                edits.SelectionChange.from_values(excluded, selected),
            ),
        )
    if buildings.footprints or buildings.smallest_m2 or buildings.left_out:
        file_count = len(buildings.files) + bool(buildings.footprints)
        show_bullets(format_paragraphs(study.inventory.notes[file_count:]))
        st.caption(_("The Quality tab lists the rows that did not match, or matched twice."))
