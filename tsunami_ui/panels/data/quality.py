"""The tab that lists the inventory's data quality findings and their rows."""

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.io.export import serialize_csv
from tsunami_core.plotting.maps import colorings
from tsunami_core.study import Study
from tsunami_ui.components.map_view import MapOptions, show_map
from tsunami_ui.components.tables import show_table
from tsunami_ui.components.widgets import select_one, show_download_button


def show_quality_tab(study: Study) -> None:
    inventory = study.inventory
    if not inventory.findings:
        st.success(_("No duplicates, broken shapes, impossible values or stray points were found."))
        return
    finding_labels = {
        index: f"{len(finding.rows):,} × {finding.message}"
        for index, finding in enumerate(inventory.findings)
    }
    finding_index = select_one(_("Findings"), "finding", finding_labels, widget=st.radio)
    rows = inventory.findings[finding_index].rows
    show_download_button(
        _("Download these rows"),
        "rows-to-check.csv",
        lambda: serialize_csv(inventory.table.iloc[rows]),
    )
    coloring = colorings.highlight_rows(_("Finding"), len(inventory), (_("These rows"), rows))
    show_map(study, "quality", coloring, MapOptions(height=380))
    show_table(inventory.table.iloc[rows[:200]], height=220)
