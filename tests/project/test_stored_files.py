"""Round trips of model and project files, and their validation on reading."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.archives import read_contents, read_members, replace_member, set_json_value
from tests.support.fuzzing import check_mutations
from tests.support.paths import STORED_DIRECTORY
from tsunami_core.demo.showcase import make_demo_project
from tsunami_core.errors import InputError
from tsunami_core.impact.costs import Costs
from tsunami_core.models import library
from tsunami_core.models.model_file import model_bytes, read_model
from tsunami_core.prediction.assumptions import Assumptions, StructureMix
from tsunami_core.project.project_file import read_project, serialize_project
from tsunami_core.study import Study

MODEL_BYTES = (STORED_DIRECTORY / "v1.tdmodel").read_bytes()
PROJECT_BYTES = (STORED_DIRECTORY / "v1.tdproject").read_bytes()
# One total for each model of the project, then one for the model file.
EXPECTED_TOTALS = pd.read_csv(STORED_DIRECTORY / "v1_expected.csv")["headline_total"].tolist()
JSON_VALUES = [None, -1, 0, 10**6, 1e308, "", "BS", [], {}, True, [0, 1]]


@pytest.fixture(scope="module")
def stored_study():
    return Study(read_project(STORED_DIRECTORY / "v1.tdproject"))


def iterate_json_paths(node, path=()):
    """Yield the key path of every descendant of `node`."""
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*path, key)
            yield from iterate_json_paths(child, (*path, key))


def draw_combinations(count, *sequences):
    """`count` seeded tuples with one random item of each sequence."""
    rng = np.random.default_rng(0)
    return [tuple(items[rng.integers(len(items))] for items in sequences) for _ in range(count)]


def serialize_array(array):
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=True)
    return buffer.getvalue()


def verify_prediction(prediction):
    """Assert that the probabilities are valid, and return the total of the headline state."""
    probabilities = prediction.probabilities[prediction.wet_rows]
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)
    return prediction.expected(prediction.scale.headline_state)


def count_equal_totals(totals, expected):
    return np.isclose(totals, expected, rtol=1e-6).sum()


def test_version_1_files_reproduce_the_released_totals(stored_study):
    models = [*stored_study.project.models, read_model(STORED_DIRECTORY / "v1.tdmodel")]
    assert {model.part.kind for model in models} == {"recommended", "forest", "ordinal", "curves"}
    totals = [
        stored_study.prediction(model).expected(model.scale.headline_state) for model in models
    ]
    np.testing.assert_allclose(totals, EXPECTED_TOTALS, rtol=1e-6)


def test_project_round_trip_preserves_inputs_models_and_settings(demo_directory):
    project = replace(
        make_demo_project(demo_directory).with_model(library.load_curve_set("koshimura-2009")),
        scenario=1,
        features=("hMLIT", "BS"),
        assumptions=Assumptions(
            (StructureMix({"wood": 0.5, "RC": 0.5}),), assign="method-2", seed=4
        ),
        costs=Costs("JPY", 1000.0),
        title="町",
    )
    reloaded = read_project(io.BytesIO(serialize_project(project)), "saved")
    assert repr(replace(reloaded, models=())) == repr(replace(project, models=()))
    pd.testing.assert_frame_equal(
        Study(reloaded).groups("district"), Study(project).groups("district")
    )


def test_model_serialization_is_deterministic():
    first, second = (read_model(io.BytesIO(MODEL_BYTES), "m") for _ in range(2))
    assert model_bytes(first) == model_bytes(second)


@pytest.mark.parametrize(
    ("read_file", "data"),
    [(read_model, MODEL_BYTES), (read_project, PROJECT_BYTES)],
    ids=["model", "project"],
)
def test_newer_format_version_raises_input_error(read_file, data):
    with pytest.raises(InputError, match="newer release"):
        read_file(set_json_value(data, ("version",), 99), "file")


def test_read_model_rejects_pickles_and_project_files():
    for data in (pickle.dumps({"a": 1}), PROJECT_BYTES):
        with pytest.raises(InputError, match="is not a"):
            read_model(io.BytesIO(data), "file")
    array_name = next(iter(read_members(MODEL_BYTES)))
    pickled_array = serialize_array(np.array([{"a": 1}]))
    with pytest.raises(InputError, match="could not be read"):
        read_model(replace_member(MODEL_BYTES, array_name, pickled_array), "file")


def test_truncated_file_raises_input_error(stored_study):
    model = read_model(io.BytesIO(MODEL_BYTES), "file")
    assert verify_prediction(stored_study.prediction(model)) == pytest.approx(EXPECTED_TOTALS[-1])
    project = read_project(io.BytesIO(PROJECT_BYTES), "file")
    total = verify_prediction(Study(project).prediction())
    assert total == pytest.approx(EXPECTED_TOTALS[project.model])

    @given(st.floats(0, 0.999))
    def check_truncation(fraction):
        for read_file, data in ((read_model, MODEL_BYTES), (read_project, PROJECT_BYTES)):
            with pytest.raises(InputError):
                read_file(io.BytesIO(data[: int(fraction * len(data))]), "file")

    check_truncation()


def test_mutated_model_field_is_rejected_or_gives_valid_probabilities(stored_study):
    def verify_mutation(mutation):
        model = read_model(set_json_value(MODEL_BYTES, *mutation), "file")
        return verify_prediction(stored_study.prediction(model))

    assert verify_mutation((("version",), 1)) == pytest.approx(EXPECTED_TOTALS[-1])
    paths = list(iterate_json_paths(read_contents(MODEL_BYTES)))
    mutations = draw_combinations(200, paths, JSON_VALUES)
    # Measured: an accepted fraction of 0.205, and 39 unchanged totals.
    totals = check_mutations(mutations, verify_mutation, min_accepted_fraction=0.15)
    assert count_equal_totals(totals, EXPECTED_TOTALS[-1]) >= 30


def test_mutated_tree_array_is_rejected_or_gives_valid_probabilities(stored_study):
    """The Numba kernels do not check bounds, so the node arrays must be validated on reading."""
    members = read_members(MODEL_BYTES)

    def verify_mutation(mutation):
        name, position, value = mutation
        array = np.load(io.BytesIO(members[name]))
        if value == "truncate":
            array = array[: int(position * len(array))]
        else:
            array.flat[int(position * array.size)] = np.array(value).astype(array.dtype)
        model = read_model(replace_member(MODEL_BYTES, name, serialize_array(array)), "file")
        return verify_prediction(stored_study.prediction(model))

    names = [name for name in members if name.endswith(".npy")]
    # Truncation at position 1.0 rewrites the array unchanged.
    assert verify_mutation((names[0], 1.0, "truncate")) == pytest.approx(EXPECTED_TOTALS[-1])
    positions = np.linspace(0, 0.999, 100).tolist()
    mutations = draw_combinations(150, names, positions, [-7, -1, 0, 3, 120, "truncate"])
    # Measured: an accepted fraction of 0.54, and 73 unchanged totals.
    totals = check_mutations(mutations, verify_mutation, min_accepted_fraction=0.4)
    assert count_equal_totals(totals, EXPECTED_TOTALS[-1]) >= 55


def test_mutated_project_field_is_rejected_or_accounts_for_every_building(stored_study):
    def verify_mutation(mutation):
        project = read_project(set_json_value(PROJECT_BYTES, *mutation), "file")
        study = Study(project, stored_study.cache)
        study.validate_inputs()
        assert sum(study.prediction().counts) == len(study.inventory)
        return verify_prediction(study.prediction())

    expected_total = EXPECTED_TOTALS[stored_study.project.model]
    assert verify_mutation((("version",), 1)) == pytest.approx(expected_total)
    # Curve parameters and scores have so many paths that they would take most of the draws.
    paths = [
        path
        for path in iterate_json_paths(read_contents(PROJECT_BYTES))
        if "classes" not in path and "scores" not in path
    ]
    mutations = draw_combinations(120, paths, JSON_VALUES)
    # Measured: an accepted fraction of 0.175, and 20 unchanged totals.
    totals = check_mutations(mutations, verify_mutation, min_accepted_fraction=0.125)
    assert count_equal_totals(totals, expected_total) >= 15
