"""Configure and run a comparison of models on a held-out zone of the survey."""

from functools import partial
from typing import Any

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.evaluation import comparison
from tsunami_core.evaluation.candidates import Candidate, make_candidates, make_paper_candidates
from tsunami_core.evaluation.comparison_result import Comparison
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.models import library
from tsunami_core.models.card import Recipe
from tsunami_core.models.kinds import MODEL_KINDS, ModelKind
from tsunami_core.models.model import Model
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.progress import ProgressCallback, iterate_with_progress
from tsunami_core.schema.scales import BINARY, MLIT, THREE_CLASSES, DamageScale, find_mapping
from tsunami_core.study import Study
from tsunami_core.training.data import TrainingData
from tsunami_ui.components.job_status import show_job_result
from tsunami_ui.components.widgets import bind_widget, select_many, select_one, select_segment
from tsunami_ui.panels.estimate.assumptions import list_known_scales, show_mapping_editor
from tsunami_ui.panels.estimate.model_list import get_model_titles
from tsunami_ui.panels.research.comparison_results import show_results


def list_usable_models(study: Study) -> dict[str, Model]:
    """Return the library's and the project's models whose intensity measure is available."""
    models = {name: library.load_curve_set(name) for name in library.list_curve_sets()}
    published = [model.name for model in models.values()]
    models |= {model.id: model for model in study.project.models if model.name not in published}
    return {
        key: model
        for key, model in models.items()
        if study.survey_features.has_feature(model.intensity)
    }


def show_survey_comparison(study: Study) -> None:
    survey = study.survey
    zones = list(study.site.zones.iloc[survey.rows].cat.remove_unused_categories().cat.categories)
    if len(zones) < 2:
        raise InputError(
            _(
                "A test on an unseen town needs two or more surveyed zones. Choose a zone "
                "column, or add another town."
            )
        )
    with st.container(horizontal=True):
        test_zone = select_one(_("Test town"), "test-zone", zones, width=220)
        other_zones = [zone for zone in zones if zone != test_zone]
        training_zones = select_many(
            _("Training towns"), f"training-{test_zone}", other_zones, other_zones
        )
        seed_count = bind_widget(
            st.number_input,
            _("Seeds"),
            "seeds",
            5,
            min_value=1,
            max_value=100,
            width=130,
            help=_("The paper uses 30."),
        )
    experiment_labels = {"paper": _("The paper's experiment"), "own": _("My own choice")}
    runs = (
        _select_paper_runs(study)
        if select_segment(_("What to compare"), "experiment", experiment_labels) == "paper"
        else _select_custom_runs(study)
    )
    if not runs:
        return
    task = partial(
        _compare_on_each_scale,
        runs,
        training_zones=training_zones,
        test_zone=test_zone,
        mappings=study.mappings,
        seed_count=seed_count,
        assumptions=study.project.assumptions,
    )
    if results := show_job_result(study, task, _("Run the comparison"), lazy_gettext("Comparing")):
        scale_labels = {
            index: " / ".join(result.scale.labels) for index, result in enumerate(results)
        }
        selected_index = (
            select_segment(_("Classes"), "classes", scale_labels) if len(results) > 1 else 0
        )
        show_results(study, results[selected_index])


def _select_paper_runs(study: Study) -> list[tuple[DamageScale, list[Candidate]]]:
    """Return the runs of Vescovo et al. 2023, or [] if the survey's scale needs a mapping."""
    survey = study.survey
    if survey.scenario_features.has_only_extent:
        st.info(_("The paper's experiment tests curves of water depth, so it needs depths."))
        return []
    if not find_mapping(survey.scale, THREE_CLASSES, study.mappings):
        st.info(
            _(
                "The paper compares two and three classes of damage. State which class each of "
                "your survey's states belongs to."
            )
        )
        show_mapping_editor(study, survey.scale, THREE_CLASSES, "paper")
        return []
    st.caption(
        _(
            "Published and own curves by Methods 1 and 2, against a random forest (Method 3), on "
            "two and on three classes."
        )
    )
    if survey.scale not in (MLIT, THREE_CLASSES):
        with st.expander(_("Your mapping")):
            show_mapping_editor(study, survey.scale, THREE_CLASSES, "paper")
    user_curves = [
        model
        for model in list_usable_models(study).values()
        if model.recipe is None and model in study.project.models and not model.origin.checked
    ]
    return [
        (scale, make_paper_candidates(survey, scale, user_curves))
        for scale in (BINARY, THREE_CLASSES)
    ]


def _select_custom_runs(study: Study) -> list[tuple[DamageScale, list[Candidate]]]:
    survey = study.survey
    project = study.project
    usable_models = list_usable_models(study)
    scales = {
        known_scale: name
        for known_scale, name in list_known_scales(study).items()
        if find_mapping(survey.scale, known_scale, study.mappings)
    }
    with st.container(horizontal=True):
        scale = select_one(
            _("Damage classes"),
            "compare-scale",
            scales,
            help=_("State a mapping on the Model page to add more."),
            width=220,
        )
        titles = get_model_titles(list(usable_models.values()))
        mappable_titles = {
            key: titles[model.id]
            for key, model in usable_models.items()
            if find_mapping(model.scale, scale, study.mappings)
        }
        model_keys = select_many(
            _("Ready models"),
            "compare-models",
            mappable_titles,
            [library.DEFAULT_CURVE_SET],
            help=_("Only models with a mapping to these classes are offered."),
        )
        kinds: list[Any] = select_many(
            _("Fitted on the training towns"),
            "compare-kinds",
            {name: _(kind.label) for name, kind in MODEL_KINDS.items()},
            ["ordinal", "random-forest"],
        )
    recipes = [
        make_recipe(
            survey,
            kind,
            project.features if _uses_project_features(MODEL_KINDS[kind]) else None,
            project.settings,
            project.seed,
        )
        for kind in kinds
    ]
    sources: list[Model | Recipe] = [*(usable_models[key] for key in model_keys), *recipes]
    candidates = [candidate for source in sources for candidate in make_candidates(source, survey)]
    return [(scale, candidates)] if candidates else []


def _uses_project_features(kind: ModelKind) -> bool:
    """Curves and Method 3 keep the features that Vescovo et al. 2023 compare them with."""
    return not kind.curve_method and kind.default_features != "Vescovo"


def _compare_on_each_scale(
    runs: list[tuple[DamageScale, list[Candidate]]],
    survey: TrainingData,
    progress: ProgressCallback,
    **comparison_kwargs: Any,
) -> list[Comparison]:
    return [
        comparison.compare_models(
            survey, candidates, scale=scale, progress=run_progress, **comparison_kwargs
        )
        for (scale, candidates), run_progress in iterate_with_progress(runs, progress)
    ]
