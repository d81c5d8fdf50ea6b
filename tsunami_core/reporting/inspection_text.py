"""Sentences about the inspections behind an estimate, and about what they do not cover."""

from tsunami_core.features.registry import FEATURES, format_feature_value, get_feature_label
from tsunami_core.features.scenario import Status
from tsunami_core.i18n.messages import _, format_list
from tsunami_core.i18n.number_format import format_percent
from tsunami_core.inspections.coverage import LOCATION, Gap
from tsunami_core.prediction.result import Prediction


def list_inspection_warnings(prediction: Prediction) -> list[str]:
    """What must be read with the headline: an upper bound, and the uncovered buildings."""
    posterior = prediction.posterior
    if posterior is None:
        return []
    lines = []
    if prediction.is_targeted:
        lines.append(_("Teams went to reported damage first, so the totals are upper bounds."))
    if posterior.coverage.gaps:
        is_uncovered = posterior.coverage.is_uncovered
        lines.append(
            _(
                "Not yet covered: {count} flooded buildings ({share}) are unlike any inspected "
                "one. {gaps}. Their damage is extrapolated, so go by the range.",
                count=int(is_uncovered.sum()),
                share=format_percent(is_uncovered.mean()),
                gaps="; ".join(map(_describe_gap, posterior.coverage.gaps)),
            )
        )
    return lines


def _describe_gap(gap: Gap) -> str:
    if gap.feature == LOCATION:
        return _("Far from any inspection ({count})", count=gap.building_count)
    arguments = {"name": get_feature_label(gap.feature), "count": gap.building_count}
    if gap.categories:
        names = format_list(format_feature_value(gap.feature, name) for name in gap.categories)
        return _("{name}: {values} ({count})", values=names, **arguments)
    limit = gap.below if gap.above is None else gap.above
    if limit is None:
        return _("{name} unlike the inspected ({count})", **arguments)
    number = f"{limit:,.0f}" if limit >= 10 else f"{limit:.2g}"
    value = f"{number} {FEATURES[gap.feature].unit}".strip()
    if gap.above is None:
        return _("{name} under {value} ({count})", value=value, **arguments)
    return _("{name} over {value} ({count})", value=value, **arguments)


def list_inspection_notes(prediction: Prediction, state: int) -> list[str]:
    if prediction.posterior is None or prediction.is_inspected is None:
        return []
    states = prediction.posterior.states
    label = prediction.scale.at_least(state)
    lines = [
        _(
            "Inspected: {count} of {wet} flooded buildings, with {found} at '{states}'. They show "
            "what was observed, and the others are estimated from their features and positions.",
            count=int((states >= 0).sum()),
            wet=len(states),
            found=int((states >= state).sum()),
            states=label,
        )
    ]
    if not prediction.is_targeted:
        lines.append(
            _(
                "It is assumed that teams did not go to reported damage first. If they did, the "
                "totals are upper bounds."
            )
        )
    is_excluded = prediction.is_inspected & (prediction.status != Status.WET)
    if is_excluded.any():
        lines.append(
            _(
                "Inspected but not known to be flooded: {count}, with {found} at '{states}'. The "
                "export shows what was observed, and the totals leave them out.",
                count=int(is_excluded.sum()),
                found=int(prediction.exceedance[is_excluded, state - 1].sum()),
                states=label,
            )
        )
    return lines
