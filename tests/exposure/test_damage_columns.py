"""Detection of published damage columns, and their terms for "not surveyed"."""

import pandas as pd
import pytest

from tests.support.inputs import read_inventory
from tsunami_core.errors import InputError
from tsunami_core.training.classifier import order_states


@pytest.mark.parametrize(
    ("header", "cells", "is_damage"),
    [
        ("damage_gra", "Damaged\nDestroyed", True),
        ("grading", "Not Affected\nHighly Damaged", True),
        ("subtype", "no-damage\nun-classified", True),
        ("subtype", "residential\ncommercial", False),
    ],
)
def test_published_headers_get_the_damage_role(write_input, header, cells, is_damage):
    rows = "".join(f"{index},{cell}\n" for index, cell in enumerate(cells.split("\n")))
    inventory = read_inventory(write_input("a.csv", f"id,{header}\n{rows}"))
    assert (inventory.roles.get("damage") == header) == is_damage


def test_blank_terms_are_listed_in_a_note(write_input):
    inventory = read_inventory(write_input("a.csv", "id,damage\n1,minor\n2,Unknown\n3,\n4,不明\n"))
    assert any("Unknown, 不明 (rows: 2)" in str(note) for note in inventory.notes[0])


def test_classifier_rejects_unsurveyed_terms():
    with pytest.raises(InputError, match="not surveyed"):
        order_states(pd.Series(["no-damage", "destroyed", "un-classified"]))
