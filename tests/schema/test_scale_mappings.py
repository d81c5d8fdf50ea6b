"""Mappings between the damage scales of models and surveys."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tsunami_core.errors import InputError
from tsunami_core.schema.scales import (
    BINARY,
    MLIT,
    THREE_CLASSES,
    DamageScale,
    ScaleMapping,
    find_mapping,
)


def test_mappings_are_published_or_explicit_and_never_inferred():
    states = np.array([-1, *range(7)])
    assert find_mapping(MLIT, BINARY).map_states(states).tolist() == [-1, 0, 0, 0, 0, 0, 1, 1]
    probabilities = find_mapping(MLIT, THREE_CLASSES).map_probabilities(np.arange(7) / 21)
    assert_allclose(probabilities, np.array([1, 9, 11]) / 21)
    custom_scale = DamageScale(tuple("abcdefg"))
    assert find_mapping(custom_scale, MLIT) is None
    assert find_mapping(custom_scale, BINARY) is None
    explicit_mapping = ScaleMapping(custom_scale, THREE_CLASSES, (0, 1, 1, 1, 2, 2, 2))
    assert find_mapping(custom_scale, BINARY, [explicit_mapping]).to == (0, 0, 0, 0, 1, 1, 1)
    with pytest.raises(InputError, match="milder"):
        ScaleMapping(THREE_CLASSES, BINARY, (0, 1, 0))
