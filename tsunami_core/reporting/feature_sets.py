"""Name the best of several feature sets, and those that sampling noise cannot separate from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from tsunami_core.evaluation.protocol import FeatureSetResult
from tsunami_core.i18n.messages import _, format_list

_NOISE_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class _HitRate:
    preset: str
    value: float
    variance: float  # binomial
    feature_count: int


def _get_hit_rate(result: FeatureSetResult, is_spatial: bool) -> _HitRate:
    scores = (result.spatial_score,) if is_spatial and result.spatial_score else result.runs
    row_count = sum(score.row_count for score in scores)
    value = sum(int(score.confusion.trace()) for score in scores) / row_count
    variance = value * (1 - value) / row_count
    return _HitRate(result.recipe.preset, value, variance, len(result.recipe.features))


def describe_best_set(results: Sequence[FeatureSetResult]) -> str:
    """Name the set with the highest hit rate, on held-out places if all of `results` have them.

    Post-event sets cannot forecast, so they are ranked only if there is no other set. Of sets with
    equal hit rates, the smallest wins. The text is empty for fewer than two `results`.
    """
    if len(results) < 2:
        return ""
    candidates = [result for result in results if not result.is_post_event] or results
    is_spatial = all(result.spatial_score for result in candidates)
    rates = [_get_hit_rate(result, is_spatial) for result in candidates]
    best = max(rates, key=lambda rate: (rate.value, -rate.feature_count))
    values = {"name": best.preset, "rate": f"{best.value:.1%}"}
    sentences = [
        _("{name} has the best hit rate on held-out places: {rate}.", **values)
        if is_spatial
        else _("{name} has the best hit rate on a random split: {rate}.", **values)
    ]
    others = [rate for rate in rates if rate is not best]
    tied_presets = [
        rate.preset
        for rate in others
        if best.value - rate.value <= _NOISE_STANDARD_ERRORS * sqrt(best.variance + rate.variance)
    ]
    if tied_presets:
        sentences.append(
            _("Its lead over {names} is within noise.", names=format_list(tied_presets))
        )
    elif others:
        lead_points = 100 * (best.value - max(rate.value for rate in others))
        sentences.append(
            _(
                "Its lead of {points} points is more than sampling noise.",
                points=f"{lead_points:.1f}",
            )
        )
    if len(candidates) < len(results):
        presets = format_list(result.recipe.preset for result in results if result.is_post_event)
        sentences.append(_("Not ranked, because they use observed damage: {names}.", names=presets))
    return " ".join(sentences)
