"""The sweep deletes the temporary files of dead processes, and no others."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tsunami_core.io.export import write_bytes
from tsunami_core.runtime.temporary_files import open_temporary_directory, sweep_temporary_files

UPLOAD_SCRIPT = """
import io, sys
from tsunami_core.io.source import Source
source = Source.from_streams([("town.csv", io.BytesIO(b"id"))])
print(source.paths[0], flush=True)
sys.stdin.read()
"""
EXPORT_SCRIPT = """
import os, pathlib, sys
from tsunami_core.io.export import write_atomically
with write_atomically(pathlib.Path(os.environ["TMPDIR"])) as directory:
    print(directory, flush=True)
    sys.stdin.read()
"""


@contextmanager
def start_child(script, temporary_directory):
    """Yield the process and the path that it prints. It exits when its stdin is closed."""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        path = Path(process.stdout.readline().strip())
        assert path.is_relative_to(temporary_directory)
        yield process, path


@pytest.mark.parametrize("stop_method", ["terminate", "kill"])
def test_sweep_deletes_only_the_uploads_of_a_dead_process(tmp_path, monkeypatch, stop_method):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    unrelated_directory = tmp_path / "tsunami-damage-results"
    (unrelated_directory / "files").mkdir(parents=True)
    with (
        start_child(UPLOAD_SCRIPT, tmp_path) as (_process, live_path),
        start_child(UPLOAD_SCRIPT, tmp_path) as (process, dead_path),
    ):
        getattr(process, stop_method)()
        process.wait()
        assert dead_path.exists()
        sweep_temporary_files()
        assert (live_path.exists(), dead_path.exists()) == (True, False)
    assert list(tmp_path.iterdir()) == [unrelated_directory]


def test_sweep_keeps_the_directories_of_its_own_process(tmp_path):
    with open_temporary_directory(tmp_path) as directory:
        sweep_temporary_files(tmp_path)
        assert directory.is_dir()
    assert not list(tmp_path.iterdir())


def test_export_deletes_the_staging_directory_of_a_killed_export(tmp_path):
    with start_child(EXPORT_SCRIPT, tmp_path) as (process, _path):
        process.kill()
    write_bytes(tmp_path / "out.csv", b"id")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
