"""Autosave, undo and the list of projects, through a registry as the dashboard uses it."""

import gc
import os
import weakref

import pytest

from tests.support.paths import STORED_DIRECTORY
from tsunami_core import InputError, Study, open_model, open_study, read_project, serialize_project
from tsunami_ui.state.registry import WorkspaceRegistry
from tsunami_ui.state.store import UNDO_COUNT, Blob, ProjectStore, Revision

OWNER = "first browser"


@pytest.fixture
def store(tmp_path):
    return ProjectStore(tmp_path / "data" / "projects", 10**8)


@pytest.fixture
def registry(store):
    return WorkspaceRegistry(store)


@pytest.fixture
def add_project(registry, write_input):
    def upload_buildings(depth_m=3, workspace=None):
        workspace = workspace or registry.create_workspace(OWNER)
        path = write_input(f"town-{depth_m}.csv", f"id,depth\n1,{depth_m}\n")
        workspace.update_project(buildings=open_study(path).project.buildings)
        return workspace

    return upload_buildings


def reopen_workspace(store, token):
    return WorkspaceRegistry(store).find_workspace(OWNER, token)


def list_blob_contents(store):
    return sorted(path.read_bytes() for path in (store.directory / "blobs").iterdir())


def test_every_setting_file_and_model_survives_a_restart(store):
    workspace = WorkspaceRegistry(store).create_workspace(OWNER)
    study = Study(read_project(STORED_DIRECTORY / "v1_all_settings.tdproject"))
    workspace.set_initial_study(study, is_saved=True)
    token, expected = workspace.token, serialize_project(study.project)
    model = weakref.ref(study.model)
    del workspace, study
    gc.collect()
    assert model() is None, "the reopened project would reuse the models in memory"
    assert serialize_project(reopen_workspace(store, token).project) == expected


def test_another_browser_can_neither_list_open_nor_change_a_project(registry, store, add_project):
    token = add_project().token
    for current in (registry, WorkspaceRegistry(store)):
        assert current.find_workspace("second browser", token) is None
        current.rename_project("second browser", token, "taken")
        current.duplicate_project("second browser", token)
        current.delete_project("second browser", token)
    assert store.list_records("second browser") == []
    assert [record.name for record in store.list_records()] == ["town-3.csv"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no permission bits")
def test_only_the_user_can_read_the_store(store, add_project):
    add_project()
    paths = [store.directory, *store.directory.rglob("*")]
    assert len(paths) == 4
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_file_is_stored_once_until_its_last_project_is_deleted(registry, store, add_project):
    first, second = add_project(), add_project()
    first.update_project(title="Secret Bay")
    registry.duplicate_project(OWNER, first.token)
    records = store.list_records(OWNER)
    assert [record.name for record in records] == ["Secret Bay (copy)", "Secret Bay", "town-3.csv"]
    for record in records:
        assert list_blob_contents(store) == [b"id,depth\n1,3\n"]
        registry.delete_project(OWNER, record.token)
    assert list_blob_contents(store) == []
    assert b"Secret Bay" not in (store.directory / "projects.sqlite").read_bytes()
    assert second.is_empty


def test_undo_reaches_back_a_limited_number_of_changes(store, add_project):
    workspace = add_project(depth_m=1)
    add_project(depth_m=2, workspace=workspace)
    for seed in range(1, UNDO_COUNT + 1):
        workspace.update_project(seed=seed)
    assert list_blob_contents(store) == [b"id,depth\n1,2\n"]
    for _step in range(UNDO_COUNT + 3):
        workspace.restore_revision(-1)
    assert (workspace.project.seed, workspace.study.inventory.name) == (0, "town-2.csv")
    workspace.restore_revision(1)
    assert reopen_workspace(store, workspace.token).project.seed == 1


def test_initial_study_is_stored_only_once_it_changes(registry, store, demo):
    workspace = registry.create_workspace(OWNER)
    workspace.set_initial_study(demo)
    workspace.update_project(title="")
    assert store.list_records() == []
    workspace.update_project(title="Edited")
    workspace.restore_revision(-1)
    assert (workspace.project.title, len(workspace.study.inventory)) == ("", 3000)


def test_disk_limit_refuses_uploads_but_keeps_edits_and_models(store, add_project, write_input):
    token = add_project().token
    workspace = reopen_workspace(ProjectStore(store.directory, byte_limit=20), token)
    with pytest.raises(InputError, match="limit"):
        add_project(depth_m=4, workspace=workspace)
    workspace.edit_project(lambda project: project.with_model(open_model("koshimura-2009")))
    study = reopen_workspace(store, token).study
    assert (study.inventory.name, study.model.title) == ("town-3.csv", "Koshimura 2009")


def test_interrupted_write_leaves_the_last_revision(store, add_project):
    def write_partially(file):
        file.write(b"half")
        raise KeyboardInterrupt

    token = add_project().token
    with pytest.raises(KeyboardInterrupt):
        store.add_revisions(token, OWNER, [Revision("{}", {"0": Blob(write_partially)}, "", False)])
    store.delete_unused_blobs()
    assert list_blob_contents(store) == [b"id,depth\n1,3\n"]
    assert len(reopen_workspace(store, token).study.inventory) == 1


def test_unwritable_directory_keeps_the_work_in_memory_and_saves_it_later(
    registry, store, add_project
):
    store.directory.parent.write_text("a file in place of the directory")
    workspace = add_project()
    token = workspace.token
    assert workspace.save_error
    registry.mark_used(workspace)
    del workspace
    for depth_m in range(20):
        registry.mark_used(add_project(depth_m))
    store.directory.parent.unlink()
    workspace = registry.find_workspace(OWNER, token)
    workspace.update_project(seed=1)
    assert workspace.save_error is None
    assert reopen_workspace(store, token).study.inventory.name == "town-3.csv"


def test_many_visitors_free_a_project_from_memory_without_losing_it(registry, add_project, demo):
    workspace = add_project()
    registry.mark_used(workspace)
    token, reference = workspace.token, weakref.ref(workspace)
    del workspace
    for visitor in range(50):
        other = registry.create_workspace(str(visitor))
        other.set_initial_study(demo)
        registry.mark_used(other)
    gc.collect()
    assert reference() is None
    assert len(registry.find_workspace(OWNER, token).study.inventory) == 1


def test_recover_writes_each_project_as_a_file(store, add_project, run, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    add_project().update_project(title="../東浜", seed=7)
    result = run("recover", "--data-directory", store.directory.parent, "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    (path,) = (tmp_path / "out").glob("東浜-*.tdproject")
    assert read_project(path).seed == 7
