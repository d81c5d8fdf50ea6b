"""Stored forests against scikit-learn."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.preprocessing import RobustScaler

from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model


@pytest.mark.parametrize("absent_state", [None, 3])
@pytest.mark.parametrize("kind", ["extra-trees", "random-forest"])
def test_reloaded_forest_matches_scikit_learn(demo, kind, absent_state):
    all_rows = demo.survey.rows
    masked_rows = np.r_[all_rows[::2], np.flatnonzero(demo.survey.codes == absent_state)]
    survey = demo.survey.mask_labels(masked_rows)
    recipe = make_recipe(survey, kind, "hMLIT,Distance,NF,BS", seed=7)
    model = read_model(io.BytesIO(model_bytes(fit_model(recipe, survey))), "model")

    frame = survey.scenario_features.build_frame(recipe.features, recipe.settings)
    numeric = frame.drop(columns="BS").to_numpy()
    if kind == "random-forest":
        forest = RandomForestClassifier(criterion="entropy")
        numeric = RobustScaler().fit(numeric[survey.rows]).transform(numeric)
    else:
        forest = ExtraTreesClassifier(130, criterion="gini", bootstrap=True, max_samples=0.6)
    structures = frame["BS"].iloc[survey.rows].value_counts().index
    matrix = np.column_stack([numeric, *(frame["BS"] == name for name in structures)])
    forest.set_params(random_state=7).fit(matrix[survey.rows], survey.codes[survey.rows])
    assert (len(forest.classes_) == 7) == (absent_state is None)

    expected = np.zeros((len(all_rows), 7))
    expected[:, forest.classes_] = forest.predict_proba(matrix[all_rows])
    probabilities = predict_damage(model, survey.scenario_features).probabilities
    assert_allclose(probabilities[all_rows], expected, atol=1e-12)
