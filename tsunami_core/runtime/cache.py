"""Thread-safe LRU caches for computed results, with one memory budget for the process.

Values share arrays and grow after insertion, so an entry has no fixed size. `trim_caches` instead
traverses all entries, most recently used first, and charges each for the memory that it adds.
"""

import os
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from threading import Lock, RLock, Timer
from typing import Any
from weakref import WeakSet

from tsunami_core.runtime.memory import measure_allocations

BUDGET_BYTES = int(os.environ.get("TSUNAMI_DAMAGE_CACHE_MB") or 1024) * 2**20
# A result references all of its inputs, so a project's working set is a small multiple of its
# largest result. The budget rises to that multiple, or a large project would thrash.
_WORKING_SET_FACTOR = 3
# Evicting an entry that adds less frees nothing, and recomputing it would duplicate shared arrays.
_MIN_EVICTED_BYTES = 2**16
_MIN_TRIM_INTERVAL_S = 0.25
_MAX_TRIM_TIME_FRACTION = 0.03
_TRIM_DELAY_S = 1.0

_MISSING = sentinel("_MISSING")
_caches: WeakSet[Cache] = WeakSet()
_lock = Lock()  # guards `_caches` and each cache's `_entries`
_trim_lock = Lock()
_trim_timer: Timer | None = None
_access_counter = count()
_next_trim_time = 0.0


@dataclass(eq=False, slots=True)
class _Entry:
    value: Any = _MISSING
    last_access: int = 0
    lock: RLock = field(default_factory=RLock)


class Cache:
    """An LRU cache of up to `max_size` entries. Concurrent requests for one key compute it once."""

    def __init__(self, max_size: int = 80) -> None:
        self._max_size = max_size
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        with _lock:
            _caches.add(self)

    def get_or_compute[T](self, key: object, compute: Callable[[], T]) -> T:
        """Entries are indexed by `repr(key)`, which must include every input of `compute`."""
        key_repr = repr(key)
        with _lock:
            entry = self._entries.setdefault(key_repr, _Entry())
            self._entries.move_to_end(key_repr)
            while len(self._entries) > self._max_size:
                self._entries.popitem(last=False)
        with entry.lock:
            is_hit = entry.value is not _MISSING
            value = entry.value if is_hit else compute()
            entry.last_access = next(_access_counter)
            entry.value = value
        if is_hit:
            _schedule_trim()
        else:
            _trim_caches_if_due()
        return value

    def discard_matching(self, text: str) -> None:
        """Remove the entries for which `repr(key)` contains `text`."""
        self._discard_entries(lambda key, _entry: text in key)

    def _discard_entries(self, predicate: Callable[[str, _Entry], bool]) -> None:
        with _lock:
            # The list defers the values' deallocation, which can be slow, until after the lock.
            discarded = [item for item in self._entries.items() if predicate(*item)]
            for key, _entry in discarded:
                del self._entries[key]

    def copy(self) -> Cache:
        """Return a cache that shares the current entries, but not those added afterwards."""
        duplicate = Cache(self._max_size)
        with _lock:
            duplicate._entries = self._entries.copy()
        return duplicate

    def __len__(self) -> int:
        return len(self._entries)


def trim_caches() -> int:
    """Evict the least recently used entries that exceed the budget. Return the bytes retained."""
    with _lock:
        caches = list(_caches)
        entries = {*cache._entries.values() for cache in caches}
    computed = [entry for entry in entries if entry.value is not _MISSING]
    computed.sort(key=lambda entry: entry.last_access, reverse=True)
    sizes, evicted = _select_evictions(computed, BUDGET_BYTES)
    if evicted:
        large_entries = [entry for entry in computed if sizes[entry] > BUDGET_BYTES / 16]
        largest_bytes = max(
            (sum(_measure_entry(entry, set()).values()) for entry in large_entries), default=0
        )
        if _WORKING_SET_FACTOR * largest_bytes > BUDGET_BYTES:
            sizes, evicted = _select_evictions(computed, _WORKING_SET_FACTOR * largest_bytes)
        for cache in caches:
            cache._discard_entries(lambda _key, entry: entry in evicted)
    return sum(size for entry, size in sizes.items() if entry not in evicted)


def _select_evictions(
    entries: list[_Entry], budget_bytes: int
) -> tuple[dict[_Entry, int], set[_Entry]]:
    """The bytes that each entry adds to the retained entries before it, and those to evict."""
    retained: set[Hashable] = set()
    sizes, evicted, total_bytes = {}, set(), 0
    for entry in entries:
        allocations = _measure_entry(entry, retained)
        size = sizes[entry] = sum(allocations.values())
        if size >= _MIN_EVICTED_BYTES and total_bytes + size > budget_bytes:
            evicted.add(entry)
        else:
            retained.update(allocations)
            total_bytes += size
    return sizes, evicted


def _measure_entry(entry: _Entry, counted: set[Hashable]) -> dict[Hashable, int]:
    # The entries of a nested cache are measured and evicted individually.
    return measure_allocations(entry.value, counted, opaque_type=Cache)


def _schedule_trim() -> None:
    """Defer the trim after a hit: values can still grow, but it is slower than a page of hits."""
    global _trim_timer
    if time.monotonic() < _next_trim_time:
        return
    with _lock:
        if not (_trim_timer and _trim_timer.is_alive()):
            _trim_timer = Timer(_TRIM_DELAY_S, _trim_caches_if_due)
            _trim_timer.daemon = True
            _trim_timer.start()


def _trim_caches_if_due() -> None:
    global _next_trim_time
    if time.monotonic() < _next_trim_time or not _trim_lock.acquire(blocking=False):
        return
    try:
        start_cpu_time = time.thread_time()
        trim_caches()
        interval_s = (time.thread_time() - start_cpu_time) / _MAX_TRIM_TIME_FRACTION
        _next_trim_time = time.monotonic() + max(interval_s, _MIN_TRIM_INTERVAL_S)
    finally:
        _trim_lock.release()
