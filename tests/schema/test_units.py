"""Spellings of units, and their recognition in headers and class labels."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.support.fuzzing import check_mutations
from tests.support.paths import ROOT
from tsunami_core.schema.cells import parse_numbers
from tsunami_core.schema.depth_classes import parse_class_bounds
from tsunami_core.schema.units import find_unit_factor, get_unit_factor, split_header
from tsunami_core.schema.vocabulary import load_vocabulary

FOOT_M = 0.3048
SPELLINGS = {
    ("length", 1): "m|Meters|metres|metros|mts|メートル|ｍ|[m]",
    ("length", 0.01): "cm|CM|centímetros|sentimeter|センチ|㎝",
    ("length", FOOT_M): "ft|ft.|Feet|foot|pies|kaki|フィート|'",
    ("length", 1200 / 3937): "US survey foot|US_survey_feet|ftUS|us-ft",
    ("length", 0.0254): 'in|inches|pulgadas|"',
    ("area", 1): "m2|m²|㎡|m^2|sqm|sq. m|square metres|平米|平方メートル|metros cuadrados",
    ("area", FOOT_M**2): "ft2|sq ft|sqft|sf|squarefeet|Sq.Ft.|ft**2|kaki persegi",
    ("area", 400 / 121): "坪|tsubo",
    ("area", 10_000): "ha|hectares",
    ("speed", 1): "m/s|m s-1|m.s-1|m s^-1|m s**-1|m·s⁻¹|ms-1|ms|mps|meters/second|m/detik|m/秒"
    "|metros por segundo|メートル毎秒|m s^{-1}",
    ("speed", FOOT_M): "ft/s|ft/sec|ft_per_sec|feet per second|fps|ft s-1|fts-1|FT / S",
    ("speed", 1 / 3.6): "km/h|kmh|kph|km/jam|km h-1",
    ("speed", 0.44704): "mph|miles per hour",
    ("speed", 1852 / 3600): "knots|kt|ノット",
    ("flux", 1): "m3/s2|m3 s-2|m³/s²|m^3/s^2|m3s-2|m3_s2|m**3 s**-2",
    ("flux", FOOT_M**3): "ft3/s2|ft^3/sec^2|cubic feet per second squared|ft3_per_sec2",
}


@pytest.mark.parametrize(("dimension", "expected_factor"), SPELLINGS)
def test_spellings_have_the_defined_factor_alone_and_in_headers(dimension, expected_factor):
    for unit in SPELLINGS[dimension, expected_factor].split("|"):
        assert get_unit_factor(dimension, unit) == pytest.approx(expected_factor, rel=1e-12), unit
        for header in (f"name ({unit})", f"name_{unit}")[: 2 if len(unit.strip("'\"")) else 1]:
            name, stated_unit = split_header(header, dimension)
            assert name == "name", header
            assert find_unit_factor(dimension, stated_unit) == pytest.approx(expected_factor), (
                header
            )


def test_each_listed_spelling_is_a_unit_of_exactly_one_dimension():
    vocabulary = load_vocabulary("units")
    for table in ("lengths", "compounds"):
        for spelling in (text for texts in vocabulary[table].values() for text in texts):
            factors = [find_unit_factor(dimension, spelling) for dimension in vocabulary["choices"]]
            assert sum(map(bool, factors)) == 1, spelling


@pytest.mark.parametrize(
    ("header", "dimension", "expected_name", "expected_factor"),
    [
        ("AreaSqft", "area", "area", FOOT_M**2),
        ("AREASQFT", "area", "area", FOOT_M**2),
        ("SQFT", "area", "sqft", FOOT_M**2),
        ("area_m_2", "area", "area", 1),
        ("depth_ft_max", "length", "depthmax", FOOT_M),
        ("depth_ft_min", "length", "depthmin", FOOT_M),
        ("depth_m_2", "length", "depth2", 1),
        ("Depth in feet", "length", "depth", FOOT_M),
        ("浸水深（センチ単位）", "length", "浸水深", 0.01),
        ("depth_in", "length", "depth", 0.0254),
        ("depth (feet above ground)", "length", "depth", FOOT_M),
        ("depth_ft (NOAAmodel)", "length", "depth", FOOT_M),
        ("depth (100 yr, ft)", "length", "depth", FOOT_M),
        ("velocityFtPerSec", "speed", "velocity", FOOT_M),
        ("velocity_m_s (m/s)", "speed", "velocity", 1),
        ("Speed_475yr_Median_ft_per_sec", "speed", "speed475yrmedian", FOOT_M),
        ("評価額(万円)", "money", "評価額", 10_000),
        ("value_usd", "money", "value", 1),
    ],
)
def test_header_is_split_into_name_and_unit(header, dimension, expected_name, expected_factor):
    name, unit = split_header(header, dimension)
    assert name == expected_name
    assert find_unit_factor(dimension, unit) == pytest.approx(expected_factor)


@pytest.mark.parametrize(
    "suffix",
    [
        "_class",
        "_min",
        "_Median",
        "_s",
        "_point",
        "_pm",
        "_10m",
        "_in_building",
        " (max)",
        " (observed)",
        " (2)",
        " (2011)",
        " (DEM)",
        " (100 yr)",
        " (L2)",
        "(想定最大)",
        " (at the door)",
        " (浸水深)",
        "_MMI",
        " (m.s.n.m.)",
    ],
)
def test_ordinary_word_is_not_a_unit(suffix):
    assert split_header(f"depth{suffix}", "length")[1] is None


@pytest.mark.parametrize(
    "suffix",
    [
        " (cubits)",
        " (футы)",
        "(尺)",
        " (0.1 m)",
        "(10cm)",
        " (x100)",
        " (tenths of ft)",
        " (m/10)",
        " (pm)",
        " (%)",
        "_ft_per_sec",
        "_m2",
        "_ft_per_tick",
        "_m (ft)",
        " [unit: varas]",
    ],
)
def test_unknown_or_mismatched_unit_is_returned_without_a_factor(suffix):
    name, unit = split_header(f"depth{suffix}", "length")
    assert name == "depth"
    assert unit
    assert find_unit_factor("length", unit) is None


@pytest.mark.parametrize(
    ("label", "dimension", "expected_bounds"),
    [
        ("1-2 yd", "length", (0.9144, 1.8288)),
        ("6 in - 2 ft", "length", (0.1524, 0.6096)),
        ("1 a 2 pies", "length", (FOOT_M, 2 * FOOT_M)),
        ("50センチ以上2メートル未満", "length", (0.5, 2)),
        ("5m以上10m未満の区域", "length", (5, 10)),
        ("1m-2m", "length", (1, 2)),
        ("0.5m-1", "length", (0.5, 1)),
        ("1 - 2 (moderate)", "length", (1, 2)),
        ("3 ft or more", "length", (3 * FOOT_M,) * 2),
        ("20 and above", "length", (20, 20)),
        ("less than 2 feet", "length", (0, 2 * FOOT_M)),
        ("18-36 km/h", "speed", (5, 10)),
        ("1-2 m s-1", "speed", (1, 2)),
        ("10 - 20 ft3/s2", "flux", (10 * FOOT_M**3, 20 * FOOT_M**3)),
        ("1-2 cubits", "length", (np.nan, np.nan)),
        ("1-2 m/s", "length", (np.nan, np.nan)),
    ],
)
def test_class_label_is_converted(label, dimension, expected_bounds):
    np.testing.assert_allclose(parse_class_bounds(label, dimension=dimension), expected_bounds)


def test_pint_is_not_imported_for_si_units_or_header_detection():
    code = """
import sys
from tsunami_core import DATA, open_study
from tsunami_core.schema.roles import assign_roles
from tsunami_core.schema.units import get_unit_factor
assign_roles(["class", "min", "Median", "wave (ft)", "depth (cubits)"], {})
get_unit_factor("speed", "meters/second"), get_unit_factor("flux", "m3 s-2")
open_study(DATA / "templates/buildings.csv").inventory
print([name in sys.modules for name in ("pint", "lxml")])
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert result.stdout.strip() == "[False, False]", result.stderr


def generate_mutations(count):
    rng = random.Random(0)
    units = [(key[0], unit) for key, texts in SPELLINGS.items() for unit in texts.split("|")]
    fragments = [
        *" _.-/*^(){}[]'\"\\#0129eİıſß²\n\0平秒",
        "9**9**9",
        "1e999",
        " per ",
        "sq",
        "lambda:",
    ]
    for _index in range(count):
        dimension, text = rng.choice(units)
        for _edit in range(rng.randint(1, 3)):
            index = rng.randint(0, len(text))
            fragment = rng.choice([*fragments, rng.choice(units)[1]])
            text = text[:index] + fragment + text[index + rng.randint(0, 1) :]
        yield dimension, text


def test_mutated_unit_has_a_bounded_factor_or_raises_input_error():
    def parse_everywhere(mutation):
        dimension, text = mutation
        for header in (text, f"depth_{text}", f"depth ({text})"):
            split_header(header, dimension)
            split_header(header, "money")
        parse_class_bounds(f"1-2 {text}", dimension=dimension)
        parse_numbers(pd.Series([f"1 {text}"]), dimension=dimension)
        return get_unit_factor(dimension, text)

    factors = check_mutations(generate_mutations(1500), parse_everywhere, 0.01)
    assert 1e-18 < min(factors) <= max(factors) < 1e10


@pytest.mark.parametrize(
    ("header", "factor"),
    [
        ("value (thousand USD)", 1e3),
        ("value_usd_millions", 1e6),
        ("Value ($'000)", 1e3),
        ("nilai (juta Rp)", 1e6),
        ("value_usd", 1),
    ],
)
def test_magnitude_in_a_value_header_is_its_unit(header, factor):
    name, unit = split_header(header, "money")
    assert name in ("value", "nilai")
    assert find_unit_factor("money", unit) == factor
