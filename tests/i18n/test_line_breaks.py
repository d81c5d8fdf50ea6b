"""Wrapping of chart labels."""

import pytest

from tsunami_core.i18n.line_breaks import wrap_text


@pytest.mark.parametrize(
    ("text", "width", "expected"),
    [
        ("再現期間1,000年の津波", 18, ["再現期間1,000年の", "津波"]),
        ("全壊（倒壊）または全壊（流失）", 18, ["全壊（倒壊）または", "全壊（流失）"]),
        ("シールディング", 6, ["シールディング"]),
        ("washed away", 11, ["washed away"]),
        ("washed away", 10, ["washed", "away"]),
        ("", 10, []),
    ],
)
def test_lines_break_only_between_words(text, width, expected):
    assert wrap_text(text, width) == expected
