"""Structure mixes for buildings whose structure is unknown."""

import pandas as pd
from numpy.testing import assert_allclose

from tests.support.curves import SUPPASRI, compute_suppasri_probabilities, make_curve_table
from tsunami_core.models.curve_tables import parse_curve_table
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.prediction.result import predict_damage


def test_most_specific_mix_applies_and_averages_probabilities(make_study):
    study = make_study(
        depth=3.0,
        floors=1,
        structure=[None, None, None, "masonry"],
        use=["home", "shop", "shop", "shop"],
        district=["A", "A", "B", "B"],
    )
    mixes = (
        StructureMix({"steel": 1}, "district", "B"),
        StructureMix({"RC": 1}, "use", "shop"),
        StructureMix({"wood": 0.7, "RC": 0.3}),
    )
    prediction = predict_damage(SUPPASRI, study.get_scenario_features(), Assumptions(mixes))
    wood, concrete, steel, masonry = (
        compute_suppasri_probabilities(building_class, depth_m=3)
        for building_class in ("wood_1_storey", "RC_1_storey", "steel", "masonry")
    )
    expected = [0.7 * wood + 0.3 * concrete, concrete, steel, masonry]
    assert_allclose(prediction.probabilities, expected)
    assert prediction.is_assumed.tolist() == [True, True, True, False]


def test_mix_does_not_apply_to_a_custom_class_with_curves(make_study):
    tables = [
        make_curve_table(building_class="wood"),
        make_curve_table(building_class="bamboo", mu=[-1, 0]),
    ]
    model = parse_curve_table(pd.concat(tables))
    features = make_study(depth=1.0, structure=["bamboo", None]).get_scenario_features()
    prediction = predict_damage(model, features, Assumptions((StructureMix({"wood": 1}),)))
    assert_allclose(prediction.exceedance[:, 0], [0.97725, 0.5], atol=1e-5)
    assert prediction.is_assumed.tolist() == [False, True]
