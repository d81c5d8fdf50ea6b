"""Metrics against scikit-learn and their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from tests.support import references
from tsunami_core.evaluation import metrics


def test_metrics_match_scikit_learn_and_reference():
    rng = np.random.default_rng(0)
    # State 1 is never predicted, state 4 is never observed, and state 2 is absent from both.
    observed = rng.choice([0, 1, 3], 200)
    predicted = rng.choice([0, 3, 4], 200)
    matrix = metrics.compute_confusion_matrix(observed, predicted, 5)
    assert (matrix == confusion_matrix(observed, predicted, labels=range(5))).all()

    class_scores = np.array(metrics.compute_class_scores(matrix))
    expected = precision_recall_fscore_support(observed, predicted, average=None, zero_division=0)
    assert_allclose(class_scores[:, [0, 1, 3, 4]], expected[:3])
    assert np.isnan(class_scores[:, 2]).all()

    expected_fractions = confusion_matrix(observed, predicted, labels=range(5), normalize="true")
    assert_allclose(np.nan_to_num(metrics.normalize_rows(matrix)), expected_fractions)

    probabilities = rng.dirichlet(np.ones(5), 200)
    expected_rps = references.compute_rps(observed, probabilities)
    assert metrics.compute_rps(observed, probabilities) == pytest.approx(expected_rps)


def test_true_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(4), 20_000)
    observed = rng.multinomial(1, probabilities).argmax(axis=1)
    calibration = metrics.compute_calibration(observed, probabilities)
    mean_probability, observed_frequency, counts = np.array(calibration).T
    assert_allclose(observed_frequency, mean_probability, atol=0.02)
    assert counts.sum() == 60_000
