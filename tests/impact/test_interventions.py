"""Interventions: retrofits, removals and changes of depth."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import references
from tests.support.curves import KOSHIMURA, SUPPASRI, compute_published_probabilities
from tsunami_core.errors import InputError
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.impact.interventions import Intervention, apply_intervention
from tsunami_core.impact.rebuilding import list_rebuild_options
from tsunami_core.models.library import load_curve_set
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.prediction.inspections import update_prediction
from tsunami_core.prediction.result import predict_damage
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.recipes import make_recipe
from tsunami_core.training.fitting import fit_model

WOOD_TO_CONCRETE = Intervention(group={"structure": ("wood",)}, rebuild_as="RC")
DOUBLE_DEPTH = Intervention(depth_factor=2)
ROW_COUNT = 1500
HAZUS = load_curve_set("hazus")


@pytest.fixture
def predict_with_extra_column(make_study):
    """Train and predict on a survey whose damage depends on depth and structure.

    `make_column(is_wood, depth_m, rng)` returns the values of a user column named "extra".
    """
    rng = np.random.default_rng(0)
    is_wood = rng.random(ROW_COUNT) < 0.5
    depth_m = rng.uniform(0.3, 8, ROW_COUNT)
    log_demand = np.log(depth_m) + 1.2 * is_wood + rng.normal(0, 0.5, ROW_COUNT)
    columns = {
        "depth": depth_m,
        "structure": np.where(is_wood, "wood", "RC"),
        "damage": np.digitize(log_demand, [0.5, 1.2, 1.8, 2.4]),
    }

    def predict(make_column=None, features=None):
        user_columns = {"extra": make_column(is_wood, depth_m, rng)} if make_column else {}
        study = make_study(**columns, **user_columns)
        model = fit_model(make_recipe(study.survey, features=features), study.survey)
        return study.prediction(model)

    return predict


def make_wood_subclasses(is_wood, _depth_m, rng):
    return np.where(is_wood, rng.choice(["a", "b"], ROW_COUNT), "c")


def make_wood_subclasses_with_blanks(is_wood, _depth_m, rng):
    return np.where(is_wood, rng.choice(["a", "b"], ROW_COUNT), None)


def make_noisy_structure(is_wood, _depth_m, rng):
    return np.where(is_wood ^ (rng.random(ROW_COUNT) < 0.02), "a", "b")


def make_noisy_depth(_is_wood, depth_m, rng):
    return depth_m + rng.normal(0, 0.7, ROW_COUNT)


def make_independent_classes(_is_wood, _depth_m, rng):
    return rng.choice(["a", "b"], ROW_COUNT)


def test_intervention_equals_a_prediction_on_the_modified_inputs(make_study):
    before = make_study(
        depth=[0, 1, 2, None], structure=["wood", "wood", "steel", "wood"], floors=2
    ).prediction()
    intervention = replace(WOOD_TO_CONCRETE, depth_factor=2, depth_added_m=0.5)
    result = apply_intervention(before, intervention)
    expected = make_study(
        depth=[0, 2.5, 2, None], structure=["RC", "RC", "steel", "RC"], floors=2
    ).prediction()
    assert_allclose(result.after.probabilities, expected.probabilities)
    assert result.changed_count == 3
    assert result.is_lower_bound
    assert result.notes == ()


def test_intervention_recomputes_dependent_features(demo, demo_forest):
    site, features = demo.site, demo.get_scenario_features()
    before = predict_damage(demo_forest, features)

    removal = apply_intervention(before, Intervention(group={"structure": ("wood",)}, remove=True))
    rows = removal.remaining_rows
    expected = references.compute_shielding(
        site.xy_m[rows], site.coast_segments[1][rows], site.area_m2[rows]
    )
    assert_allclose(removal.after.frame["NShArea"], expected, atol=1e-4)

    retrofit_debris = apply_intervention(before, WOOD_TO_CONCRETE).after.frame["NDIArea"].mean()
    deeper_debris = apply_intervention(before, DOUBLE_DEPTH).after.frame["NDIArea"].mean()
    assert retrofit_debris * 1.1 < before.frame["NDIArea"].mean() < deeper_debris / 1.1

    velocity_model = fit_model(make_recipe(demo.survey, "ordinal", "hMLIT,vc"), demo.survey)
    before = predict_damage(velocity_model, features)
    after = apply_intervention(before, Intervention(depth_factor=4)).after
    assert_allclose(after.frame["vc"], 2 * before.frame["vc"])


@pytest.mark.parametrize("codes", [("A", "B"), (601, 602)])
def test_duplicate_structure_column_does_not_change_a_retrofit(predict_with_extra_column, codes):
    expected = apply_intervention(predict_with_extra_column(), WOOD_TO_CONCRETE).after
    before = predict_with_extra_column(lambda is_wood, *_: np.where(is_wood, *codes))
    after = apply_intervention(before, WOOD_TO_CONCRETE).after
    assert_allclose(after.probabilities, expected.probabilities)


@pytest.mark.parametrize(
    ("make_column", "correlated_role"),
    [
        (make_wood_subclasses, "structure"),
        (make_wood_subclasses_with_blanks, "structure"),
        (make_noisy_structure, "structure"),
        (make_noisy_depth, "depth"),
        (make_independent_classes, None),
    ],
)
def test_intervention_is_rejected_if_a_user_column_is_a_proxy_for_its_target(
    predict_with_extra_column, make_column, correlated_role
):
    before = predict_with_extra_column(make_column, "BS,extra")
    for role, intervention in (("structure", WOOD_TO_CONCRETE), ("depth", DOUBLE_DEPTH)):
        result = apply_intervention(before, intervention)
        is_proxy = role == correlated_role
        assert (result.after is None) == is_proxy
        assert any("'extra' comes from the file" in str(note) for note in result.notes) == is_proxy


def test_note_reports_a_model_that_does_not_use_the_modified_feature(demo):
    features = demo.get_scenario_features()
    velocity_model = fit_model(make_recipe(demo.survey, "ordinal", "vsim"), demo.survey)
    dichato = load_curve_set("etris-dichato-2010")
    for model, intervention, message in [
        (KOSHIMURA, WOOD_TO_CONCRETE, "does not use structure"),
        (dichato, WOOD_TO_CONCRETE, "knows no buildings of class 'RC'"),
        (velocity_model, DOUBLE_DEPTH, "does not use depth"),
    ]:
        result = apply_intervention(predict_damage(model, features), intervention)
        assert result.after is None
        assert message in str(result.notes[0])
    removal = Intervention(group={"use": ("school",)}, remove=True)
    result = apply_intervention(predict_damage(SUPPASRI, features), removal)
    assert "does not look at neighbours" in str(result.notes[0])


def test_intervention_is_rejected_if_the_prediction_depends_on_observations(demo, make_study):
    survey = demo.survey
    intervention = Intervention(depth_factor=1.01)
    recipe = make_recipe(survey, "ordinal", "hMLIT,NDIArea", FeatureSettings(debris="observed"))
    model = fit_model(recipe, survey)
    features = survey.scenario_features
    supplied_debris = make_study(depth=[1, 2], NDIArea=0.1).get_scenario_features()
    for before, message in [
        (update_prediction(demo.prediction(), survey.codes), "Inspections"),
        (predict_damage(model, features, observed=survey.labels), "observed damage"),
        (predict_damage(model, supplied_debris), "comes from the file"),
    ]:
        result = apply_intervention(before, intervention)
        assert result.after is None
        assert message in str(result.notes[0])
    assert apply_intervention(predict_damage(model, features), intervention).after is not None


def test_district_with_a_structure_mix_can_be_removed(make_study):
    features = make_study(depth=2.0, district=["A", "B"]).get_scenario_features()
    assumptions = Assumptions((StructureMix({"RC": 1}, "district", "A"),))
    before = predict_damage(SUPPASRI, features, assumptions)
    after = apply_intervention(before, Intervention(group={"district": ("A",)}, remove=True)).after
    assert_allclose(after.probabilities, before.probabilities[1:])


def test_depth_change_applies_only_to_its_group(seaside):
    before = seaside.prediction()
    is_wood = seaside.site.match_groups(WOOD_TO_CONCRETE.group)
    all_lowered = apply_intervention(before, Intervention(depth_added_m=-1)).after
    after = apply_intervention(before, Intervention(1, -1, WOOD_TO_CONCRETE.group)).after
    assert_allclose(after.probabilities[is_wood], all_lowered.probabilities[is_wood])
    assert_allclose(after.probabilities[~is_wood], before.probabilities[~is_wood])
    assert after.expected(5) == pytest.approx(206.5, abs=0.05)


@pytest.mark.parametrize(
    ("district", "changes", "expected"),
    [
        ("deep", {"depth_factor": 1.1}, True),
        ("deep", {"depth_added_m": -1}, False),
        ("deep", {"depth_factor": 0.5, "depth_added_m": 1}, False),
        ("shallow", {"depth_factor": 0.5, "depth_added_m": 1}, True),
        ("deep", {"depth_factor": 2, "depth_added_m": -2}, True),
        ("shallow", {"depth_factor": 2, "depth_added_m": -2}, False),
        ("dry", {"depth_added_m": 1}, True),
        ("dry", {"depth_added_m": -1}, False),
        ("deep", {"depth_added_m": 1, "remove": True}, False),
    ],
)
def test_total_is_a_lower_bound_if_any_depth_rises(make_study, district, changes, expected):
    before = make_study(depth=[0, 1, 4], district=["dry", "shallow", "deep"]).prediction()
    intervention = Intervention(group={"district": (district,)}, **changes)
    assert apply_intervention(before, intervention).is_lower_bound == expected


@pytest.mark.parametrize(
    ("columns", "rebuild_as", "expected_classes", "changed_count"),
    [
        ({"structure": ["W1", "C2"], "design_level": "LC"}, "C2", ["C2L_LC", "C2M_LC"], 1),
        ({"structure": ["W1-PC", "S1M-HC"]}, "c2", ["C2L_PC", "C2M_HC"], 2),
        ({"structure": ["W1-PC", "C2M-PC"]}, "C2-MC", ["C2L_MC", "C2M_MC"], 2),
    ],
)
def test_rebuild_as_hazus_type_uses_its_curves(
    make_study, columns, rebuild_as, expected_classes, changed_count
):
    before = make_study(flux=200.0, floors=[2, 5], **columns).prediction(HAZUS)
    result = apply_intervention(before, Intervention(rebuild_as=rebuild_as))
    expected = [
        compute_published_probabilities(
            "hazus_structural.csv", 200 / 0.3048**3, building_class=name
        )
        for name in expected_classes
    ]
    assert_allclose(result.after.probabilities, expected, atol=1e-5)
    assert result.changed_count == changed_count


def test_hazus_type_without_storeys_needs_a_height_letter(make_study):
    study = make_study(flux=[20.0], structure="W1-PC").changed(
        assumptions=Assumptions(fallback_class="W1_PC")
    )
    before = study.prediction(HAZUS)
    result = apply_intervention(before, Intervention(rebuild_as="C2"))
    assert result.after is None
    assert "needs the storeys" in str(result.notes[0])
    assert "C2L" in list_rebuild_options(HAZUS, study.site)
    after = apply_intervention(before, Intervention(rebuild_as="C2L")).after
    assert after.expected(3) < before.expected(3)


def test_hazus_type_means_its_class_under_other_models(demo, demo_forest):
    for model in (SUPPASRI, demo_forest):
        before = demo.prediction(model)
        result = apply_intervention(before, replace(WOOD_TO_CONCRETE, rebuild_as="C2"))
        expected = apply_intervention(before, WOOD_TO_CONCRETE)
        assert_allclose(result.after.probabilities, expected.after.probabilities)


def test_building_without_a_curve_is_counted_neither_before_nor_after(make_study):
    before = make_study(flux=200.0, floors=1, structure=["W1-PC", "hut"]).prediction(HAZUS)
    intervention = Intervention(rebuild_as="C2-PC")
    result = apply_intervention(before, intervention)
    assert result.after.counts == before.counts == [1, 0, 1, 0]
    assert "cannot be judged: 1" in str(result.notes[0])
    result = apply_intervention(before, replace(intervention, group={"structure": ("hut",)}))
    assert result.after is None


@pytest.mark.parametrize(
    ("changes", "parameter", "choice"),
    [
        ({"rebuild_as": "granite"}, "rebuild_as", "C2"),
        ({"rebuild_as": ""}, "rebuild_as", "RC"),
        ({"group": {"structure": ("wood", "wod")}, "remove": True}, "group", "steel"),
        ({"group": {"district": ("B",)}, "depth_factor": 2}, "group", "A"),
    ],
)
def test_invalid_value_is_rejected_on_evaluation_and_not_on_reading(
    make_study, changes, parameter, choice
):
    study = make_study(depth=2.0, structure=["wood", "steel"], district="A")
    content = serialize_project(study.changed(change=Intervention(**changes)).project)
    stored_study = study.with_project(read_project(BytesIO(content)))
    with pytest.raises(InputError) as error:
        stored_study.evaluate_intervention()
    assert error.value.parameter == parameter
    assert choice in error.value.choices


def test_string_in_place_of_a_tuple_is_rejected():
    with pytest.raises(InputError, match="tuple is expected") as error:
        Intervention(group={"structure": "wood"})
    assert (error.value.parameter, error.value.choices) == ("group", ("wood",))
