"""Average annual loss from the losses at a few return periods, with bounds on the integral."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_MAX_BOUND_RATIO = 3.0  # beyond it the trapezoids are no estimate
_ROUND_PERIODS = np.outer(10.0 ** np.arange(9), [1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5]).ravel()


@dataclass(frozen=True)
class AnnualLoss:
    """The area under loss against annual exceedance rate.

    Events more frequent than the first cause no loss, and those rarer than the last its loss.
    """

    trapezoid_sum: float
    lower_sum: float  # with the smaller of its two ends' losses in each gap
    upper_sum: float
    next_return_period: float | None  # the round period whose map would narrow the bounds most

    @property
    def estimate(self) -> float | None:
        """None if the gaps are too wide for a single figure."""
        return self.trapezoid_sum if self.upper_sum <= _MAX_BOUND_RATIO * self.lower_sum else None


def integrate_losses(losses: Mapping[float, float]) -> AnnualLoss:
    """`losses` is by return period in years.

    >>> result = integrate_losses({100: 10.0, 1000: 50.0})
    >>> [round(value, 6) for value in (result.lower_sum, result.trapezoid_sum, result.upper_sum)]
    [0.14, 0.32, 0.5]
    """
    periods, values = np.array(sorted(losses.items()), dtype=float).T
    lower_sum, upper_sum = _sum_steps(periods, values)
    candidates = _ROUND_PERIODS[(periods[0] < _ROUND_PERIODS) & (periods[-1] > _ROUND_PERIODS)]
    candidates = np.setdiff1d(candidates, periods)

    def compute_remaining_width(period: float) -> float:
        """Assumes that the loss is linear in the logarithm of the return period."""
        refined = np.sort(np.append(periods, period))
        return float(
            np.ptp(_sum_steps(refined, np.interp(np.log(refined), np.log(periods), values)))
        )

    return AnnualLoss(
        trapezoid_sum=(lower_sum + upper_sum) / 2,
        lower_sum=lower_sum,
        upper_sum=upper_sum,
        next_return_period=min(candidates.tolist(), key=compute_remaining_width, default=None),
    )


def _sum_steps(periods: np.ndarray, losses: np.ndarray) -> tuple[float, float]:
    widths, tail = -np.diff(1 / periods), losses[-1] / periods[-1]
    smaller, larger = np.sort([losses[:-1], losses[1:]], axis=0)
    return float(widths @ smaller + tail), float(widths @ larger + tail)
