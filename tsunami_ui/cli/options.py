"""Decorators that add the options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tsunami_core.i18n.messages import list_languages
from tsunami_core.schema.intensity import HAZARD_LAYERS
from tsunami_core.schema.taxonomy import DESIGN_LEVELS
from tsunami_ui.cli.option_types import (
    KEY_VALUE,
    LayerValueType,
    ListType,
    MixType,
    SeparatorType,
)

FILE = click.Path(dir_okay=False, path_type=Path)
Decorator = Callable[[Any], Any]


def _combine_options(*options: Decorator) -> Decorator:
    def add_options(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add_options


def _add_repeatable_option(
    name: str, metavar: str, help: str, value_type: click.ParamType = click.STRING
) -> Decorator:
    return click.option(name, multiple=True, type=value_type, metavar=metavar, help=help)


def _add_layer_option(
    name: str, metavar: str, help: str, value_type: click.ParamType = click.STRING
) -> Decorator:
    """A repeatable option whose values can have a `LAYER:` prefix."""
    return _add_repeatable_option(name, metavar, help, LayerValueType(value_type))


def _add_file_option(name: str, help: str) -> Decorator:
    return click.option(name, multiple=True, type=FILE, help=help)


add_input_options = _combine_options(
    click.argument("buildings", type=FILE),
    *(
        _add_file_option(
            f"--{layer}", f"{measure.layer_label}: raster, polygons or mesh. Repeat for tiles."
        )
        for layer, measure in HAZARD_LAYERS.items()
    ),
    click.option(
        "--extent",
        multiple=True,
        type=click.Path(dir_okay=False),
        metavar="FILE|all",
        help="Flood outline: polygons or a 0/1 raster. 'all': every building was in the area.",
    ),
    _add_file_option("--elevation", "Ground elevation raster."),
    _add_file_option("--coastline", "Coastline, as lines or land polygons."),
    _add_file_option("--waterline", "Land-water line, with rivers and ports."),
    _add_file_option("--seawalls", "Seawall lines with heights."),
    _add_file_option("--districts", "District polygons."),
    _add_file_option("--append", "Another town's buildings. Each file becomes a zone."),
    _add_file_option("--footprints", "Footprints to join the rows of BUILDINGS to."),
    _add_file_option(
        "--inspections", "One day's inspections; repeat, oldest first. Implies --update."
    ),
    click.option("--join-by", type=click.Choice(["location", "id"]), default="location"),
    click.option("--min-area", type=float, default=0.0, help="Leave out smaller footprints (m²)."),
    _add_repeatable_option(
        "--leave-out", "COLUMN=VALUE", "Leave out rows with this value.", KEY_VALUE
    ),
    _add_layer_option(
        "--column", "ROLE=NAME", "Which column has a role. Leave NAME empty for none.", KEY_VALUE
    ),
    _add_layer_option("--unit", "ROLE=UNIT", "The unit of a column or a hazard map.", KEY_VALUE),
    _add_repeatable_option(
        "--structure", "TEXT=CLASS", "How to read a structure value.", KEY_VALUE
    ),
    _add_layer_option(
        "--crs", "CODE", "For files that state none. buildings:CODE or depth:CODE overrides."
    ),
    _add_layer_option(
        "--layer", "NAME", "Sheet or layer. This and others take a prefix: depth:NAME."
    ),
    _add_layer_option("--encoding", "NAME", "Text encoding."),
    _add_layer_option("--separator", "C", "Cell separator; 'tab' for a tab.", SeparatorType()),
    _add_layer_option("--decimal", "C", "Decimal mark: . or ,", click.Choice([".", ","])),
    _add_layer_option("--header-row", "N", "The header's row, from 1.", click.IntRange(1)),
    click.option("--swap-xy", is_flag=True, help="Swap the buildings' x and y."),
    click.option("--blank-is-dry", is_flag=True, help="Count ground with no depth as dry."),
    click.option("--coast-type", type=click.Choice(["ria", "plain"]), help="For the whole town."),
    click.option(
        "--states",
        type=ListType(click.STRING),
        metavar="A,B,C",
        help="Damage states from least to most, or mlit, mlit-0-6, mlit-1-7 or mlit-7-1.",
    ),
    click.option("--seed", type=click.IntRange(0, 2**31 - 100), default=0),
    click.option("--language", type=click.Choice(list_languages()), default="en"),
)

add_feature_options = _combine_options(
    click.option("--buffer-angle", type=float, default=45.0, help="Apex angle in degrees."),
    click.option("--velocity-coefficient", type=float, default=0.7, help="c in vc = c·√(g·h)."),
    click.option("--density-radius", type=float, default=500.0, help="In metres."),
    click.option(
        "--debris",
        type=click.Choice(["predicted", "as-published"]),
        default="predicted",
        help="as-published makes NDIArea from the observed damage: post-event scores.",
    ),
)

add_prediction_options = _combine_options(
    click.option(
        "--model",
        help="A model file, a curve table or a library name. Optional with a project file, "
        "--update, or --extent without depths.",
    ),
    click.option(
        "--assign",
        type=click.Choice(["most-probable", "method-1", "method-2"]),
        default="most-probable",
        help="How each building gets its one state.",
    ),
    _add_repeatable_option(
        "--mix", "[district=X:]wood=70,RC=30", "Structures of buildings that have none.", MixType()
    ),
    click.option(
        "--design-level",
        type=click.Choice(DESIGN_LEVELS, case_sensitive=False),
        help="Hazus: for buildings that have none.",
    ),
    click.option("--fallback-class", help="The curve for buildings that the set does not cover."),
    click.option(
        "--update", is_flag=True, help="Estimate from the inspections, with or without a --model."
    ),
    click.option(
        "--damage-first/--no-damage-first",
        default=None,
        help="Whether teams went to reported damage first, which makes totals upper bounds.",
    ),
    click.option(
        "--model-states",
        type=ListType(click.INT),
        metavar="0,0,1,…",
        help="The survey's state for each of the model's.",
    ),
    click.option("--depth-error", type=float, default=30.0, help="Percent, for curves' ranges."),
    _add_repeatable_option(
        "--other-curves", "NAME", "A library set whose disagreement widens the ranges."
    ),
    click.option("--unit-cost", type=float, default=0.0, help="Value of 1 m² of floor."),
    click.option("--currency", default="", help="A label for costs."),
    click.option(
        "--loss-ratios",
        type=ListType(click.FLOAT),
        metavar="0,0.1,…",
        help="One for each of the model's states.",
    ),
)

# The parameters that override a setting of a project file. Any other is refused beside one.
PROJECT_OVERRIDES = (
    "model",
    "assign",
    "mix",
    "design_level",
    "fallback_class",
    "update",
    "damage_first",
    "next_inspections",
    "model_states",
    "depth_error",
    "other_curves",
    "unit_cost",
    "currency",
    "loss_ratios",
    "seed",
    "title",
)


def add_output_option(help: str) -> Decorator:
    return click.option("--out", required=True, type=FILE, help=help)
