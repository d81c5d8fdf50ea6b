"""The settings that decide what the results show."""

from dataclasses import dataclass, replace
from typing import Self

from tsunami_core.models.curve_tables import CurveRows, check_curve_rows
from tsunami_core.schema.official_counts import get_headline_state
from tsunami_core.schema.scales import DamageScale

DEFAULT_LAYERS = (
    "streets",
    "waterline",
    "coastline",
    "seawalls",
    "depth",
    "districts",
    "facilities",
)


@dataclass(frozen=True)
class CountedState:
    """The index of the lowest state of `scale` that totals count."""

    scale: DamageScale
    state: int

    def __post_init__(self) -> None:
        self.scale.check_threshold(self.state)


@dataclass(frozen=True)
class ViewSettings:
    """No prediction depends on these settings."""

    counted_states: tuple[CountedState, ...] = ()  # at most one for each scale
    map_coloring: str = "chance"  # also the fallback if the result lacks the selected coloring
    map_layers: tuple[str, ...] = DEFAULT_LAYERS  # may name layers that the project lacks
    map_extruded: bool = False
    typed_curves: CurveRows = ()  # the curve editor's content, which may be incomplete or invalid

    def __post_init__(self) -> None:
        check_curve_rows(self.typed_curves)

    def get_counted_state(self, scale: DamageScale) -> int:
        """Return the state that was selected for `scale`, or else its headline state."""
        selected = (counted.state for counted in self.counted_states if counted.scale == scale)
        return next(selected, get_headline_state(scale))

    def with_counted_state(self, scale: DamageScale, state: int) -> Self:
        others = (counted for counted in self.counted_states if counted.scale != scale)
        return replace(self, counted_states=(*others, CountedState(scale, state)))

    def with_layers(self, added: set[str], removed: set[str]) -> Self:
        return replace(self, map_layers=tuple(sorted({*self.map_layers, *added} - removed)))
