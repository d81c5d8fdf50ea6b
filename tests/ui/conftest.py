"""Fixtures for tests of the pages."""

import plotly.graph_objects as go
import pytest
import streamlit as st

from tests.support.pages import add_trained_model
from tests.support.paths import ROOT
from tsunami_core.demo.showcase import make_demo_project
from tsunami_core.study import Study
from tsunami_ui.components import demo_loader


@pytest.fixture
def patched_streamlit(monkeypatch):
    plotly_chart, page_link = st.plotly_chart, st.page_link

    def show_validated_chart(figure, **options):
        # The product skips Plotly's validation for speed.
        return plotly_chart(go.Figure(figure.to_dict()), **options)

    def show_absolute_link(page, **options):
        # Page paths are relative to the main script, which `AppTest` puts in a temporary directory.
        return page_link(ROOT / page, **options)

    monkeypatch.setattr(st, "plotly_chart", show_validated_chart)
    monkeypatch.setattr(st, "page_link", show_absolute_link)
    monkeypatch.setattr(demo_loader, "schedule_demo_build", lambda: None)


@pytest.fixture(scope="session")
def trained_demo(demo_directory):
    return add_trained_model(Study(make_demo_project(demo_directory)), "ID9")
