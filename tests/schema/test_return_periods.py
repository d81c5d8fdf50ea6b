"""Recognition of return periods in headers."""

import random

import pytest

from tsunami_core.schema.return_periods import (
    list_period_headers,
    parse_period_header,
    select_period_headers,
)

HEADERS = {
    "FlowDepth_475yr_Median_ft": "depth@475",
    "MomFlux_2475yr_Median_ft_per_sec": "flux@2475",
    "Speed_10yr_Median_ft_per_sec": "velocity@10",
    "depth_rp100": "depth@100",
    "DEPTH_RP_0100": "depth@100",
    "DepthRP500": "depth@500",
    "depthrp500": "depth@500",
    "depth100y": "depth@100",
    "rp2000_depth_m": "depth@2000",
    "100-year flow depth (cm)": "depth@100",
    "Depth (2,500 yr)": "depth@2500",
    "Depth (100-year, ft)": "depth@100",
    "max depth 1 in 200": "depth@200",
    "depth_1-in-200-year": "depth@200",
    "velocity_500yr_ARI (m/s)": "velocity@500",
    "浸水深_100年": "depth@100",
    "浸水深（１０００年確率）": "depth@1000",
    "profundidad_Tr50": "depth@50",
    "kedalaman 250 tahun": "depth@250",
}


def select_headers(headers):
    return [item.header for item in select_period_headers(list_period_headers(headers.split()))]


@pytest.mark.parametrize(("header", "key"), HEADERS.items())
def test_header_gives_its_role_and_return_period(header, key):
    assert [item.key for item in list_period_headers([header])] == [key]


@pytest.mark.parametrize(
    "headers",
    [
        "depth_2011 depth_1960 depth_100 depth_t100",
        "浸水深_2011年 浸水深_1896年 浸水深_869年 浸水深_平成23年",
        "depth_2000yr depth_2050yr depth_2100yr",
        "loss_100yr First_Wet_RP_yrs depth_100yr_std depth_0yr depth_2.5yr",
        "depth_100yr_P16 depth_100yr_P84",
    ],
)
def test_dates_other_quantities_and_ambiguous_statistics_are_not_selected(headers):
    assert select_headers(headers) == []


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("depth_100yr_P84 depth_100yr_Median depth_500yr_P84", "depth_100yr_Median"),
        ("depth_100yr_max depth_100yr_min depth_100yr_mean", "depth_100yr_mean"),
        ("depth_500yr_P84 depth_100yr_P84", "depth_100yr_P84 depth_500yr_P84"),
        ("浸水深_2000年 浸水深_100年", "浸水深_100年 浸水深_2000年"),
        ("浸水深_2011年 浸水深_100年", "浸水深_100年"),
    ],
)
def test_one_column_is_selected_for_each_return_period(headers, expected):
    assert select_headers(headers) == expected.split()


def test_mutated_headers_give_a_valid_return_period_or_none():
    rng = random.Random(0)
    alphabet = "".join(HEADERS) + "²٣[]\n"
    results = []
    for header in rng.choices(list(HEADERS), k=500):
        index = rng.randrange(len(header))
        results.append(parse_period_header(header[:index] + rng.choice(alphabet) + header[index:]))
    periods = [item.years for item in results if item]
    assert 0 < len(periods) < len(results)
    assert all(1 <= years < 1e9 for years in periods)
