"""The registry of intensity measures.

Each record gives a column role, a feature, a hazard layer, a command-line option and an export
column. This module imports no scientific library, because `--help` reads it.
"""

from dataclasses import dataclass

from tsunami_core.i18n.messages import N_


@dataclass(frozen=True, kw_only=True)
class IntensityMeasure:
    symbol: str  # the feature's name in model files
    role: str  # the column role, with its header names in data/vocabulary/roles.toml
    layer: str  # the hazard layer that supplies it
    label: str
    layer_label: str
    needs: str  # completes the sentence "It needs …"
    dimension: str  # a table of data/vocabulary/units.toml
    unit: str  # SI
    max_value: float  # larger values are rejected as impossible
    plausible_max: float | None = None  # the threshold of `check_magnitude`
    plot_max: float = 20.0  # the largest axis limit in plots of a curve set
    export_column: str
    depth_exponent: float = 0.0  # scaling the depth by f scales this measure by f ** exponent


DEPTH = "hMLIT"
_MEASURES = (
    IntensityMeasure(
        symbol=DEPTH,
        role="depth",
        layer="depth",
        label=N_("Water depth"),
        layer_label=N_("Depth map"),
        needs=N_("a depth column or a hazard map"),
        dimension="length",
        unit="m",
        max_value=100,
        plausible_max=40.0,
        export_column="depth_m",
        depth_exponent=1.0,
    ),
    IntensityMeasure(
        symbol="hsim",
        role="simulated_depth",
        layer="depth",
        label=N_("Simulated depth"),
        layer_label=N_("Depth map"),
        needs=N_("a depth column or a hazard map"),
        dimension="length",
        unit="m",
        max_value=100,
        plausible_max=40.0,
        export_column="depth_m",
        depth_exponent=1.0,
    ),
    IntensityMeasure(
        symbol="vsim",
        role="velocity",
        layer="velocity",
        label=N_("Flow velocity"),
        layer_label=N_("Velocity map"),
        needs=N_("a velocity column or map"),
        dimension="speed",
        unit="m/s",
        max_value=50,
        plausible_max=30.0,
        export_column="velocity_m_s",
    ),
    IntensityMeasure(
        symbol="flux",
        role="flux",
        layer="flux",
        label=N_("Momentum flux"),
        layer_label=N_("Momentum flux map"),
        needs=N_("a momentum flux map, or depth and velocity"),
        dimension="flux",
        unit="m³/s²",
        max_value=30_000,
        plot_max=5000.0,
        export_column="flux_m3_s2",
        depth_exponent=1.0,
    ),
)

INTENSITIES = {measure.symbol: measure for measure in _MEASURES}
INTENSITY_ROLES = {measure.role: measure for measure in _MEASURES}
HAZARD_LAYERS = {measure.layer: measure for measure in _MEASURES if measure.layer == measure.role}
DEPTH_SYMBOLS = tuple(measure.symbol for measure in _MEASURES if measure.layer == "depth")

# Whether a building is flooded: 1 or 0. It is the `Model.intensity` of a model that needs no depth.
# It is not a measure, so it is never a feature, a column or the axis of a curve.
EXTENT = "FloodExtent"
EXTENT_LAYER = "extent"
EXTENT_LABEL = N_("Flood outline")
FULL_EXTENT = "all"  # in place of a file: every building was in the affected area
SCENARIO_LAYERS = (*HAZARD_LAYERS, EXTENT_LAYER)
