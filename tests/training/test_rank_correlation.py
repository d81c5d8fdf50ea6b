"""Spearman's correlations against pandas."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from tsunami_core.training.rank_correlation import RankedColumns, compute_rank_correlation


def test_correlations_match_pandas_with_ties_and_missing_values():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 1)) + rng.normal(size=(200, 12))
    values[:, ::2] = values[:, ::2].round()
    values[:, 4:8][rng.random((200, 4)) < 0.3] = np.nan
    values[:50, 8:10] = np.nan
    values[:, 10], values[:, 11] = 1, np.nan
    table = pd.DataFrame(values)
    expected = table.corr("spearman").fillna(0).to_numpy()
    ranked = RankedColumns(*table.shape)
    for name in table:
        ranked.append_column(table[name])
    for name in table:
        pairwise = [compute_rank_correlation(table[name], table[other]) for other in table]
        assert_allclose(pairwise, expected[name], atol=1e-12)
        is_compared = table.count() >= table[name].count()
        correlations = ranked.compute_correlations(table[name])
        assert_allclose(correlations, expected[name] * is_compared, atol=1e-12)


def test_categories_have_no_correlation():
    numbers = pd.Series([1.0, 2.0, 3.0])
    assert compute_rank_correlation(numbers.astype("category"), numbers) == 0
