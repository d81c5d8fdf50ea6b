"""The list of the project's models: adding, selecting and removing one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.i18n.messages import _
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import MODEL_SUFFIX, model_bytes
from tsunami_core.project import edits
from tsunami_core.study import Study
from tsunami_ui.components.project_edits import apply_edit
from tsunami_ui.components.widgets import (
    make_callback,
    select_one,
    show_download_button,
)
from tsunami_ui.state.session import get_workspace


def add_model(model: Model) -> None:
    get_workspace().edit_project(lambda project: project.with_model(model))


def get_model_titles(models: Sequence[Model]) -> dict[str, str]:
    """Map each id to a title. Models that share a title get the start of their id as a suffix."""
    titles = {model.id: model.title for model in models}
    counts = Counter(titles.values())
    return {
        model_id: title if counts[title] == 1 else f"{title} #{model_id[:4]}"
        for model_id, title in titles.items()
    }


def show_model_picker(study: Study, **widget_kwargs: Any) -> None:
    select_one(
        _("Model in use"),
        "model",
        get_model_titles(study.project.models or (study.selected_model,)),
        study.selected_model.id,
        partial(apply_edit, edits.select_model),
        **widget_kwargs,
    )


def show_project_models(study: Study) -> None:
    model = study.selected_model
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show_model_picker(study)
        file_stem = "model-synthetic" if model.origin.synthetic else "model"
        show_download_button(
            _("Download model"), file_stem + MODEL_SUFFIX, lambda: model_bytes(model)
        )
        if study.project.models:
            st.button(
                _("Remove"),
                key=f"remove-model-{model.id}",
                on_click=make_callback(apply_edit),
                args=(edits.remove_model, model.id),
            )
