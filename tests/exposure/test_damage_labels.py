"""Parsing and ordering of observed damage states."""

import numpy as np
import pandas as pd
import pytest

from tsunami_core.errors import InputError
from tsunami_core.exposure.damage_labels import check_state_order, read_damage_labels
from tsunami_core.schema.scales import MLIT


def read_labels(cells, states=""):
    return read_damage_labels(
        pd.Series(cells.split(","), dtype="category"), tuple(filter(None, states.split(",")))
    )


@pytest.mark.parametrize(
    "cells",
    [
        "0,1,2",
        "DS1,DS2,DS10",
        "被害なし,半壊,全壊",
        "Sin daño,Daño leve,Colapso",
        "tidak rusak,rusak ringan,rusak berat",
        "Slight damage,Heavily damaged,Destroyed",
        "3 Minor,2 Major,1 Destroyed",
    ],
)
def test_known_labels_are_ordered_by_severity(cells):
    assert read_labels(cells).codes.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        ("0,3,6", "mlit-0-6"),
        ("1,4,7", "mlit-1-7"),
        ("7,4,1", "mlit-7-1"),
        ("7:被害なし,4:大規模半壊,1:全壊（流失）", "mlit"),
    ],
)
def test_mlit_numberings_map_to_the_same_codes(cells, states):
    labels = read_labels(cells, states)
    assert labels.scale == MLIT and labels.codes.tolist() == [0, 3, 6]


@pytest.mark.parametrize(
    ("cells", "codes"), [("0,1,99", [0, 1, -1]), ("0,1,x", [0, 1, -1]), ("no,yes", [0, 1])]
)
def test_ambiguous_labels_raise_with_a_valid_first_choice(cells, codes):
    with pytest.raises(InputError) as caught:
        read_labels(cells)
    assert read_labels(cells, caught.value.choices[0]).codes.tolist() == codes


def test_damage_decreasing_with_depth_raises_input_error():
    depth_m = np.array([5.0, 2.0, 0.5])
    with pytest.raises(InputError) as caught:
        check_state_order(read_labels("1,4,7"), depth_m)
    assert caught.value.choices == ("7,4,1", "mlit-7-1", "1,4,7")
    check_state_order(read_labels("1,4,7", "1,4,7"), depth_m)


@pytest.mark.parametrize(
    "cells",
    [
        "no-damage,minor-damage,major-damage,destroyed",
        "No visible damage,Possibly damaged,Damaged,Destroyed",
        "Not Affected,Negligible to slight damage,Moderately Damaged,Highly Damaged,"
        "Completely Destroyed",
        "0,1,2",
    ],
)
@pytest.mark.parametrize("term", ["un-classified", "Not Analysed", "9: obscured", "不明"])
def test_unsurveyed_terms_are_not_states(cells, term):
    labels = read_labels(f"{cells},{term}")
    assert labels.scale.states == tuple(cells.split(","))
    assert labels.codes[-1] == -1 and term in str(labels.notes[1])


@pytest.mark.parametrize("cells", ["Damaged,Highly damaged", "minor,damaged", "un-classified"])
def test_labels_without_a_known_order_raise_input_error(cells):
    with pytest.raises(InputError):
        read_labels(cells)
