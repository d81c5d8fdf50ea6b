"""Posterior draws of the latent model, and of every flooded building's state."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from tsunami_core.inspections.coverage import Coverage, measure_coverage
from tsunami_core.inspections.design import Design, build_design
from tsunami_core.inspections.stock import DISTANCE, Stock
from tsunami_core.runtime.parallel import run_parallel
from tsunami_core.schema.scales import to_state_probabilities
lazy from tsunami_core.inspections import gibbs, kernels

_CHAIN_COUNT = 2  # fixed, so that the result does not depend on the processor count
_BLOCK_SIZE = 16  # draws that are evaluated together
_DRAW_BUDGET = 30_000_000  # buildings × draws
_MIN_DRAW_COUNT, _MAX_DRAW_COUNT = 256, 1024
_SWEEP_BUDGET = 3_000_000  # inspections × sweeps of one chain
_MAX_THINNING = 4
_WARM_UP_COUNT = 200
# Shifts that the inspections cannot measure, in standard deviations of the latent damage.
_MISFIT_SD = 0.7  # ÷ √inspections: about half a sample proportion's error; all buildings share it
UNCOVERED_SD = 0.7  # the uncovered buildings share it
_INLAND_MEAN = -0.5  # beyond the inspected distances from the coast, unless a tested prior reads it


@dataclass(frozen=True, eq=False)
class ParameterDraws:
    columns: np.ndarray  # of the design's basis that an inspection touches
    weights: np.ndarray  # (draws, len(columns))
    amplitudes: np.ndarray  # (draws, terms)
    gap_factors: np.ndarray  # (draws, states - 2)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The damage of each flooded building, given `states`, which is -1 where not inspected."""

    stock: Stock
    states: np.ndarray
    probabilities: np.ndarray
    state_draws: np.ndarray  # (buildings, draws): joint draws of every building's state
    coverage: Coverage
    term_variances: np.ndarray  # of each term's amplitude: the second moment if it has weights

    def sum_draws(
        self, group_indices: np.ndarray, group_count: int, weights: np.ndarray
    ) -> np.ndarray:
        """The weighted totals at or above each state, with shape (draws, groups, thresholds)."""
        totals = kernels.sum_state_draws(
            self.state_draws, group_indices, group_count, weights, self.stock.state_count
        )
        return totals[:, :, :0:-1].cumsum(axis=2)[:, :, ::-1].swapaxes(0, 1)


def fit_posterior(stock: Stock, states: np.ndarray, seed: int) -> Posterior:
    """Condition the latent model on `states`. The cost is linear in buildings and inspections."""
    rng = np.random.default_rng(seed)
    design = build_design(stock)
    is_inspected = states >= 0
    coverage = measure_coverage(stock, is_inspected)
    draw_count = int(np.clip(_DRAW_BUDGET // len(stock), _MIN_DRAW_COUNT, _MAX_DRAW_COUNT))
    draws = sample_parameters(design, states, draw_count, rng)
    shift_basis = np.column_stack(
        [
            np.full(len(stock), _MISFIT_SD / is_inspected.sum() ** 0.5),
            UNCOVERED_SD * stock.error_scale * coverage.is_uncovered,
        ]
    )
    knows_inland = stock.is_prior_tested and DISTANCE in stock.prior_inputs
    mean_shifts = _INLAND_MEAN * coverage.inland_side * (not knows_inland)
    probabilities, state_draws = predict_states(
        design, slice(None), draws, rng, np.column_stack([shift_basis, mean_shifts])
    )
    probabilities[is_inspected] = np.eye(stock.state_count)[states[is_inspected]]
    state_draws[is_inspected] = states[is_inspected, None]
    variances = np.where(
        design.has_weights, (draws.amplitudes**2).mean(axis=0), design.amplitude_sds**2
    )
    return Posterior(stock, states, probabilities, state_draws, coverage, variances)


def sample_parameters(
    design: Design, states: np.ndarray, draw_count: int, rng: np.random.Generator
) -> ParameterDraws:
    rows = np.flatnonzero(states >= 0)
    basis = design.basis[rows].tocsc()
    columns = np.flatnonzero(np.diff(basis.indptr))
    basis = basis[:, columns]
    term_count = len(design.amplitude_sds)
    term_starts = np.searchsorted(design.term_indices[columns], np.arange(term_count + 1))
    chain_length = draw_count // _CHAIN_COUNT
    run_chain = partial(
        gibbs.run_chain,
        (basis.indptr.astype(np.uint32), basis.indices.astype(np.uint32), basis.data),
        (term_starts, design.amplitude_means, design.amplitude_sds, design.has_weights),
        np.ascontiguousarray(design.gaps[rows].T),
        design.gap_log_sd,
        states[rows].astype(np.int64),
        chain_length,
        int(np.clip(_SWEEP_BUDGET // (len(rows) * chain_length), 1, _MAX_THINNING)),
        _WARM_UP_COUNT,
    )
    chains = run_parallel(partial(run_chain, chain_rng) for chain_rng in rng.spawn(_CHAIN_COUNT))
    return ParameterDraws(columns, *map(np.concatenate, zip(*chains, strict=True)))


def predict_states(
    design: Design,
    rows: np.ndarray | slice,
    draws: ParameterDraws,
    rng: np.random.Generator,
    shifts: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean state probabilities of `rows`, and one state for each of `draws`.

    The columns of `shifts` get standard normal coefficients, except the last, which is a mean.
    """
    basis = design.basis if isinstance(rows, slice) else design.basis[rows]
    gaps = design.gaps[rows]
    draw_count = len(draws.amplitudes)
    state_draws = np.empty((len(gaps), draw_count), np.int8)
    is_unobserved = design.has_weights[design.term_indices]
    is_unobserved[draws.columns] = False

    def sum_exceedance(starts: range, task_rng: np.random.Generator) -> np.ndarray:
        total = np.zeros((len(gaps), gaps.shape[1] + 1))
        for start in starts:
            block = slice(start, start + _BLOCK_SIZE)
            latent = _compute_latent(basis, design, draws, block, is_unobserved, task_rng)
            if shifts is not None:
                coefficients = task_rng.standard_normal((shifts.shape[1], latent.shape[1]))
                coefficients[:-1, 1::2] = -coefficients[:-1, :-1:2]  # antithetic pairs
                coefficients[-1] = 1
                latent += shifts @ (coefficients * np.sqrt(1 + latent.var(axis=0)))
            state_draws[:, block] = kernels.add_exceedance(
                latent, gaps, draws.gap_factors[block], total, task_rng
            )
        return total

    starts = range(0, draw_count, _BLOCK_SIZE)
    totals = run_parallel(
        partial(sum_exceedance, starts[index::_CHAIN_COUNT], task_rng)
        for index, task_rng in enumerate(rng.spawn(_CHAIN_COUNT))
    )
    return to_state_probabilities(np.sum(totals, axis=0) / draw_count), state_draws


def _compute_latent(
    basis: sparse.csr_array,
    design: Design,
    draws: ParameterDraws,
    block: slice,
    is_unobserved: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Weights that no inspection touches are drawn from their prior."""
    amplitudes = draws.amplitudes[block].T.astype(np.float32)
    weights = np.ones((basis.shape[1], amplitudes.shape[1]), np.float32)
    weights[is_unobserved] = rng.standard_normal(
        (is_unobserved.sum(), weights.shape[1]), np.float32
    )
    weights[draws.columns] = draws.weights[block].T
    weights *= amplitudes[design.term_indices]
    return basis @ weights
