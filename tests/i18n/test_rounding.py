"""Rounding for display: totals, order and the sign of zero."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsunami_core.i18n import number_format
from tsunami_core.i18n.rounding import round_table


@given(st.integers(0, 10_000), st.integers(1, 30), st.sampled_from([0.1, 1.0]), st.integers(1, 6))
def test_rounding_preserves_group_sizes_totals_and_order(seed, group_count, concentration, state):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(0, 12, group_count)
    table = rng.dirichlet(np.full(7, concentration), group_count) * sizes[:, None]
    rounded = round_table(table, state)
    assert (rounded.sum(axis=1) == sizes).all()
    assert rounded.min() >= 0
    assert np.abs(rounded - table).max() < 2
    for threshold in range(7):
        assert rounded[:, threshold:].sum() == round(table[:, threshold:].sum())
    expected, counts = table[:, state:].sum(axis=1), rounded[:, state:].sum(axis=1)
    assert np.abs(counts - expected).max() < 1
    assert not ((expected[:, None] > expected) & (counts[:, None] < counts)).any()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("integer", "0"), ("approximate", "0"), ("tenths", "0.0"), ("percent", "0%"), ("money", "0")],
)
def test_zero_has_no_sign(name, expected):
    assert getattr(number_format, f"format_{name}")(-0.0) == expected


def test_small_values_are_rounded_once():
    assert [number_format.format_approximate(value) for value in (1.46, 2.54)] == ["1", "3"]
