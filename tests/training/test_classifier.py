import pickle

import geopandas
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tsunami_core import (
    DATA,
    DamageClassifier,
    InputError,
    SpatialKFold,
    make_recipe,
    open_study,
    score_negative_rps,
    train,
)
from tsunami_core.models.kinds import MODEL_KINDS

SURVEY = pd.read_csv(DATA / "templates" / "survey.csv")
X, Y = SURVEY[["depth_m", "structure", "floors"]], SURVEY["damage"]


@pytest.fixture(scope="module")
def real_survey(shared):
    survey = pd.read_csv(shared / "real" / "fort_myers_beach" / "survey.csv")
    survey = survey.dropna(subset="damage")
    return (
        survey.drop(columns=["id", "lon", "lat", "zone", "damage"]),
        survey["damage"],
        survey["zone"],
    )


def test_cross_validation_by_zone_beats_the_class_frequencies(real_survey):
    features, damage, zones = real_survey
    assert features.isna().any().any()

    def compute_mean_score(estimator, scoring):
        return cross_val_score(
            estimator,
            features,
            damage,
            groups=zones,
            cv=GroupKFold(),
            scoring=scoring,
            error_score="raise",
        ).mean()

    classifier = DamageClassifier(intensity="depth_m")
    assert 0.3 < compute_mean_score(classifier, None) < 0.5
    assert -0.15 < compute_mean_score(classifier, score_negative_rps) < -0.11
    assert compute_mean_score(DummyClassifier(), score_negative_rps) < -0.19


@pytest.mark.parametrize("kind", MODEL_KINDS)
def test_probabilities_equal_those_of_train(kind, real_survey):
    features, damage, zones = real_survey
    headers = (
        ["depth_m"]
        if kind == "binned"
        else ["depth_m", "structure", "storeys", "year_built", "foundation"]
    )
    features = features.assign(
        storeys=features["storeys"].replace(0, np.nan)
    )  # as a study reads it
    if kind == "binned":
        damage = damage.where(damage == "DS6", "DS0")
    study = open_study(features[headers].assign(damage=damage, zone=zones))
    model = train(make_recipe(study.survey, kind, headers), study.survey, score=False)
    classifier = DamageClassifier(kind, "depth_m").fit(features[headers], damage, groups=zones)
    assert classifier.states_.tolist() == list(model.scale.states)
    by_label = pd.DataFrame(classifier.predict_proba(features), columns=classifier.classes_)
    assert_allclose(by_label[classifier.states_], study.prediction(model).probabilities, atol=1e-9)


def test_words_integers_and_ordered_categories_give_the_same_scores():
    states = DamageClassifier("ordinal", "depth_m").fit(X, Y).states_
    ordered = pd.Categorical(Y, states, ordered=True)
    scores = []
    for labels in (Y, ordered.codes, ordered.rename_categories(list("gfedcba"))):
        classifier = DamageClassifier("ordinal", "depth_m").fit(X, labels)
        loss = log_loss(labels, classifier.predict_proba(X), labels=classifier.classes_)
        scores.append(
            [score_negative_rps(classifier, X, labels), classifier.score(X, labels), loss]
        )
    assert_allclose(scores[1:], [scores[0]] * 2)


def test_clone_pipeline_grid_search_and_pickle():
    scaler = make_column_transformer(
        (StandardScaler(), ["floors"]), remainder="passthrough", verbose_feature_names_out=False
    )
    classifier = DamageClassifier("ordinal", "depth_m")
    pipeline = make_pipeline(scaler, clone(classifier)).set_output(transform="pandas")
    expected = classifier.fit(X, Y).predict_proba(X)
    assert_allclose(clone(pipeline).fit(X, Y).predict_proba(X), expected, atol=1e-5)
    assert_allclose(pickle.loads(pickle.dumps(classifier)).predict_proba(X), expected)
    search = GridSearchCV(
        pipeline,
        {"damageclassifier__kind": ["ordinal", "ordinal-logit"]},
        scoring=score_negative_rps,
        cv=SpatialKFold(3),
        error_score="raise",
    )
    assert -0.1 < search.fit(X, Y, groups=SURVEY[["lon", "lat"]]).best_score_ < 0


def test_dry_rows_are_undamaged_and_missing_intensities_get_no_state():
    classifier = DamageClassifier("ordinal", "depth_m").fit(X, Y)
    rows = X[:2].assign(depth_m=[0, np.nan])
    assert classifier.predict(rows[:1]).tolist() == ["no damage"]
    assert np.isnan(classifier.predict_proba(rows)[1]).all()
    with pytest.raises(InputError, match="missing or negative in 1 row,"):
        classifier.predict(rows)


@pytest.mark.parametrize(
    ("settings", "features", "labels", "parameter"),
    [
        ({"intensity": "depth"}, X, Y, "intensity"),
        ({"kind": "forest"}, X, Y, "kind"),
        ({"kind": "binned"}, X, Y, "kind"),
        ({}, X.to_numpy(), Y, "X"),
        ({}, X, Y.str[::-1], "states"),
        ({}, X, (X["depth_m"] < 3).astype(int), "states"),
    ],
)
def test_invalid_input_names_its_parameter(settings, features, labels, parameter):
    with pytest.raises(InputError) as error:
        DamageClassifier(**{"intensity": "depth_m"} | settings).fit(features, labels)
    assert error.value.parameter == parameter


def test_spatial_folds_are_the_blocks_that_train_uses():
    survey = open_study(SURVEY.drop(columns="zone")).survey
    points = geopandas.GeoDataFrame(
        X, geometry=geopandas.points_from_xy(SURVEY["lon"], SURVEY["lat"]), crs=4326
    ).iloc[survey.rows]
    folds = [survey.rows[test].tolist() for _train, test in SpatialKFold().split(points)]
    assert folds == [fold.tolist() for fold in survey.split_spatially(0).folds]
    assert (
        len(
            cross_val_score(
                DamageClassifier(intensity="depth_m"),
                points,
                Y[survey.rows],
                cv=SpatialKFold(2),
                error_score="raise",
            )
        )
        == 2
    )
    with pytest.raises(InputError, match="needs a position"):
        SpatialKFold().split(X, groups=SURVEY["zone"])
