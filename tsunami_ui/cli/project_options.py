"""Build a `Study` from parsed command-line options."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tsunami_core.errors import InputError, check_choice
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.impact.costs import LossRatios
from tsunami_core.inspections.settings import InspectionSettings
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.raster_formats import is_raster_file
from tsunami_core.io.source import Source
from tsunami_core.io.table import Reading
from tsunami_core.models import library
from tsunami_core.prediction.assumptions import StructureMix
from tsunami_core.project.settings import (
    SITE_LAYERS,
    InventoryInputs,
    Project,
    Scenario,
    SiteInputs,
)
from tsunami_core.reporting.exposure import is_exposure_only
from tsunami_core.schema.intensity import EXTENT_LAYER, FULL_EXTENT, HAZARD_LAYERS, SCENARIO_LAYERS
from tsunami_core.schema.scales import ScaleMapping
from tsunami_core.schema.taxonomy import STRUCTURES, parse_hazus_type, parse_structure_class
from tsunami_core.study import Study, open_model
from tsunami_ui.cli.option_types import BUILDINGS, LayerValue, MixOption, list_layers

Options = dict[str, Any]
_LAYER_BY_ROLE = {"district": "districts", "height": "seawalls"} | {
    layer: layer for layer in (*HAZARD_LAYERS, "elevation")
}


def _get_last_value(values: Sequence[LayerValue], *prefixes: str | None) -> Any:
    """The last value whose prefix is one of `prefixes`, or None."""
    return next((item.value for item in reversed(values) if item.layer in prefixes), None)


def _get_default_layer(options: Options, option: str, role: str) -> str:
    """The layer that an unprefixed `--column` or `--unit` for `role` applies to."""
    layer = _LAYER_BY_ROLE.get(role)
    if layer is None or not options[layer]:
        return BUILDINGS
    has_columns = not is_raster_file(options[layer][0])
    return layer if option == "unit" or has_columns else BUILDINGS


def _collect_roles(options: Options, option: str, layer: str) -> dict[str, str]:
    """The values of `--column` or `--unit` that apply to `layer`, by role."""
    values = {}
    for item in options[option]:
        role, value = item.value
        if (item.layer or _get_default_layer(options, option, role)) == layer:
            values[role.strip()] = value
    return values


def _collect_structures(options: Options) -> dict[str, str]:
    structures = dict(options["structure"])
    for name in structures.values():
        if name and not (parse_structure_class(name) or parse_hazus_type(name)):
            raise InputError(
                _(
                    "'{name}' is not a structure class. Use a Hazus type or one of: {all}.",
                    name=name,
                    all=format_list(STRUCTURES),
                )
            )
    return structures


def _build_reading(options: Options, layer: str) -> Reading:
    # An unprefixed option applies to the buildings, except --crs, which is every file's fallback.
    prefixes = (layer, None) if layer == BUILDINGS else (layer,)
    return Reading(
        layer=_get_last_value(options["layer"], *prefixes),
        header_row=_get_last_value(options["header_row"], *prefixes),
        encoding=_get_last_value(options["encoding"], *prefixes),
        separator=_get_last_value(options["separator"], *prefixes),
        decimal=_get_last_value(options["decimal"], *prefixes),
        crs=_get_last_value(options["crs"], layer),
        crs_if_missing=_get_last_value(options["crs"], None),
        swap_xy=options["swap_xy"] and layer == BUILDINGS,
        columns=_collect_roles(options, "column", layer),
        units=_collect_roles(options, "unit", layer),
        structures=_collect_structures(options),
    )


def _build_input_file(options: Options, layer: str, paths: Sequence[Path | str]) -> InputFile:
    return InputFile(Source(*paths), _build_reading(options, layer))


def _list_layer_paths(options: Options, layer: str) -> list[Path]:
    values = options.get(layer, ())
    return [Path(value) for value in values if (layer, value) != (EXTENT_LAYER, FULL_EXTENT)]


def list_input_paths(options: Options) -> list[Path]:
    """Every file that `options` name, with its sidecar files."""
    paths = [options["buildings"], *options["append"]]
    paths += [*_list_layer_paths(options, layer) for layer in list_layers()]
    paths += [scenario.path for scenario in options.get("scenario", ())]
    return [*Source(*paths).files, *list_model_paths(options.get("model"))]


def list_model_paths(name: str | None) -> list[Path]:
    """The file that `open_model` reads for `name`, if any."""
    return [Path(name)] if name and name.casefold() not in library.list_curve_sets() else []


def build_study(options: Options) -> Study:
    files = {
        layer: _build_input_file(options, layer, paths)
        for layer in list_layers()
        if (paths := _list_layer_paths(options, layer))
    }
    is_all_flooded = FULL_EXTENT in options[EXTENT_LAYER]
    if is_all_flooded and EXTENT_LAYER in files:
        raise InputError(_("--extent takes files or 'all', but not both."))
    excluded_values: dict[str, tuple[str, ...]] = {}
    for header, value in options["leave_out"]:
        excluded_values[header] = (*excluded_values.get(header, ()), value)
    building_paths = (options["buildings"], *options["append"])
    inventory = InventoryInputs(
        files=tuple(_build_input_file(options, BUILDINGS, [path]) for path in building_paths),
        footprints=files.get("footprints"),
        join_by=options["join_by"],
        smallest_m2=options["min_area"],
        left_out=excluded_values,
        inspections=tuple(
            _build_input_file(options, "inspections", [path]) for path in options["inspections"]
        ),
    )
    site = SiteInputs(
        files={layer: files[layer] for layer in SITE_LAYERS if layer in files},
        coast_type=options["coast_type"],
    )
    scenario = Scenario(
        layers={layer: files[layer] for layer in SCENARIO_LAYERS if layer in files},
        is_all_flooded=is_all_flooded,
        blank_is_dry=options["blank_is_dry"],
    )
    project = Project(
        inventory, site, (scenario,), states=options["states"] or (), seed=options["seed"]
    )
    if options.get("update") and not options["model"]:
        project = replace(project, inspections=InspectionSettings(uses_model=False))
    return Study(project)


def build_feature_settings(options: Options) -> FeatureSettings:
    return FeatureSettings(
        apex_deg=options["buffer_angle"],
        velocity_coefficient=options["velocity_coefficient"],
        density_radius_m=options["density_radius"],
        debris="observed" if options["debris"] == "as-published" else "predicted",
    )


def apply_regrouping(study: Study, target_states: tuple[int, ...] | None) -> Study:
    if target_states is None:
        return study
    return study.changed(regrouping=ScaleMapping.merge_states(study.labels.scale, target_states))


def apply_prediction_options(study: Study, given: Options) -> Study:
    """Override the settings of the options in `given`, and keep all others."""
    if "model" in given:
        inspections = replace(study.project.inspections, uses_model=True)
        study = study.changed(
            models=(open_model(given["model"]),), model=0, inspections=inspections
        )
    project, model = study.project, study.selected_model
    fallback_class = given.get("fallback_class")
    classes = model.curves.classes if model.curves else ()
    if fallback_class and fallback_class not in classes:
        raise InputError(
            _(
                "These curves have no class '{name}'. They have: {all}.",
                name=fallback_class,
                all=format_list(classes, 40),
            )
        )
    for name in given.get("other_curves", ()):
        check_choice(name, library.list_curve_sets(), "other_curves")

    def select_given(*names: str) -> Options:
        return {name: given[name] for name in names if name in given}

    changes = select_given("other_curves", "seed", "title")
    assumptions = select_given("fallback_class", "assign", "design_level", "seed")
    costs = select_given("currency", "unit_cost")
    if "mix" in given:
        assumptions["mixes"] = tuple(map(_build_mix, given["mix"]))
    if "loss_ratios" in given:
        ratios = given["loss_ratios"]
        scale = model.scale if project.inspections.uses_model else study.labels.scale
        costs["ratios"] = (LossRatios(scale, ratios),) if ratios else ()
    if "update" in given:
        changes["use_inspections"] = given["update"]
    if "damage_first" in given:
        changes["inspections"] = replace(project.inspections, is_targeted=given["damage_first"])
    if "depth_error" in given:
        changes["depth_error"] = given["depth_error"] / 100
    if "model_states" in given:
        changes["mappings"] = ()
        if states := given["model_states"]:
            mapping = ScaleMapping(model.scale, study.labels.scale, states)
            scales = {mapping.source, mapping.target}
            others = [item for item in project.mappings if {item.source, item.target} != scales]
            changes["mappings"] = (mapping, *others)
    return study.changed(
        assumptions=replace(project.assumptions, **assumptions),
        costs=replace(project.costs, **costs),
        **changes,
    )


def check_model_option(study: Study, given: Options, is_project: bool) -> None:
    """Only a flood outline without depths needs no `--model`, and a given model must apply."""
    if "model" in given:
        if is_exposure_only(study):
            study.get_scenario_features().require_features([study.model.intensity])
        return
    is_only_outline = is_exposure_only(study) and len(study.project.scenarios) == 1
    if not (is_project or given.get("update") or is_only_outline):
        raise click.MissingParameter(param_hint="'--model'", param_type="option")


def _build_mix(mix: MixOption) -> StructureMix:
    fractions = {parse_structure_class(name) or name: value for name, value in mix.fractions}
    return StructureMix(fractions, mix.by, mix.value)


def select_column_scenario(study: Study, options: Options) -> Study:
    """Add the scenarios of the buildings' columns, and select that of `--return-period`.

    For `brief`, the option instead dates a first scenario that has a map or a plain column.
    """
    study = study.with_column_scenarios()
    scenarios, years = study.project.scenarios, options["return_period"]
    periods = [scenario.column_period for scenario in scenarios]
    dates_first = "scenario" in options and (
        scenarios[0].layers or (not scenarios[0].columns and years not in periods)
    )
    if years is not None and dates_first:
        dated = replace(scenarios[0], return_period_years=years)
        study = study.with_project(study.project.with_scenario(0, dated))
    elif years is not None and scenarios[0].layers:
        raise InputError(
            _("--return-period selects columns of the buildings, so it cannot be used with a map.")
        )
    elif years is not None and years not in periods:
        choices = [str(period) for period in periods if period]
        raise InputError(
            _(
                "No column has a return period of {years} years. The columns have: {periods}.",
                years=f"{years:g}",
                periods=format_list(choices, 40) or _("none"),
            ),
            *(["column_period"] if choices else []),
            value=years,
            choices=choices,
        )
    elif years is not None:
        study = study.changed(scenario=periods.index(years))
    if options["update"]:  # Inspections apply only to the surveyed scenario.
        study = study.changed(surveyed_scenario=study.project.scenario)
    return study


def apply_scenario_options(study: Study, options: Options) -> Study:
    """Append each `--scenario`, and drop the first scenario if it has no input for the model."""
    first = study.project.scenarios[0]
    scenarios = list(study.project.scenarios)
    scenarios += [
        Scenario(
            name=option.name,
            layers={"depth": _build_input_file(options, "depth", [option.path])},
            blank_is_dry=first.blank_is_dry,
            return_period_years=option.return_period_years,
        )
        for option in options["scenario"]
    ]
    if options["scenario"] and not (
        first.has_layers
        or first.columns
        or len(study.project.scenarios) > 1
        or study.get_scenario_features().has_feature(open_model(options["model"]).intensity)
    ):
        scenarios.pop(0)
    return study.changed(scenarios=tuple(scenarios))
