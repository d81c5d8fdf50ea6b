"""A keyword that does not match its placeholder would print `{name}` to the user."""

import ast
import re

import pytest

from tests.support.paths import ROOT
from tsunami_core.i18n.messages import _


def iterate_message_calls():
    for package in ("pages", "tsunami_core", "tsunami_ui"):
        for path in sorted((ROOT / package).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if (
                    isinstance(node, ast.Call)
                    and getattr(node.func, "id", None) in ("_", "lazy_gettext")
                    and isinstance(node.args[0], ast.Constant)
                    and all(keyword.arg for keyword in node.keywords)
                ):
                    yield path, node


def test_message_keywords_match_placeholders():
    calls = list(iterate_message_calls())
    mismatches = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for path, call in calls
        if set(re.findall(r"\{(\w+)[|}]", call.args[0].value))
        != {keyword.arg for keyword in call.keywords}
    ]
    assert len(calls) > 500
    assert mismatches == []


@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, "1 row is"), ("1", "1 row is"), (0, "0 rows are"), (1001, "1,001 rows are")],
)
def test_plural_form_follows_the_printed_value(count, expected):
    assert _("{count} {count|row is|rows are}", count=count) == expected


def test_plural_form_in_a_value_is_not_expanded():
    assert _("{name}: {count}", name="{count|a|b}", count=1) == "{count|a|b}: 1"
