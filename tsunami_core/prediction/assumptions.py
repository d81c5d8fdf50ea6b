"""User settings for missing structure classes and for assigning one state to each building."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from tsunami_core.errors import InputError, check_choice
from tsunami_core.features.site import SiteFeatures
from tsunami_core.i18n.messages import N_, _, format_list
from tsunami_core.models.encoding import get_category_indices
from tsunami_core.schema.taxonomy import DESIGN_LEVELS, STRUCTURES

Assignment = Literal["most-probable", "method-1", "method-2"]
ASSIGNMENTS: dict[Assignment, str] = {
    "most-probable": N_("Most probable state"),
    "method-1": N_("Method 1: worst states nearest the coast"),
    "method-2": N_("Method 2: drawn at random"),
}
MixScope = Literal["town", "use", "district"]  # in ascending order of precedence


@dataclass(frozen=True)
class StructureMix:
    """The assumed fractions of the structure classes among buildings of unknown structure.

    Such a building gets the weighted mean of its probabilities under each class.

    Parameters
    ----------
    shares
        The fractions of "wood", "masonry", "steel" and "RC". They must sum to 1.
    by
        The scope: "town" (all buildings), "use" or "district". Where scopes overlap, "district"
        takes precedence over "use", and "use" over "town".
    value
        The name of the use or district. Ignored if `by` is "town".

    Examples
    --------
    >>> StructureMix({"wood": 0.7, "RC": 0.3}, by="use", value="shop")
    StructureMix(shares={'wood': 0.7, 'RC': 0.3}, by='use', value='shop')
    >>> StructureMix({"wood": 1.0}, by="zone")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    tsunami_core.errors.InputError: 'zone' is not valid for by. Use one of: town, use...district.
    """

    shares: dict[str, float]
    by: MixScope = "town"
    value: str = ""

    def __post_init__(self) -> None:
        check_choice(self.by, get_args(MixScope), "by")
        fractions = self.shares.values()
        if not (
            set(self.shares) <= set(STRUCTURES)
            and all(fraction >= 0 for fraction in fractions)
            and abs(sum(fractions) - 1) < 1e-6
        ):
            raise InputError(
                _(
                    "A structure mix needs shares of {classes} that add up to 100%.",
                    classes=format_list(STRUCTURES),
                ),
                "mixes",
                value=self.shares,
            )


@dataclass(frozen=True)
class Assumptions:
    """How a prediction treats missing structure classes and assigns one state to each building.

    Parameters
    ----------
    mixes
        The structure mixes for buildings of unknown structure.
    fallback_class
        The curve class for buildings that a curve set has no class for. With None, their status
        is unknown.
    assign
        How `Prediction.states` is chosen: "most-probable", "method-1" (the worst states nearest
        the coast) or "method-2" (sampled), as in Vescovo et al. 2023. It does not affect totals.
    seed
        The seed for "method-2" and for the simulated ranges.
    design_level
        The Hazus design level of buildings that have none: "PC", "LC", "MC" or "HC".

    Examples
    --------
    >>> import pandas as pd
    >>> from tsunami_core import open_study
    >>> study = open_study(pd.DataFrame({"depth_m": [2.0, 2.0], "structure": ["RC", None]}))
    >>> assumptions = Assumptions(mixes=(StructureMix({"wood": 0.7, "RC": 0.3}),))
    >>> study.changed(assumptions=assumptions).prediction().is_assumed.tolist()
    [False, True]
    """

    mixes: tuple[StructureMix, ...] = ()
    fallback_class: str | None = None
    assign: Assignment = "most-probable"
    seed: int = 0
    design_level: str | None = None

    def __post_init__(self) -> None:
        if self.design_level is not None:
            check_choice(self.design_level, DESIGN_LEVELS, "design_level")
        check_choice(self.assign, ASSIGNMENTS, "assign")

    def drop_unused_mixes(self, site: SiteFeatures) -> Assumptions:
        """A copy without the mixes whose use or district has no building in `site`."""
        return replace(
            self, mixes=tuple(mix for mix in self.mixes if _match_scope(site, mix).any())
        )


def get_mix_indices(site: SiteFeatures, mixes: tuple[StructureMix, ...]) -> np.ndarray:
    """Each building's index into `mixes`, or -1. See `StructureMix` for the precedence."""
    mix_indices = np.full(len(site), -1, dtype=np.int16)
    for scope in get_args(MixScope):
        for index, mix in enumerate(mixes):
            if mix.by == scope:
                mix_indices[_require_scope(site, mix)] = index
    return mix_indices


def _match_scope(site: SiteFeatures, mix: StructureMix) -> np.ndarray:
    """The mask of the buildings that `mix.by` and `mix.value` select."""
    if mix.by == "town":
        return np.ones(len(site), dtype=bool)
    return get_category_indices(site.get_group_labels(mix.by), (mix.value,)) == 0


def _require_scope(site: SiteFeatures, mix: StructureMix) -> np.ndarray:
    """Like `_match_scope`, but raise an `InputError` if no building matches."""
    is_in_scope = _match_scope(site, mix)
    if not is_in_scope.any():
        names = list(site.get_group_labels(mix.by).cat.categories)
        raise InputError(
            _(
                "A structure mix is given for '{name}', but no building has that. There are: "
                "{all}.",
                name=mix.value,
                all=format_list(names),
            ),
            "mixes",
            value=mix.value,
            choices=names,
        )
    return is_in_scope
