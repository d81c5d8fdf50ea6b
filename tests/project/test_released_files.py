"""Files that release 0.1.0 wrote open with every value. Never regenerate them."""

import dataclasses
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from tests.support.archives import read_contents, read_members, set_json_value
from tests.support.paths import STORED_DIRECTORY
from tsunami_core.errors import InputError
from tsunami_core.impact.interventions import Intervention, apply_intervention
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.study import Study, open_model, open_study

PROJECT_PATH = STORED_DIRECTORY / "v1_all_settings.tdproject"


def flatten_json(node, path=()):
    """Map the path of every scalar and empty container to its value."""
    if not (node and isinstance(node, dict | list)):
        return {path: node}
    children = node.items() if isinstance(node, dict) else enumerate(node)
    return {
        leaf_path: value
        for key, child in children
        for leaf_path, value in flatten_json(child, (*path, key)).items()
    }


def read_stored_values(data):
    """The archive's values by path, with each member name replaced by the member's bytes."""
    members = read_members(data)
    values = flatten_json(read_contents(data)["content"])
    return {
        path: members.get(value, value) if isinstance(value, str) else value
        for path, value in values.items()
    }


def iterate_stored_fields(value, stored):
    """Yield (owner, field) for each dataclass field below `value` that the JSON `stored` holds."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if field.name in stored:
                yield value, field
                yield from iterate_stored_fields(getattr(value, field.name), stored[field.name])
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from iterate_stored_fields(child, stored[key])
    elif isinstance(value, tuple):
        for child, stored_child in zip(value, stored, strict=True):
            yield from iterate_stored_fields(child, stored_child)


def is_default(owner, field):
    has_factory = field.default_factory is not dataclasses.MISSING
    default = field.default_factory() if has_factory else field.default
    return default is not dataclasses.MISSING and getattr(owner, field.name) == default


def test_fixture_sets_every_stored_field_to_a_non_default_value():
    stored = read_contents(PROJECT_PATH.read_bytes())["content"]
    is_always_default = defaultdict(lambda: True)
    for owner, field in iterate_stored_fields(read_project(PROJECT_PATH), stored):
        is_always_default[type(owner), field.name] &= is_default(owner, field)
    assert len(is_always_default) > 150
    # The `kind` of an estimator is a discriminator with one possible value.
    # `often_blank` has a fixture of its own.
    names = {name for (_type, name), always in is_always_default.items() if always}
    assert names == {"kind", "often_blank"}


def test_model_that_learned_from_blanks_keeps_its_predictions():
    model = open_model(STORED_DIRECTORY / "v1_blank_level.tdmodel")
    buildings = pd.read_csv(STORED_DIRECTORY / "v1_blank_level_expected.csv")
    assert "roof" in model.part.design.often_blank
    probabilities = open_study(buildings).prediction(model).probabilities
    np.testing.assert_allclose(probabilities[:, 4], buildings["expected"], atol=1e-4)


@pytest.mark.parametrize("name", ["v1.tdproject", "v1_all_settings.tdproject"])
def test_round_trip_preserves_every_stored_value(name):
    stored = read_stored_values((STORED_DIRECTORY / name).read_bytes())
    rewritten = read_stored_values(serialize_project(read_project(STORED_DIRECTORY / name)))
    assert {path: rewritten.get(path, "missing") for path in stored} == stored


def test_stored_settings_reproduce_the_released_results():
    study = Study(read_project(PROJECT_PATH))
    expected = pd.read_csv(STORED_DIRECTORY / "v1_all_settings_expected.csv")
    totals = [
        study.changed(model=index).prediction().expected(model.scale.headline_state)
        for index, model in enumerate(study.project.models)
    ]
    np.testing.assert_allclose(totals, expected["headline_total"], rtol=1e-6)
    assert [model.title for model in study.project.models] == expected["model"].tolist()
    assert len(study.inventory) == 220
    assert study.impact().town["cost"] == pytest.approx(35_743_764.586)
    # The stored depth change applies only to its group, which is removed.
    assert study.evaluate_intervention()[2].town["at_least_2"] == pytest.approx(43.3398335)
    # Release 0.1.0 applied it to all buildings.
    change = study.project.change
    deeper = study.changed(change=Intervention(change.depth_factor, change.depth_added_m))
    after = apply_intervention(deeper.evaluate_intervention()[0].after, change).after
    assert after.expected(2) == pytest.approx(53.8995188)


@pytest.mark.parametrize(
    "path", [(), ("costs",), ("buildings", "files", 0, "reading"), ("models", 0, "part")]
)
def test_unknown_key_raises_input_error(path):
    buffer = set_json_value(PROJECT_PATH.read_bytes(), ("content", *path, "renamed_setting"), 1)
    with pytest.raises(InputError, match="renamed_setting"):
        read_project(buffer, "edited.tdproject")
