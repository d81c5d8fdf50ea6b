"""A session's project, uploads and jobs."""

import gc
import weakref
from threading import Event

from tests.support.pages import make_workspace
from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import lazy_gettext
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_ui.state import pending_upload


def upload_buildings(workspace, path, text):
    path.write_text(text)
    with path.open("rb") as stream:
        file = InputFile(Source.from_streams([(path.name, stream)]))
    pending_upload.upload_buildings(workspace, (file,))


def test_reupload_with_same_name_recomputes_and_frees_the_old_inventory(tmp_path):
    workspace = make_workspace(None)
    results = []
    for depth_m in (1, 5, 9):
        upload_buildings(workspace, tmp_path / "town.csv", f"id,depth\n1,{depth_m}\n")
        results.append(
            (workspace.study.prediction().expected(5), weakref.ref(workspace.study.inventory))
        )
    gc.collect()
    assert results[0][0] < results[1][0] < results[2][0]
    assert [reference() is None for _total, reference in results] == [True, True, False]


def test_invalid_upload_leaves_the_project_unchanged(tmp_path):
    workspace = make_workspace(None)
    upload_buildings(workspace, tmp_path / "good.csv", "id,depth\n1,3\n")
    original_project = workspace.project
    upload_buildings(workspace, tmp_path / "bad.csv", "id,x,y,depth\n1,40010,-174010,3\n")
    assert workspace.project is original_project
    assert workspace.pending_upload.error.parameter == "crs"


def test_cancelled_job_stops_without_a_result():
    workspace = make_workspace(None)
    cancelled = Event()
    steps = []

    def run_task(progress):
        cancelled.wait(10)
        progress(0.5)
        steps.append("after progress")

    workspace.start_job("key", lazy_gettext("Fit"), run_task)
    job = workspace.get_job("key")
    job.cancel()
    cancelled.set()
    assert job.finished.wait(10)
    assert steps == []
    assert workspace.get_job("key") is None


def test_input_error_in_job_is_stored_as_its_error():
    def run_task(_progress):
        raise InputError("too few")

    workspace = make_workspace(None)
    workspace.start_job("key", lazy_gettext("Fit"), run_task)
    assert workspace.get_job("key").finished.wait(10)
    assert workspace.get_job("key").error == "too few"
