"""Accuracy, monotonicity and serialization of the recommended model."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.surveys import make_survey, simulate_zoned_table
from tsunami_core.evaluation.scoring import cross_val_predict, train
from tsunami_core.models.ensemble.blending import fit_recommended
from tsunami_core.models.estimator import FitInput
from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.prediction.model_frame import build_model_frame
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.progress import ignore_progress
from tsunami_core.schema.scales import to_exceedance
from tsunami_core.training.fitting import fit_model

TOLERANCE = 1e-12


def compute_spatial_rps(survey, kind, features=None):
    recipe = make_recipe(survey, kind, features)
    return cross_val_predict(recipe, survey, survey.split_spatially(0)).compute_score().rps


def fit_estimator(table, state_count=5, seed=0):
    """Fit the estimator without a `Model`. Returns it and its training frame."""
    frame = table[["depth_m", "built"]].astype(float).assign(roof=table["roof"].astype("category"))
    folds = np.array_split(np.arange(len(frame)), 3)
    data = FitInput(
        frame=frame,
        states=table["damage"].to_numpy(),
        state_labels=list(map(str, range(state_count))),
        intensity="depth_m",
        seed=seed,
        split_folds=lambda _count: folds,
        get_constraints=dict,
        progress=ignore_progress,
    )
    return fit_recommended(data), frame


@pytest.fixture(scope="module")
def survey():
    return make_survey(simulate_zoned_table())


@pytest.fixture(scope="module")
def model(survey):
    return fit_model(make_recipe(survey), survey)


@pytest.fixture(scope="module")
def frame(model, survey):
    return build_model_frame(model, survey.scenario_features)


@pytest.fixture(scope="module")
def all_intensities_model(demo):
    features = "hMLIT,hsim,vc,vsim,flux,BS,NF,Distance,NShArea,NDIArea"
    return fit_model(make_recipe(demo.survey, "recommended", features), demo.survey)


@pytest.fixture(scope="module")
def non_monotonic_fit():
    """Damage decreases with depth in old buildings, which unconstrained trees would learn."""
    table = simulate_zoned_table(1500)
    table["damage"] = table["damage"].where(table["built"] > 1980, 4 - table["damage"])
    return fit_estimator(table)


@pytest.fixture(scope="module", params=[("RC",), ("RC", "steel")], ids=" and ".join)
def inverted_model(request):
    """In the survey, wood is the stronger structure among old buildings."""
    table = simulate_zoned_table(1500)
    is_wood = (table["structure"] == "wood") ^ (table["built"] < 1995)
    others = np.random.default_rng(0).choice(request.param, len(table))
    survey = make_survey(table.assign(structure=np.where(is_wood, "wood", others)))
    model = train(make_recipe(survey), survey, score=False)
    return model, build_model_frame(model, survey.scenario_features).iloc[::10]


def test_rps_is_lower_than_extra_trees_on_fort_myers_zones(fort_myers):
    survey = fort_myers.survey
    rps = compute_spatial_rps(survey, "recommended")
    assert rps <= 0.93 * compute_spatial_rps(survey, "extra-trees", "ID3")
    assert rps <= 0.99 * compute_spatial_rps(survey, "extra-trees", make_recipe(survey).features)


def test_rps_does_not_exceed_ordinal_regression_on_samoa(samoa):
    survey = samoa.survey
    assert compute_spatial_rps(survey, "recommended") <= compute_spatial_rps(survey, "ordinal")
    assert make_recipe(survey).features == ("hMLIT", "BS")


def test_rps_does_not_exceed_extra_trees_on_the_demo(demo):
    survey = demo.survey
    assert compute_spatial_rps(survey, "recommended") <= compute_spatial_rps(survey, "extra-trees")


@given(st.floats(1e-4, 30), st.floats(1, 3))
def test_exceedance_is_monotonic_in_depth_on_a_non_monotonic_survey(
    non_monotonic_fit, depth_m, factor
):
    estimator, frame = non_monotonic_fit
    assert estimator.trees
    shallow = to_exceedance(estimator.predict_proba(frame.assign(depth_m=depth_m)))
    deep = to_exceedance(estimator.predict_proba(frame.assign(depth_m=depth_m * factor)))
    assert (deep >= shallow - TOLERANCE).all()


@given(st.floats(1e-2, 30), st.floats(1900, 2030) | st.just(np.nan))
def test_concrete_and_steel_are_never_more_fragile_than_wood(inverted_model, depth_m, built):
    model, frame = inverted_model
    assert model.part.trees

    def predict_exceedance(candidate, structure):
        structures = pd.Categorical([structure] * len(frame))
        overridden = frame.assign(hMLIT=depth_m, built=built, BS=structures)
        return to_exceedance(candidate.predict_proba(overridden))

    for candidate in (model, *model.variants):
        wood = predict_exceedance(candidate, "wood")
        for structure in ("RC", "steel"):
            assert (predict_exceedance(candidate, structure) <= wood + TOLERANCE).all()


def test_missing_values_are_not_a_signal():
    table = simulate_zoned_table(1500)
    is_blank = (table["damage"] == 4) & (np.arange(len(table)) % 4 > 0)
    estimator, frame = fit_estimator(table.assign(roof=table["roof"].mask(is_blank)))
    roofs = [None, *frame["roof"].cat.categories]
    totals = [
        estimator.predict_proba(frame.assign(roof=pd.Categorical([roof] * len(frame))))[:, 4].mean()
        for roof in roofs
    ]
    assert totals == pytest.approx([0.2] * 4, abs=0.03)


@given(st.floats(0.05, 4), st.floats(1, 2))
def test_exceedance_is_monotonic_through_depth_dependent_features(
    demo, all_intensities_model, base_factor, factor
):
    survey = demo.survey
    depth_m = survey.scenario_features.intensities["hMLIT"].values

    def predict_exceedance(depth_factor):
        features = survey.scenario_features.with_depth(depth_m * depth_factor)
        frame = build_model_frame(all_intensities_model, features).iloc[survey.rows[::5]]
        return to_exceedance(all_intensities_model.predict_proba(frame))

    deep = predict_exceedance(base_factor * factor)
    assert (deep >= predict_exceedance(base_factor) - TOLERANCE).all()


def test_exceedance_is_monotonic_in_user_columns_derived_from_depth():
    table = simulate_zoned_table()
    survey = make_survey(table.assign(level=table.depth_m + 2, freeboard=9 - table.depth_m))
    model = fit_model(make_recipe(survey, "recommended", "level,freeboard,built"), survey)
    frame = build_model_frame(model, survey.scenario_features)
    before = to_exceedance(model.predict_proba(frame))
    for name, offset in (("level", 0.3), ("freeboard", -0.3)):
        after = to_exceedance(model.predict_proba(frame.assign(**{name: frame[name] + offset})))
        assert (after >= before - TOLERANCE).all()


def test_model_file_round_trip_preserves_predictions(model, frame):
    reloaded = read_model(io.BytesIO(model_bytes(model)), "model")
    assert np.array_equal(reloaded.predict_proba(frame), model.predict_proba(frame))
    assert list(map(str, reloaded.recipe.notes)) == list(map(str, model.recipe.notes))


def test_prediction_does_not_import_scikit_learn(model, frame, tmp_path):
    model_path, frame_path = tmp_path / "model", tmp_path / "frame"
    model_path.write_bytes(model_bytes(model))
    frame.to_parquet(frame_path)
    script = (
        "import sys, pandas; from tsunami_core.models.model_file import read_model;"
        "read_model(sys.argv[1]).predict_proba(pandas.read_parquet(sys.argv[2]));"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, model_path, frame_path], check=True)


def test_invalid_weights_are_rejected(model):
    estimator = model.part
    for weights in (estimator.weights[1:], -estimator.weights, estimator.weights * np.nan):
        with pytest.raises(ValueError):
            replace(estimator, weights=weights)


def test_seed_determines_predictions():
    def predict_with_seed(seed):
        estimator, frame = fit_estimator(simulate_zoned_table(), seed=seed)
        return estimator.predict_proba(frame)

    probabilities = predict_with_seed(0)
    assert np.array_equal(probabilities, predict_with_seed(0))
    assert not np.array_equal(probabilities, predict_with_seed(1))


def test_progress_is_monotonic_and_ends_at_one(survey):
    fractions = []
    fit_model(make_recipe(survey), survey, fractions.append)
    assert len(fractions) > 20
    assert fractions[-1] == 1
    assert (np.diff(fractions) > -TOLERANCE).all()


def test_missing_and_unseen_values_give_intermediate_predictions(model, frame):
    def predict_mean_state(structure, built=np.nan):
        overridden = frame.assign(BS=pd.Categorical([structure] * len(frame)), built=built)
        probabilities = model.predict_proba(overridden)
        assert (probabilities >= 0).all()
        assert np.allclose(probabilities.sum(axis=1), 1)
        return (probabilities @ np.arange(5)).mean()

    concrete, unseen, missing, wood = map(predict_mean_state, ("RC", "adobe", None, "wood"))
    assert concrete < unseen < wood
    assert concrete < missing < wood
    assert predict_mean_state("wood", 2015) < wood < predict_mean_state("wood", 1955)


@pytest.mark.parametrize("state_count", [2, 20])
def test_state_frequencies_are_recovered_for_any_state_count(state_count):
    estimator, frame = fit_estimator(simulate_zoned_table(state_count=state_count), state_count)
    frequencies = estimator.predict_proba(frame).mean(axis=0)
    assert frequencies == pytest.approx(np.full(state_count, 1 / state_count), abs=0.03)


def test_unobserved_states_have_near_zero_probability():
    table = simulate_zoned_table(state_count=2)
    estimator, frame = fit_estimator(table.assign(damage=1 + 2 * table.damage), state_count=5)
    assert estimator.predict_proba(frame).mean(axis=0)[[0, 2, 4]].max() < 0.01


def test_curve_member_has_most_weight_on_a_small_survey():
    estimator, _frame = fit_estimator(simulate_zoned_table(30))
    assert estimator.shares["curve"] > 0.6 * sum(estimator.shares.values())
