"""Selection of one sheet, layer, band or variable from a file that has several."""

from collections.abc import Sequence
from pathlib import Path

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.schema.roles import find_column
from tsunami_core.schema.vocabulary import normalize_text

_BUILDING_LAYER_TERMS = ("building", "bldg", "footprint", "建物", "edifici", "bangunan")


def has_building_name(layer: str) -> bool:
    return any(term in normalize_text(layer) for term in _BUILDING_LAYER_TERMS)


def find_layer(layer: str, names: Sequence[str]) -> str:
    if match := find_column(layer, names):
        return match
    raise InputError(
        _(
            "There is no sheet or layer '{name}'. There are: {all}.",
            name=layer,
            all=format_list(names),
        ),
        "layer",
        value=layer,
        choices=names,
    )


def select_best_layer(scores: dict[str, int], path: Path) -> str:
    """Return the layer with the highest score. A tie raises an `InputError`."""
    best_layers = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best_layers) > 1:
        raise InputError(
            _(
                "{name} has several sheets or layers that could be meant: {all}. Choose one.",
                name=path.name,
                all=format_list(best_layers),
            ),
            "layer",
            choices=best_layers,
        )
    return best_layers[0]
