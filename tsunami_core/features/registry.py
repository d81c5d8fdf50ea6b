"""The registry of features, by symbol, and their labels and values as text."""

from collections.abc import Sequence

import pandas as pd

from tsunami_core.features import scorzini, surroundings, vescovo
from tsunami_core.features.feature import REPEATS_DEPTH, Feature
from tsunami_core.i18n.messages import LazyText, _
from tsunami_core.schema.intensity import DEPTH_SYMBOLS, EXTENT, EXTENT_LABEL, INTENSITIES
from tsunami_core.schema.taxonomy import USES

_INTENSITY_FEATURES = [
    Feature(
        symbol=measure.symbol,
        label=measure.label,
        needs=measure.needs,
        role=measure.role,
        unit=measure.unit,
        depth_exponent=measure.depth_exponent,
        increases_damage=True,
        exclusion_reason=REPEATS_DEPTH if measure.symbol in DEPTH_SYMBOLS[1:] else "",
    )
    for measure in INTENSITIES.values()
]
# In the column order of the features table, which has vc after vsim.
FEATURES = {
    feature.symbol: feature
    for feature in (
        *_INTENSITY_FEATURES[:3],
        scorzini.ESTIMATED_VELOCITY,
        *_INTENSITY_FEATURES[3:],
        *scorzini.SCORZINI_FEATURES,
        *vescovo.VESCOVO_FEATURES,
        *surroundings.SURROUNDINGS_FEATURES,
    )
}
DEPTH_EXPONENTS = {
    name: feature.depth_exponent for name, feature in FEATURES.items() if feature.depth_exponent
}


def get_feature_label(name: str, with_unit: bool = False) -> str:
    """Return the translated label of a registered feature, or `name` for a user column."""
    if name not in FEATURES:
        return _(EXTENT_LABEL) if name == EXTENT else name
    feature = FEATURES[name]
    return (
        f"{_(feature.label)} ({feature.unit})" if with_unit and feature.unit else _(feature.label)
    )


def format_feature_value(name: str, value: object) -> str:
    """Format `value` with the unit of feature `name`.

    >>> format_feature_value("Distance", 1234.56), format_feature_value("NShArea", 0.12345)
    ('1,235 m', '0.123')
    """
    if isinstance(value, str):
        is_term = name in ("BS", "CoastType") or (name == "Use" and value in USES)
        return _(value) if is_term else value
    if pd.isna(value):
        return _("not known")
    number = float(value)  # type: ignore[arg-type]
    grouping = "," if name in FEATURES or number >= 10_000 else ""  # a user column may hold years
    text = f"{number:{grouping}.0f}" if abs(number) >= 100 else f"{number:.3g}"
    return f"{text} {FEATURES[name].unit}".strip() if name in FEATURES else text


def get_lazy_feature_label(name: str) -> LazyText | str:
    return LazyText(FEATURES[name].label) if name in FEATURES else name


def list_lazy_feature_labels(names: Sequence[str]) -> LazyText:
    """The labels of `names`, separated by commas."""
    labels: dict[str, int | str | LazyText] = {
        f"label{index}": get_lazy_feature_label(name) for index, name in enumerate(names)
    }
    return LazyText(", ".join(f"{{{key}}}" for key in labels), labels)
