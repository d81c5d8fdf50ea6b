"""The sentence that names the best feature set."""

from types import SimpleNamespace

import numpy as np
import pytest

from tsunami_core.evaluation.protocol import FeatureSetResult
from tsunami_core.models.card import Score
from tsunami_core.reporting.feature_sets import describe_best_set


def make_score(hit_count):
    return Score("random", 1, np.array([[hit_count, 1000 - hit_count], [0, 0]]), 0.1, 0.3, 0.2)


def make_result(preset, spatial_hits, random_hits=500, feature_count=3, is_post_event=False):
    recipe = SimpleNamespace(preset=preset, features=("x",) * feature_count)
    spatial_score = make_score(spatial_hits) if spatial_hits else None
    return FeatureSetResult(recipe, (make_score(random_hits),), {}, spatial_score, is_post_event)


# Near 50% of 1,000 buildings, two standard errors of a difference are 2 * sqrt(0.0005) = 0.045.
@pytest.mark.parametrize(
    ("hit_count", "expected"),
    [
        (544, "54.4%. Its lead over ID0 is within noise."),
        (546, "54.6%. Its lead of 4.6 points is more than sampling noise."),
    ],
)
def test_held_out_places_decide_and_noise_is_two_standard_errors(hit_count, expected):
    results = [make_result("ID0", 500, random_hits=900), make_result("ID1", hit_count)]
    assert describe_best_set(results) == f"ID1 has the best hit rate on held-out places: {expected}"


def test_random_split_decides_without_spatial_scores():
    text = describe_best_set([make_result("ID0", None, 700), make_result("ID1", None, 600)])
    assert text.startswith("ID0 has the best hit rate on a random split: 70.0%.")


def test_smallest_set_wins_a_tie_and_post_event_sets_are_not_ranked():
    text = describe_best_set(
        [
            make_result("ID0", 500, feature_count=5),
            make_result("ID1", 500),
            make_result("ID2", 900, is_post_event=True),
        ]
    )
    assert text.startswith("ID1 has")
    assert text.endswith("observed damage: ID2.")
