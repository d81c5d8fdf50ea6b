"""The record that declares a feature, and the settings that computed features share."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Literal

from tsunami_core.errors import InputError, check_choice
from tsunami_core.i18n.messages import N_, _

if TYPE_CHECKING:
    from tsunami_core.features.site import SiteFeatures


@dataclass(frozen=True)
class FeatureSettings:
    """The parameters of the computed features.

    Parameters
    ----------
    apex_deg
        The apex angle of the seaward triangle of NShArea, NDIArea and NSW, from 1 to 150 degrees.
    velocity_coefficient
        The coefficient c in vc = c·√(g·h), above 0 and at most 10.
    density_radius_m
        The kernel radius of Density, from 1 to 5,000 metres.
    debris
        The source of the neighbors' damage in NDIArea. "predicted" uses a model's probabilities.
        "observed" uses the survey, as Scorzini et al. 2024 do, so its scores are post-event.
    debris_state
        The index of the lowest damage state that produces debris. -1 is the highest state. State 0
        never produces debris.

    Examples
    --------
    >>> import pandas as pd
    >>> from tsunami_core import open_study
    >>> study = open_study(pd.DataFrame({"depth_m": [4.0]}))
    >>> study = study.changed(settings=FeatureSettings(velocity_coefficient=1.0))
    >>> study.get_survey_feature("vc").round(2).tolist()
    [6.26]
    """

    apex_deg: float = 45.0
    velocity_coefficient: float = 0.7
    density_radius_m: float = 500.0
    debris: Literal["predicted", "observed"] = "predicted"
    debris_state: int = -1

    def __post_init__(self) -> None:
        is_valid = (
            1 <= self.apex_deg <= 150
            and 0 < self.velocity_coefficient <= 10
            and 1 <= self.density_radius_m <= 5000
        )
        if not is_valid:
            raise InputError(
                _("The buffer angle must be 1–150°, c at most 10 and the density radius 1–5,000 m.")
            )
        check_choice(self.debris, ("predicted", "observed"), "debris")


class SiteInput(Enum):
    """An input that the computation of a feature can require."""

    LOCATIONS = auto()
    FOOTPRINTS = auto()
    AREAS = auto()  # footprints or an area column
    VALUES = auto()
    COASTLINE = auto()
    WATERLINE = auto()
    SEAWALLS = auto()
    ELEVATION = auto()
    COAST_TYPE = auto()


@dataclass(frozen=True, kw_only=True)
class Feature:
    symbol: str  # the name in model files and exports
    label: str
    needs: str  # completes the sentence "It needs …"
    role: str = ""  # the column role that supplies it, which takes precedence over `compute`
    unit: str = ""
    categorical: bool = False
    requires: tuple[SiteInput, ...] = ()  # empty if only a column or a hazard map supplies it
    compute: Callable[[SiteFeatures, FeatureSettings], Any] | None = None
    setting_names: tuple[str, ...] = ()  # the fields of `FeatureSettings` that `compute` reads
    depth_exponent: float = 0.0  # as in `IntensityMeasure`
    increases_damage: bool = False  # a monotonic constraint of the recommended model
    uses_neighbors: bool = False  # changes when other buildings are removed
    exclusion_reason: str = ""  # why the recommended model never selects it


COAST_INPUTS = (SiteInput.LOCATIONS, SiteInput.COASTLINE)
BUFFER_INPUTS = (*COAST_INPUTS, SiteInput.AREAS)
NEEDS_LOCATIONS = N_("building locations")
NEEDS_COAST = N_("building locations and a coastline")
NEEDS_BUFFER = N_("building locations, footprint areas and a coastline")
REPEATS_DEPTH = N_("it repeats the water depth")
ENCODES_POSITION = N_("it says where the building is, which teaches nothing about another place")
