"""The density feature of Vescovo et al. 2023 against a brute-force reference."""

import pytest
from numpy.testing import assert_allclose

from tests.support import references
from tests.support.geometry import make_random_site
from tsunami_core.features.vescovo import compute_density


@pytest.mark.parametrize("radius_m", [20, 500])
def test_density_matches_reference(radius_m):
    xy = make_random_site(seed=1).xy
    assert_allclose(compute_density(xy, radius_m), references.compute_density(xy, radius_m))
