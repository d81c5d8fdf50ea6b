"""Automatic feature selection for the recommended model."""

import numpy as np

from tests.support.surveys import make_survey, simulate_zoned_table
from tsunami_core.prediction.model_frame import build_model_frame
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model


def test_unusable_columns_are_excluded_with_a_reason():
    table = simulate_zoned_table()
    rows = np.arange(len(table))
    rng = np.random.default_rng(1)

    def sample_noise():
        return rng.normal(size=len(table))

    post_event_names = ("RepairCost", "死者数", "pérdidas", "korban_jiwa", "debris")
    columns_by_reason = {
        "with the damage in view": {name: sample_noise() for name in post_event_names},
        "copy of the observed damage": {
            "q1": table.damage * 10 + 3 * sample_noise(),
            "q2": np.where(table.damage == 4, "yes", "no"),
            "q3": np.where(table.damage >= 2, sample_noise(), np.nan),
        },
        "where the building is": {
            "q4": table.lon * 9e4 + table.lat * 2e4,
            "q5": table.zone + rng.choice(["a", "b"], len(table)),
            "q6": table.zone.str[1].astype(int) * 7,
        },
        "the record": {"q7": rng.permutation(rows), "data_origin": "survey"},
        "water depth": {"q8": table.depth_m * 3.28},
        "repeats 'built'": {"q9": 2024 - table.built},
        "same for all": {"q10": 1},
        "nearly empty": {"q11": np.where(rows % 20, np.nan, sample_noise())},
        "free text": {"q12": [f"seen from gate {row}" for row in rows]},
    }
    for columns in columns_by_reason.values():
        table = table.assign(**columns)
    recipe = make_recipe(make_survey(table))
    assert set(recipe.features) == {"hMLIT", "BS", "LocalDensity", "built", "roof"}
    notes = {str(note.values["name"]): str(note) for note in recipe.notes}
    for reason, columns in columns_by_reason.items():
        assert all(reason in notes[name] for name in columns), reason


def test_held_out_labels_do_not_affect_feature_selection():
    """Column q equals the labels in three zones, so zone Z3 determines whether it is a copy."""
    table = simulate_zoned_table()
    held_out_rows = np.flatnonzero(table.zone == "Z3")
    table["q"] = table.damage
    relabeled = table.assign(damage=table.damage.where(table.zone != "Z3", 4 - table.damage))
    probabilities, is_selected = [], []
    for survey in map(make_survey, (table, relabeled)):
        recipe = make_recipe(survey)
        model = fit_model(recipe, survey.mask_labels(held_out_rows))
        is_selected.append("q" in recipe.features)
        frame = build_model_frame(model, survey.scenario_features)
        probabilities.append(model.predict_proba(frame))
    assert is_selected == [False, True]
    assert np.array_equal(*probabilities)


def test_explicit_features_bypass_selection():
    table = simulate_zoned_table()
    survey = make_survey(table.assign(debris=table.built % 2))
    model = fit_model(make_recipe(survey, "recommended", "debris,roof"), survey)
    assert set(model.inputs) == {"hMLIT", "debris", "roof"}
