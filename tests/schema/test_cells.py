"""Parsing of numbers in text cells."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsunami_core.schema.cells import parse_numbers


@given(st.floats(0, 1e9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_thousands_and_decimal_separators_are_detected(value, separators):
    cell = f"{value:,.2f}".translate(str.maketrans(",.", separators))
    assert parse_numbers(pd.Series([cell]), None).values[0] == pytest.approx(round(value, 2))
