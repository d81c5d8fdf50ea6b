"""Widgets that several pages use."""

import pytest
from streamlit.testing.v1 import AppTest

from tests.support.pages import make_workspace
from tsunami_ui.components.widgets import escape_markdown


@pytest.mark.parametrize(
    ("text", "escaped"),
    [("![x](y)", r"\!\[x\]\(y\)"), ("$a$ <b>", r"\$a\$ \<b\>"), (":smile:", "\\:\u2060smile\\:")],
)
def test_escape_markdown_escapes_links_math_and_emoji(text, escaped):
    assert escape_markdown(text) == escaped


def test_uploader_releases_files_after_reading():
    def run_script():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from tsunami_ui.components.uploads import show_uploader

        show_uploader("Files", "files", lambda files: st.text(files[0].read().decode()))
        file_storage = get_script_run_ctx().uploaded_file_mgr.file_storage
        st.text(sum(map(len, file_storage.values())))

    app = AppTest.from_function(run_script)
    app.session_state["workspace"] = make_workspace(None)
    app.run().file_uploader[0].upload("town.csv", b"id,depth").run()
    assert [text.value for text in app.text] == ["id,depth", "0"]
