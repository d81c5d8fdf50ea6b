"""Ordered damage scales, and explicit mappings between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import N_, _, format_list
from tsunami_core.schema import limits


@dataclass(frozen=True)
class DamageScale:
    """Damage states in increasing order of damage. Scales are equal if their states are."""

    states: tuple[str, ...]

    def __post_init__(self) -> None:
        has_duplicates = len(set(self.states)) < len(self.states)
        if not 2 <= len(self.states) <= limits.MAX_STATES or has_duplicates:
            raise InputError(
                _(
                    "A damage scale needs 2 to {most} different states, but these are: {states}. "
                    "Check the damage column, or list the states from least to most damage.",
                    most=limits.MAX_STATES,
                    states=format_list(self.states),
                ),
                "states",
                value=self.states,
            )

    def __len__(self) -> int:
        return len(self.states)

    @property
    def labels(self) -> list[str]:
        return [_(state) if state in _TRANSLATED_STATES else state for state in self.states]

    def check_threshold(self, state: int) -> None:
        """Raise an `InputError` unless `state` is the index of a state after the first."""
        if not (isinstance(state, Integral) and 1 <= state < len(self)):
            choices = [str(index) for index in range(1, len(self))]
            raise InputError(
                _(
                    "The state to count from must be 1 to {last}, not {state}.",
                    last=len(self) - 1,
                    state=repr(state),
                ),
                "state",
                value=state,
                choices=choices,
            )

    def at_least(self, state: int) -> str:
        """Return a translated label for the states from index `state` upwards.

        >>> MLIT.at_least(5), MLIT.at_least(2)
        ('collapsed or washed away', 'moderate or worse')
        """
        self.check_threshold(state)
        if (self, state) == (MLIT, 4):  # a separate message, since it has an official term
            return _("complete or worse")
        labels = self.labels[state:]
        if labels[0].isdigit():  # a bare number would read as a count
            labels[0] = _("state {number}", number=labels[0])
        if len(labels) == 2 and not any(" or " in s for s in self.states[state:]):
            return _("{first} or {second}", first=labels[0], second=labels[1])
        return labels[0] if len(labels) == 1 else _("{state} or worse", state=labels[0])

    @property
    def headline_state(self) -> int:
        """The lowest state in the headline total: collapsed for MLIT, else the worst state."""
        return 5 if self == MLIT else len(self) - 1


MLIT = DamageScale(
    (
        N_("no damage"),
        N_("minor"),
        N_("moderate"),
        N_("major"),
        N_("complete"),
        N_("collapsed"),
        N_("washed away"),
    )
)
BINARY = DamageScale((N_("still standing"), N_("collapsed or washed away")))
THREE_CLASSES = DamageScale(
    (N_("none or minor"), N_("moderate to complete"), "collapsed or washed away")
)
_TRANSLATED_STATES = {
    *MLIT.states,
    *BINARY.states,
    *THREE_CLASSES.states,
    *(N_("light"), N_("severe"), N_("collapse"), N_("extensive")),
    *(N_("destroyed"), N_("not destroyed")),
}


@dataclass(frozen=True)
class ScaleMapping:
    """An order-preserving map from the states of `source` to those of `target`."""

    source: DamageScale
    target: DamageScale
    to: tuple[int, ...]  # the target index of each source state

    def __post_init__(self) -> None:
        is_in_range = all(0 <= state < len(self.target) for state in self.to)
        if len(self.to) != len(self.source) or not is_in_range or sorted(self.to) != list(self.to):
            raise InputError(
                _(
                    "A mapping must send each of {states} to one class, and worse damage may "
                    "never go to a milder class.",
                    states=format_list(self.source.labels),
                )
            )

    @classmethod
    def make_identity(cls, scale: DamageScale) -> ScaleMapping:
        return cls(scale, scale, tuple(range(len(scale))))

    @classmethod
    def merge_states(cls, scale: DamageScale, to: tuple[int, ...]) -> ScaleMapping:
        """Merge adjacent states into classes, each named after its first and last state.

        >>> ScaleMapping.merge_states(DamageScale(("a", "b", "c")), (0, 0, 1)).target.states
        ('a – b', 'c')
        """
        if builtin := next((m for m in _BUILTIN_MAPPINGS if (m.source, m.to) == (scale, to)), None):
            return builtin
        groups = [
            [state for state, index in zip(scale.states, to, strict=False) if index == class_index]
            for class_index in sorted(set(to))
        ]
        names = (" – ".join(dict.fromkeys(group[:1] + group[-1:])) for group in groups)
        return cls(scale, DamageScale(tuple(names)), to)

    def compose_with(self, next_mapping: ScaleMapping) -> ScaleMapping:
        return ScaleMapping(
            self.source, next_mapping.target, tuple(next_mapping.to[k] for k in self.to)
        )

    def map_states(self, codes: np.ndarray) -> np.ndarray:
        """Map state indices to `target`. The missing-value code -1 is preserved."""
        return np.array([*self.to, -1])[codes]

    def map_probabilities(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities @ np.eye(len(self.target))[list(self.to)]


# The regroupings of Vescovo et al. 2023.
_BUILTIN_MAPPINGS = (
    ScaleMapping(MLIT, BINARY, (0, 0, 0, 0, 0, 1, 1)),
    ScaleMapping(MLIT, THREE_CLASSES, (0, 0, 1, 1, 1, 2, 2)),
    ScaleMapping(THREE_CLASSES, BINARY, (0, 0, 1)),
)


def find_mapping(
    source: DamageScale, target: DamageScale, user_mappings: Sequence[ScaleMapping] = ()
) -> ScaleMapping | None:
    """Find a mapping in `user_mappings` or the built-in ones, or a composition of two.

    Return None otherwise: a mapping is never inferred from the state names.
    """
    if source == target:
        return ScaleMapping.make_identity(source)
    candidates = [*user_mappings, *_BUILTIN_MAPPINGS]
    first_steps = [m for m in candidates if m.source == source]
    direct = (m for m in first_steps if m.target == target)
    chained = (
        first.compose_with(second)
        for first in first_steps
        for second in candidates
        if (second.source, second.target) == (first.target, target)
    )
    return next(direct, None) or next(chained, None)


def require_mapping(
    source: DamageScale, target: DamageScale, user_mappings: Sequence[ScaleMapping], name: str
) -> ScaleMapping:
    if mapping := find_mapping(source, target, user_mappings):
        return mapping
    raise InputError(
        _(
            "{name} uses the states {source}, not {target}. State how the two scales correspond.",
            name=name,
            source=format_list(source.labels),
            target=format_list(target.labels),
        ),
        *([Remedy("states", value="mlit-0-6")] if source == MLIT else []),
        "mappings",
    )


def match_states(
    source: DamageScale, target: DamageScale, user_mappings: Sequence[ScaleMapping] = ()
) -> dict[int, int]:
    """Map each `source` state to the `target` state with the same exceedance event, if any.

    >>> match_states(MLIT, BINARY), match_states(THREE_CLASSES, MLIT)
    ({5: 1}, {1: 2, 2: 5})
    """
    if mapping := find_mapping(source, target, user_mappings):
        return {
            k: mapping.to[k] for k in range(1, len(source)) if mapping.to[k] > mapping.to[k - 1]
        }
    if find_mapping(target, source, user_mappings):
        return {
            source_state: target_state
            for target_state, source_state in match_states(target, source, user_mappings).items()
        }
    return {}


def to_exceedance(probabilities: np.ndarray) -> np.ndarray:
    """P(state ≥ k) for k = 1, 2, … from the probability of each state.

    >>> to_exceedance(np.array([[0.5, 0.25, 0.25]])).tolist()
    [[0.5, 0.25]]
    """
    return np.minimum(np.cumsum(probabilities[..., :0:-1], axis=-1)[..., ::-1], 1.0)


def to_state_probabilities(exceedance: np.ndarray) -> np.ndarray:
    """Invert `to_exceedance`. Where curves cross, each is capped at the previous state's."""
    result = np.empty((exceedance.shape[1] + 1, len(exceedance)))
    previous = np.ones(len(exceedance))
    for state, curve in enumerate(exceedance.T):
        capped = np.minimum(previous, curve)
        result[state] = previous - capped
        previous = capped
    result[-1] = previous
    return result.T
