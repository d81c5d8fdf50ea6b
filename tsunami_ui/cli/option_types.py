"""Click parameter types. They check an option's syntax; the core validates its meaning."""

import re
from dataclasses import dataclass
from typing import Any, Literal, get_args

import click

from tsunami_core.schema.intensity import SCENARIO_LAYERS
lazy from tsunami_core.project.settings import SITE_LAYERS  # imports NumPy, which --help must not

BUILDINGS = "buildings"
MixScope = Literal["town", "district", "use"]


def list_layers() -> tuple[str, ...]:
    """The names of the input files other than `BUILDINGS`."""
    return (*SCENARIO_LAYERS, *SITE_LAYERS, "footprints", "inspections")


@dataclass(frozen=True)
class LayerValue:
    layer: str | None  # None if the option has no prefix
    value: Any


@dataclass(frozen=True)
class MixOption:
    fractions: tuple[tuple[str, float], ...]  # structure name as typed, and its fraction
    by: MixScope
    value: str  # the district or use; empty for the whole site


@dataclass(frozen=True)
class ScenarioOption:
    name: str
    path: str
    return_period_years: float | None


class _TextType(click.ParamType):
    """A type whose `parse_text` raises `click.BadParameter`, to which Click adds the option."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return self.parse_text(value) if isinstance(value, str) else value

    def parse_text(self, text: str) -> Any:
        raise NotImplementedError


class KeyValueType(_TextType):
    """`KEY=VALUE` as a pair, split at the first equals sign.

    >>> KeyValueType()("depth = a=b")
    ('depth', 'a=b')
    """

    name = "key=value"

    def parse_text(self, text: str) -> tuple[str, str]:
        key, separator, value = text.partition("=")
        if not separator:
            raise click.BadParameter(f"{text!r} is not of the form KEY=VALUE.")
        return key.strip(), value.strip()


KEY_VALUE = KeyValueType()


class ListType(_TextType):
    """Comma-separated items of `item_type` as a tuple. An empty string is an empty tuple.

    >>> ListType(click.INT)("0, 0,1")
    (0, 0, 1)
    """

    name = "list"

    def __init__(self, item_type: click.ParamType) -> None:
        self.item_type = item_type

    def parse_text(self, text: str) -> tuple[Any, ...]:
        return tuple(self.item_type(item.strip()) for item in text.split(",")) if text else ()


class LayerValueType(_TextType):
    """`[LAYER:]VALUE`. A prefix that names no layer is part of the value.

    >>> LayerValueType(click.STRING)("depth:EPSG:6678")
    LayerValue(layer='depth', value='EPSG:6678')
    >>> LayerValueType(click.STRING)("EPSG:6678")
    LayerValue(layer=None, value='EPSG:6678')
    """

    name = "[layer:]value"

    def __init__(self, value_type: click.ParamType) -> None:
        self.value_type = value_type

    def parse_text(self, text: str) -> LayerValue:
        prefix, separator, value = text.partition(":")
        if separator and prefix in (BUILDINGS, *list_layers()):
            return LayerValue(prefix, self.value_type(value))
        return LayerValue(None, self.value_type(text))


class SeparatorType(_TextType):
    """One character. A tab can also be written `tab` or as a backslash and `t`."""

    name = "character"

    def parse_text(self, text: str) -> str:
        if text in ("tab", "\\t"):
            return "\t"
        if len(text) != 1:
            raise click.BadParameter(f"{text!r} is neither one character nor 'tab'.")
        return text


class MixType(_TextType):
    """`[district=X:]wood=70,RC=30`. Amounts that sum to more than 2 are percentages.

    >>> MixType()("use=shop:wood=75%,RC=25%")
    MixOption(fractions=(('wood', 0.75), ('RC', 0.25)), by='use', value='shop')
    """

    name = "mix"
    _SCOPE: click.Choice[MixScope] = click.Choice(get_args(MixScope))

    def parse_text(self, text: str) -> MixOption:
        scope, _separator, items = text.rpartition(":")
        by, value = KEY_VALUE.parse_text(scope) if scope else ("town", "")
        pairs = [KEY_VALUE.parse_text(item) for item in items.split(",")]
        amounts = [(name, click.FLOAT(amount.rstrip("%"))) for name, amount in pairs]
        divisor = 100 if sum(amount for _name, amount in amounts) > 2 else 1
        fractions = tuple((name, amount / divisor) for name, amount in amounts)
        return MixOption(fractions, self._SCOPE(by), value)


class ScenarioType(_TextType):
    """`NAME=FILE[@YEARS]`. An at sign that no number follows is part of the path.

    >>> ScenarioType()("rare=maps@2024/depth.tif@2500")
    ScenarioOption(name='rare', path='maps@2024/depth.tif', return_period_years=2500.0)
    """

    name = "scenario"

    def parse_text(self, text: str) -> ScenarioOption:
        name, path = KEY_VALUE.parse_text(text)
        if match := re.fullmatch(r"(.*)@(\d+(?:\.\d+)?)", path):
            return ScenarioOption(name, match[1], float(match[2]))
        return ScenarioOption(name, path, None)
