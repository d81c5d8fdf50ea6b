"""Timers, and the rows of the speed table."""

import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from statistics import median


@dataclass(frozen=True)
class BenchmarkRow:
    """A measurement against a baseline. Its target is `min_speedup`, `max_ratio` or none."""

    task: str
    baseline_name: str
    product_value: float
    baseline_value: float
    _: KW_ONLY
    min_speedup: float | None = None  # of baseline_value / product_value
    max_ratio: float | None = None  # of product_value / baseline_value
    unit: str = "s"

    def __str__(self) -> str:
        if not self.max_ratio:
            speedup = self.baseline_value / self.product_value
            result = f"{speedup:.1f}× faster"
            target = f"{self.min_speedup:g}×" if self.min_speedup else "none"
            is_target_met = speedup >= (self.min_speedup or 0)
        else:
            ratio = self.product_value / self.baseline_value
            result = f"{ratio:.2f}× as much"
            target = f"≤ {self.max_ratio:g}×"
            is_target_met = ratio <= self.max_ratio
        cells = (
            self.task,
            self.baseline_name,
            f"{self.product_value:.3g} {self.unit}",
            f"{self.baseline_value:.3g} {self.unit}",
            result,
            target if is_target_met else f"{target}, **missed**",
        )
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class PairedTiming[P, B]:
    """The median duration of each side, and the result of its last run."""

    product_s: float
    baseline_s: float
    product_result: P
    baseline_result: B

    @property
    def durations(self) -> tuple[float, float]:
        return self.product_s, self.baseline_s


def time_call[T](function: Callable[[], T]) -> tuple[float, T]:
    """The duration in seconds, and the result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def time_pair[P, B](
    run_product: Callable[[], P], run_baseline: Callable[[], B], run_count: int = 3
) -> PairedTiming[P, B]:
    """Alternate the two functions, so that drift in the machine's speed affects both."""
    durations = []
    for _run in range(run_count):
        product_s, product_result = time_call(run_product)
        baseline_s, baseline_result = time_call(run_baseline)
        durations.append((product_s, baseline_s))
    product_s, baseline_s = map(median, zip(*durations, strict=True))
    return PairedTiming(product_s, baseline_s, product_result, baseline_result)
