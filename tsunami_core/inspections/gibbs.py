"""A Markov chain for an ordinal probit model with additive, sparse Gaussian terms.

A building's latent damage is Σ amplitude[t] × (basis[t] @ weights[t]) + a standard normal residual.
Its state is the number of thresholds below that value (Albert and Chib 1993). The chain stores no
latent value, only each residual and the margins from the latent value to its two thresholds.
"""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel

_FIELD_LOG_SD = 0.5
_REFRESH_INTERVAL = 100  # sweeps; the scale steps amplify rounding errors in the residuals


@compile_kernel(fastmath={"reassoc", "contract"})
def run_chain(
    columns: tuple[np.ndarray, np.ndarray, np.ndarray],
    terms: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    gaps: np.ndarray,
    gap_sd: float,
    states: np.ndarray,
    draw_count: int,
    thinning: int,
    warm_up_count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return draws of the weights, the amplitudes and the factors on `gaps`.

    `columns` is the basis in compressed sparse column form. `terms` holds each term's first column,
    its amplitude's prior mean and SD, and whether it has weights. `gaps` is (states - 2, rows).
    """
    indptr, rows, values = columns
    term_starts, amplitude_means, prior_sds, has_weights = terms
    amplitude_sds = prior_sds.copy()
    gap_count = gaps.shape[0]
    weights = np.ones(len(indptr) - 1)
    squared_norms = np.zeros(len(weights))
    for term in range(len(has_weights)):
        for column in range(term_starts[term], term_starts[term + 1]):
            weights[column] = 0.0 if has_weights[term] else 1.0
            squared_norms[column] = (values[indptr[column] : indptr[column + 1]] ** 2).sum()
    amplitudes = amplitude_means + 0.5 * amplitude_sds * has_weights
    log_gap_factors = np.zeros(gap_count)
    margins = np.full((2, len(states)), 0.5)
    residuals = np.empty(len(states))
    weight_draws = np.empty((draw_count, len(weights)), np.float32)
    amplitude_draws = np.empty((draw_count, len(amplitudes)))
    gap_draws = np.empty((draw_count, gap_count))
    term_values = np.empty(len(states))
    for sweep in range(-warm_up_count, draw_count * thinning):
        if (sweep + warm_up_count) % _REFRESH_INTERVAL == 0:
            residuals = _compute_latent(gaps * np.exp(log_gap_factors)[:, None], states, margins)
            _subtract_terms(columns, term_starts, amplitudes, weights, residuals)
        _sample_residuals(residuals, margins, rng)
        for term in range(len(amplitudes)):
            start, end = term_starts[term], term_starts[term + 1]
            amplitude = amplitudes[term]
            term_values[:] = 0.0
            for column in range(start, end):
                change = 0.0
                if has_weights[term]:
                    product = 0.0
                    for entry in range(indptr[column], indptr[column + 1]):
                        product += values[entry] * residuals[rows[entry]]
                    precision = 1 + amplitude**2 * squared_norms[column]
                    gradient = amplitude * product - weights[column]
                    change = gradient / precision + rng.standard_normal() / np.sqrt(precision)
                    weights[column] += change
                weight = weights[column]
                for entry in range(indptr[column], indptr[column + 1]):
                    residuals[rows[entry]] -= amplitude * change * values[entry]
                    term_values[rows[entry]] += weight * values[entry]
            amplitudes[term] = _sample_amplitude(
                amplitude, amplitude_means[term], amplitude_sds[term], term_values, residuals, rng
            )
            if has_weights[term] and end > start:
                amplitudes[term] = _rescale_weights(
                    amplitudes[term], amplitude_sds[term], weights[start:end], rng
                )
        for gap in range(gap_count):
            log_gap_factors[gap] = _sample_gap(
                gap, log_gap_factors[gap], gaps[gap], gap_sd, states, margins, residuals, rng
            )
        _sample_scale(
            amplitudes,
            amplitude_means,
            amplitude_sds,
            log_gap_factors,
            gap_sd,
            margins,
            residuals,
            rng,
        )
        _sample_field_sd(amplitudes, amplitude_sds, prior_sds, has_weights, rng)
        if sweep >= 0 and sweep % thinning == 0:
            weight_draws[sweep // thinning] = weights
            amplitude_draws[sweep // thinning] = amplitudes
            gap_draws[sweep // thinning] = np.exp(log_gap_factors)
    return weight_draws, amplitude_draws, gap_draws


@compile_kernel()
def _compute_latent(gaps: np.ndarray, states: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Return the latent values, after fitting `margins` to each state's interval."""
    latent = np.empty(len(states))
    for row, state in enumerate(states):
        lowest_threshold = -gaps[:, row].sum() / 2
        if state == 0:
            margins[0, row] = np.inf
            latent[row] = lowest_threshold - margins[1, row]
            continue
        if state == len(gaps) + 1:
            margins[1, row] = np.inf
        else:
            margins[:, row] *= gaps[state - 1, row] / margins[:, row].sum()
        latent[row] = lowest_threshold + gaps[: state - 1, row].sum() + margins[0, row]
    return latent


@compile_kernel()
def _subtract_terms(
    columns: tuple[np.ndarray, np.ndarray, np.ndarray],
    term_starts: np.ndarray,
    amplitudes: np.ndarray,
    weights: np.ndarray,
    latent: np.ndarray,
) -> None:
    indptr, rows, values = columns
    for term, amplitude in enumerate(amplitudes):
        for column in range(term_starts[term], term_starts[term + 1]):
            for entry in range(indptr[column], indptr[column + 1]):
                latent[rows[entry]] -= amplitude * weights[column] * values[entry]


@compile_kernel()
def _sample_residuals(residuals: np.ndarray, margins: np.ndarray, rng: np.random.Generator) -> None:
    """One slice-sampling step for each truncated normal (Damien and Walker 2001)."""
    for row, residual in enumerate(residuals):
        radius = np.sqrt(residual**2 + 2 * rng.standard_exponential())
        low = max(-radius - residual, -margins[0, row])
        high = min(radius - residual, margins[1, row])
        change = low + (high - low) * rng.random()
        residuals[row] += change
        margins[0, row] += change
        margins[1, row] -= change


@compile_kernel(fastmath={"reassoc", "contract"})
def _sample_amplitude(
    amplitude: float,
    mean: float,
    sd: float,
    term_values: np.ndarray,
    residuals: np.ndarray,
    rng: np.random.Generator,
) -> float:
    precision, gradient = sd**-2, (mean - amplitude) / sd**2
    for row in range(len(residuals)):
        precision += term_values[row] ** 2
        gradient += term_values[row] * residuals[row]
    change = gradient / precision + rng.standard_normal() / np.sqrt(precision)
    for row in range(len(residuals)):
        residuals[row] -= change * term_values[row]
    return amplitude + change


@compile_kernel()
def _rescale_weights(
    amplitude: float, sd: float, weights: np.ndarray, rng: np.random.Generator
) -> float:
    """Trade amplitude against weights at a fixed product, to mix faster (Yu and Meng 2011)."""
    factor = np.sqrt((weights**2).sum() / rng.chisquare(len(weights)))
    log_ratio = np.log(factor) - (factor**2 - 1) * (amplitude / sd) ** 2 / 2
    if log_ratio < -rng.standard_exponential():
        return amplitude
    weights /= factor
    return amplitude * factor


@compile_kernel()
def _sample_gap(
    gap: int,
    log_factor: float,
    widths: np.ndarray,
    sd: float,
    states: np.ndarray,
    margins: np.ndarray,
    residuals: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """A Metropolis step that stretches the interval of state `gap + 1` with its latent values."""
    inside_count = (states == gap + 1).sum()
    step = rng.standard_normal() * 2 / np.sqrt(inside_count + sd**-2)
    growth = np.expm1(step)
    half_growth = np.exp(log_factor) * growth / 2
    changes = np.empty(len(states))
    log_ratio = inside_count * step - step * (2 * log_factor + step) / (2 * sd**2)
    for row, state in enumerate(states):
        if state == gap + 1:
            changes[row] = growth * (margins[0, row] - margins[1, row]) / 2
        else:
            changes[row] = widths[row] * (half_growth if state > gap else -half_growth)
        log_ratio -= changes[row] * (residuals[row] + changes[row] / 2)
    if log_ratio < -rng.standard_exponential():
        return log_factor
    residuals += changes
    for row, state in enumerate(states):
        if state == gap + 1:
            margins[0, row] *= 1 + growth
            margins[1, row] *= 1 + growth
    return log_factor + step


@compile_kernel()
def _sample_scale(
    amplitudes: np.ndarray,
    means: np.ndarray,
    sds: np.ndarray,
    log_gap_factors: np.ndarray,
    gap_sd: float,
    margins: np.ndarray,
    residuals: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """A Metropolis step that scales the whole latent axis, which changes no state."""
    step = rng.standard_normal() * 1.5 / np.sqrt(len(residuals) + len(amplitudes))
    factor = np.exp(step)
    log_ratio = (len(residuals) + len(amplitudes)) * step
    log_ratio -= (factor**2 - 1) * (residuals**2).sum() / 2
    log_ratio -= (
        ((factor * amplitudes - means) ** 2 - (amplitudes - means) ** 2) / sds**2
    ).sum() / 2
    log_ratio -= (step * (2 * log_gap_factors + step)).sum() / (2 * gap_sd**2)
    if log_ratio >= -rng.standard_exponential():
        amplitudes *= factor
        log_gap_factors += step
        margins *= factor
        residuals *= factor


@compile_kernel()
def _sample_field_sd(
    amplitudes: np.ndarray,
    sds: np.ndarray,
    prior_sds: np.ndarray,
    has_weights: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """A Metropolis step for one lognormal factor on the prior SD of every term with weights."""
    terms = np.flatnonzero(has_weights)
    if len(terms) == 0:
        return
    log_factor = np.log(sds[terms[0]] / prior_sds[terms[0]])
    step = rng.standard_normal() * 0.4
    log_ratio = -len(terms) * step - step * (2 * log_factor + step) / (2 * _FIELD_LOG_SD**2)
    log_ratio -= np.expm1(-2 * step) * ((amplitudes[terms] / sds[terms]) ** 2).sum() / 2
    if log_ratio >= -rng.standard_exponential():
        sds[terms] *= np.exp(step)
