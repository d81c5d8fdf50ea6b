"""Tsunami Damage Explorer. Start it with `tsunami-damage` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from tsunami_core.i18n.messages import _
from tsunami_core.runtime.temporary_files import sweep_temporary_files
from tsunami_ui import page_layout
from tsunami_ui.components import frame_server, tile_server
from tsunami_ui.state.owner import OwnerCookieMiddleware


def make_page(name: str, title: str, icon: str) -> st.Page:
    return st.Page(
        f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "home"
    )


def main() -> None:
    page_layout.initialize_page()
    pages = {
        "": [make_page("home", _("Home"), "home"), make_page("data", _("Data"), "upload_file")],
        _("Estimate"): [
            make_page("features", _("Features"), "checklist"),
            make_page("model", _("Model"), "model_training"),
            make_page("scores", _("Scores"), "fact_check"),
            make_page("fragility", _("Fragility"), "show_chart"),
        ],
        _("Results"): [
            make_page("inspections", _("Inspections"), "assignment"),
            make_page("map", _("Map"), "map"),
            make_page("impact", _("Impact"), "bar_chart"),
            make_page("scenarios", _("Scenarios"), "waves"),
            make_page("what_if", _("What if"), "construction"),
            make_page("briefing", _("Briefing"), "description"),
            make_page("tour", _("Tour"), "slideshow"),
        ],
        _("Research"): [
            make_page("feature_sets", _("Feature sets"), "bubble_chart"),
            make_page("fit_curves", _("Fit curves"), "timeline"),
            make_page("compare", _("Compare"), "compare"),
        ],
    }
    page_layout.run_page(st.navigation(pages, expanded=True))


sweep_temporary_files()
app = st.App(
    main,
    routes=[*tile_server.ROUTES, *frame_server.ROUTES],
    middleware=[Middleware(OwnerCookieMiddleware)],
)
