"""The tab that trains a model on the survey."""

from functools import partial

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.evaluation import protocol
from tsunami_core.evaluation.scoring import train
from tsunami_core.features.registry import get_feature_label
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.models.card import Recipe
from tsunami_core.models.kinds import DEFAULT_KIND, MODEL_KINDS
from tsunami_core.models.model import Model
from tsunami_core.project.settings import Project
from tsunami_core.reporting import model_text
from tsunami_core.runtime.progress import ProgressCallback, scale_progress
from tsunami_core.study import Study
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import check_training_data
from tsunami_ui import page_layout
from tsunami_ui.components.job_status import find_job, show_job_result
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    make_callback,
    select_one,
    show_bullets,
)
from tsunami_ui.panels.estimate.model_list import add_model
from tsunami_ui.state.session import get_workspace
from tsunami_ui.state.workspace import Workspace


def show_training_tab(_study: object) -> None:
    workspace = get_workspace()
    study, survey = page_layout.require_survey()
    project = study.project
    descriptions = {
        name: _(kind.description) for name, kind in MODEL_KINDS.items() if kind.description
    }
    kind_labels = {name: _(MODEL_KINDS[name].label) for name in descriptions}
    controls_column, summary_column = st.columns(2, gap="large")
    with controls_column:
        kind = select_one(
            _("Kind of model"),
            "kind",
            kind_labels,
            DEFAULT_KIND,
            widget=st.radio,
            captions=list(descriptions.values()),
        )
        tune = MODEL_KINDS[kind].is_tunable and bind_widget(
            st.toggle, _("Tune it first, by the paper's random search"), "tune", False
        )
        bind_widget(
            st.number_input,
            _("Seed"),
            "seed",
            project.seed,
            lambda seed: workspace.update_project(seed=seed),
            min_value=0,
            max_value=10**9,
            width=160,
        )
    with summary_column:
        recipe = study.get_recipe(kind)
        check_training_data(survey, recipe)
        unlabeled_count = int((survey.codes < 0).sum())
        st.markdown(
            _(
                "**{count}** flooded, surveyed buildings. Rows with no damage state are not "
                "trained on: {blank}.",
                count=len(survey.rows),
                blank=unlabeled_count,
            )
        )
        show_bullets(survey.labels.notes, small=True)
        feature_labels = format_list(map(get_feature_label, recipe.features), 40)
        st.markdown(f"**{_('Features')}:** {escape_markdown(feature_labels)}")
        if recipe.lacking:
            st.caption(
                escape_markdown(
                    _(
                        "{name} also has {features}, which this data cannot supply.",
                        name=recipe.preset,
                        features=format_list(map(get_feature_label, recipe.lacking)),
                    )
                )
            )
        if recipe.notes:
            with st.expander(_("Columns left out, and why")):
                show_bullets(recipe.notes, small=True)
        st.page_link(
            "pages/features.py", label=_("Change the features"), icon=":material/checklist:"
        )

    task = partial(train_and_add_model, workspace, recipe, tune=tune)
    model = show_training_job(study, task, _("Train"))
    if model and model.scores:
        st.success(
            escape_markdown(f"{model.title}. {model_text.describe_score(model.scores.headline)}"),
            icon=":material/check_circle:",
        )
        with st.container(horizontal=True):
            if model.id != workspace.study.selected_model.id:
                st.button(_("Use this model"), on_click=make_callback(add_model), args=(model,))
            st.page_link(
                "pages/scores.py", label=_("See the scores"), icon=":material/arrow_forward:"
            )
            st.page_link("pages/map.py", label=_("See the map"), icon=":material/arrow_forward:")


def show_training_job(study: Study, task: partial, button_label: str) -> Model | None:
    """Show the controls of a `train_and_add_model` task. Return its model if the project has it."""
    job = find_job(study, task)
    try:
        if job is None or job.error:
            study.project.check_model_capacity()
    except InputError as error:
        st.button(button_label, type="primary", disabled=True)
        st.info(escape_markdown(error))
        return None
    model = show_job_result(study, task, button_label, lazy_gettext("Training and testing"))
    if model is None or get_workspace().project.has_model(model.id):
        return model
    st.button(button_label, type="primary", on_click=make_callback(add_model), args=(model,))
    return None


def train_and_add_model(
    workspace: Workspace,
    recipe: Recipe,
    survey: TrainingData,
    progress: ProgressCallback,
    tune: bool = False,
    score: bool = True,
) -> Model:
    """Train `recipe` and add the model to the workspace's project. Runs as a background job.

    `tune` runs the random search of Scorzini et al. 2024 first. `score` computes held-out scores.
    """
    workspace.project.check_model_capacity()
    tuned_recipe = None
    if tune:
        tuned_recipe = protocol.run_protocol(
            recipe, survey, True, scale_progress(progress, 0, 0.7)
        ).recipe
    model = train(
        recipe, survey, scale_progress(progress, 0.7 if tune else 0, 1), score, tuned_recipe
    )
    progress(1.0)  # raises if the job was cancelled

    def add_trained_model(project: Project) -> Project:
        """A model of buildings that have since been replaced is kept, but not selected."""
        study = workspace.study
        is_current = project.buildings and study.inventory.digest == model.origin.survey_digest
        selected = study.selected_model
        for added in (model,) if is_current else (selected, model, selected):
            # Models that were added during the training must not cause this one to be discarded.
            project = project.with_model(added, check_capacity=False)
        return project

    workspace.edit_project(add_trained_model)
    return model
