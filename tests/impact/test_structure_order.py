"""What-ifs that go against the order: RC and steel are never more fragile than wood."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.curves import SUPPASRI
from tsunami_core.i18n.messages import LazyText
from tsunami_core.impact.interventions import ORDER_REASON, Intervention, apply_intervention
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import Curve, CurveSet
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.recipes import make_recipe
from tsunami_core.schema.scales import THREE_CLASSES
from tsunami_core.training.fitting import fit_model

WOOD = {"structure": ("wood",)}


def make_model(**exceedances):
    """Curves with each class's two `exceedances` from 1 m up, and proportionally less below."""
    classes = {
        name: tuple(Curve("tabulated", points=((1.0, value),)) for value in values)
        for name, values in exceedances.items()
    }
    curves = CurveSet.from_si_curves("hMLIT", classes)
    return Model(LazyText("constructed"), THREE_CLASSES, "hMLIT", curves)


@pytest.mark.parametrize("resistant_class", ["RC", "steel"])
@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("exceedance", "expected_states"),
    [
        ((0.5, 0.2), ()),
        ((0.6, 0.4), ()),
        ((0.604, 0.404), ()),  # 0.4 of a building in 100
        ((0.7, 0.2), (1,)),
        ((0.5, 0.45), (2,)),
        ((0.7, 0.5), (1, 2)),
    ],
)
def test_contradicted_states_are_found_in_both_directions(
    make_study, resistant_class, is_reversed, exceedance, expected_states
):
    model = make_model(wood=(0.6, 0.4), **{resistant_class: exceedance})
    old, new = (resistant_class, "wood") if is_reversed else ("wood", resistant_class)
    before = make_study(depth=2.0, structure=[old] * 100).prediction(model)
    result = apply_intervention(before, Intervention(rebuild_as=new))
    assert result.contradicted_states == expected_states
    assert (result.after is None) == (2 in expected_states) == (ORDER_REASON in result.notes)


@pytest.mark.parametrize(
    ("structures", "mixes", "intervention"),
    [
        (["wood", "masonry"], (), Intervention(rebuild_as="RC")),
        (["RC", "steel"], (), Intervention(rebuild_as="wood")),
        (["wood", "wood"], (), Intervention(depth_factor=0.25, rebuild_as="RC")),
        (["?", "?"], (StructureMix({"wood": 0.5, "masonry": 0.5}),), Intervention(rebuild_as="RC")),
    ],
)
def test_another_class_or_a_depth_change_does_not_hide_a_contradiction(
    make_study, structures, mixes, intervention
):
    model = make_model(wood=(0.5, 0.4), RC=(0.6, 0.5), steel=(0.1, 0.1), masonry=(0.9, 0.9))
    study = make_study(depth=2.0, structure=structures * 50)
    before = study.changed(assumptions=Assumptions(mixes)).prediction(model)
    result = apply_intervention(before, intervention)
    assert (result.after, result.contradicted_states) == (None, (1, 2))


def test_deeper_water_and_unordered_classes_are_no_contradiction(make_study):
    model = make_model(wood=(0.5, 0.4), RC=(0.4, 0.3), masonry=(0.1, 0.1))
    before = make_study(depth=0.5, structure=["wood", "masonry"] * 50).prediction(model)
    result = apply_intervention(before, Intervention(depth_factor=2, rebuild_as="RC"))
    assert result.contradicted_states == ()
    assert (before.expected(2), result.after.expected(2)) == pytest.approx((12.5, 30))


def test_change_that_is_visible_only_in_the_inventory_total_is_a_contradiction(make_study):
    model = make_model(wood=(0.9, 0.1), RC=(0.9, 0.3), masonry=(0.9, 0.3))
    before = make_study(depth=2.0, structure=["wood", "masonry"]).prediction(model)
    assert apply_intervention(before, Intervention(group=WOOD, rebuild_as="RC")).after is None


def test_published_curves_cross_only_in_a_milder_state_on_seaside(seaside):
    intervention = Intervention(group=WOOD, rebuild_as="RC")
    result = apply_intervention(seaside.prediction(SUPPASRI), intervention)
    assert result.contradicted_states == (1,)
    assert result.after.expected(5) == pytest.approx(240.5, abs=0.05)


def test_forest_on_fort_myers_beach_matches_a_direct_comparison(fort_myers):
    recipe = make_recipe(fort_myers.survey, "extra-trees", "ID3")
    before = fort_myers.prediction(fit_model(recipe, fort_myers.survey))
    is_rc = fort_myers.site.match_groups({"structure": ("RC",)})
    rows = before.wet_rows[is_rc[before.wet_rows]]
    frame = before.frame.iloc[rows].copy()
    frame.loc[:, "BS"] = "wood"
    as_wood = before.model.predict_proba(frame)
    expected_states = tuple(
        state
        for state in range(1, len(before.scale))
        if np.round(as_wood[:, state:].sum()) < np.round(before.probabilities[rows, state:].sum())
    )
    intervention = Intervention(group={"structure": ("RC",)}, rebuild_as="wood")
    result = apply_intervention(before, intervention)
    assert expected_states
    assert result.contradicted_states == expected_states
    mixed_result = apply_intervention(before, replace(intervention, group={}))
    assert set(expected_states) <= set(mixed_result.contradicted_states)
