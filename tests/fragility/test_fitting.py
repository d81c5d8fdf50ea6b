"""Parametric curves fitted to a survey."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.band_coverage import measure_band_coverage
from tests.support.real_data import fit_samoa_curves
from tests.support.surveys import TRUE_MEDIANS_M, TRUE_SIGMA, sample_depths, simulate_states
from tsunami_core.errors import InputError
from tsunami_core.evaluation.scoring import train
from tsunami_core.fragility.fitting import compare_intensities, count_rows_by_status, fit_curves
from tsunami_core.recipes import make_recipe


def fit_survey(survey, kind, features=None, **options):
    return fit_curves(make_recipe(survey, kind, features, **options), survey, resample_count=12)


def get_medians(curves):
    return np.exp([curve.mu for curve in curves])


def test_samoa_fit_matches_reference_parameters(shared):
    curves = fit_samoa_curves(shared / "real")
    assert_allclose(get_medians(curves), [0.303, 0.460, 1.264, 1.880, 2.489], rtol=0.01)
    assert curves[0].sigma == pytest.approx(0.384, rel=0.01)


@pytest.mark.parametrize(
    ("kind", "tolerance"), [("ordinal", 0.04), ("ordinal-logit", 0.04), ("binned", 0.1)]
)
def test_fit_recovers_simulated_parameters(make_study, kind, tolerance):
    rng = np.random.default_rng(0)
    depth_m = sample_depths(rng, 8000)
    errors = rng.logistic(size=8000) if kind == "ordinal-logit" else rng.normal(size=8000)
    survey = make_study(depth=depth_m, damage=simulate_states(np.log(depth_m), errors)).survey
    table = fit_survey(survey, kind).classes["all"].build_table(survey.scale.states)
    assert_allclose(table["median"], TRUE_MEDIANS_M, rtol=tolerance)
    assert_allclose(table["sigma"], TRUE_SIGMA, rtol=tolerance)
    assert (table["median_low"] < table["median"]).all()
    assert (table["median"] < table["median_high"]).all()


def test_fit_recovers_covariate_effects_and_class_medians(make_study):
    rng = np.random.default_rng(0)
    depth_m = sample_depths(rng, 6000)
    structure = rng.choice(["wood", "RC"], 6000, p=[0.7, 0.3])
    structure = np.where(np.arange(6000) < 10, "steel", structure)
    age = rng.uniform(0, 80, 6000)
    log_demand = np.log(depth_m) - 0.6 * (structure == "RC") + 0.015 * (age - 40)
    damage = simulate_states(log_demand, rng.normal(size=6000))
    survey = make_study(depth=depth_m, structure=structure, wear=age, damage=damage).survey

    pooled_fit = fit_survey(survey, "ordinal", "depth,structure,wear").classes["all"]
    assert pooled_fit.covariates["BS=RC"] == pytest.approx(-0.6, rel=0.1)
    assert pooled_fit.covariates["wear"] == pytest.approx(0.015, rel=0.1)
    assert_allclose(get_medians(pooled_fit.curves), TRUE_MEDIANS_M, rtol=0.05)

    class_fits = fit_survey(survey, "ordinal", by_class=True)
    concrete_medians_m = get_medians(class_fits.classes["RC"].curves)
    assert_allclose(concrete_medians_m, TRUE_MEDIANS_M * np.exp(0.6), rtol=0.07)
    assert "Too few" in class_fits.rejected_classes["steel"]


def test_band_coverage_is_near_nominal_with_errors_correlated_by_site():
    coverage = measure_band_coverage("ordinal", site_count=10, survey_count=30, resample_count=25)
    assert 0.8 <= coverage <= 0.98


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("ordinal", [0, 1, 0, 1, 2, 1, 2], "Too few buildings: 7"),
        (
            "ordinal",
            ["no damage", "minor"] * 15 + ["minor", "washed away"] * 15,
            "is in state moderate",
        ),
        ("ordinal", [0] * 20 + [1] * 20 + [2] * 20, "separates"),
        ("ordinal-logit", [0] * 20 + [1] * 20, "separates"),
        ("binned", [0] * 20 + [1] * 20, "does not rise through two bins"),
    ],
)
def test_degenerate_survey_is_rejected_with_the_cause(make_study, kind, damage, message):
    study = make_study(depth=np.linspace(0.2, 6, len(damage)), damage=damage)
    survey = study.changed(states=("mlit",) if "minor" in damage else ()).survey
    with pytest.raises(InputError, match=message):
        fit_survey(survey, kind)


@pytest.mark.parametrize("fit", [fit_curves, train])
def test_category_with_only_undamaged_buildings_is_rejected(make_study, fit):
    rng = np.random.default_rng(0)
    depth_m = sample_depths(rng, 200)
    is_concrete = np.arange(200) < 15
    damage = np.where(is_concrete, 0, simulate_states(np.log(depth_m), rng.normal(size=200)))
    structure = np.where(is_concrete, "RC", "wood")
    survey = make_study(depth=depth_m, structure=structure, damage=damage).survey
    with pytest.raises(InputError, match="buildings of RC are all in the mildest"):
        fit(make_recipe(survey, "ordinal", "depth,structure"), survey)


def test_generating_intensity_has_the_lowest_aic(demo):
    table = compare_intensities(demo.survey).set_index("intensity")
    assert list(table.index) == ["hMLIT", "vsim", "flux"]
    assert table["aic"].idxmin() == "hMLIT"


def test_rows_are_counted_by_state_and_status(make_study):
    survey = make_study(depth=[0, 1, None, 2, 3], damage=[0, 0, 1, 1, None]).survey
    counts = count_rows_by_status(survey).to_numpy().tolist()
    assert counts == [[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 0]]
