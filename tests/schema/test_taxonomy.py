"""Parsing of structure classes."""

import pytest

from tsunami_core.schema.taxonomy import parse_structure_class


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("wood", "Madera, kayu, W1, W+WLI/LWAL, 601, 木造瓦葺2階建, 1:木造, timber_framing"),
        (
            "RC",
            "Hormigón armado, beton bertulang, C2M, CR/LFINF+DUL/H:3, 602, 603, ＲＣ造, Reinforced "
            "concrete (RC)",
        ),
        ("steel", "acero, baja, S4L, S+SL/LFM, 604, 605, 鉄骨造(S造)"),
        ("masonry", "albañilería, batu bata, URML, MUR+ADO, 606, concrete block"),
        (None, "610, 611, 非木造, MH, wood/steel, W/S, 木造一部鉄骨造2階建"),
    ],
)
def test_structure_class_is_parsed_from_names_and_codes(expected, texts):
    assert {parse_structure_class(text) for text in texts.split(", ")} == {expected}
