"""The caches' entry limit and their shared memory budget."""

import gc
import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from threading import current_thread

import numpy as np
import pandas as pd
import pytest
import shapely

from tsunami_core.project.input_files import discard_replaced_results
from tsunami_core.runtime import cache as cache_module
from tsunami_core.runtime.cache import Cache, trim_caches
from tsunami_core.runtime.memory import measure_allocations
from tsunami_core.study import open_study

MIB = 2**20


@pytest.fixture
def small_budget(monkeypatch):
    """A budget of 10.5 MiB that is enforced on every access, for the test's caches only."""
    monkeypatch.setattr(cache_module, "_caches", weakref.WeakSet())
    monkeypatch.setattr(cache_module, "BUDGET_BYTES", int(10.5 * MIB))
    monkeypatch.setattr(cache_module, "_next_trim_time", 0.0)
    monkeypatch.setattr(cache_module, "_MIN_TRIM_INTERVAL_S", 0.0)
    monkeypatch.setattr(cache_module, "_MAX_TRIM_TIME_FRACTION", np.inf)


def allocate_array(size_mib=1):
    return np.zeros(size_mib * MIB, dtype=np.uint8)


def store_array(cache, key, size_mib=1):
    return weakref.ref(cache.get_or_compute(key, lambda: allocate_array(size_mib)))


def list_live_indices(references):
    return [index for index, reference in enumerate(references) if reference() is not None]


def test_cache_evicts_the_least_recently_used_entry():
    cache = Cache(3)
    computed_keys = []
    for key in "abacadae":
        cache.get_or_compute(key, lambda key=key: computed_keys.append(key))
    assert computed_keys == list("abcde")
    assert len(cache) == 3


def test_budget_spans_all_caches_and_their_copies(small_budget):
    caches = [Cache(), Cache()]
    references = [store_array(caches[key % 2], key) for key in range(10)]
    caches.append(caches[1].copy())
    store_array(caches[0], 0)
    references += [store_array(caches[key % 2], key) for key in range(10, 14)]
    assert list_live_indices(references) == [0, *range(5, 14)]


def test_shared_array_is_counted_once(small_budget):
    cache, array = Cache(), allocate_array(3)
    for start in range(20):
        cache.get_or_compute(start, lambda start=start: {"view": array[start:]})
    assert len(cache) == 20
    assert trim_caches() == pytest.approx(3 * MIB, rel=0.01)


def test_array_is_freed_when_several_old_entries_share_it(small_budget):
    cache = Cache()
    reference = store_array(cache, "old")
    cache.get_or_compute("derived", lambda: [reference()])
    for key in range(10):
        store_array(cache, key)
    assert reference() is None


def test_growth_after_insertion_is_counted(small_budget):
    @dataclass(frozen=True)
    class LazyResult:
        @cached_property
        def array(self):
            return allocate_array()

    cache = Cache()
    references = [weakref.ref(cache.get_or_compute(key, LazyResult).array) for key in range(15)]
    trim_caches()
    assert list_live_indices(references) == list(range(5, 15))


def test_working_set_over_the_budget_is_retained_but_bounded(small_budget):
    cache = Cache()
    references = [store_array(cache, 0, 20), *(store_array(cache, key, 9) for key in (1, 2, 3))]
    assert list_live_indices(references) == [0, 1, 2, 3]
    for key in range(4, 20):
        store_array(cache, 0, 20)
        references.append(store_array(cache, key, 9))
    assert list_live_indices(references) == [0, 16, 17, 18, 19]


def test_unreferenced_cache_is_freed_despite_a_reference_cycle():
    cache = Cache()
    reference = store_array(cache, "array")
    cache.get_or_compute("cycle", lambda cache=cache: [cache])
    del cache
    gc.collect()
    assert reference() is None


def test_measured_size_matches_pandas_and_counts_shared_columns_once():
    numbers = np.arange(100_000)
    frame = pd.DataFrame({"number": numbers, "text": numbers.astype(str)})
    frame["category"] = pd.Categorical(numbers % 5)
    size = sum(measure_allocations([frame, frame[["text"]], frame["number"]]).values())
    assert size == pytest.approx(frame.memory_usage(deep=True).sum(), rel=0.05)


def test_geometries_are_counted_once_across_array_copies():
    boxes = shapely.box(np.arange(10_000), 0, 1e6, 1)
    size = sum(measure_allocations(boxes).values())
    assert size > 10_000 * 5 * 16
    assert sum(measure_allocations([boxes, boxes.copy()]).values()) < 1.05 * size


def test_cost_edits_stay_within_the_budget_and_keep_their_values(small_budget):
    depths = np.random.default_rng(0).uniform(0.1, 8, 5000)
    study = open_study(pd.DataFrame({"depth_m": depths, "structure": "wood", "floor_area": 90}))
    inventory = weakref.ref(study.inventory)
    costs = []
    for unit_cost in (*range(1, 30), 1):
        edited = study.changed(costs=replace(study.project.costs, unit_cost=unit_cost))
        costs.append(edited.impact().town["cost"] / unit_cost)
    assert costs == pytest.approx([costs[0]] * 30)
    assert 5 * MIB < trim_caches() < 11.5 * MIB
    assert study.inventory is inventory()


def test_only_results_of_a_replaced_file_are_discarded():
    study = open_study(pd.DataFrame({"depth_m": [1.0]}))
    study.impact()
    inventory = weakref.ref(study.inventory)
    discard_replaced_results(study.cache, study.project, study.changed(title="Town").project)
    gc.collect()
    assert inventory() is not None
    replacement = open_study(pd.DataFrame({"depth_m": [2.0]})).project
    discard_replaced_results(study.cache, study.project, replacement)
    gc.collect()
    assert inventory() is None


def test_hit_trims_the_caches_in_another_thread(small_budget, monkeypatch):
    cache = Cache()
    cache.get_or_compute("key", int)
    if cache_module._trim_timer:
        cache_module._trim_timer.join()
    threads = []
    monkeypatch.setattr(cache_module, "_TRIM_DELAY_S", 0.0)
    monkeypatch.setattr(cache_module, "trim_caches", lambda: threads.append(current_thread()))
    cache.get_or_compute("key", int)
    cache_module._trim_timer.join()
    assert threads == [cache_module._trim_timer]
