"""Import and export of curve tables."""

import pytest
from numpy.testing import assert_allclose

from tests.support.curves import make_curve_table
from tsunami_core.errors import InputError
from tsunami_core.models.curve_tables import build_curve_table, parse_curve_table
from tsunami_core.models.library import list_curve_sets, load_curve_set
from tsunami_core.prediction.result import predict_damage
from tsunami_core.study import open_model


@pytest.mark.parametrize("name", list(list_curve_sets()))
def test_library_curves_round_trip_through_csv(name, tmp_path):
    model = load_curve_set(name)
    build_curve_table(model).to_csv(tmp_path / "curves.csv", index=False)
    reloaded = open_model(tmp_path / "curves.csv")
    assert reloaded.scale == model.scale
    assert reloaded.intensity == model.intensity
    assert reloaded.curves.classes == model.curves.classes
    assert reloaded.curves.unit_si == model.curves.unit_si


def test_tabulated_curves_in_centimeters_are_interpolated(make_study):
    table = make_curve_table(
        distribution="tabulated",
        damage_state=1,
        unit="cm",
        intensity=[300, 100],
        probability=[0.9, 0.5],
        mu=None,
        sigma=None,
    )
    parsed = parse_curve_table(table)
    features = make_study(depth=[0.5, 2.0, 9.0]).get_scenario_features()
    for model in (parsed, parse_curve_table(build_curve_table(parsed))):
        assert_allclose(predict_damage(model, features).probabilities[:, 1], [0.25, 0.7, 0.9])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sigma": [0.5, 0]}, "Row 2.*above 0"),
        ({"mu": ["x", 1]}, "Row 1.*must be a number"),
        ({"mu": [2.0, 0.0]}, "worse state is far likelier"),
        ({"damage_state": [1, 3]}, "no gaps"),
        ({"damage_state": 1}, "already have a curve"),
        ({"building_class": ["wood", "RC"]}, "needs a curve for every"),
        ({"distribution": "weibull"}, "must be one of"),
        ({"unit": ["m", "ft"]}, "one 'unit'"),
        ({"unit": "m/s"}, "m/s"),
        ({"im": None}, "'im' is missing"),
        ({"distribution": "tabulated", "intensity": 1, "probability": [50, 20]}, "between 0 and 1"),
    ],
)
def test_invalid_curve_table_is_rejected(overrides, message):
    with pytest.raises(InputError, match=message):
        parse_curve_table(make_curve_table(**overrides))
