"""Mounts a script of tsunami_ui/assets as a Streamlit component."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

_ASSETS = Path(__file__).parents[1] / "assets"


@cache
def read_asset(file_name: str) -> str:
    return (_ASSETS / file_name).read_text(encoding="utf-8")


def mount_component(name: str, key: str, data: dict[str, Any], **callbacks: Any) -> None:
    """Run `name`.js with `data`. Each callback is named `on_<state or trigger>_change`."""
    # The registry belongs to the runtime, which does not exist yet when this module is imported.
    component = st.components.v2.component(name, js=read_asset(f"{name}.js"), isolate_styles=False)
    component(key=key, data=data, **callbacks)


@st.fragment
def mount_run_barrier() -> None:
    """Echo an id from `page.js`, which then knows that every earlier rerun has started."""
    data = {"id": st.session_state.get("run-barrier", {}).get("id")}
    mount_component("run_barrier", "run-barrier", data, on_id_change=lambda: None)
