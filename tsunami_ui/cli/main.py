"""The commands. Each parses its options, calls the core and prints a summary."""

import atexit
import gc
import json
import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tsunami_core import __version__
from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, current_language, format_list
from tsunami_core.models.kinds import MODEL_KINDS
from tsunami_ui.cli import options
from tsunami_ui.cli.console import CommandError, format_warning, print_lines
from tsunami_ui.cli.option_types import ListType, ScenarioType
from tsunami_ui.cli.output_paths import check_output_paths
lazy from tsunami_core.building_tables import (
    build_feature_table,
    compute_debris_column,
    prediction_table,
)
lazy from tsunami_core.demo.generate import write_demo
lazy from tsunami_core.evaluation import protocol, scoring
lazy from tsunami_core.features.registry import FEATURES
lazy from tsunami_core.features.vescovo import warm_up_numba
lazy from tsunami_core.io.export import serialize_table, write_atomically, write_bytes
lazy from tsunami_core.models import library
lazy from tsunami_core.models.curve_tables import build_curve_table
lazy from tsunami_core.models.kinds import DEFAULT_KIND
lazy from tsunami_core.models.model_file import model_bytes
lazy from tsunami_core.project.project_file import PROJECT_SUFFIX, read_project
lazy from tsunami_core.recipes import make_recipe
lazy from tsunami_core.reporting import exposure, model_text, result_text
lazy from tsunami_core.reporting.briefing import render_briefing_html, render_briefing_xlsx
lazy from tsunami_core.reporting.inspection_text import list_inspection_warnings
lazy from tsunami_core.study import Study, open_model
lazy from tsunami_ui import launcher
lazy from tsunami_ui.cli import project_options
lazy from tsunami_ui.state import store
lazy from tsunami_ui.state.recovery import iterate_project_files


class _CommandGroup(click.Group):
    """Reports an `InputError` with the options that resolve it, and exits with status 1."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InputError as error:
            raise CommandError(error) from None


@click.group(cls=_CommandGroup, invoke_without_command=True)
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Estimate tsunami damage to buildings. With no command, open the dashboard."""
    if context.invoked_subcommand is None:
        context.invoke(serve)
    elif context.invoked_subcommand != "serve":
        # Garbage collection of the imported libraries' objects takes 20% of a short command.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)


_add_data_directory_option = click.option(
    "--data-directory",
    type=click.Path(file_okay=False, resolve_path=True),
    help="Where projects are saved. By default your user's data directory.",
)


@main.command()
@click.option("--host", default="localhost", help="Others can reach it only if you change this.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default the first free from 8501.")
@click.option("--browser/--no-browser", default=True, help="Open a browser tab.")
@_add_data_directory_option
@click.option(
    "--disk-limit",
    type=click.FloatRange(0, 1e6),
    metavar="GB",
    help="Uploads are refused when saved projects reach it. By default 20.",
)
def serve(
    host: str, port: int | None, browser: bool, data_directory: str | None, disk_limit: float | None
) -> None:
    """Open the dashboard."""
    store.configure_store(data_directory, disk_limit)
    launcher.serve_dashboard(host, port, browser)


@main.command()
@_add_data_directory_option
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
def recover(data_directory: str | None, out: Path) -> None:
    """Write every project that the dashboard has saved as a project file."""
    store.configure_store(data_directory)
    file_count = 0
    with write_atomically(out) as temporary_directory:
        for name, content in iterate_project_files(store.ProjectStore.from_environment()):
            (temporary_directory / name).write_bytes(content)
            file_count += 1
    print_lines([_("Project files written to {path}: {count}.", path=out, count=file_count)])


@main.command()
@click.option("--buildings", type=click.IntRange(100, 1_000_000), default=12_000)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(0), default=0)
def demo(buildings: int, out: Path, seed: int) -> None:
    """Write the files of three synthetic towns."""
    with write_atomically(out) as temporary_directory:
        write_demo(temporary_directory, buildings, seed)
    print_lines(
        [_("Synthetic towns with {count} buildings are in {path}.", count=buildings, path=out)]
    )


@main.command()
@options.add_input_options
@options.add_feature_options
@click.option("--model", default="suppasri-2013", help="Predicts the neighbours for NDIArea.")
@options.add_output_option("A table or a GIS file; the extension picks the format.")
def features(**params: Any) -> None:
    """Write the id and every feature that the inputs allow."""
    study = _load_study(params, as_surveyed=True)
    scenario_features = study.get_scenario_features(as_surveyed=True)
    settings = project_options.build_feature_settings(params)
    model = open_model(params["model"])
    labels = study.labels if settings.debris == "observed" else None
    debris = compute_debris_column(scenario_features, settings, model, labels)
    table = build_feature_table(scenario_features, settings, debris)
    if debris is not None and not scenario_features.is_supplied("NDIArea"):
        print_lines(
            [
                _("NDIArea is as published: made from the observed damage.")
                if labels
                else _(
                    "NDIArea counts neighbours by their chance under {model}.", model=model.title
                )
            ]
        )
    print_lines(
        _("Not made: {name}, which needs {input}.", name=name, input=_(feature.needs))
        for name, feature in FEATURES.items()
        if not scenario_features.has_feature(name)
    )
    _write_table(table, params["out"], study)


@main.command()
@options.add_input_options
@options.add_feature_options
@click.option("--model", "kind", type=click.Choice(list(MODEL_KINDS)), help="The kind of model.")
@click.option(
    "--features", "feature_names", metavar="ID3|a,b,c", help="A preset, or features by name."
)
@click.option("--by-class", is_flag=True, help="Curves: one set for each structure class.")
@click.option(
    "--regroup",
    type=ListType(click.INT),
    metavar="0,0,1,…",
    help="Merge the survey's states into these classes.",
)
@click.option("--protocol", is_flag=True, help="Extra Trees: tune and test as Scorzini et al. do.")
@click.option("--scores/--no-scores", default=True, help="Test on held-out places.")
@click.option("--report", type=options.FILE, help="Write the model card as JSON.")
@options.add_output_option("The model file.")
def train(kind: Any, feature_names: str | None, **params: Any) -> None:
    """Fit a model to a damage survey, and test it on places that it has not seen."""
    kind = kind or ("extra-trees" if params["protocol"] else DEFAULT_KIND)
    study = project_options.apply_regrouping(
        _load_study(params, as_surveyed=True), params["regroup"]
    )
    survey = study.survey
    settings = project_options.build_feature_settings(params)
    print_lines(survey.labels.notes)
    recipe = make_recipe(survey, kind, feature_names, settings, params["seed"], params["by_class"])
    print_lines(recipe.notes)
    with click.progressbar(
        length=100, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as progress_bar:

        def report_progress(fraction: float) -> None:
            progress_bar.update(int(100 * fraction) - progress_bar.pos)

        protocol_result = None
        if params["protocol"]:
            protocol_result = protocol.run_protocol(recipe, survey, True, report_progress)
        tuned_recipe = protocol_result.recipe if protocol_result else None
        model = scoring.train(recipe, survey, report_progress, params["scores"], tuned_recipe)
    report = model_text.build_model_report(model, protocol_result)
    if params["report"]:
        write_bytes(params["report"], json.dumps(report, indent=1, ensure_ascii=False).encode())
    write_bytes(params["out"], model_bytes(model))
    print_lines(
        [
            *model_text.describe_model(model),
            *model_text.describe_protocol(protocol_result),
            _("Wrote {path}.", path=params["out"]),
        ]
    )


@main.command()
@options.add_input_options
@options.add_prediction_options
@click.option(
    "--return-period",
    type=float,
    help="Selects among columns such as depth_100yr, in years. By default the longest.",
)
@click.option(
    "--next-inspections",
    type=click.IntRange(1),
    metavar="N",
    help="Rank the N buildings to inspect next, in the column inspection_rank. Implies --update.",
)
@options.add_output_option("A table or a GIS file; the extension picks the format.")
def predict(**params: Any) -> None:
    """Write each building's status and the probability of each damage state.

    BUILDINGS can be a .tdproject file, which supplies the inputs, the model and the settings.
    """
    study = _load_prediction_study(params, params["out"])
    if exposure.is_exposure_only(study):
        table = exposure.get_exposure(study).build_building_table()
    else:
        impact, next_rows = study.impact(), None
        if count := params["next_inspections"]:
            state = study.project.view.get_counted_state(impact.prediction.scale)
            next_rows = study.rank_inspections(count, state)
        table = prediction_table(impact.prediction, impact.losses, next_rows)
    _write_table(table, params["out"], study)
    _print_summary(study)


@main.command()
@options.add_input_options
@options.add_prediction_options
@click.option(
    "--scenario",
    multiple=True,
    type=ScenarioType(),
    metavar="NAME=FILE[@YEARS]",
    help="Another depth map.",
)
@click.option(
    "--return-period",
    type=float,
    help="In years. That of the first depth map, or selects among columns such as depth_100yr.",
)
@click.option("--title", default="", help="The town's name.")
@options.add_output_option("An HTML file. An XLSX of its tables is written beside it.")
def brief(**params: Any) -> None:
    """Write the briefing for a disaster manager.

    BUILDINGS can be a .tdproject file, which supplies the inputs, the model and the settings.
    """
    out: Path = params["out"]
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(_("The briefing is an HTML file. End --out with .html."))
    study = _load_prediction_study(params, out, out.with_suffix(".xlsx"))
    files = {
        out: render_briefing_html(study).encode(),
        out.with_suffix(".xlsx"): render_briefing_xlsx(study),
    }
    for path, data in files.items():
        write_bytes(path, data)
    _print_summary(study)
    print_lines([_("Wrote {path}.", path=format_list(files))])


@main.command()
@click.argument("name", required=False)
@click.option("--out", type=options.FILE, help="Write NAME's parameters as a curve table.")
def curves(name: str | None, out: Path | None) -> None:
    """List the library of published curves, or export one set or a fitted model's."""
    if out and not name:
        raise click.UsageError("--out requires NAME.")
    if out:
        check_output_paths([out], project_options.list_model_paths(name))
    for model_name in [name] if name else library.list_curve_sets():
        print_lines(
            [
                model_name,
                *(f"  {line}" for line in model_text.describe_model(open_model(model_name))),
            ]
        )
    if name and out:
        write_bytes(out, serialize_table(build_curve_table(open_model(name)), out.suffix.lower()))


def _load_study(params: dict[str, Any], as_surveyed: bool = False) -> Study:
    """Read the inputs, and print how they were interpreted."""
    _prepare_command(params, params["out"], params.get("report"))
    study = project_options.build_study(params)
    _warm_up_kernels(study)
    _print_reading_notes(study, as_surveyed)
    return study


def _load_prediction_study(params: dict[str, Any], *output_paths: Path) -> Study:
    """Open the project file or the input files, and apply the options that the user gave."""
    context = click.get_current_context()
    given = {
        name: value
        for name, value in params.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    if params.get("next_inspections") or params.get("inspections"):
        params["update"] = given["update"] = True
    is_project = params["buildings"].suffix.lower() == PROJECT_SUFFIX
    if not is_project and given.keys().isdisjoint(["model", "extent", "update"]):
        raise click.MissingParameter(param_hint="'--model'", param_type="option")
    _prepare_command(params, *output_paths)
    if is_project:
        _check_project_overrides(context.command, given)
        study = Study(read_project(params["buildings"]))
    else:
        study = project_options.build_study(params)
    _warm_up_kernels(study)
    if not is_project:
        study = project_options.select_column_scenario(study, params)
    _print_reading_notes(study)
    _print_column_scenario(study, is_default=not is_project and "return_period" not in given)
    if not is_project and "scenario" in params:
        study = project_options.apply_scenario_options(study, params)
    study = project_options.apply_prediction_options(study, given)
    project_options.check_model_option(study, given, is_project)
    return study


def _check_project_overrides(command: click.Command, given: dict[str, Any]) -> None:
    refused_names = given.keys() - {"buildings", "out", "language", *options.PROJECT_OVERRIDES}
    if refused := [option.opts[0] for option in command.params if option.name in refused_names]:
        raise InputError(
            _(
                "{options} cannot be used with a project file, which holds its own input files "
                "and how they are read. Change them in the dashboard, and save the project again.",
                options=format_list(refused, len(refused)),
            ),
            value=refused,
        )


def _prepare_command(params: dict[str, Any], *output_paths: Path | None) -> None:
    current_language.set(params["language"])
    check_output_paths(output_paths, project_options.list_input_paths(params))


def _warm_up_kernels(study: Study) -> None:
    if "coastline" in study.project.site.files:
        warm_up_numba()


def _print_column_scenario(study: Study, is_default: bool) -> None:
    """Name the selected scenario, if the buildings' columns give a choice."""
    scenarios = study.project.scenarios
    if any(scenario.columns for scenario in scenarios):
        title = scenarios[study.project.scenario].title
        line = _("Scenario: {name}, of {count} in all.", name=title, count=len(scenarios))
        if is_default and len(scenarios) > 1 and not scenarios[0].layers:
            line += " " + _("Select another with --return-period YEARS.")
        print_lines([line])


def _print_reading_notes(study: Study, as_surveyed: bool = False) -> None:
    print_lines(note for paragraph in study.list_reading_notes(as_surveyed) for note in paragraph)
    print_lines(map(format_warning, result_text.describe_findings(study.inventory)))


def _print_summary(study: Study) -> None:
    if exposure.is_exposure_only(study):
        print_lines(exposure.describe_exposure(exposure.get_exposure(study), lists_groups=True))
        return
    impact = study.impact()
    counted_state = study.project.view.get_counted_state(impact.prediction.scale)
    caveats = {*map(str, impact.prediction.notes), *list_inspection_warnings(impact.prediction)}
    print_lines(
        format_warning(line) if line in caveats else line
        for line in result_text.describe_impact(impact, counted_state)
    )


def _write_table(table: Any, out: Path, study: Study) -> None:
    write_bytes(out, serialize_table(table, out.suffix.lower(), study.inventory.geometry))
    print_lines([_("Wrote {path}.", path=out)])
