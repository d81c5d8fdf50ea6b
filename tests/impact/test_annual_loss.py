"""Average annual loss and its bounds, against closed forms and real return periods."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from tsunami_core import Costs, InputError, open_study
from tsunami_core.impact.annual_loss import integrate_losses
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project.settings import Scenario
from tsunami_core.reporting.scenarios import ScenarioComparison

OAHU_PERIODS = (10, 25, 50, 72, 100, 150, 200, 250, 475, 750, 975, 1500, 2475, 3000)


@pytest.fixture(scope="module")
def oahu_losses(shared):
    table = pd.read_csv(shared / "real" / "oahu" / "buildings.zip")

    def compute_loss(years):
        depth_m = 0.3048 * table[f"FlowDepth_{years}yr_Median_ft"]
        buildings = pd.DataFrame({"depth_m": depth_m, "value": table["ValStruct"]})
        return open_study(buildings).impact().town["cost"]

    return {years: compute_loss(years) for years in OAHU_PERIODS}


@pytest.fixture
def compare_seaside(seaside, shared):
    def compare_periods(years_of_500, years_of_2500):
        directory = shared / "real" / "seaside"
        scenarios = tuple(
            Scenario(
                layers={"depth": InputFile(Source(directory / f"depth_{name}yr.tif"))},
                return_period_years=years,
            )
            for name, years in ((500, years_of_500), (2500, years_of_2500))
        )
        study = seaside.changed(scenarios=scenarios, costs=Costs("USD", unit_cost=1500))
        return ScenarioComparison.from_study(study)

    return compare_periods


def test_sums_match_closed_forms():
    periods = np.geomspace(10, 1e7, 2000)
    result = integrate_losses(dict(zip(periods, np.log(periods / 10), strict=True)))
    assert result.estimate == pytest.approx(0.1, rel=1e-3)
    assert result.lower_sum < 0.1 < result.upper_sum

    result = integrate_losses({1000: 50.0, 100: 20.0})
    assert result.lower_sum == pytest.approx(0.009 * 20 + 0.001 * 50)
    assert result.upper_sum == pytest.approx(0.009 * 50 + 0.001 * 50)
    assert result.estimate == pytest.approx(0.009 * 35 + 0.001 * 50)


def test_bounds_of_any_subset_contain_the_value_from_all_maps_between_them(oahu_losses):
    for count in (2, 3):
        for periods in combinations(OAHU_PERIODS, count):
            spanned = {t: loss for t, loss in oahu_losses.items() if periods[0] <= t <= periods[-1]}
            result = integrate_losses({years: oahu_losses[years] for years in periods})
            assert result.lower_sum <= integrate_losses(spanned).trapezoid_sum <= result.upper_sum


def test_wide_gap_gives_no_estimate_and_names_a_period_that_narrows_it(oahu_losses):
    assert integrate_losses(oahu_losses).estimate is not None

    def compute_width(*periods):
        result = integrate_losses({years: oahu_losses[years] for years in (100, 2475, *periods)})
        return result.upper_sum - result.lower_sum

    result = integrate_losses({years: oahu_losses[years] for years in (100, 2475)})
    assert result.estimate is None
    nearest = min(OAHU_PERIODS, key=lambda years: abs(np.log(years / result.next_return_period)))
    assert compute_width(nearest) < 0.5 * compute_width()


def test_text_gives_a_figure_only_between_close_return_periods(compare_seaside):
    comparison = compare_seaside(500, 2500)
    frequent, rare = comparison.get_losses().values()
    assert rare / 500 < 3 * (frequent * (1 / 500 - 1 / 2500) + rare / 2500)
    assert comparison.describe_annual_loss()[0].startswith("Average annual loss: about")


def test_swapped_return_periods_raise_input_error(compare_seaside):
    with pytest.raises(InputError, match=r"2,500 years\) does less damage.*swapped"):
        compare_seaside(2500, 500)
