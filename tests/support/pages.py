"""Runs the dashboard's pages without a browser, through Streamlit's `AppTest`."""

from streamlit.testing.v1 import AppTest

from tests.support.paths import ROOT
from tsunami_core.evaluation.scoring import train
from tsunami_core.recipes import make_recipe
from tsunami_ui.state.session import get_registry

TIMEOUT_S = 120


def add_trained_model(study, features=None):
    """`study` with Extra Trees, trained on its survey, as its only model."""
    model = train(make_recipe(study.survey, "extra-trees", features), study.survey)
    return study.changed(models=(model,))


def make_workspace(study, language="en"):
    workspace = get_registry().create_workspace("owner")
    workspace.language = language
    if study:
        workspace.set_initial_study(study.copy())
    return workspace


def _run_script(root, page_name):
    # `AppTest` runs this function's source as a script, so it needs its own imports.
    import streamlit as st

    from tsunami_ui import page_layout

    page_layout.initialize_page()
    paths = sorted((root / "pages").glob("*.py"))
    pages = [st.Page(path, default=path.stem == page_name) for path in paths]
    page_layout.run_page(st.navigation(pages))


def render_page(workspace, page_name, widget_values=None):
    workspace.widget_values.update(widget_values or {})
    app = AppTest.from_function(_run_script, args=(ROOT, page_name), default_timeout=TIMEOUT_S)
    app.session_state["workspace"] = workspace
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def click_button(app, label):
    """Click the button, wait for the workspace's jobs to succeed, and rerun the page."""
    next(button for button in app.button if button.label == label).click().run()
    for job in app.session_state["workspace"].jobs.values():
        assert job.finished.wait(TIMEOUT_S), f"{job.title} did not finish in {TIMEOUT_S} s"
        assert job.error is None, job.error
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def get_page_text(app):
    """The page's Markdown and alerts, without escape characters."""
    groups = (app.markdown, app.caption, app.info, app.warning, app.success, app.error)
    return " ".join(element.value for group in groups for element in group).replace("\\", "")
