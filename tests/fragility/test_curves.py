"""Fragility curves computed from a model's predictions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.isotonic import isotonic_regression

from tests.support import references
from tests.support.curves import KOSHIMURA, SUPPASRI
from tests.support.planted_effects import CONTRASTS, measure_effect
from tests.support.surveys import make_demo_survey
from tsunami_core.errors import InputError
from tsunami_core.fragility.curves import Population, fragility_curves
from tsunami_core.fragility.refits import refit_on_subsamples
from tsunami_core.fragility.summaries import build_lognormal_table, describe_curves
from tsunami_core.prediction.model_frame import override_features
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model


@pytest.fixture(scope="module")
def population(demo, demo_forest):
    return Population.of(predict_damage(demo_forest, demo.get_scenario_features()))


@pytest.mark.parametrize("shielding", [0.05, 0.3])
def test_band_matches_the_published_sampling_procedure(population, demo_forest, shielding):
    frame = population.frame.assign(NShArea=shielding)
    states = demo_forest.predict_proba(frame).argmax(axis=1)
    runs = [
        references.sample_band(frame["hMLIT"].to_numpy(), states.take, state_count=7, seed=seed)
        for seed in range(9)
    ]
    reference_bands = np.array(
        [np.apply_along_axis(isotonic_regression, 1, band) for _bin_centers, band in runs]
    )
    curves = fragility_curves(population, {"NShArea": shielding}, "classes")
    errors = np.abs([curves.low, curves.middle, curves.high] - reference_bands)
    sampling_noise = np.abs(np.diff(reference_bands, axis=0))
    assert_allclose(curves.x, runs[0][0], atol=0.05)
    assert errors.mean() <= sampling_noise.mean()
    assert errors.max() <= sampling_noise.max() + 0.05  # the resolution of a group of 20
    assert (curves.high - curves.low).max() >= 0.2


@pytest.mark.parametrize("counting", ["classes", "probabilities"])
@pytest.mark.parametrize("fixed_values", [{}, {"BS": "RC", "NF": 5.0}, {"Distance": 2600.0}])
def test_curves_are_monotonic_and_do_not_cross(population, counting, fixed_values):
    curves = fragility_curves(population, fixed_values, counting)
    band = np.array([curves.low, curves.middle, curves.high])  # percentile, depth bin, state
    assert band.min() >= 0
    assert band.max() <= 1
    assert (np.diff(band, axis=0) >= 0).all()
    assert (np.diff(band, axis=1) >= 0).all()
    assert (np.diff(band, axis=2) <= 0).all()


def test_refit_band_narrows_with_sample_size(demo, population):
    def compute_band_width(survey):
        recipe = make_recipe(survey, "ordinal")
        prediction = predict_damage(fit_model(recipe, survey), survey.scenario_features)
        curves = fragility_curves(
            population.with_prediction(prediction), refits=refit_on_subsamples(recipe, survey)
        )
        return (curves.high - curves.low).mean()

    # Labels are resampled independently, because a spatially shared error would not shrink.
    probabilities = predict_damage(SUPPASRI, demo.survey.scenario_features).probabilities
    codes = np.random.default_rng(0).multinomial(1, probabilities).argmax(axis=1)
    survey = replace(demo.survey, labels=replace(demo.survey.labels, codes=codes))
    subsample = survey.mask_labels(np.setdiff1d(survey.rows, survey.rows[::10]))
    assert 0 < compute_band_width(survey) < 0.6 * compute_band_width(subsample)


@pytest.mark.parametrize("feature", list(CONTRASTS))
def test_curves_recover_the_planted_effects(feature):
    effect = measure_effect(make_demo_survey(0, 12_000), "extra-trees", feature)
    assert abs(effect.planted) > 0.05
    assert 0.6 < effect.estimated / effect.planted < 1.4


def test_published_curve_is_exact_at_discrete_depths(make_study):
    features = make_study(depth=np.repeat([0.25, 2.0, 4.0, 7.5], 50)).get_scenario_features()
    curves = fragility_curves(Population.of(predict_damage(KOSHIMURA, features)))
    assert curves.x.tolist() == [0.25, 2, 4, 7.5]
    assert curves.support.tolist() == [50] * 4
    expected = [
        references.compute_state_probabilities(x, [("normal", 2.99, 1.12)])[1] for x in curves.x
    ]
    assert_allclose(curves.middle[:, 0], expected)


def test_published_curve_is_accurate_in_a_wide_last_bin(fort_myers):
    curves = fragility_curves(Population.of(fort_myers.prediction()), {"BS": "steel"})
    expected = fort_myers.model.curves.compute_exceedance("steel", curves.x)
    assert_allclose(curves.middle, expected, atol=0.015)


def test_lognormal_table_recovers_published_parameters(demo):
    population = Population.of(predict_damage(SUPPASRI, demo.get_scenario_features()))
    curves = fragility_curves(population, {"BS": "steel"})
    row = build_lognormal_table(SUPPASRI, [curves]).iloc[4]
    expected = SUPPASRI.curves.classes["steel"][4]
    assert (row["mu"], row["sigma"]) == pytest.approx((expected.mu, expected.sigma), abs=0.03)


def test_observed_exceedance_counts_only_buildings_with_the_fixed_values(demo, population):
    exceedance, counts = population.compute_observed_exceedance(demo.survey.codes, {"BS": "wood"})
    wood_states = demo.survey.codes[population.rows][population.frame["BS"] == "wood"]
    assert counts.sum() == len(wood_states)
    assert counts @ exceedance[:, 4] == pytest.approx((wood_states >= 5).sum())


def test_description_gives_the_effect_direction_and_rejects_unused_features(
    population, demo_forest
):
    def describe_values(feature, *values):
        curves = [fragility_curves(population, {feature: value}) for value in values]
        return " ".join(describe_curves(demo_forest, curves, feature, 5))

    assert "lowers" in describe_values("BS", "wood", "RC")
    assert "raises" in describe_values("BS", "RC", "wood")
    assert "extrapolation" in describe_values("NShArea", 0.1, 0.9)
    assert "goes together" in describe_values("NShArea", 0.1, 0.3)
    assert "goes together" not in describe_values("NF", 1.0, 2.0)
    with pytest.raises(InputError, match="'vsim' is not valid"):
        describe_values("vsim", 0.1, 10.0)


def test_estimated_velocity_is_recomputed_from_a_fixed_depth(population, demo_forest):
    frame = override_features(population.frame.assign(vc=0.0), {"hMLIT": 4.0}, demo_forest.settings)
    assert_allclose(frame["vc"], 0.7 * (9.81 * 4) ** 0.5)


def test_empty_population_reports_its_cause(make_study):
    with pytest.raises(InputError, match=r"No building is flooded.*flooded: 2\. Unknown: 1\."):
        Population.of(make_study(depth=[0, 0, None], floors=1).prediction())
    with pytest.raises(InputError, match="Loosen the filter"):
        Population.of(make_study(depth=[0, 1]).prediction(), np.array([True, False]))
