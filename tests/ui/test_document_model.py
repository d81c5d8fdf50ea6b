"""Random edits, uploads, removals, undos and restarts from two tabs, against a simple model."""

from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.curves import SUPPASRI, compute_suppasri_probabilities
from tsunami_core import InputError, open_model
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.project import edits
from tsunami_core.project.slots import FileSlot, FileTarget
from tsunami_ui.state import pending_upload
from tsunami_ui.state.registry import WorkspaceRegistry
from tsunami_ui.state.store import ProjectStore

OWNER = "browser"
DEPTHS_M = (1.5, 3.5)
BUILDING_COUNTS = (4, 6)
MODEL_NAMES = ("suppasri-2013", "koshimura-2009")
TABS, CHOICES = st.integers(0, 1), st.integers(0, 5)
KEYS = count()


@dataclass
class ExpectedScenario:
    depth_m: float | None = None
    years: int | None = None
    key: int = field(default_factory=KEYS.__next__)


@dataclass
class ExpectedProject:
    building_count: int = BUILDING_COUNTS[0]
    costs: dict = field(default_factory=lambda: {"currency": "", "unit_cost": 0})
    scenarios: list = field(default_factory=lambda: [ExpectedScenario()])
    models: list = field(default_factory=list)


def upload_path(path):
    with path.open("rb") as stream:
        return InputFile(Source.from_streams([(path.name, stream)]))


class DocumentMachine(RuleBasedStateMachine):
    """A tab acts on what it showed at its last redraw, which only its own actions cause."""

    def __init__(self, directory, paths):
        super().__init__()
        self.paths = paths
        self.store = ProjectStore(directory / str(next(KEYS)), 10**8)
        self.workspace = WorkspaceRegistry(self.store).create_workspace(OWNER)
        pending_upload.upload_buildings(self.workspace, (upload_path(paths["buildings", 4]),))
        self.history, self.head = [ExpectedProject()], 0
        self.views = [self.capture_view()] * 2

    @property
    def expected(self):
        return self.history[self.head]

    def capture_view(self):
        return self.expected, self.workspace.project

    def apply_action(self, tab, action, expected, is_target_present=True):
        with nullcontext() if is_target_present else pytest.raises(InputError):
            action()
        if expected != self.expected:
            self.head += 1
            self.history[self.head :] = [expected]
        self.views[tab] = self.capture_view()

    def bind_edit(self, edit, *args, **kwargs):
        return partial(self.workspace.edit_project, lambda project: edit(project, *args, **kwargs))

    def choose_scenario(self, tab, choice):
        """A scenario on the tab's screen, a copy of the expected project, and its match there."""
        shown, project = self.views[tab]
        index, expected = choice % len(shown.scenarios), deepcopy(self.expected)
        matches = [s for s in expected.scenarios if s.key == shown.scenarios[index].key]
        return project.scenarios[index], expected, next(iter(matches), None)

    @rule(tab=TABS, change=st.sampled_from([("currency", "JPY"), ("unit_cost", 9)]), reset=CHOICES)
    def edit_costs(self, tab, change, reset):
        name, value = change
        changes = {name: value if reset else type(value)()}
        expected = deepcopy(self.expected)
        expected.costs |= changes
        self.apply_action(tab, self.bind_edit(edits.update_section, "costs", **changes), expected)

    @rule(tab=TABS, building_count=st.sampled_from(BUILDING_COUNTS))
    def upload_buildings(self, tab, building_count):
        files = (upload_path(self.paths["buildings", building_count]),)
        expected = deepcopy(self.expected)
        expected.building_count = building_count
        action = partial(pending_upload.upload_buildings, self.workspace, files)
        self.apply_action(tab, action, expected)

    @rule(tab=TABS)
    def upload_unreadable_buildings(self, tab):
        files = (upload_path(self.paths["unreadable"]),)
        action = partial(pending_upload.upload_buildings, self.workspace, files)
        self.apply_action(tab, action, self.expected)
        assert self.workspace.pending_upload

    @rule(tab=TABS)
    def add_scenario(self, tab):
        expected = deepcopy(self.expected)
        expected.scenarios.append(ExpectedScenario())
        self.apply_action(tab, self.bind_edit(edits.add_scenario), expected)

    @rule(tab=TABS, choice=CHOICES)
    def remove_scenario(self, tab, choice):
        shown, expected, target = self.choose_scenario(tab, choice)
        remaining = [scenario for scenario in expected.scenarios if scenario is not target]
        expected.scenarios = remaining or [ExpectedScenario()]
        self.apply_action(tab, self.bind_edit(edits.remove_scenario, shown.id), expected, target)

    @rule(tab=TABS, choice=CHOICES, years=st.sampled_from([100, 500]))
    def set_return_period(self, tab, choice, years):
        shown, expected, target = self.choose_scenario(tab, choice)
        if target:
            target.years = years
        action = self.bind_edit(edits.update_scenario, shown.id, return_period_years=years)
        self.apply_action(tab, action, expected, target)

    @rule(tab=TABS, choice=CHOICES, depth_m=st.sampled_from(DEPTHS_M))
    def upload_depth_map(self, tab, choice, depth_m):
        shown, expected, target = self.choose_scenario(tab, choice)
        if target:
            target.years = target.years if target.depth_m in (None, depth_m) else None
            target.depth_m = depth_m
        slot, file = FileSlot("depth", scenario_id=shown.id), upload_path(self.paths[depth_m])
        action = partial(pending_upload.upload_file, self.workspace, slot, file)
        self.apply_action(tab, action, expected, target)

    @rule(tab=TABS, choice=CHOICES)
    def remove_depth_map(self, tab, choice):
        shown, expected, target = self.choose_scenario(tab, choice)
        if file := shown.layers.get("depth"):
            if is_present := target and file.source.name == f"depth{target.depth_m}.tif":
                target.depth_m = target.years = None
            file_target = FileTarget.from_file(FileSlot("depth", scenario_id=shown.id), file)
            action = partial(pending_upload.remove_file, self.workspace, file_target)
            self.apply_action(tab, action, expected, is_present)

    @rule(tab=TABS, name=st.sampled_from(MODEL_NAMES))
    def add_model(self, tab, name):
        model, expected = open_model(name), deepcopy(self.expected)
        if model.title not in expected.models:
            expected.models.append(model.title)
            self.apply_action(tab, self.bind_edit(lambda p: p.with_model(model)), expected)

    @rule(tab=TABS, choice=CHOICES)
    def remove_model(self, tab, choice):
        if models := self.views[tab][1].models:
            model, expected = models[choice % len(models)], deepcopy(self.expected)
            if is_present := model.title in expected.models:
                expected.models.remove(model.title)
            action = self.bind_edit(edits.remove_model, model.id)
            self.apply_action(tab, action, expected, is_present)

    @rule(tab=TABS, offset=st.sampled_from([-1, 1]))
    def undo_or_redo(self, tab, offset):
        if self.head + offset >= 0:
            self.workspace.restore_revision(offset)
            self.head = min(self.head + offset, len(self.history) - 1)
            self.views[tab] = self.capture_view()

    @rule()
    def restart_server(self):
        self.workspace = WorkspaceRegistry(self.store).find_workspace(OWNER, self.workspace.token)
        self.views = [self.capture_view()] * 2

    @invariant()
    def check_project(self):
        study, expected = self.workspace.study, self.expected
        project = study.project
        assert len(study.inventory) == expected.building_count
        assert {name: getattr(project.costs, name) for name in expected.costs} == expected.costs
        assert [model.title for model in project.models] == expected.models
        for index, (actual, scenario) in enumerate(
            zip(project.scenarios, expected.scenarios, strict=True)
        ):
            assert actual.return_period_years == scenario.years
            assert bool(actual.layers) == bool(scenario.depth_m)
            if scenario.depth_m:
                probability = compute_suppasri_probabilities("wood", scenario.depth_m)[5:].sum()
                assert study.prediction(SUPPASRI, index).expected(5) == pytest.approx(
                    expected.building_count * probability
                )


def test_project_matches_its_model(tmp_path, building_table, write_input, write_raster):
    table = building_table[["id", "lon", "lat"]].assign(structure="wood")
    paths = {("buildings", n): write_input(f"town{n}.csv", table[:n]) for n in BUILDING_COUNTS}
    paths |= {depth: write_raster(f"depth{depth}.tif", [depth] * 6) for depth in DEPTHS_M}
    paths["unreadable"] = write_input("metres.csv", "id,x,y\n1,40010,-174010\n")
    run_state_machine_as_test(
        lambda: DocumentMachine(tmp_path, paths),
        settings=settings(max_examples=30, stateful_step_count=30),
    )
