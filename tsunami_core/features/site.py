"""The inventory with its site layers, and the features that do not depend on the scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError, check_choice
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.exposure.site_layers import SiteLayer
from tsunami_core.features.feature import FeatureSettings, SiteInput
from tsunami_core.features.layer_coverage import check_layer_coverage
from tsunami_core.features.registry import FEATURES
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.hazard.sample import LayerSample
from tsunami_core.i18n.messages import _
from tsunami_core.runtime.cache import Cache
lazy from tsunami_core.geometry.segments import find_nearest_on_lines

GROUP_ROLES = ("district", "zone", "structure", "use")


@dataclass(frozen=True, eq=False)
class SiteFeatures:
    inventory: Inventory
    layers: dict[str, SiteLayer] = field(default_factory=dict)  # coastline, seawalls, …
    elevation: LayerSample | None = None
    coast_type: str | None = None  # the default for all buildings
    _cache: Cache = field(default_factory=Cache, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.inventory)

    @property
    def geometry(self) -> BuildingGeometry:
        if self.inventory.geometry is None:
            raise InputError(_("The buildings have no locations. Give them coordinates."))
        return self.inventory.geometry

    @property
    def xy_m(self) -> np.ndarray | None:
        return self.inventory.geometry.xy_m if self.inventory.geometry else None

    def has_feature(self, name: str) -> bool:
        return FEATURES[name].role in self.inventory.values or self.can_compute(name)

    @cached_property
    def available_inputs(self) -> frozenset[SiteInput]:
        geometry = self.inventory.geometry
        values = self.inventory.values
        has_footprints = geometry is not None and geometry.footprints is not None
        coastline = self.layers.get("coastline")
        has_coast_types = coastline is not None and coastline.attribute is not None
        is_available = {
            SiteInput.LOCATIONS: geometry is not None,
            SiteInput.FOOTPRINTS: has_footprints,
            SiteInput.AREAS: has_footprints or "area" in values,
            SiteInput.VALUES: "value" in values,
            SiteInput.COASTLINE: coastline is not None,
            SiteInput.WATERLINE: "waterline" in self.layers,
            SiteInput.SEAWALLS: "seawalls" in self.layers,
            SiteInput.ELEVATION: self.elevation is not None,
            SiteInput.COAST_TYPE: has_coast_types or self.coast_type is not None,
        }
        return frozenset(name for name, available in is_available.items() if available)

    def can_compute(self, name: str) -> bool:
        required = FEATURES[name].requires
        return bool(required) and self.available_inputs.issuperset(required)

    def get_feature(self, name: str, settings: FeatureSettings) -> pd.Series:
        """The user's column, with its missing values filled by the computed feature."""
        feature = FEATURES[name]
        supplied = self.inventory.values.get(feature.role)
        if supplied is not None and not (supplied.isna().any() and self.can_compute(name)):
            return supplied
        compute = feature.compute
        assert compute is not None, f"{name} has no column, and the site cannot compute it"
        computed = self._cache.get_or_compute(
            (name, [getattr(settings, setting) for setting in feature.setting_names]),
            lambda: pd.Series(compute(self, settings)),
        )
        if supplied is None:
            return computed
        return supplied.astype(object).fillna(computed).astype(computed.dtype.name)

    @cached_property
    def area_m2(self) -> np.ndarray:
        """Each building's footprint area, divided equally among rows joined to one footprint."""
        area = self.get_feature("FA", FeatureSettings()).to_numpy()
        return area * np.nan_to_num(self.inventory.values.get("footprint_fraction", 1.0), nan=1.0)

    @property
    def coast_segments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each centroid, and the nearest point on the coastline."""
        return self.geometry.xy_m, self.find_nearest_points("coastline")[0]

    def _project_layer(self, layer_name: str) -> tuple[np.ndarray, np.ndarray]:
        layer = self.layers[layer_name]
        return self._cache.get_or_compute(
            layer_name, lambda: self.geometry.plane.project_layer(layer.shapes, layer.crs)
        )

    def get_layer_shapes_m(self, layer_name: str) -> np.ndarray:
        """The layer's shapes in the metric plane, clipped to each cluster's window."""
        return self._project_layer(layer_name)[0]

    def get_layer_attribute(self, layer_name: str) -> np.ndarray:
        """The attribute of each shape of `get_layer_shapes_m`."""
        return np.asarray(self.layers[layer_name].attribute)[self._project_layer(layer_name)[1]]

    def check_layer_extents(self) -> None:
        for layer_name, layer in self.layers.items():
            shapes_m = self.get_layer_shapes_m(layer_name)
            is_shore = layer_name in ("coastline", "waterline")
            check_layer_coverage(layer.name, shapes_m, self.geometry, self.zones, is_shore)

    def find_nearest_points(self, layer_name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return each centroid's nearest point on the layer, and the index of that line.

        They are NaN and -1 for a building with no location, or with no line within its margin.
        """

        def find_points() -> tuple[np.ndarray, np.ndarray]:
            xy_m, plane = self.geometry.xy_m, self.geometry.plane
            points, line_indices = find_nearest_on_lines(xy_m, self.get_layer_shapes_m(layer_name))
            # A point beyond the margin can be in the window of another cluster.
            is_in_range = np.hypot(*(points - xy_m).T) < plane.margins_m[plane.cluster_indices]
            points[~is_in_range], line_indices[~is_in_range] = np.nan, -1
            return points, line_indices

        return self._cache.get_or_compute(("nearest", layer_name), find_points)

    def assign_coast_types(self) -> pd.Categorical:
        coast_types = pd.Series(self.coast_type, index=range(len(self)), dtype="str")
        coastline = self.layers.get("coastline")
        if coastline and coastline.attribute is not None and self.inventory.geometry:
            line_types = pd.Series(self.get_layer_attribute("coastline"), dtype="str")
            nearest_types = line_types.reindex(self.find_nearest_points("coastline")[1])
            coast_types = nearest_types.reset_index(drop=True).fillna(coast_types)
        return pd.Categorical(coast_types)

    @cached_property
    def zones(self) -> pd.Series:
        return self.get_labels("zone")

    @cached_property
    def districts(self) -> pd.Series:
        """From a district layer, else the district column, else the zone."""
        if "districts" not in self.layers:
            return self.get_labels("district" if "district" in self.inventory.values else "zone")
        centroid_tree = shapely.STRtree(shapely.points(np.nan_to_num(self.geometry.xy_m, nan=1e9)))
        district_indices, building_indices = centroid_tree.query(
            self.get_layer_shapes_m("districts"), predicate="intersects"
        )
        names = pd.Categorical(self.layers["districts"].attribute)
        shape_codes = names.codes[self._project_layer("districts")[1]]
        codes = np.full(len(self), -1)
        # Reversed, so that the first of overlapping districts takes precedence.
        codes[building_indices[::-1]] = shape_codes[district_indices[::-1]]
        return pd.Series(pd.Categorical.from_codes(codes, names.categories))

    def get_labels(self, role: str) -> pd.Series:
        """The categories of a text role; all missing where the file has no such column."""
        if role in self.inventory.values:
            return self.inventory.values[role]
        return pd.Series(
            pd.Categorical.from_codes(np.full(len(self), -1), pd.Index([], dtype="str"))
        )

    def get_group_labels(self, role: str) -> pd.Series:
        check_choice(role, GROUP_ROLES, "role")
        return self.districts if role == "district" else self.get_labels(role)

    def match_groups(self, groups: Mapping[str, Sequence[str]]) -> np.ndarray:
        """Return the mask of buildings that match a listed label for every role in `groups`."""
        is_match = np.ones(len(self), dtype=bool)
        for role, names in groups.items():
            if names:
                is_match &= self.get_group_labels(role).isin(names).to_numpy()
        return is_match

    def select_rows(self, rows: np.ndarray) -> SiteFeatures:
        """Return the site with only `rows`. Features that use neighbors are recomputed."""
        elevation = self.elevation and self.elevation.select_rows(rows)
        return replace(self, inventory=self.inventory.select_rows(rows), elevation=elevation)
