"""The tabs for published curves, user-defined curves and model files."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.features.registry import FEATURES, get_feature_label
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_percent
from tsunami_core.io.export import serialize_csv
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import Source
from tsunami_core.models import library
from tsunami_core.models.curve_tables import (
    build_curve_table,
    convert_rows_to_table,
    make_curve_rows,
    parse_curve_table,
)
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import read_model
from tsunami_core.plotting.curve_charts import plot_curve_set
from tsunami_core.reporting import model_text
from tsunami_core.resources import DATA
from tsunami_core.study import Study
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.curve_editor import show_curve_editor
from tsunami_ui.components.tables import show_table
from tsunami_ui.components.uploads import show_uploader
from tsunami_ui.components.widgets import (
    escape_markdown,
    make_callback,
    select_one,
    show_download_button,
)
from tsunami_ui.panels.estimate.model_list import add_model
from tsunami_ui.state.session import get_workspace


def show_model_facts(model: Model) -> None:
    st.markdown(
        "  \n".join(
            f"**{name}:** {escape_markdown(text)}"
            for name, text in model_text.get_model_facts(model).items()
        )
    )


def show_curves_preview(model: Model, key: str) -> None:
    if model.curves:
        classes = list(model.curves.classes)
        class_name = (
            select_one(_("Class"), f"class-{key}", classes, width=260)
            if len(classes) > 1
            else classes[0]
        )
        show_chart(plot_curve_set(model, model.curves, class_name), key)


def _describe_coverage(study: Study, model: Model) -> str:
    if study.project.buildings is None:
        return ""
    if model.intensity in study.get_scenario_features().deferred_errors:
        return _("Needs the unit of its columns")
    if not study.get_scenario_features().has_feature(model.intensity):
        return _("Needs {input}", input=_(FEATURES[model.intensity].needs))
    try:
        prediction = study.without_inspections().prediction(model)
    except InputError:
        return _("Covers {share} of flooded buildings", share=format_percent(0))
    flooded_count = len(prediction.wet_rows) + int(prediction.is_uncovered.sum())
    text = _(
        "Covers {share} of flooded buildings",
        share=format_percent(len(prediction.wet_rows) / max(flooded_count, 1)),
    )
    is_upper_bound = model.intensity == "flux" and prediction.scenario_features.is_flux_upper_bound
    return f"{text} {_('(flux is an upper bound)')}" if is_upper_bound else text


def show_library_tab(study: Study) -> None:
    models = {name: library.load_curve_set(name) for name in library.list_curve_sets()}
    facts_column, chart_column = st.columns([2, 3], gap="large")
    show_table(
        pd.DataFrame(
            {
                _("Curves"): model.title,
                _("Event"): model.origin.data,
                _("Intensity"): get_feature_label(model.intensity),
                _("States"): len(model.scale),
                _("Your data"): _describe_coverage(study, model),
            }
            for model in models.values()
        )
    )
    with facts_column:
        model = models[
            select_one(
                _("Curve set"), "library", {name: model.title for name, model in models.items()}
            )
        ]
        if coverage := _describe_coverage(study, model):
            st.markdown(f"**{escape_markdown(coverage)}**")
        with st.container(horizontal=True):
            st.button(
                _("Use these curves"),
                type="primary",
                on_click=make_callback(add_model),
                args=(model,),
            )
            show_download_button(
                _("Parameters"), "curves.csv", lambda: serialize_csv(build_curve_table(model))
            )
        show_model_facts(model)
    with chart_column:
        show_curves_preview(model, "library")


def show_user_curves_tab(study: Study) -> None:
    def import_curves(upload: Any) -> None:
        table = read_table(InputFile(Source.from_streams([(upload.name, upload)])))
        model = parse_curve_table(table.frame, table.reading.decimal)
        rows = make_curve_rows(build_curve_table(model).to_dict("records"))
        get_workspace().edit_project(
            lambda project: replace(
                project.with_model(model), view=replace(project.view, typed_curves=rows)
            )
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        show_uploader(_("Import a table of curves"), "curves", import_curves, accept_multiple=False)
        for label, name in (
            (_("Template"), "curves.csv"),
            (_("Template for Belliazzi et al."), "curves_belliazzi.csv"),
        ):
            show_download_button(label, f"template-{name}", (DATA / "templates" / name).read_bytes)
    st.caption(
        _(
            "Or type them: one row for each class and state. For a lognormal curve, mu is the "
            "logarithm of the median. A tabulated curve has one row for each point."
        )
    )
    editor = show_curve_editor(study.project.view.typed_curves)
    st.button(
        _("Use these curves"),
        key="use-typed-curves",
        type="primary",
        on_click=make_callback(
            lambda: add_model(parse_curve_table(convert_rows_to_table(editor.rows)))
        ),
    )
    if study.model.curves and study.model.recipe is None:
        st.subheader(escape_markdown(study.model.title))
        show_curves_preview(study.model, "own")
        show_download_button(
            _("Parameters"), "curves.csv", lambda: serialize_csv(build_curve_table(study.model))
        )


def show_model_file_tab(_study: Study) -> None:
    st.caption(_("A model file holds numbers only. Opening one never runs code."))
    show_uploader(
        _("Model file"),
        "model",
        lambda upload: add_model(read_model(upload, upload.name)),
        accept_multiple=False,
    )
