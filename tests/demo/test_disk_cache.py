"""The demo's cache on disk."""

from unittest.mock import Mock

import pytest
from numpy.testing import assert_array_equal

from tsunami_core.demo import disk_cache
from tsunami_core.demo.disk_cache import CACHE_DIRECTORY_VARIABLE, load_demo_study
from tsunami_core.demo.showcase import make_demo_study


@pytest.fixture(scope="module")
def built_study():
    return make_demo_study(300)


@pytest.fixture
def build_mock(built_study, monkeypatch, tmp_path):
    monkeypatch.setenv(CACHE_DIRECTORY_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(disk_cache, "make_demo_study", Mock(return_value=built_study))
    return disk_cache.make_demo_study


def test_cached_demo_has_the_results_of_the_built_one(build_mock, built_study):
    load_demo_study()
    cached = load_demo_study()
    assert build_mock.call_count == 1
    assert cached.inventory.synthetic
    assert cached.model.scores.headline.rps == built_study.model.scores.headline.rps
    for scenario in (0, 1):
        totals = [study.impact(scenario=scenario).town for study in (cached, built_study)]
        assert_array_equal(*totals)


def test_changed_source_is_rebuilt_and_old_files_are_deleted(build_mock, monkeypatch, tmp_path):
    monkeypatch.setitem(disk_cache._SOURCES, tmp_path, "*.py")
    for value in range(5):
        (tmp_path / "module.py").write_text(f"VALUE = {value}")
        load_demo_study()
    load_demo_study()
    assert build_mock.call_count == 5
    assert len(list((tmp_path / "cache").iterdir())) == 3


@pytest.mark.parametrize("is_truncated", [True, False])
def test_corrupt_file_is_replaced(build_mock, tmp_path, is_truncated):
    load_demo_study()
    [path] = (tmp_path / "cache").iterdir()
    content = path.read_bytes()
    middle = len(content) // 2
    path.write_bytes(
        content[:middle] + (b"" if is_truncated else bytes(999) + content[middle + 999 :])
    )
    load_demo_study()
    load_demo_study()
    assert build_mock.call_count == 2


def test_unwritable_cache_still_gives_the_demo(build_mock, built_study, tmp_path):
    (tmp_path / "cache").touch()  # a file in place of the directory also stops the root user
    assert load_demo_study() is built_study
