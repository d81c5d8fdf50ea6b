"""Number formatting for display, rounded to the precision of the models."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from babel.numbers import format_compact_decimal

from tsunami_core.i18n.messages import current_language
from tsunami_core.i18n.rounding import round_significant


def format_integer(value: float) -> str:
    return f"{value:z,.0f}"


def format_approximate(value: float) -> str:
    """Format `value` as an integer with two significant figures.

    >>> format_approximate(613.5), format_approximate(7.3), format_approximate(510_326_428.0)
    ('610', '7', '510,000,000')
    """
    # Below 10, rounding twice would turn 1.46 into 1.5 and then 2.
    return format_integer(value if abs(value) < 10 else round_significant(value))


def format_tenths(value: float) -> str:
    """Format `value` with one decimal, without rounding a positive value to 0.0.

    >>> format_tenths(0.02), format_tenths(0.0), format_tenths(2.34)
    ('<0.1', '0.0', '2.3')
    """
    return "<0.1" if 0 < value < 0.05 else f"{value:z.1f}"


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage. Only exactly 0 and 1 give 0% and 100%.

    >>> format_percent(0.001), format_percent(0.5), format_percent(0.0)
    ('<1%', '50%', '0%')
    """
    if np.isnan(fraction):
        return "–"
    if 0 < fraction < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= fraction < 1 else f"{fraction:z.0%}"


def join_range(low: str, high: str) -> str:
    """Join two formatted bounds with a dash, writing a common suffix once.

    >>> join_range("260 million", "380 million"), join_range("760 million", "1.1 billion")
    ('260–380 million', '760 million–1.1 billion')
    """
    number, _separator, suffix = low.partition(" ")
    return f"{number if high.endswith(f' {suffix}') else low}–{high}"


def format_range(
    row: pd.Series, name: str, format_value: Callable[[float], str] = format_integer
) -> str:
    """Format the interval in the fields `{name}_low` and `{name}_high` of `row`."""
    return join_range(format_value(row[f"{name}_low"]), format_value(row[f"{name}_high"]))


def format_money(amount: float) -> str:
    """Format `amount` to two significant figures in the current language's compact notation.

    >>> format_money(510_326_428.0)
    '510 million'
    """
    return format_compact_decimal(
        round_significant(amount),
        format_type="long",
        locale=current_language.get(),
        fraction_digits=1,
    )
