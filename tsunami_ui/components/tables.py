"""Tables and their CSV downloads. Cell text is never interpreted as markup."""

import html
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from tsunami_core.io.export import serialize_csv
from tsunami_core.io.table import mark_synthetic
from tsunami_core.reporting.tables import ResultTable
from tsunami_ui.components.widgets import escape_markdown, show_download_button

_MAX_STATIC_ROWS = 40
_MAX_STYLED_CELLS = 10_000  # a pandas Styler formats each cell in Python
_MAX_FULL_SIZE_COLUMNS = 11  # more columns need a smaller font to fit a 1280 px window


def show_table(table: pd.DataFrame, digits: int | None = None, **dataframe_kwargs: object) -> None:
    """Show a scrollable table, with `digits` decimal places in float columns."""
    float_columns = table.columns[table.dtypes == "float64"] if digits is not None else []
    formats = {name: st.column_config.NumberColumn(format=f"%.{digits}f") for name in float_columns}
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="–", **dataframe_kwargs)  # type: ignore[call-overload]


def show_csv_download(label: str, file_stem: str, table: pd.DataFrame, is_synthetic: bool) -> None:
    show_download_button(
        label, f"{file_stem}.csv", lambda: serialize_csv(mark_synthetic(table, is_synthetic))
    )


def show_table_note(table: ResultTable) -> None:
    if table.note:
        st.caption(escape_markdown(table.note))


def _show_sortable_table(table: ResultTable) -> None:
    """Send the numbers, by which the grid sorts, with their formatted text for display."""
    numbers = table.numbers
    if numbers.size > _MAX_STYLED_CELLS:
        show_table(numbers)
    else:
        styler = numbers.reset_index(drop=True).style.format(table.formatters, na_rep="–")
        st.dataframe(styler, hide_index=True, placeholder="–")


def show_result_table(table: ResultTable, file_stem: str, is_synthetic: bool) -> None:
    if len(table.numbers) <= _MAX_STATIC_ROWS:
        show_static_table(table.formatted)
    else:
        _show_sortable_table(table)
    show_table_note(table)
    show_csv_download("CSV", file_stem, table.numbers, is_synthetic)


def show_html_table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], colors: Sequence[str] = ()
) -> None:
    """Show a static table. `colors`, if given, holds the color of a swatch for each row."""
    header_html = "".join(f"<th>{html.escape(header)}</th>" for header in headers)
    swatches = [f'<span style="color:{color}">■</span> ' for color in colors] or [""] * len(rows)
    body_html = "".join(
        f"<tr><td>{swatch}{'</td><td>'.join(map(html.escape, row))}</td></tr>"
        for swatch, row in zip(swatches, rows, strict=True)
    )
    style = ' style="font-size:0.85em"' if len(headers) > _MAX_FULL_SIZE_COLUMNS else ""
    st.html(f'<table class="totals"{style}><tr>{header_html}</tr>{body_html}</table>')


def show_static_table(table: pd.DataFrame, colors: Sequence[str] = ()) -> None:
    show_html_table(list(table.columns), table.to_numpy().tolist(), colors)
