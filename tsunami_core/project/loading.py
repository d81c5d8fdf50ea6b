"""Assembly of the inventory, the site and a scenario from a project's files.

Files are read through a `FileReader`, so that `Study` decides what is cached.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from tsunami_core.errors import InputError, Remedy, tag_input_errors
from tsunami_core.exposure import combining, site_layers
from tsunami_core.exposure.area_check import check_area_columns
from tsunami_core.exposure.damage_labels import DamageLabels, read_damage_labels
from tsunami_core.exposure.inspection_records import apply_inspection_records
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.exposure.joining import join_survey
from tsunami_core.exposure.period_columns import PeriodColumns
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.features.scenario import (
    ScenarioFeatures,
    build_scenario_features,
    read_intensity_column,
)
from tsunami_core.features.site import SiteFeatures
from tsunami_core.hazard.extent import make_full_extent, sample_extent
from tsunami_core.hazard.sample import WATER_LEVEL_UNIT, LayerSample
from tsunami_core.hazard.sampling import sample_layer
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.table import Reading, Table
from tsunami_core.project.settings import InventoryInputs, Project, Scenario, SiteInputs
from tsunami_core.runtime.parallel import run_parallel
from tsunami_core.schema.intensity import EXTENT_LAYER
from tsunami_core.schema.roles import ROLES
lazy from tsunami_core.io import aerial

_LAYER_READERS = {"seawalls": site_layers.read_seawalls, "districts": site_layers.read_districts}
# Fields of `Reading` that interpret a parsed table, and so need no second parse.
_INTERPRETATION_FIELDS = ("columns", "units", "structures", "crs", "swap_xy")


class FileReader(Protocol):
    @property
    def inventory(self) -> Inventory: ...

    @property
    def site(self) -> SiteFeatures: ...

    def read_table(self, file: InputFile, lines: bool = False) -> Table: ...

    def read_inventory(self, file: InputFile) -> Inventory: ...

    def read_period_columns(self, file: InputFile) -> PeriodColumns: ...

    def list_period_columns(self) -> list[PeriodColumns]: ...

    def sample_layer(self, file: InputFile, quantity: str) -> LayerSample: ...


def copy_interpretation(reading: Reading, source: Reading) -> Reading:
    """`reading` with the roles, units, classes and CRS of `source`."""
    return replace(reading, **{name: getattr(source, name) for name in _INTERPRETATION_FIELDS})


def load_inventory(
    reader: FileReader, inputs: InventoryInputs, states: tuple[str, ...]
) -> Inventory:
    """Concatenate the files, join the footprints, and apply the inspections and the filters."""
    inventory = combining.concatenate_inventories(list(map(reader.read_inventory, inputs.files)))
    if inputs.footprints:
        with tag_input_errors("footprints"):
            footprints = reader.read_inventory(inputs.footprints)
        inventory = join_survey(inventory, footprints, inputs.join_by)
        check_area_columns(inventory, *(f.reading for f in (*inputs.files, inputs.footprints)))
    if inputs.inspections:
        with tag_input_errors("inspections"):
            records = list(map(reader.read_inventory, inputs.inspections))
            inventory = apply_inspection_records(inventory, records, states)
    if not (inputs.smallest_m2 or inputs.left_out):
        return inventory
    area_m2 = np.full(len(inventory), np.nan)
    if inputs.smallest_m2:
        features = build_scenario_features(SiteFeatures(inventory))
        area_m2 = features.get_feature("FA", FeatureSettings()).to_numpy()
    return combining.filter_inventory(inventory, area_m2, inputs.smallest_m2, inputs.left_out)


def load_site(reader: FileReader, inputs: SiteInputs) -> SiteFeatures:
    layers, elevation = {}, None
    for name, file in inputs.files.items():
        with tag_input_errors(name):
            if name == "elevation":
                elevation = reader.sample_layer(file, name)
            elif name == "aerial":
                geometry = reader.inventory.geometry
                aerial.check_photographs(file, geometry.lon_lat if geometry else np.empty((0, 2)))
            else:
                read_layer = _LAYER_READERS.get(name, site_layers.read_shoreline)
                layers[name] = read_layer(reader.read_table(file, lines=name != "districts"))
                SiteFeatures(reader.inventory, {name: layers[name]}).check_layer_extents()
    return SiteFeatures(reader.inventory, layers, elevation, inputs.coast_type)


def is_water_level(file: InputFile, quantity: str) -> bool:
    """Whether the layer holds heights above a datum, so that depths depend on the elevation."""
    return file.reading.units.get(quantity, "").startswith(WATER_LEVEL_UNIT)


def load_sample(reader: FileReader, file: InputFile, quantity: str) -> LayerSample:
    ground_m = None
    if is_water_level(file, quantity) and reader.site.has_feature("Elevation"):
        ground_m = reader.site.get_feature("Elevation", FeatureSettings()).to_numpy()
    with tag_input_errors(quantity):
        if quantity == EXTENT_LAYER:
            return sample_extent(file, reader.inventory.geometry)
        return sample_layer(file, quantity, reader.inventory.geometry, ground_m)


def load_scenario(
    reader: FileReader, scenario: Scenario, as_surveyed: bool, uses_columns: bool
) -> ScenarioFeatures:
    tasks: list[Callable[[], Any]] = [lambda: reader.site]
    tasks += [partial(reader.sample_layer, file, name) for name, file in scenario.layers.items()]
    site, *samples = run_parallel(tasks)
    layers = dict(zip(scenario.layers, samples, strict=True))
    if scenario.is_all_flooded and EXTENT_LAYER not in layers:
        layers[EXTENT_LAYER] = make_full_extent(len(site))
    deferred_errors = {}
    for item in scenario.active_columns:
        files = reader.list_period_columns()
        if errors := [
            f.deferred_errors[item.role] for f in files if item.role in f.deferred_errors
        ]:
            deferred_errors[item.role] = errors[0]
        elif sample := read_intensity_column(site, item.key):
            unit = next((f.units[item.header] for f in files if item.header in f.units), None)
            note = lazy_gettext(
                "{role}: {column}.",
                role=LazyText(ROLES[item.role].label),
                column=f"'{item.header}' ({unit})",
            )
            layers[item.role] = replace(sample, notes=(note,))
    return build_scenario_features(
        site, layers, scenario.blank_is_dry, as_surveyed, uses_columns, deferred_errors
    )


def load_damage_labels(inventory: Inventory, states: tuple[str, ...]) -> DamageLabels:
    if "damage" not in inventory.values:
        raise InputError(
            _(
                "No column holds the observed damage. Choose one, or use published curves. "
                "The columns are: {columns}.",
                columns=format_list(inventory.table.columns, 40),
            ),
            Remedy("columns", "damage"),
            choices=list(inventory.table.columns),
        )
    return read_damage_labels(inventory.values["damage"], states)


def find_column_scenario(project: Project, inventory: Inventory) -> int | None:
    """The index of the one scenario that the inventory's intensity columns describe."""
    surveyed = project.surveyed_scenario
    if "depth" not in inventory.values:
        return surveyed
    indices = [*filter(None, [surveyed]), *range(len(project.scenarios))]
    has_depths = ["depth" in (*s.layers, *s.columns) for s in project.scenarios]
    return next((i for i in indices if not has_depths[i]), surveyed)
