"""Rounding to integers that preserves totals, and rounding to significant figures."""

import numpy as np


def round_largest_remainder(
    values: np.ndarray, totals: np.ndarray | float | None = None
) -> np.ndarray:
    """Round `values` by the largest remainder method, so that the last axis sums to `totals`.

    `totals` defaults to the rounded sums.

    >>> round_largest_remainder(np.array([0.4, 0.4, 0.2])).tolist()
    [1, 0, 0]
    """
    floors = np.floor(values + 1e-9)
    totals = np.round(values.sum(axis=-1)) if totals is None else totals
    shortfall = np.asarray(totals - floors.sum(axis=-1))[..., None]
    rank = np.argsort(np.argsort(floors - values, axis=-1, kind="stable"), axis=-1)
    return (floors + (rank < shortfall)).astype(np.int64)


def round_table(table: np.ndarray, state: int) -> np.ndarray:
    """Round a (group, state) table of expected building counts to integers.

    Each row must sum to an integer, which is preserved. The columns from any state onwards sum
    to their rounded total, so that the table agrees with the exceedance counts. The groups'
    counts at `state` or worse are apportioned by largest remainder, which keeps their order.

    >>> round_table(np.array([[0.7, 0.3], [0.4, 0.6], [0.6, 0.4]]), state=1).tolist()
    [[1, 0], [0, 1], [1, 0]]
    """
    # Rounding to 6 decimals first makes a total of n + 0.5 independent of the summation order.
    exceedance_totals = np.cumsum(table.sum(axis=0)[::-1])[::-1].round(6).round().astype(np.int64)
    column_totals = -np.diff(exceedance_totals, append=0)
    at_least = round_largest_remainder(table[:, state:].sum(axis=1), exceedance_totals[state])
    below = table.sum(axis=1).round() - at_least
    return np.hstack(
        [
            _round_to_margins(table[:, :state], below, column_totals[:state]),
            _round_to_margins(table[:, state:], at_least, column_totals[state:]),
        ]
    )


def _round_to_margins(
    table: np.ndarray, row_totals: np.ndarray, column_totals: np.ndarray
) -> np.ndarray:
    """Round `table` so that it sums to `row_totals` and `column_totals`, whose sums are equal."""
    rounded = round_largest_remainder(table, row_totals)
    while (excess := rounded.sum(axis=0) - column_totals).any():
        # Move one building between two states, in the row where that adds the least error.
        source, target = int(excess.argmax()), int(excess.argmin())
        error = rounded - table
        row = np.argmax(
            np.where(rounded[:, source] > 0, error[:, source] - error[:, target], -np.inf)
        )
        rounded[row, source] -= 1
        rounded[row, target] += 1
    return rounded


def round_significant(value: float, digits: int = 2) -> float:
    """Round `value` to `digits` significant figures.

    >>> round_significant(613.5), round_significant(7.3), round_significant(123_456_789.0)
    (610.0, 7.3, 120000000.0)
    """
    return float(f"{value:z.{digits}g}")
