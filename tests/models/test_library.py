"""The published curve sets against closed forms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.support.curves import (
    KOSHIMURA,
    SUPPASRI,
    compute_published_probabilities,
    compute_suppasri_probabilities,
)
from tsunami_core.features.scenario import Status
from tsunami_core.models.library import list_curve_sets, load_curve_set
from tsunami_core.prediction.result import predict_damage
from tsunami_core.resources import DATA

CUBIC_FOOT_M3 = 0.3048**3


def test_packaged_parameters_equal_the_transcribed_ones(shared):
    for path in (DATA / "curves").glob("*.csv"):
        assert pd.read_csv(path).equals(pd.read_csv(shared / "curves" / path.name))


@pytest.mark.parametrize(
    ("structure", "floors", "building_class"),
    [
        ("wood", 1, "wood_1_storey"),
        ("W2", 2, "wood_2_storey"),
        ("wood", 12, "wood_3plus_storey"),
        ("wood", None, "wood"),
        ("RC", 3, "RC_3plus_storey"),
        ("steel", 2, "steel"),
        ("concrete block", 1, "masonry"),
        ("tent", 1, "all"),
        (None, 2, "all"),
    ],
)
def test_suppasri_selects_class_by_structure_and_floors(
    make_study, structure, floors, building_class
):
    depth_m = [0.05, 0.7, 2.0, 15.0]
    features = make_study(depth=depth_m, structure=structure, floors=floors).get_scenario_features()
    expected = [compute_suppasri_probabilities(building_class, x) for x in depth_m]
    assert_allclose(predict_damage(SUPPASRI, features).probabilities, expected, atol=1e-12)


@pytest.mark.parametrize("name", [name for name in list_curve_sets() if name.startswith("etris")])
def test_etris_predicts_only_the_classes_that_it_covers(make_study, name):
    features = make_study(depth=1.3, structure=["masonry", "RC"]).get_scenario_features()
    prediction = predict_damage(load_curve_set(name), features)
    event = list_curve_sets()[name]["event"]
    expected = compute_published_probabilities("etris.csv", 1.3, event=event)
    assert_allclose(prediction.probabilities[0], expected)
    assert prediction.status.tolist() == [Status.WET, Status.UNKNOWN]


def test_koshimura_predicts_no_damage_for_a_dry_building(make_study):
    features = make_study(id=[1, 2, 3], depth=[0, 4.11, None]).get_scenario_features()
    probability = predict_damage(KOSHIMURA, features).probabilities[:, 1]
    assert_allclose(probability, [0, 0.841345, np.nan], atol=1e-6)


@pytest.mark.parametrize(
    ("structure", "floors", "design_level", "building_class"),
    [
        ("W1", 1, "pre code", "W1_PC"),
        ("W2", 5, "HC", "W2_HC"),
        ("C1", 3, "LC", "C1L_LC"),
        ("C1", 4, "MC", "C1M_MC"),
        ("C1", 8, "MC", "C1H_MC"),
        ("C2H", 1, "HC", "C2H_HC"),
        ("RM1", 9, "LC", "RM1M_LC"),
        ("URM", 3, "PC", "URMM_PC"),
        ("MH", 1, "PC", "MH_PC"),
    ],
)
def test_hazus_selects_class_and_converts_units(
    make_study, structure, floors, design_level, building_class
):
    flux = np.array([0.5, 8.0, 60.0, 400.0])
    study = make_study(
        momentum_flux=flux, structure=structure, floors=floors, design_level=design_level
    )
    prediction = predict_damage(load_curve_set("hazus"), study.get_scenario_features())
    expected = [
        compute_published_probabilities("hazus_structural.csv", x, building_class=building_class)
        for x in flux / CUBIC_FOOT_M3
    ]
    assert_allclose(prediction.probabilities, expected, atol=1e-6)
