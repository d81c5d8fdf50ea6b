"""The curve explorer: Figs. 3–5 of Scorzini et al. 2024, on any model."""

from dataclasses import dataclass
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsunami_core.evaluation.scoring import train
from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.features.registry import get_feature_label
from tsunami_core.fragility import summaries
from tsunami_core.fragility.curves import MIN_SUPPORT, Counting
from tsunami_core.fragility.paper_figures import PAPER_FIGURES
from tsunami_core.fragility.refits import refit_on_subsamples
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.io.export import serialize_csv
from tsunami_core.io.table import mark_synthetic
from tsunami_core.models.model import Model
from tsunami_core.plotting.curve_charts import plot_support
from tsunami_core.plotting.curve_view import CurveView
from tsunami_core.recipes import make_recipe
from tsunami_core.schema.intensity import EXTENT
from tsunami_core.study import Study
from tsunami_ui.components.charts import measure_chart_width, show_chart
from tsunami_ui.components.group_filter import show_group_filter
from tsunami_ui.components.job_status import find_job, show_job_result, start_job
from tsunami_ui.components.live_curves import show_live_curves
from tsunami_ui.components.widgets import (
    as_fragment,
    bind_widget,
    select_one,
    select_segment,
    show_download_button,
)
from tsunami_ui.panels.estimate import explorer_controls as controls
from tsunami_ui.state.session import get_workspace


def select_paper_figure(study: Study, heading: DeltaGenerator) -> Model | None:
    """Show the presets in `heading`. Return the model to explore, or None until it is trained."""
    workspace = get_workspace()
    scenario_features = study.survey_features if study.has_survey else None
    figure_labels = {
        name: f"{name} {get_feature_label(figure.feature)}"
        for name, figure in PAPER_FIGURES.items()
        if figure.feature != ("Distance" if study.get_scenario_features().has_only_extent else None)
        and (
            scenario_features.has_feature(figure.feature)
            if scenario_features
            else figure.feature in study.model.inputs
        )
    }

    def make_task(name: str) -> partial:
        feature_set = PAPER_FIGURES[name].feature_set
        project = study.project
        recipe = make_recipe(
            study.survey, "extra-trees", feature_set, project.settings, project.seed
        )
        return partial(train, recipe, score=False)

    job_title = lazy_gettext("Training the paper's model")

    def apply_figure(name: str | None) -> None:
        workspace.widget_values.update(
            {
                "paper-figure": name,
                "counting": "classes" if name and scenario_features else "probabilities",
            }
        )
        if name:
            controls.apply_preset(PAPER_FIGURES[name].feature, PAPER_FIGURES[name].values)
            if scenario_features and find_job(study, make_task(name)) is None:
                start_job(study, make_task(name), job_title)

    selected_figure = workspace.widget_values.get("paper-figure")
    options = {"": _("Model in use")} | figure_labels
    name = None
    if figure_labels:
        with heading:
            label = _("Figures of Scorzini et al. 2024")
            name = select_one(label, "paper", options, selected_figure, apply_figure, width=290)
    if not name or scenario_features is None:
        return study.model
    model = show_job_result(study, make_task(name), _("Train the paper's model"), job_title)
    if model and name == "3c":
        st.caption(
            _(
                "This set has no shielding. Debris comes from the same buildings that give "
                "shelter, so the two effects can cancel here."
            )
        )
    return model


@dataclass(frozen=True, eq=False)
class _ExplorerOptions:
    group_filter: dict[str, list[str]]
    use_panels: bool
    counting: Counting
    refits: list[Model]  # for the model uncertainty band; empty for the band of building groups
    observed_labels: DamageLabels | None
    overlay: tuple[Model, dict[int, int]] | None  # published curves, and their state for each state


def show_explorer(model: Model) -> None:
    with st.container(key="explorer"):
        controls_column, chart_column = st.columns([1, 3.1], gap="medium")
    slider_container = controls_column.container()
    with controls_column:
        options = _select_options(get_workspace().study, model)
    with slider_container:
        _show_curves(model, options, chart_column)


def _select_options(study: Study, model: Model) -> _ExplorerOptions:
    with st.expander(_("Only some buildings")):
        group_filter = show_group_filter(study.site, "curves")
    with st.expander(_("Bands and overlays")):
        use_panels = select_segment(
            _("Layout"), "layout", {True: _("Panels"), False: _("All in one")}
        )
        counting: Counting = select_one(
            _("Share in each bin"),
            "counting",
            {
                "probabilities": _("Mean probability"),
                "classes": _("Predicted classes, as in the paper"),
            },
        )
        refits = _select_refits(study, model)
        labels = study.get_observed_labels(model)
        show_observed = labels and bind_widget(st.toggle, _("Observed shares"), "observed", False)
        overlay = _select_overlay(study, model)
    return _ExplorerOptions(
        group_filter=group_filter,
        use_panels=use_panels,
        counting=counting,
        refits=refits,
        observed_labels=labels if show_observed else None,
        overlay=overlay,
    )


@as_fragment
def _show_curves(model: Model, options: _ExplorerOptions, chart_column: DeltaGenerator) -> None:
    """Show the sliders and the chart. As a fragment, a slider change reruns only this function."""
    study = get_workspace().study
    selection = controls.select_fixed_values(study.get_population(model, {}))
    population = study.get_population(model, options.group_filter)
    overlay = None
    if options.overlay:
        overlay_model, state_map = options.overlay
        overlay = study.without_inspections().prediction(overlay_model), state_map
    is_synthetic = population.prediction.synthetic
    with chart_column, st.container(key="live-curves", gap=None):
        view = CurveView(
            population,
            selection.feature,
            counting=options.counting,
            refits=options.refits,
            use_panels=options.use_panels,
            observed_labels=options.observed_labels,
            overlay=overlay,
            filter_text=summaries.describe_group_filter(options.group_filter),
            width_px=measure_chart_width("curves"),
        )
        plot = view.make_plot(selection.fixed_value_sets)
        curves = plot.compared_curves
        show_live_curves(
            view, plot, selection.fixed_value_sets, selection.sliders, selection.slider_container
        )
    with chart_column:
        st.caption(
            _(
                "A line is faint where fewer than {count} real buildings are like the chosen "
                "values. Point at a line to see how many there are.",
                count=MIN_SUPPORT,
            )
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            show_support = bind_widget(
                st.toggle, _("Show the real buildings behind each part"), "support", False
            )
            if model.intensity != EXTENT:
                show_download_button(
                    _("Lognormal parameters"),
                    "lognormal-parameters.csv",
                    lambda: serialize_csv(
                        mark_synthetic(
                            summaries.build_lognormal_table(model, curves).assign(
                                model=model.title, filter=view.filter_text
                            ),
                            is_synthetic,
                        )
                    ),
                )
        if show_support:
            show_chart(plot_support(model, curves, is_synthetic, view.filter_text))


def _select_refits(study: Study, model: Model) -> list[Model]:
    """Show the band picker. Return the refitted models if their band is selected and ready."""
    is_training_survey = (
        model.recipe
        and study.has_survey
        and model.origin.survey_digest == study.inventory.digest
        and model.scale == study.survey.scale
    )
    band_labels = {
        "groups": _("How groups of 20 buildings differ"),
        "model": _("How sure the model is"),
    }
    if select_one(_("Band"), "band", band_labels) == "groups":
        return []
    if not (is_training_survey and model.recipe):
        st.caption(_("That band needs the survey that the model was trained on."))
        return []
    task = partial(refit_on_subsamples, model.recipe)
    return (
        show_job_result(study, task, _("Refit on resampled places"), lazy_gettext("Refitting"))
        or []
    )


def _select_overlay(study: Study, model: Model) -> tuple[Model, dict[int, int]] | None:
    if model.intensity == EXTENT:  # published curves have another axis
        return None
    comparable_curves = study.find_comparable_curves(study.get_population(model, {}).prediction)
    labels = {None: _("None")} | {
        name: other.title for name, (other, _states) in comparable_curves.items()
    }
    name = select_one(
        _("Published curves"),
        "overlay",
        labels,
        help=_(
            "Only sets that share a state with this model are offered. State a mapping on the "
            "Model page to add more."
        ),
    )
    return comparable_curves[name] if name else None
