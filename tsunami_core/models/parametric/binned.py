"""Lognormal curves by least squares on the probits of binned exceedance fractions."""

import numpy as np
from scipy.special import ndtri

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import _
from tsunami_core.models.parametric.curves import Curve


def compute_binned_fractions(
    intensity: np.ndarray, states: np.ndarray, state_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bin's median intensity, row count and fraction at or above each state after the first.

    There are about √n bins of equal count, at most 20. Equal intensities share a bin.
    """
    bin_count = int(np.clip(np.sqrt(len(states)), 2, 20))
    edges = np.unique(np.quantile(intensity, np.arange(1, bin_count) / bin_count))
    bin_indices = np.searchsorted(edges, intensity)
    bin_masks = [bin_indices == index for index in np.unique(bin_indices)]
    is_at_least = states[:, None] >= np.arange(1, state_count)
    return (
        np.array([np.median(intensity[mask]) for mask in bin_masks]),
        np.array([mask.sum() for mask in bin_masks]),
        np.array([is_at_least[mask].mean(axis=0) for mask in bin_masks]),
    )


def fit_lognormal(intensity: np.ndarray, fractions: np.ndarray) -> Curve | None:
    """Fit ln x = mu + sigma · Φ⁻¹(fraction) to the `fractions` strictly between 0 and 1.

    Returns None if fewer than two of those are distinct, or if sigma is not positive.

    >>> x = np.exp(np.array([-1.0, 0.0, 1.0]))
    >>> round(fit_lognormal(x, np.array([0.158655, 0.5, 0.841345])).sigma, 4)
    1.0
    """
    is_interior = (fractions > 0) & (fractions < 1)
    if len(np.unique(fractions[is_interior])) < 2:
        return None
    sigma, mu = np.polyfit(ndtri(fractions[is_interior]), np.log(intensity[is_interior]), 1)
    return Curve("lognormal", float(mu), float(sigma)) if sigma > 0 else None


def fit_binned(intensity: np.ndarray, states: np.ndarray, labels: list[str]) -> tuple[Curve, ...]:
    bin_medians, _counts, fractions = compute_binned_fractions(intensity, states, len(labels))
    curves = []
    for label, state_fractions in zip(labels[1:], fractions.T, strict=True):
        curve = fit_lognormal(bin_medians, state_fractions)
        if curve is None:
            raise InputError(
                _(
                    "The share that reaches '{state}' does not rise through two bins, so least "
                    "squares cannot fit it. Use maximum likelihood, or merge states.",
                    state=label,
                ),
                Remedy("kind", value="ordinal"),
                "regrouping",
            )
        curves.append(curve)
    return tuple(curves)
