"""What-if changes to the depth or the inventory, with all dependent features recomputed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tsunami_core.errors import InputError, check_choice
from tsunami_core.features.registry import DEPTH_EXPONENTS, FEATURES, get_lazy_feature_label
from tsunami_core.features.scenario import CLASS_COLUMNS
from tsunami_core.features.site import GROUP_ROLES, SiteFeatures
from tsunami_core.i18n.messages import N_, LazyText, _, format_list, lazy_gettext
from tsunami_core.impact.rebuilding import has_structure, rebuild_structures, resolve_structure
from tsunami_core.impact.structure_order import find_contradicted_states
from tsunami_core.prediction.model_frame import build_model_frame
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.schema.intensity import DEPTH
from tsunami_core.training.feature_selection import get_monotonic_constraints, is_predictive_of

ORDER_REASON = lazy_gettext(
    "This model makes RC or steel more fragile than wood for these buildings, which goes against "
    "the order of structures, so it cannot judge the rebuild."
)
_UNCOVERED_NOTE = N_(
    "Flooded buildings in the group that these curves have no class for, so their rebuild cannot "
    "be judged: {count}."
)
_MIN_FLOOD_DEPTH_M = 1e-6


@dataclass(frozen=True)
class Intervention:
    """A what-if change, for `Project.change` and `Study.evaluate_intervention`.

    Parameters
    ----------
    depth_factor
        Multiplies the depth at the group's flooded buildings. Above 0 and at most 10.
    depth_added_m
        Is added to that depth after `depth_factor`. From -30 to 30. Dry buildings stay dry.
    group
        The buildings that all the changes apply to: a tuple of labels for any of "district",
        "zone", "structure" and "use". A building must match every role. By default, all buildings.
    rebuild_as
        The new structure class of the group, or a Hazus type such as "C2". Under a model without
        Hazus types, a type means its class.
    remove
        Whether to remove the group. It takes precedence over the other changes.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> change = Intervention(group={"structure": ("wood",)}, rebuild_as="RC")
    >>> study = open_study(DATA / "templates" / "buildings.csv").changed(change=change)
    >>> result, before, after = study.evaluate_intervention()
    >>> after.prediction.expected(5) < before.prediction.expected(5)
    True
    >>> Intervention(group={"floors": ("1",)}, remove=True)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    tsunami_core.errors.InputError: 'floors' is not valid for group. Use one of: district, ...
    """

    depth_factor: float = 1.0
    depth_added_m: float = 0.0
    group: dict[str, tuple[str, ...]] = field(default_factory=dict)
    rebuild_as: str | None = None
    remove: bool = False

    def __post_init__(self) -> None:
        # `apply_intervention` checks `rebuild_as` and the labels: the valid values depend on the
        # model and the inventory, and a stored project must open even if they are outdated.
        for role, names in self.group.items():
            check_choice(role, GROUP_ROLES, "group")
            if isinstance(names, str):
                raise InputError(
                    _(
                        "group['{role}'] is a string, but a tuple is expected: ('{name}',).",
                        role=role,
                        name=names,
                    ),
                    "group",
                    value=names,
                    choices=[names],
                )
        if not (0 < self.depth_factor <= 10 and abs(self.depth_added_m) <= 30):
            raise InputError(
                _("The depth can be scaled by up to 10 times, and moved by up to 30 m.")
            )

    @property
    def changes_depth(self) -> bool:
        return (self.depth_factor, self.depth_added_m) != (1, 0)

    @property
    def is_active(self) -> bool:
        return self.changes_depth or self.remove or self.rebuild_as is not None


@dataclass(frozen=True, eq=False)
class InterventionResult:
    after: Prediction | None  # None if the model cannot evaluate the change; `notes` says why
    remaining_rows: np.ndarray  # the original row of each remaining building
    changed_count: int  # buildings rebuilt or removed
    notes: tuple[LazyText, ...]
    # The states for which `after` is invalid; see `ORDER_REASON`. If the scale's headline state
    # is one of them, `after` is None.
    contradicted_states: tuple[int, ...] = ()
    is_lower_bound: bool = False  # a depth rises, and the dry buildings it would reach stay dry


def apply_intervention(before: Prediction, change: Intervention) -> InterventionResult:
    model, features = before.model, before.scenario_features
    structure = None if change.rebuild_as is None else resolve_structure(model, change.rebuild_as)
    is_selected = _select_group(features.site, change)
    if change.remove:
        return _remove_group(before, change, is_selected)

    site, is_rebuilt = features.site, np.zeros(len(features), dtype=bool)
    if structure:
        # A building that is counted only after the rebuild would look like added damage.
        is_comparable = is_selected & ~before.is_uncovered
        site, is_rebuilt = rebuild_structures(site, is_comparable, structure)
    result = InterventionResult(None, np.arange(len(features)), int(is_rebuilt.sum()), ())
    reason = (
        _describe_missing_input(before, change, structure)
        or _describe_survey_dependency(before)
        or _describe_file_dependency(before, change)
    )
    if reason:
        return replace(result, notes=(reason,))

    if change.changes_depth:
        depth_m = features.intensities[DEPTH].values
        is_changed = is_selected & (depth_m > 0)
        features = features.with_depth(np.where(is_changed, _map_depth(depth_m, change), depth_m))
        after = predict_damage(model, features, before.assumptions)
        is_lower_bound = _raises_depth(depth_m[is_selected], change)
    else:
        after, is_lower_bound = before, False
    notes = tuple(_iterate_caveats(before, change))
    result = replace(result, after=after, notes=notes, is_lower_bound=is_lower_bound)
    if not structure:
        return result
    return _add_rebuild(result, site, is_selected, is_rebuilt, structure=structure)


def _add_rebuild(
    result: InterventionResult,
    rebuilt_site: SiteFeatures,
    is_selected: np.ndarray,
    is_rebuilt: np.ndarray,
    structure: str,
) -> InterventionResult:
    """Add the rebuild to `result`, which has the new depths and the old structures."""
    baseline, notes = result.after, result.notes
    assert baseline is not None
    if uncovered_count := int((is_selected & baseline.is_uncovered).sum()):
        note = LazyText(_UNCOVERED_NOTE, {"count": uncovered_count})
        if not is_selected[baseline.wet_rows].any():
            return replace(result, after=None, notes=(note,))
        notes = (note, *notes)
    frame = _build_rebuilt_frame(baseline, rebuilt_site, is_rebuilt)
    if reason := _describe_missing_curve(baseline, frame, structure):
        return replace(result, after=None, notes=(reason,))
    states = find_contradicted_states(baseline, frame, structure) if len(frame) else ()
    if baseline.scale.headline_state in states:
        return replace(result, after=None, notes=(ORDER_REASON,), contradicted_states=states)
    features = replace(baseline.scenario_features, site=rebuilt_site)
    assumptions = baseline.assumptions.drop_unused_mixes(rebuilt_site)
    after = predict_damage(baseline.model, features, assumptions)
    return replace(result, after=after, notes=notes, contradicted_states=states)


def list_group_names(site: SiteFeatures, role: str) -> list[str]:
    """The labels of `role` that at least one building has."""
    counts = site.get_group_labels(role).value_counts(sort=False)
    return counts.index[counts > 0].tolist()


def _select_group(site: SiteFeatures, change: Intervention) -> np.ndarray:
    for role, names in change.group.items():
        labels = list_group_names(site, role)
        for name in names:
            if name not in labels:
                raise InputError(
                    _(
                        "No building has the {role} '{name}'. Use one of: {choices}.",
                        role=role,
                        name=name,
                        choices=format_list(labels, 60),
                    ),
                    "group",
                    value=name,
                    choices=labels,
                )
    is_selected = site.match_groups(change.group)
    if change.is_active and not is_selected.any():
        raise InputError(_("No building is in the chosen group."), "group", value=change.group)
    return is_selected


def _remove_group(
    before: Prediction, change: Intervention, is_selected: np.ndarray
) -> InterventionResult:
    if is_selected.all():
        raise InputError(_("That would remove every building. Choose a smaller group."), "group")
    remaining_rows = np.flatnonzero(~is_selected)
    removed_count = int(is_selected.sum())
    if reason := _describe_survey_dependency(before):
        return InterventionResult(None, remaining_rows, removed_count, (reason,))
    features = before.scenario_features.select_rows(remaining_rows)
    assumptions = before.assumptions.drop_unused_mixes(features.site)
    after = predict_damage(before.model, features, assumptions)
    caveats = tuple(_iterate_caveats(before, change))
    return InterventionResult(after, remaining_rows, removed_count, caveats)


def _map_depth(depth_m: np.ndarray, change: Intervention) -> np.ndarray:
    return np.maximum(depth_m * change.depth_factor + change.depth_added_m, 0)


def _raises_depth(depth_m: np.ndarray, change: Intervention) -> bool:
    """Whether `change` raises any of `depth_m`. A dry building counts as just flooded."""
    depth_m = np.maximum(depth_m, _MIN_FLOOD_DEPTH_M)
    return bool((_map_depth(depth_m, change) > depth_m).any())


def _build_rebuilt_frame(
    baseline: Prediction, rebuilt_site: SiteFeatures, is_rebuilt: np.ndarray
) -> pd.DataFrame:
    """The flooded, rebuilt rows of `baseline.frame`, with only the structure replaced."""
    frame = baseline.frame.assign(
        BS=rebuilt_site.get_labels("structure"),
        structure_text=rebuilt_site.get_labels("structure_text"),
    )
    return frame.iloc[baseline.wet_rows[is_rebuilt[baseline.wet_rows]]]


def _describe_missing_input(
    before: Prediction, change: Intervention, structure: str | None
) -> LazyText | None:
    """A message if the model lacks the feature or the `structure` that `change` sets."""
    model, scenario_features = before.model, before.scenario_features
    if change.changes_depth and not (
        scenario_features.has_feature(DEPTH) and DEPTH_EXPONENTS.keys() & set(model.part.inputs)
    ):
        return lazy_gettext("This model cannot see the change, because it does not use depth.")
    if structure:
        if "BS" not in model.inputs:
            return lazy_gettext(
                "This model cannot see the change, because it does not use structure."
            )
        if not has_structure(model, structure):
            return lazy_gettext(
                "This model cannot see the change, because it knows no buildings of class "
                "'{name}'.",
                name=LazyText(structure),
            )
    return None


def _describe_missing_curve(
    before: Prediction, rebuilt_frame: pd.DataFrame, structure: str
) -> LazyText | None:
    """A message if a rebuilt building matches no curve. The fallback class would hide that."""
    curves = before.model.curves
    if curves is None or (curves.get_class_indices(rebuilt_frame) >= 0).all():
        return None
    if curves.is_hazus:
        return lazy_gettext(
            "Hazus needs the storeys and the design level of each building that is rebuilt as "
            "'{name}', and some lack them. Add them to the buildings file.",
            name=structure,
        )
    return lazy_gettext(
        "These curves have no class for '{name}', so they cannot judge the change.",
        name=LazyText(structure),
    )


def _describe_survey_dependency(before: Prediction) -> LazyText | None:
    """A message if `before` depends on observed damage.

    Observations cannot be recomputed, and dropping them would look like an effect of the change.
    """
    if before.is_inspected is not None:
        return lazy_gettext(
            "Inspections tell of the town and the wave as they were. Turn them off to try a change."
        )
    model, scenario_features = before.model, before.scenario_features
    if "NDIArea" in model.inputs and model.settings.debris == "observed":
        predicted = build_model_frame(model, scenario_features)["NDIArea"]
        if not np.allclose(predicted, before.frame["NDIArea"], equal_nan=True):
            return lazy_gettext(
                "This model reads debris from the observed damage, which cannot follow a change. "
                "Choose a model with predicted debris."
            )
    return None


def _describe_file_dependency(before: Prediction, change: Intervention) -> LazyText | None:
    """A message if a model input is read from the file but should vary with `change`."""
    inputs, scenario_features = before.model.inputs, before.scenario_features
    user_columns = before.frame[
        [name for name in inputs if name not in (*FEATURES, *CLASS_COLUMNS)]
    ]
    if change.changes_depth:
        depth_m = scenario_features.intensities[DEPTH].values
        wet_frame = user_columns.assign(**{DEPTH: depth_m})[depth_m > 0]
        constraints = get_monotonic_constraints(wet_frame, DEPTH)
        supplied = [
            name
            for name in ("NDIArea", "vc")
            if name in inputs and scenario_features.is_supplied(name)
        ]
        if depth_dependent := supplied + [name for name in user_columns if name in constraints]:
            return lazy_gettext(
                "'{feature}' comes from the file, so it cannot follow another depth. Choose a "
                "model without it.",
                feature=get_lazy_feature_label(depth_dependent[0]),
            )
    if change.rebuild_as:
        structure = scenario_features.site.get_labels("structure")
        for name in user_columns:
            column = user_columns[name]
            if is_predictive_of(column, structure) or is_predictive_of(structure, column):
                return lazy_gettext(
                    "'{feature}' comes from the file and goes with the structure, so it would "
                    "hide the effect of rebuilding. Choose a model without it.",
                    feature=name,
                )
    return None


def _iterate_caveats(before: Prediction, change: Intervention) -> Iterator[LazyText]:
    """Yield a message for each effect of `change` that the result omits."""
    if change.changes_depth and change.remove:
        yield lazy_gettext("The depth change has no effect, because its group is removed.")
    elif change.changes_depth and "vsim" in before.model.inputs:
        yield lazy_gettext("The simulated velocity does not change with the depth.")
    neighbor_features = [
        name
        for name, feature in FEATURES.items()
        if feature.uses_neighbors and name in before.model.inputs
    ]
    if change.remove and not neighbor_features:
        yield lazy_gettext(
            "This model does not look at neighbours, so it cannot see any shelter or debris "
            "that the removed buildings gave."
        )
    for name in neighbor_features:
        is_affected = change.remove or (name == "NDIArea" and change.rebuild_as)
        if is_affected and name in before.scenario_features.site.inventory.values:
            yield lazy_gettext(
                "'{feature}' comes from the file, so it could not be worked out again.",
                feature=LazyText(FEATURES[name].label),
            )
