"""The fitted curves of one class, with bootstrap confidence bands and intervals."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tsunami_core.models.parametric.curves import Curve
from tsunami_core.schema.scales import to_exceedance, to_state_probabilities

CONFIDENCE_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class ClassFit:
    """The curves of one class. With covariates, they are those of the typical building."""

    curves: tuple[Curve, ...]
    counts: np.ndarray  # the number of buildings in each state
    aic: float  # NaN for least squares, which has no likelihood
    # The effect on ln intensity, per unit or relative to the most frequent category.
    covariates: dict[str, float]
    # Each bin's median intensity, building count and observed exceedance fractions.
    observed_bins: tuple[np.ndarray, np.ndarray, np.ndarray]
    # Shape (resamples, parameters): every mu, then every sigma, then the covariate effects.
    bootstrap_parameters: np.ndarray
    cluster_count: int

    @property
    def _critical_value(self) -> float:
        """An interval's half-width in standard errors, corrected for a small `cluster_count`."""
        degrees_of_freedom = max(self.cluster_count - 1, 1)
        t_quantile = stdtrit(degrees_of_freedom, (1 + CONFIDENCE_LEVEL) / 2)
        return float(t_quantile * np.sqrt(self.cluster_count / degrees_of_freedom))

    def compute_band(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lower bound, fit and upper bound of the exceedance at ascending intensities `x`."""
        curve_count = len(self.curves)
        ln_x = np.log(x)[:, None]
        bootstrap_mu = self.bootstrap_parameters[:, None, :curve_count]
        bootstrap_sigma = self.bootstrap_parameters[:, None, curve_count : 2 * curve_count]
        bootstrap_z = (ln_x - bootstrap_mu) / bootstrap_sigma
        margin = self._critical_value * bootstrap_z.std(axis=0, ddof=1)
        standard_curve = replace(self.curves[0], mu=0.0, sigma=1.0)
        z = (ln_x - [curve.mu for curve in self.curves]) / [curve.sigma for curve in self.curves]
        low, fitted, high = (
            to_exceedance(to_state_probabilities(standard_curve.evaluate_at(x, z + sign * margin)))
            for sign in (-1, 0, 1)
        )
        # The true curve is non-decreasing, so its bounds can be tightened to be so too.
        return np.maximum.accumulate(low), fitted, np.minimum.accumulate(high[::-1])[::-1]

    def build_table(self, states: tuple[str, ...]) -> pd.DataFrame:
        """One row for each curve, with each parameter's estimate and confidence interval."""
        curve_count = len(self.curves)
        margins = self._critical_value * self.bootstrap_parameters.std(axis=0, ddof=1)
        mu, sigma = np.array([(curve.mu, curve.sigma) for curve in self.curves]).T
        table = pd.DataFrame({"damage_state": range(1, curve_count + 1), "state_label": states[1:]})
        table["distribution"] = self.curves[0].distribution
        columns = _build_interval_columns("mu", mu, margins[:curve_count])
        columns |= {name.replace("mu", "median"): np.exp(value) for name, value in columns.items()}
        # Sigma is positive, so its interval is computed on a log scale.
        ln_sigmas = np.log(self.bootstrap_parameters[:, curve_count : 2 * curve_count])
        ln_margin = self._critical_value * ln_sigmas.std(axis=0, ddof=1)
        ln_columns = _build_interval_columns("sigma", np.log(sigma), ln_margin)
        columns |= {name: np.exp(value) for name, value in ln_columns.items()}
        effect_margins = margins[2 * curve_count :]
        for (name, effect), margin in zip(self.covariates.items(), effect_margins, strict=True):
            effects = np.full(curve_count, effect)
            columns |= _build_interval_columns(f"effect_{name}", effects, margin)
        return table.assign(**columns).assign(
            buildings_in_state=self.counts[1:], buildings=self.counts.sum(), aic=self.aic
        )


def _build_interval_columns(
    name: str, value: np.ndarray, margin: np.ndarray
) -> dict[str, np.ndarray]:
    return {name: value, f"{name}_low": value - margin, f"{name}_high": value + margin}
