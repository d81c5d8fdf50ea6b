"""Controls, results and diagnostics for parametric fragility curves fitted to the survey."""

from functools import partial

import pandas as pd
import streamlit as st

from tsunami_core.features.registry import FEATURES, get_feature_label
from tsunami_core.features.scenario import STATUS_LABELS
from tsunami_core.fragility.fitting import (
    CurveFits,
    compare_intensities,
    count_rows_by_status,
    fit_curves,
)
from tsunami_core.i18n.messages import _, format_list, lazy_gettext
from tsunami_core.models.card import Recipe
from tsunami_core.models.kinds import MODEL_KINDS
from tsunami_core.plotting.curve_charts import plot_class_fit
from tsunami_core.recipes import make_recipe
from tsunami_core.schema.intensity import DEPTH_SYMBOLS, EXTENT, INTENSITIES
from tsunami_core.study import Study
from tsunami_core.training.data import TrainingData
from tsunami_core.training.fitting import (
    check_training_data,
    get_recipe_intensity,
    select_intensity,
)
from tsunami_ui.components.charts import show_chart
from tsunami_ui.components.job_status import show_job_result
from tsunami_ui.components.tables import show_csv_download, show_static_table, show_table
from tsunami_ui.components.widgets import (
    bind_widget,
    escape_markdown,
    select_many,
    select_one,
    show_bullets,
)
from tsunami_ui.panels.estimate.training import show_training_job, train_and_add_model
from tsunami_ui.state.session import get_workspace


def select_recipe(study: Study, survey: TrainingData) -> Recipe:
    scenario_features = survey.scenario_features
    project = study.project
    kind = select_one(
        _("Method"),
        "fit-kind",
        {name: _(kind.label) for name, kind in MODEL_KINDS.items() if kind.curve_method},
    )
    intensity = select_one(
        _("Intensity"),
        "fit-intensity",
        {
            name: get_feature_label(name)
            for name in INTENSITIES
            if scenario_features.has_feature(name)
        },
    )
    by_class = scenario_features.has_feature("BS") and bind_widget(
        st.toggle, _("One set for each structure"), "fit-by-class", False
    )
    covariates: list[str] = []
    if MODEL_KINDS[kind].curve_method != "binned" and not by_class:
        candidates = [
            name
            for name in (*FEATURES, *study.inventory.user_columns)
            if scenario_features.has_feature(name)
            and name not in (*INTENSITIES, "vc", "NDIArea", "data_origin")
        ]
        covariates = select_many(
            _("Covariates"),
            "fit-covariates",
            {name: get_feature_label(name) for name in candidates},
        )
    return make_recipe(
        survey, kind, [intensity, *covariates], project.settings, project.seed, by_class
    )


def show_fit_results(study: Study, survey: TrainingData, recipe: Recipe) -> None:
    is_synthetic = survey.scenario_features.synthetic
    check_training_data(survey, recipe)
    fits: CurveFits | None = show_job_result(
        study, partial(fit_curves, recipe), _("Fit"), lazy_gettext("Fitting and resampling")
    )
    if fits is None:
        return
    selected_class = (
        select_one(_("Class"), "fit-class", list(fits.classes), width=260)
        if len(fits.classes) > 1
        else next(iter(fits.classes))
    )
    fit = fits.classes[selected_class]
    description = {"method": _(MODEL_KINDS[recipe.kind].label)}
    if len(fits.classes) > 1:
        description["building_class"] = selected_class
    if fit.covariates:
        description["covariates"] = _(
            "At typical values of {covariates}",
            covariates=format_list(map(get_feature_label, fit.covariates)),
        )
    show_chart(
        plot_class_fit(fit, survey.scale, get_recipe_intensity(recipe), is_synthetic, description)
    )
    resampling_note = (
        _("Bands and intervals are 90%, from resampling {count} places.", count=fit.cluster_count)
        if fits.is_spatial and fit.cluster_count < fit.counts.sum()
        else _(
            "Bands and intervals are 90%, from resampling single buildings, which understates "
            "the error that neighbours share."
        )
    )
    notes = [resampling_note]
    if fit.covariates:
        notes.append(
            _(
                "The curves are for a building with typical covariates. Each effect is a change "
                "in the logarithm of the intensity."
            )
        )
    notes.extend(
        _("Class '{name}' uses the pooled curves. {cause}", name=class_name, cause=cause)
        for class_name, cause in fits.rejected_classes.items()
    )
    show_bullets(notes, small=True)
    show_static_table(_format_parameter_table(fit.build_table(tuple(survey.scale.labels))))
    parameter_table = pd.concat(
        {
            class_name: class_fit.build_table(survey.scale.states)
            for class_name, class_fit in fits.classes.items()
        },
        names=["building_class"],
    ).reset_index(level=0)
    intensity = INTENSITIES[get_recipe_intensity(recipe)]
    show_csv_download(
        _("Parameters"),
        "fitted-parameters",
        parameter_table.assign(im=intensity.layer, unit=intensity.unit),
        is_synthetic,
    )
    _show_add_model_controls(study, recipe)


def _show_add_model_controls(study: Study, recipe: Recipe) -> None:
    workspace = get_workspace()
    should_score = bind_widget(
        st.toggle,
        _("Test them on held-out places first"),
        "fit-tested",
        True,
        help=_("A small survey may not fit with a part held out. Untested curves carry no scores."),
    )

    task = partial(train_and_add_model, workspace, recipe, score=should_score)
    if model := show_training_job(study, task, _("Use these curves")):
        st.success(
            escape_markdown(_("{model} is now among the project's models.", model=model.title))
        )


def _format_parameter_table(table: pd.DataFrame) -> pd.DataFrame:
    """Format each parameter and its interval as one cell, "estimate (low – high)"."""
    titles = {"median": _("Median"), "mu": "mu", "sigma": "sigma"}
    titles |= {
        column: get_feature_label(column.removeprefix("effect_"))
        for column in table
        if f"{column}_low" in table and column not in titles
    }
    formatted = {
        _("Damage state"): table["state_label"],
        _("Buildings"): table["buildings_in_state"].map("{:,}".format),
    }
    for name, title in titles.items():
        values = table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        formatted[title] = ["{:#.4g} ({:#.3g} – {:#.3g})".format(*row) for row in values]
    return pd.DataFrame(
        formatted | {"AIC": table["aic"].map("{:,.1f}".format, na_action="ignore").fillna("–")}
    )


def show_diagnostics(study: Study, survey: TrainingData, recipe: Recipe) -> None:
    counts_column, intensities_column = st.columns(2, gap="large")
    with counts_column:
        st.subheader(_("Rows used and left out"))
        counts = count_rows_by_status(select_intensity(survey, recipe)).set_axis(
            list(map(_, STATUS_LABELS)), axis=1
        )
        show_table(counts.reset_index(names=_("Damage state")))
        st.caption(_("Only flooded buildings with a state are fitted."))
    if (
        survey.scenario_features.intensities.keys() <= {*DEPTH_SYMBOLS, EXTENT}
        and "simulated_depth" not in study.inventory.values
    ):
        intensities_column.caption(_("Add a velocity or flux map to compare intensity measures."))
        return
    with intensities_column:
        st.subheader(_("Which intensity fits best?"))
        table = show_job_result(
            study,
            partial(compare_intensities),
            _("Compare intensity measures"),
            lazy_gettext("Comparing"),
        )
        if table is not None:
            headers = [_("Intensity"), _("Buildings"), "AIC", _("Above the best")]
            show_table(
                table.assign(intensity=table["intensity"].map(get_feature_label)).set_axis(
                    headers, axis=1
                ),
                digits=1,
            )
            st.caption(
                _(
                    "An ordinal probit on each, over the same buildings. A lower AIC is a better "
                    "fit."
                )
            )
