"""Ordinal regression against statsmodels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.miscmodels.ordinal_model import OrderedModel

from tests.support.surveys import sample_depths, simulate_states
from tsunami_core.models.parametric.ordinal import fit_ordinal


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_analytic_gradient_reaches_the_statsmodels_optimum(link):
    rng = np.random.default_rng(0)
    depth_m = sample_depths(rng, 400)
    frame = pd.DataFrame({"hMLIT": depth_m, "NF": rng.integers(1, 4, 400).astype(float)})
    states = simulate_states(np.log(depth_m) - 0.2 * frame["NF"], rng.normal(size=400))
    reference_model = OrderedModel(states, np.c_[np.log(depth_m), frame["NF"]], distr=link)
    reference_fit = reference_model.fit(method="bfgs", gtol=1e-7, disp=False)
    estimator = fit_ordinal(frame, "hMLIT", states, 4, link)
    assert estimator.aic == pytest.approx(reference_fit.aic, abs=1e-4)
    assert_allclose(estimator.predict_proba(frame), reference_fit.predict(), atol=1e-4)
