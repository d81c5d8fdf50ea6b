"""The command-line options that correspond to an `InputError`'s remedies."""

from tsunami_core.errors import InputError, Remedy
from tsunami_core.schema.intensity import SCENARIO_LAYERS

# Python parameter to option and placeholder. These options take a `LAYER:` prefix.
_PER_FILE_OPTIONS = {
    "columns": ("--column", "NAME"),
    "units": ("--unit", "UNIT"),
    "crs": ("--crs", "EPSG:CODE"),
    "layer": ("--layer", "NAME"),
    "encoding": ("--encoding", "NAME"),
    "separator": ("--separator", "C"),
    "decimal": ("--decimal", ".|,"),
    "header_row": ("--header-row", "N"),
}
_FILE_OPTIONS = (*SCENARIO_LAYERS, "elevation", "coastline", "waterline", "seawalls", "footprints")
_OPTIONS = {
    **_PER_FILE_OPTIONS,
    **{layer: (f"--{layer}", "FILE") for layer in _FILE_OPTIONS},
    "swap_xy": ("--swap-xy", ""),
    "use_inspections": ("--update", ""),
    "join_by": ("--join-by", "location|id"),
    "coast_type": ("--coast-type", "ria|plain"),
    "states": ("--states", "A,B,C"),
    "regrouping": ("--regroup", "0,0,1,…"),
    "mappings": ("--model-states", "0,0,1,…"),
    "kind": ("--model", "KIND"),
    "features": ("--features", "A,B,C"),
    "score": ("--no-scores", ""),
    "assign": ("--assign", "METHOD"),
    "design_level": ("--design-level", "PC|LC|MC|HC"),
    "fallback_class": ("--fallback-class", "NAME"),
    "return_period_years": ("--scenario", "NAME=FILE@YEARS"),
    "column_period": ("--return-period", "YEARS"),
    "mixes": ("--mix", "wood=70,RC=30"),
    "ratios": ("--loss-ratios", "0,0.1,…"),
    "other_curves": ("--other-curves", "NAME"),
}
_OPTIONS_THAT_LIST_CHOICES = ("units", "join_by", "assign")


def format_remedies(error: InputError) -> str:
    """The options that can resolve `error`, as alternatives; empty if there are none."""
    remedies = [remedy for remedy in error.remedies if remedy.parameter in _OPTIONS]
    return "  |  ".join(_format_remedy(remedy, error) for remedy in remedies)


def _format_remedy(remedy: Remedy, error: InputError) -> str:
    if remedy.parameter == "swap_xy" and error.input:
        remedy = Remedy("columns", "x")  # --swap-xy applies to the buildings only
    option, argument = _OPTIONS[remedy.parameter]
    if remedy.value is not None:
        argument = remedy.value
    elif remedy.parameter in _OPTIONS_THAT_LIST_CHOICES:
        argument = "|".join(error.choices) or argument
    # The role already selects the layer of a unit.
    needs_prefix = error.input and remedy.parameter in _PER_FILE_OPTIONS.keys() - {"units"}
    prefix = f"{error.input}:" if needs_prefix else ""
    if remedy.parameter not in ("columns", "units"):
        return f"{option} {prefix}{argument}".strip()
    roles = ["x", "y"] if remedy == Remedy("columns", "x") else [remedy.role or "ROLE"]
    return " ".join(f"{option} {prefix}{role}={argument}" for role in roles)
