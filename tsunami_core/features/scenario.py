"""Features and intensity measures of each building for one scenario."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from hashlib import sha256

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, Remedy
from tsunami_core.features.feature import Feature, FeatureSettings, SiteInput
from tsunami_core.features.registry import FEATURES
from tsunami_core.features.scorzini import estimate_velocity
from tsunami_core.features.site import SiteFeatures
from tsunami_core.hazard.sample import LayerSample
from tsunami_core.i18n.messages import N_, Paragraph, _, format_list, lazy_gettext
from tsunami_core.schema import cells
from tsunami_core.schema.intensity import (
    DEPTH,
    EXTENT,
    EXTENT_LAYER,
    FULL_EXTENT,
    HAZARD_LAYERS,
    INTENSITIES,
)
from tsunami_core.schema.vocabulary import normalize_text


class Status(IntEnum):
    WET = 0
    DRY = 1
    UNKNOWN = 2
    OUTSIDE = 3


STATUS_NAMES = ("wet", "dry", "unknown", "outside")
STATUS_LABELS = (N_("Flooded"), N_("Not flooded"), N_("Unknown"), N_("Outside the map"))
# Columns that select the building class in a curve set. They are not training features.
CLASS_COLUMNS = ("structure_text", "design_level")
_INPUT_REMEDIES = {
    SiteInput.LOCATIONS: Remedy("columns", "x"),
    SiteInput.FOOTPRINTS: Remedy("footprints"),
    SiteInput.AREAS: Remedy("columns", "area"),
    SiteInput.VALUES: Remedy("columns", "value"),
    SiteInput.COASTLINE: Remedy("coastline"),
    SiteInput.WATERLINE: Remedy("waterline"),
    SiteInput.SEAWALLS: Remedy("seawalls"),
    SiteInput.ELEVATION: Remedy("elevation"),
    SiteInput.COAST_TYPE: Remedy("coast_type"),
}


@dataclass(frozen=True, eq=False)
class ScenarioFeatures:
    site: SiteFeatures
    # By symbol: hMLIT, hsim, vsim, flux, and `EXTENT` if there are depths or a flood outline.
    intensities: dict[str, LayerSample]
    is_surveyed_event: bool = True  # whether supplied vc and NDIArea columns apply to this scenario
    is_flux_upper_bound: bool = False
    notes: tuple[Paragraph, ...] = ()  # how each hazard layer was read
    # Identifies each intensity measure's values, also after an intervention removes buildings.
    event_digests: dict[str, str] = field(default_factory=dict)
    # By feature name, a call that raises the `InputError` of a column that could not be read.
    deferred_errors: dict[str, Callable[[], object]] = field(default_factory=dict)
    _user_column_cache: dict[tuple[str, bool], pd.Series] = field(
        default_factory=dict, init=False, repr=False
    )
    _is_numeric_by_header: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.site)

    @property
    def synthetic(self) -> bool:
        return self.site.inventory.synthetic or any(s.synthetic for s in self.intensities.values())

    @property
    def default_intensity(self) -> str:
        """The symbol that says which buildings are flooded, where no model prescribes one."""
        for name in (DEPTH, EXTENT, *INTENSITIES):
            if name in self.intensities:
                return name
        for raise_error in self.deferred_errors.values():
            raise_error()
        raise self._make_extent_error()

    @property
    def has_only_extent(self) -> bool:
        """Whether the flooded buildings are known, but not their depths."""
        return EXTENT in self.intensities and DEPTH not in self.intensities

    def _make_extent_error(self) -> InputError:
        return InputError(
            _(
                "There are no water depths and no flood outline. Add a hazard map or an outline, "
                "say that every building was in the affected area, or choose the depth column "
                "from: {columns}.",
                columns=format_list(self.site.inventory.table.columns, 40),
            ),
            "depth",
            Remedy("columns", "depth"),
            EXTENT_LAYER,
            Remedy(EXTENT_LAYER, value=FULL_EXTENT),
            value=EXTENT,
        )

    def has_feature(self, name: str) -> bool:
        if name in INTENSITIES or name == EXTENT:
            return name in self.intensities
        if name in ("vc", "NDIArea"):
            is_computable = (
                self.site.can_compute(name) if name == "NDIArea" else self.has_feature(DEPTH)
            )
            return self.is_supplied(name) or is_computable
        if name in FEATURES:
            return self.site.has_feature(name)
        inventory = self.site.inventory
        if name in CLASS_COLUMNS:
            return name in inventory.values
        return name in inventory.table or bool(inventory.find_header(name))

    def is_supplied(self, name: str) -> bool:
        return self.is_surveyed_event and name in self.site.inventory.values

    def require_features(self, names: Iterable[str]) -> None:
        """Raise one `InputError` that names each of `names` that the inputs cannot supply."""
        missing = [name for name in names if not self.has_feature(name)]
        if not missing:
            return
        for name in missing:
            if raise_error := self.deferred_errors.get(DEPTH if name == EXTENT else name):
                raise_error()
        if EXTENT in missing:
            raise self._make_extent_error()
        headers = list(self.site.inventory.table.columns)
        features = [FEATURES[name] for name in missing if name in FEATURES]
        sentences = [_describe_missing_feature(feature, headers) for feature in features]
        if DEPTH in missing and self.has_only_extent:
            sentences.append(
                _(
                    "A flood outline gives no depths. Without them, train a recommended or forest "
                    "model on a survey, or estimate from inspections."
                )
            )
        if columns := [name for name in missing if name not in FEATURES]:
            sentences.append(
                _(
                    "The buildings have no column '{name}'. Their columns are: {columns}.",
                    name="', '".join(columns),
                    columns=format_list(headers, 40),
                )
            )
        remedies = dict.fromkeys(
            remedy for feature in features for remedy in self._list_remedies(feature)
        )
        raise InputError(
            " ".join(sentences), *remedies, value=missing[0], choices=headers if columns else ()
        )

    def _list_remedies(self, feature: Feature) -> list[Remedy]:
        """The first missing input of `feature`, then the column that can replace it."""
        missing = [name for name in feature.requires if name not in self.site.available_inputs]
        remedies = [_INPUT_REMEDIES[name] for name in missing[:1]]
        if feature.symbol in INTENSITIES:
            remedies.append(Remedy(INTENSITIES[feature.symbol].layer))
        if feature.role:
            remedies.append(Remedy("columns", feature.role))
        return remedies

    def resolve_feature_name(self, text: str) -> str:
        """Resolve a symbol, a role or a header to a feature symbol or a user column's header."""
        inventory = self.site.inventory
        symbol_by_role = {feature.role: name for name, feature in FEATURES.items() if feature.role}
        header = inventory.find_header(text)
        role = next((role for role, name in inventory.roles.items() if name == header), None)
        if text == EXTENT:
            raise InputError(_("The flood outline cannot be a feature."), "features", value=text)
        if role == "damage":
            raise InputError(
                _("'{name}' is the damage itself, so it cannot be a feature.", name=text)
            )
        symbol_by_alias = {
            normalize_text(alias): name
            for name in FEATURES
            for alias in (name, FEATURES[name].role or name)
        }
        if text in FEATURES or (header is None and normalize_text(text) in symbol_by_alias):
            return symbol_by_alias[normalize_text(text)]
        return symbol_by_role.get(role or "") or header or inventory.roles.get(text, text)

    def get_feature(
        self, name: str, settings: FeatureSettings, categorical: bool | None = None
    ) -> pd.Series:
        """Return one feature. NDIArea, unless it is supplied, is computed in `prediction`."""
        self.require_features([name])
        values = self.site.inventory.values
        if name in INTENSITIES or name == EXTENT:
            return pd.Series(self.intensities[name].values)
        if name == "vc" and not self.is_supplied(name):
            depth = self.intensities[DEPTH].values
            return pd.Series(estimate_velocity(depth, settings.velocity_coefficient))
        if name in ("vc", "NDIArea", *CLASS_COLUMNS):
            return values[name]
        if name in FEATURES:
            return self.site.get_feature(name, settings)
        return self._get_user_column(name, categorical)

    def _get_user_column(self, name: str, categorical: bool | None) -> pd.Series:
        inventory = self.site.inventory
        header = name if name in inventory.table else str(inventory.find_header(name))
        if header not in self._is_numeric_by_header:
            self._is_numeric_by_header[header] = inventory.is_numeric(header)
        is_numeric = self._is_numeric_by_header[header]
        categorical = not is_numeric if categorical is None else categorical
        if (header, categorical) not in self._user_column_cache:
            if not (categorical or is_numeric) and inventory.table[header].notna().any():
                raise InputError(
                    _("The model needs numbers in column '{name}', which holds text.", name=header)
                )
            self._user_column_cache[header, categorical] = pd.Series(
                cells.parse_labels(inventory.table[header])
                if categorical
                else inventory.parse_numbers(header)
            )
        return self._user_column_cache[header, categorical]

    def build_frame(self, names: Sequence[str], settings: FeatureSettings) -> pd.DataFrame:
        self.require_features(names)
        columns = {name: self.get_feature(name, settings) for name in names}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)), copy=False)

    def get_status(self, intensity: str = DEPTH) -> np.ndarray:
        self.require_features([intensity])
        sample = self.intensities[intensity]
        status = np.full(len(self), Status.UNKNOWN, dtype=np.int8)
        status[sample.values > 0] = Status.WET
        status[sample.values == 0] = Status.DRY
        status[sample.is_outside] = Status.OUTSIDE
        return status

    def with_depth(self, depth_m: np.ndarray) -> ScenarioFeatures:
        """Replace the depth, and scale each other intensity measure by its `depth_exponent`."""
        original = self.intensities[DEPTH]
        ratio = np.divide(
            depth_m, original.values, out=np.ones(len(self)), where=original.values > 0
        )
        intensities = {
            name: replace(sample, values=sample.values * ratio**exponent, bounds=None)
            if name != EXTENT and (exponent := INTENSITIES[name].depth_exponent)
            else sample
            for name, sample in self.intensities.items()
        }
        intensities[DEPTH] = replace(original, values=depth_m, bounds=None)
        intensities[EXTENT] = _derive_extent(intensities[DEPTH], intensities.get(EXTENT))
        return replace(self, intensities=intensities, is_surveyed_event=False, event_digests={})

    def select_rows(self, rows: np.ndarray) -> ScenarioFeatures:
        intensities = {name: sample.select_rows(rows) for name, sample in self.intensities.items()}
        return replace(self, site=self.site.select_rows(rows), intensities=intensities)


def build_scenario_features(
    site: SiteFeatures,
    layers: dict[str, LayerSample] | None = None,
    blank_is_dry: bool = False,
    as_surveyed: bool = False,
    uses_columns: bool = True,
    deferred_errors: Mapping[str, Callable[[], object]] | None = None,
) -> ScenarioFeatures:
    """Combine the hazard `layers` (depth, velocity, flux) with the inventory's intensity columns.

    If there is both a depth layer and a depth column, the layer is a different event, and the
    columns that describe the surveyed event are ignored. With `as_surveyed`, the columns take
    precedence, and the depth layer supplies only the simulated depth, hsim. The columns describe
    one scenario, so `uses_columns` is false for the others. `deferred_errors` is by role; see
    `PeriodColumns`. See `_apply_outline` for the layer "extent".
    """
    layers = layers or {}
    column_samples = {
        name: sample
        for name, measure in INTENSITIES.items()
        if (sample := read_intensity_column(site, measure.role))
    }
    layer_samples = {
        name: layers[role] for name in INTENSITIES if (role := FEATURES[name].role) in layers
    }
    if DEPTH in layer_samples:
        layer_samples["hsim"] = layer_samples[DEPTH]
    has_two_depths = DEPTH in layer_samples and DEPTH in column_samples
    is_other_event = (has_two_depths or not uses_columns) and not as_surveyed
    if is_other_event:
        intensities = layer_samples
    elif as_surveyed:
        intensities = layer_samples | column_samples
    else:
        intensities = column_samples | layer_samples
    for name, fallback in ((DEPTH, "hsim"), ("hsim", DEPTH)):
        if fallback in intensities:
            intensities.setdefault(name, intensities[fallback])
    if EXTENT_LAYER in layers:  # an empty depth column must not displace the outline
        intensities = {n: s for n, s in intensities.items() if not np.isnan(s.values).all()}
    if blank_is_dry:
        intensities = {name: sample.fill_nodata_as_dry() for name, sample in intensities.items()}
    outline = layers.get(EXTENT_LAYER)
    if outline:
        outline = outline.fill_nodata_as_dry() if blank_is_dry else outline
        intensities = _apply_outline(intensities, outline)
    if DEPTH in intensities:
        intensities[EXTENT] = _derive_extent(intensities[DEPTH], outline)
    notes = [sample.notes for sample in layers.values()]
    if has_two_depths and uses_columns:
        source_note = (
            lazy_gettext(
                "The depth column is the observed depth, and the hazard map the simulated one."
            )
            if as_surveyed
            else lazy_gettext("Depth comes from the hazard map, not from the depth column.")
        )
        notes.append((source_note,))
    errors = {HAZARD_LAYERS[role].symbol: call for role, call in (deferred_errors or {}).items()}
    if "vsim" in errors:
        errors.setdefault("flux", errors["vsim"])
    # A flux column that awaits its unit must not be replaced by the bound.
    is_flux_upper_bound = (
        "flux" not in (*intensities, *errors) and DEPTH in intensities and "vsim" in intensities
    )
    if is_flux_upper_bound:
        depth, velocity = intensities[DEPTH], intensities["vsim"]
        flux = compute_flux_upper_bound(depth.values, velocity.values)
        is_outside = (depth.is_outside | velocity.is_outside) & np.isnan(flux)
        intensities["flux"] = replace(depth, values=flux, is_outside=is_outside, bounds=None)
    return ScenarioFeatures(
        site=site,
        intensities=intensities,
        is_surveyed_event=not is_other_event,
        is_flux_upper_bound=is_flux_upper_bound,
        notes=tuple(notes),
        event_digests={name: _hash_sample(site, s) for name, s in intensities.items()},
        deferred_errors=errors,
    )


def _apply_outline(
    intensities: dict[str, LayerSample], outline: LayerSample
) -> dict[str, LayerSample]:
    """Add `outline`. Known values take precedence, and unknown ones outside it become 0."""
    is_dry = outline.values == 0
    return {
        name: sample.fill_as_dry(is_dry & np.isnan(sample.values))
        for name, sample in intensities.items()
    } | {EXTENT: outline}


def _derive_extent(depth: LayerSample, outline: LayerSample | None) -> LayerSample:
    """1 where `depth` is positive and 0 where it is 0. Elsewhere, the value of `outline`."""
    values = np.sign(depth.values)
    if outline:
        values = np.where(np.isnan(values), outline.values, values)
    is_unknown = np.isnan(values)
    return replace(
        depth,
        values=values,
        is_outside=depth.is_outside & is_unknown,
        is_nodata=depth.is_nodata & is_unknown,
        bounds=None,
        synthetic=depth.synthetic or bool(outline and outline.synthetic),
    )


def _describe_missing_feature(feature: Feature, headers: list[str]) -> str:
    if feature.symbol == DEPTH:
        return _(
            "There are no water depths. Add a hazard map, or choose the depth column "
            "from: {columns}.",
            columns=format_list(headers, 40),
        )
    return _(
        "'{feature}' ({symbol}) needs {input}.",
        feature=_(feature.label),
        symbol=feature.symbol,
        input=_(feature.needs),
    )


def _hash_sample(site: SiteFeatures, sample: LayerSample) -> str:
    """The formula is stored in `Origin.event_digest`. Rounding absorbs platform differences."""
    values = np.nan_to_num(sample.values[:: len(site) // 10_000 + 1]).astype(float).round(3) + 0.0
    return sha256(site.inventory.digest.encode() + values.astype("<f8").tobytes()).hexdigest()


def read_intensity_column(site: SiteFeatures, key: str) -> LayerSample | None:
    """`key` is a role or a `PeriodHeader.key`. Return None if the inventory lacks it."""
    values = site.inventory.values
    if key not in values:
        return None
    sample = LayerSample.from_values(
        values[key].to_numpy(), (values[f"{key}_rejected"] == 0).to_numpy()
    )
    if f"{key}_low" in values:
        low, high = (
            values[f"{key}_{end}"].fillna(values[key]).to_numpy() for end in ("low", "high")
        )
        return replace(sample, bounds=(low, high))
    return sample


def compute_flux_upper_bound(depth_m: np.ndarray, velocity_ms: np.ndarray) -> np.ndarray:
    """h·v², an upper bound because the maxima of depth and velocity need not coincide."""
    return np.where(depth_m == 0, 0.0, depth_m * velocity_ms**2)
