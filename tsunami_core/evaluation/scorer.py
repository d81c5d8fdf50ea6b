"""The ranked probability score as a scikit-learn scorer."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tsunami_core.errors import InputError
from tsunami_core.evaluation.metrics import compute_rps
from tsunami_core.i18n.messages import _
from tsunami_core.training.classifier import order_states


def score_negative_rps(estimator: Any, X: Any, y: ArrayLike) -> float:
    """The ranked probability score, negated because scikit-learn maximizes scores.

    Pass it as `scoring`. The mean is over the thresholds between the states in `y` and in
    `estimator.classes_`, or between all the categories of an ordered Categorical.

    Parameters
    ----------
    estimator
        Any fitted classifier or pipeline that has `predict_proba`.
    X, y
        Test data. `y` is as for `DamageClassifier`, with no missing values.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [0]], ["minor", "collapsed"]
    >>> score_negative_rps(DummyClassifier().fit(X, y), X, y)
    -0.25
    """
    labels = pd.Series(y)
    if labels.isna().any():
        raise InputError(_("y has missing values. Leave out the rows that were not surveyed."), "y")
    if labels.dtype == "category" and labels.cat.ordered:
        states = labels.cat.categories
    else:
        states = pd.Index(order_states(pd.Series([*estimator.classes_, *labels.unique()])))
    probabilities = np.zeros((len(labels), len(states)))
    probabilities[:, states.get_indexer(estimator.classes_)] = estimator.predict_proba(X)
    return -compute_rps(states.get_indexer(labels), probabilities)
