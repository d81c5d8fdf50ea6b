"""The workspace that a session shows, and its token in the address."""

from contextlib import suppress
from functools import cache

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, current_language, list_languages
from tsunami_ui.state.owner import get_owner
from tsunami_ui.state.registry import WorkspaceRegistry
from tsunami_ui.state.store import STORE_ERRORS, ProjectStore
from tsunami_ui.state.workspace import Workspace

DEMO_TOKEN_PREFIX = "demo."  # an untouched demo is not stored, so its address says what it was


@cache
def get_registry() -> WorkspaceRegistry:
    store = ProjectStore.from_environment()
    with suppress(*STORE_ERRORS):  # the first change reports the cause
        store.delete_unused_blobs()  # those of a save that a crash interrupted
    return WorkspaceRegistry(store)


def get_workspace() -> Workspace:
    """Return the session's workspace, else the one in the address, else a new one."""
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = _open_address(st.query_params.get("project"))
    workspace = st.session_state["workspace"]
    get_registry().mark_used(workspace)
    return workspace


def create_workspace(token_prefix: str = "") -> Workspace:
    return get_registry().create_workspace(get_owner(), token_prefix)


def switch_workspace(workspace: Workspace) -> None:
    """Show `workspace` in this session. The previous one stays as it is."""
    workspace.language = get_workspace().language
    st.session_state["workspace"] = workspace
    st.query_params["project"] = workspace.token


def _open_address(token: str | None) -> Workspace:
    language = (st.context.locale or "en").partition("-")[0]
    current_language.set(language if language in list_languages() else "en")
    workspace, message = None, ""
    try:
        workspace = get_registry().find_workspace(get_owner(), token) if token else None
    except (InputError, *STORE_ERRORS) as error:
        message = str(error)
    if workspace is None:
        workspace = create_workspace()
        if token and token.startswith(DEMO_TOKEN_PREFIX) and not message:
            st.session_state["is_demo_requested"] = True
        elif token:
            workspace.messages.append(
                message
                or _(
                    "This browser has no project at that address. To share a project, send the "
                    "file from Save project."
                )
            )
    return workspace
