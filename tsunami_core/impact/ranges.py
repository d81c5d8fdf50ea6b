"""80% ranges on totals, from a Monte Carlo simulation with spatially correlated errors."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit, ndtri

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.impact import alternatives
from tsunami_core.impact.model_error import ModelError, get_default_model_error
from tsunami_core.models.card import SharedError
from tsunami_core.prediction.model_frame import get_applied_mixes
from tsunami_core.prediction.result import Prediction
from tsunami_core.prediction.shared_error import clip_probabilities, shift_log_odds
from tsunami_core.schema.intensity import EXTENT

RANGE_QUANTILES = (0.1, 0.9)
DRAW_COUNT = 1000
# Evenly spaced quantiles make the largest component of a range independent of the seed.
_NORMAL_QUANTILES = ndtri((np.arange(DRAW_COUNT) + 0.5) / DRAW_COUNT)
_RANGE_KNOT = 1.28  # the upper of `RANGE_QUANTILES`, in standard deviations
# The standardized errors between which totals are interpolated.
_ERROR_KNOTS = np.array([-2.5, -_RANGE_KNOT, -0.6, 0.0, 0.6, _RANGE_KNOT, 2.5])
_MIX_CONCENTRATION = 20  # Dirichlet; a mix is as certain as a sample of this many buildings


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The error model of one prediction. It caches the arrays that all groupings share."""

    prediction: Prediction
    depth_error: float = 0.3  # the standard deviation of ln depth, shared by all buildings
    # The predictions of other curve sets, each with the `matching_states` of `apply_other_curves`.
    other_predictions: tuple[tuple[Prediction, dict[int, int]], ...] = ()

    model_error: ModelError = field(default_factory=get_default_model_error)  # if transferred

    def __post_init__(self) -> None:
        if not 0 <= self.depth_error <= 1:
            raise InputError(_("The depth error must be between 0% and 100%."))

    @property
    def has_hazard_error(self) -> bool:
        """False where the error was measured: in the model's own event, or by inspections."""
        if self.prediction.posterior or self.prediction.model.intensity == EXTENT:
            return False  # an outline has no intensity to be in error
        return self._is_transferred or self.prediction.shared_error is None

    @property
    def _is_transferred(self) -> bool:
        return self.prediction.is_transferred

    @cached_property
    def _log_odds_error(self) -> SharedError | None:
        """The model's error as a shift in log-odds; None if all errors act on the intensity.

        A trained model can be nearly flat in the intensity, so scaling that would understate it.
        """
        measured = self.prediction.shared_error
        is_unmeasured = measured is None and self.prediction.model.intensity == EXTENT
        if not (is_unmeasured or (self._is_transferred and self.prediction.model.recipe)):
            return measured
        measured = measured or SharedError(common=0.0, own=0.0, places=1)
        return replace(
            measured, common=float(np.hypot(measured.common, self.model_error.log_odds_sd))
        )

    @property
    def _model_intensity_sd(self) -> float:
        return self.model_error.ln_intensity_sd if self._is_transferred else 0.0

    @property
    def _total_intensity_sd(self) -> float:
        return float(np.hypot(self.depth_error, self._model_intensity_sd))

    @property
    def description(self) -> LazyText:
        """The sources of error that the ranges include, for display."""
        if self.prediction.is_targeted:
            return lazy_gettext("Ranges start at the damage that the inspections have confirmed.")
        if self.prediction.posterior:
            return lazy_gettext("80% ranges, from the error that is left after the inspections.")
        mix_text: LazyText | str = ""
        if self._mix_components:
            mix_text = lazy_gettext(" They also cover the assumed structure mix.")
        is_measured = self.prediction.shared_error and not self._is_transferred
        if self.prediction.model.intensity == EXTENT and not is_measured:
            return lazy_gettext(
                "80% ranges, from the error of models that use depth in 24 other places. This "
                "model has no depths, so its error can be larger.{mix}",
                mix=mix_text,
            )
        if (error := self.prediction.shared_error) and not self.has_hazard_error:
            return lazy_gettext(
                "80% ranges, from the errors that neighbouring buildings shared in {count} "
                "held-out places of this survey.{mix}",
                count=error.places,
                mix=mix_text,
            )
        curve_sets_text: LazyText | str = ""
        if self._curve_set_differences:
            names = format_list(other.model.title for other, _states in self.other_predictions)
            curve_sets_text = lazy_gettext(
                " They cover the disagreement with {names}.", names=names
            )
        model_text: LazyText | str = ""
        if self._is_transferred:
            model_text = lazy_gettext(
                " The model comes from another event, so they add its own error, as "
                "measured in 24 other places."
            )
        return lazy_gettext(
            "80% ranges, from a stated error of {percent}% in the water's intensity, shared by the "
            "whole town.{model}{mix}{sets}",
            percent=round(100 * self.depth_error),
            model=model_text,
            mix=mix_text,
            sets=curve_sets_text,
        )

    def compute_hazard_fraction(self, state: int) -> float:
        """The hazard's part of the town's range at `state`, by the squared width of each source."""
        if not self.has_hazard_error:
            return 0.0
        if self._log_odds_error:
            low, high = (exceedance[:, state - 1].sum() for exceedance in self._hazard_exceedances)
        else:
            totals = [exceedance[:, state - 1].sum() for exceedance in self._knot_exceedances]
            knot = _RANGE_KNOT * self.depth_error / max(self._total_intensity_sd, 1e-12)
            low, high = np.interp([-knot, knot], _ERROR_KNOTS, totals)
        draws = self._town_draws_without_hazard[:, state - 1]
        model_width = np.ptp(np.quantile(draws, RANGE_QUANTILES))
        return float((high - low) ** 2 / max((high - low) ** 2 + model_width**2, 1e-12))

    @cached_property
    def _town_draws_without_hazard(self) -> np.ndarray:
        group_indices = np.zeros(len(self.prediction.status), dtype=int)
        return self.simulate_totals(group_indices, 1, includes_hazard=False)[:, 0]

    def simulate_totals(
        self,
        group_indices: np.ndarray,
        group_count: int,
        weights: np.ndarray | None = None,
        includes_hazard: bool = True,
    ) -> np.ndarray:
        """Simulated totals at or above each state, with shape (draws, groups, thresholds).

        `group_indices` and `weights` have one value for each building. A NaN weight counts as 0.
        """
        wet_rows = self.prediction.wet_rows
        wet_count = len(wet_rows)
        weights = np.ones(wet_count) if weights is None else np.nan_to_num(weights[wet_rows])
        if self.prediction.posterior:
            return self._sum_posterior_draws(group_indices[wet_rows], group_count, weights)
        membership = csr_array(
            (weights, (group_indices[wet_rows], np.arange(wet_count))),
            shape=(group_count, wet_count),
        )
        rng = np.random.default_rng(self.prediction.assumptions.seed)
        totals = self._sample_correlated_totals(membership, rng, includes_hazard)
        for fractions, exceedances in self._mix_components:
            structure_totals = np.array([membership @ exceedance for exceedance in exceedances])
            totals += _sample_mix_error(fractions, structure_totals, rng)
        if self._curve_set_differences:
            offsets = np.array([membership @ delta for delta in self._curve_set_differences])
            totals += offsets[rng.integers(len(offsets), size=DRAW_COUNT)]
        totals += _sample_independent_error(self._wet_exceedance, membership, rng)
        clipped = np.clip(totals, 0, membership.sum(axis=1)[:, None])
        return -np.sort(-clipped, axis=2)

    def _sum_posterior_draws(
        self, group_indices: np.ndarray, group_count: int, weights: np.ndarray
    ) -> np.ndarray:
        posterior = self.prediction.posterior
        assert posterior is not None
        totals = posterior.sum_draws(group_indices, group_count, weights)
        if self.prediction.is_targeted:
            # Only the observed damage is then a lower bound, so it fills the draws' lower decile.
            confirmed = posterior.sum_draws(
                group_indices, group_count, weights * (posterior.states >= 0)
            )
            totals[: len(totals) // 9] = confirmed[0]
        return totals

    def _sample_correlated_totals(
        self, membership: csr_array, rng: np.random.Generator, includes_hazard: bool
    ) -> np.ndarray:
        """Interpolate the totals between `_ERROR_KNOTS` at each draw of the shared error."""
        knot_totals = np.array([membership @ exceedance for exceedance in self._knot_exceedances])
        errors = _sample_standardized_errors(self._log_odds_error, knot_totals.shape[2], rng)
        if not (includes_hazard or self._log_odds_error):
            errors = errors * self._model_intensity_sd / max(self._total_intensity_sd, 1e-12)
        weights = np.array(
            [np.interp(errors, _ERROR_KNOTS, basis) for basis in np.eye(len(_ERROR_KNOTS))]
        )
        totals = np.einsum("sdk,sgk->dgk", weights, knot_totals)
        if includes_hazard and self._log_odds_error and self.has_hazard_error:
            return self._add_hazard_error(totals, membership, rng)
        return totals

    def _add_hazard_error(
        self, totals: np.ndarray, membership: csr_array, rng: np.random.Generator
    ) -> np.ndarray:
        """Shift the log-odds of each group's fraction, so that the totals stay within its size."""
        sizes = np.maximum(membership.sum(axis=1), 1e-12)[:, None]
        low, central, high = (
            logit(clip_probabilities(membership @ exceedance / sizes))
            for exceedance in (
                self._hazard_exceedances[0],
                self._wet_exceedance,
                self._hazard_exceedances[1],
            )
        )
        errors = rng.permutation(_NORMAL_QUANTILES)[:, None, None] / _RANGE_KNOT
        shifts = errors * np.where(errors > 0, high - central, central - low)
        return sizes * shift_log_odds(np.clip(totals / sizes, 0, 1), shifts)

    @cached_property
    def _hazard_exceedances(self) -> list[np.ndarray]:
        """The exceedance at the 10th and the 90th percentile of the hazard's error."""
        factors = np.exp(np.array([-_RANGE_KNOT, _RANGE_KNOT]) * self.depth_error)
        return [
            alternatives.predict_scaled_intensity(self.prediction, factor) for factor in factors
        ]

    @cached_property
    def _wet_exceedance(self) -> np.ndarray:
        return self.prediction.exceedance[self.prediction.wet_rows]

    @cached_property
    def _knot_exceedances(self) -> list[np.ndarray]:
        """The exceedance with the shared error at each of `_ERROR_KNOTS`."""
        prediction = self.prediction
        if error := self._log_odds_error:
            sd = np.hypot(error.common, error.own)
            return [shift_log_odds(self._wet_exceedance, knot * sd) for knot in _ERROR_KNOTS]
        return [
            self._wet_exceedance
            if factor == 1
            else alternatives.predict_scaled_intensity(prediction, factor)
            for factor in np.exp(_ERROR_KNOTS * self._total_intensity_sd)
        ]

    @cached_property
    def _mix_components(self) -> list[tuple[np.ndarray, list[np.ndarray]]]:
        """For each applied mix: its fractions, and the exceedance under each of its structures."""
        prediction = self.prediction
        mix_indices = get_applied_mixes(prediction.frame)[prediction.wet_rows]
        components = []
        for index, mix in enumerate(prediction.assumptions.mixes):
            if index in mix_indices:
                structures = [name for name, fraction in mix.shares.items() if fraction > 0]
                fractions = np.array([mix.shares[name] for name in structures])
                exceedances = [
                    alternatives.predict_single_structure(prediction, index, name)
                    for name in structures
                ]
                components.append((fractions, exceedances))
        return components

    @cached_property
    def _curve_set_differences(self) -> list[np.ndarray]:
        """The exceedance of each equally likely curve set minus that of the prediction.

        The first entry is the prediction's own, so it is 0. Empty if the error was measured.
        """
        if not (self.has_hazard_error and self.other_predictions):
            return []
        exceedances = [
            alternatives.apply_other_curves(self.prediction, other, matching_states)
            for other, matching_states in self.other_predictions
        ]
        reference = self._wet_exceedance
        return [exceedance - reference for exceedance in (reference, *exceedances)]


def _sample_standardized_errors(
    error: SharedError | None, threshold_count: int, rng: np.random.Generator
) -> np.ndarray:
    """The shared error in standard deviations, with shape (draws, thresholds)."""
    common = np.repeat(_NORMAL_QUANTILES[:, None], threshold_count, axis=1)
    if error is None:
        return common
    combined = common * error.common + rng.standard_normal(common.shape) * error.own
    return combined / (np.hypot(error.common, error.own) + 1e-12)


def _sample_mix_error(
    fractions: np.ndarray, structure_totals: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The error in the totals when the true mix is Dirichlet-distributed around `fractions`.

    `structure_totals` has shape (structures, groups, thresholds).
    """
    deviations = rng.dirichlet(_MIX_CONCENTRATION * fractions, DRAW_COUNT) - fractions
    return np.einsum("ds,sgk->dgk", deviations, structure_totals)


def _sample_independent_error(
    exceedance: np.ndarray, membership: csr_array, rng: np.random.Generator
) -> np.ndarray:
    """A normal approximation of the buildings' independent outcomes, large in small groups."""
    squared_weights = membership.power(2)
    threshold_count = exceedance.shape[1]
    covariance = np.zeros((membership.shape[0], threshold_count, threshold_count))
    for k in range(threshold_count):
        row = squared_weights @ (exceedance[:, k:] * (1 - exceedance[:, k, None]))
        covariance[:, k, k:] = covariance[:, k:, k] = row
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    sd = np.sqrt(np.maximum(eigenvalues, 0))
    # The symmetric square root does not depend on the eigenvectors' arbitrary signs, so calls
    # with different weights stay positively correlated and their totals can be added.
    root = (eigenvectors * sd[:, None, :]) @ eigenvectors.mT
    return np.einsum("gjk,dgk->dgj", root, rng.standard_normal((DRAW_COUNT, *sd.shape)))


def compute_range(draws: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 10th and 90th percentiles of `draws`, widened where necessary to contain `expected`."""
    low, high = np.quantile(draws, RANGE_QUANTILES, axis=0, method="nearest")
    return np.minimum(low, expected), np.maximum(high, expected)
