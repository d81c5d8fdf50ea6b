"""The CLI builds its "Use: …" hint from `InputError.remedies`; the core names no option."""

import ast
import re

import pytest

from tests.support.inputs import DEPTHS_M
from tests.support.paths import ROOT
from tsunami_core.errors import InputError, Remedy
from tsunami_ui.cli.remedies import format_remedies

OPTION_PATTERN = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@pytest.mark.parametrize(
    ("remedies", "input_name", "choices", "expected"),
    [
        (["crs"], None, (), "--crs EPSG:CODE"),
        (["crs"], "coastline", (), "--crs coastline:EPSG:CODE"),
        (["layer"], "depth", ("a", "b"), "--layer depth:NAME"),
        ([Remedy("encoding", value="cp932")], "depth", (), "--encoding depth:cp932"),
        (["columns"], None, (), "--column ROLE=NAME"),
        ([Remedy("columns", "height")], "seawalls", (), "--column seawalls:height=NAME"),
        ([Remedy("columns", "x")], None, (), "--column x=NAME --column y=NAME"),
        ([Remedy("units", "depth")], "depth", ("m", "ft"), "--unit depth=m|ft"),
        ([Remedy("units", "depth", "cm")], None, ("m", "cm"), "--unit depth=cm"),
        (["swap_xy"], None, (), "--swap-xy"),
        (["swap_xy"], "depth", (), "--column depth:x=NAME --column depth:y=NAME"),
        (["elevation"], "depth", (), "--elevation FILE"),
        (["depth", Remedy("columns", "depth")], None, (), "--depth FILE  |  --column depth=NAME"),
        (["python_only", "score"], None, (), "--no-scores"),
        ([], None, (), ""),
    ],
)
def test_remedies_are_formatted_as_options(remedies, input_name, choices, expected):
    error = InputError("message", *remedies, choices=choices)
    error.input = input_name
    assert format_remedies(error) == expected


@pytest.mark.parametrize("language", ["en", "ja"])
def test_layer_error_hint_has_a_prefix_that_resolves_it(
    write_input, write_raster, buildings, get_predict_error, predicted, language
):
    arguments = [write_input("a.gpkg", buildings.drop(columns="depth")), "--language", language]
    arguments += ["--depth", write_raster("depth.tif", DEPTHS_M, crs=None)]
    *message_lines, hint = get_predict_error(*arguments).splitlines()
    assert not OPTION_PATTERN.search("\n".join(message_lines))
    assert hint.startswith("Use: ") == (language == "en")
    assert hint.endswith("--crs depth:EPSG:CODE")
    table = predicted(*arguments, "--crs", "depth:EPSG:6678")
    assert table["depth_m"].tolist() == DEPTHS_M.tolist()


def test_buildings_error_hint_has_no_prefix(write_input, get_predict_error):
    path = write_input("a.csv", "id,x,y,depth\n1,40010,-174010,3\n")
    assert get_predict_error(path).splitlines()[-1] == "Use: --crs EPSG:CODE"


def test_error_without_remedies_has_no_hint(write_input, get_predict_error):
    message = get_predict_error(write_input("a.gpkg", "not a GeoPackage"))
    assert "could not be read" in message
    assert "Use:" not in message


def iterate_string_literals(path):
    """Yield the string constants of a module, f-string parts included, except docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_string and node not in docstrings:
            yield node


def find_option_literals(package):
    return [
        f"{path.relative_to(ROOT)}:{literal.lineno}"
        for path in sorted((ROOT / package).rglob("*.py"))
        for literal in iterate_string_literals(path)
        if OPTION_PATTERN.search(literal.value)
    ]


def test_core_string_literals_contain_no_cli_option():
    assert find_option_literals("tsunami_ui/cli")  # the search finds options where they exist
    assert find_option_literals("tsunami_core") == []
