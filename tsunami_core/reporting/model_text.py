"""A model's source, scores and limitations, as text and as a JSON report."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tsunami_core.features.registry import get_feature_label
from tsunami_core.features.scenario import CLASS_COLUMNS
from tsunami_core.i18n.messages import N_, _, format_list
from tsunami_core.models.card import Score
from tsunami_core.models.model import Model
from tsunami_core.schema.intensity import EXTENT
lazy from tsunami_core.evaluation.protocol import FeatureSetResult

SPLIT_LABELS = {
    "zones": N_("Held-out zones"),
    "blocks": N_("Held-out stretches of the town"),
    "random": N_("Random split"),
}
# The values that `data/curves` uses, listed here so that they are extracted for translation.
_VERIFICATION_LEVELS = (
    N_("one transcription"),
    N_("two transcriptions agree"),
    N_("publisher's file"),
    N_("not checked against the paper's table; the median agrees with Vescovo et al. 2023"),
)


def describe_score(score: Score) -> str:
    return _(
        "{split}: hit rate {hit_rate} (always guessing the commonest state: {baseline}), "
        "RPS {rps} ({baseline_rps} from class shares alone), on {count} buildings.",
        split=_(SPLIT_LABELS[score.split]),
        hit_rate=f"{score.hit_rate:.3f}",
        baseline=f"{score.baseline_hit_rate:.3f}",
        rps=f"{score.rps:.4f}",
        baseline_rps=f"{score.baseline_rps:.4f}",
        count=score.row_count,
    )


def _describe_checks(checked: tuple[str, ...]) -> str:
    if len(checked) > 1:
        return _(
            "Taken from public transcriptions; the parameter table says how far each was confirmed."
        )
    return "".join(_(check) if check in _VERIFICATION_LEVELS else check for check in checked)


def get_model_facts(model: Model) -> dict[str, str]:
    """Translated labels and their values, omitting empty ones."""
    origin = model.origin
    data = origin.data
    if origin.rows:
        data += " " + _("({count} flooded, surveyed buildings)", count=origin.rows)
    facts = {
        _("Model"): model.title,
        _("Source"): origin.citation,
        _("Data"): data,
        _("Zones"): format_list(origin.zones) if origin.zones else "",
        _("Damage states"): " < ".join(model.scale.labels),
        _("Features"): format_list(
            (get_feature_label(name) for name in model.inputs if name not in CLASS_COLUMNS), 40
        ),
        _("Parameters checked"): _describe_checks(origin.checked),
    }
    return {name: text for name, text in facts.items() if text}


def list_model_limits(model: Model) -> list[str]:
    origin = model.origin
    scores = model.scores
    limits = []
    if origin.synthetic:
        limits.append(_("It was trained on synthetic data, and says nothing about real buildings."))
    if origin.post_event:
        limits.append(
            _(
                "Its debris feature is made from the outcome, so its scores are post-event "
                "scores and overstate what it can foresee."
            )
        )
    if scores is None:
        limits.append(_("It has not been tested on this town."))
    elif scores.headline.split == "random":
        limits.append(
            _(
                "The survey has no zones or locations, so the score is from a random split and "
                "flatters a new place."
            )
        )
    else:
        limits.append(
            _(
                "It was tested on other places in the same event. Another event or country will "
                "differ more."
            )
        )
    if model.intensity == EXTENT:
        limits.append(
            _(
                "It was trained without water depths, so it predicts the same damage for a "
                "flooded building however deep the water is."
            )
        )
    if scores and scores.headline.rps >= scores.headline.baseline_rps:
        limits.append(_("In its test it did no better than the survey's class shares alone."))
    if model.seen and (training_range := model.seen.ranges.get(model.intensity)):
        limits.append(
            _(
                "It saw {feature} from {low} to {high} only.",
                feature=get_feature_label(model.intensity, with_unit=True),
                low=f"{training_range[0]:.2g}",
                high=f"{training_range[1]:.3g}",
            )
        )
    if model.recipe and model.recipe.model_kind.limitation:
        limits.append(_(model.recipe.model_kind.limitation))
    return limits


def describe_model(model: Model) -> list[str]:
    scores = [model.scores.headline, model.scores.random] if model.scores else []
    facts = [f"{name}: {text}" for name, text in get_model_facts(model).items()]
    return [
        *facts,
        *(describe_score(score) for score in scores if score),
        *list_model_limits(model),
    ]


def describe_protocol(result: FeatureSetResult | None) -> list[str]:
    if result is None:
        return []
    return [
        _(
            "The paper's protocol: hit rate {mean} ± {spread} over {runs} random "
            "{runs|split|splits}.",
            mean=f"{result.hit_rate:.3f}",
            spread=f"{result.hit_rate_sd:.3f}",
            runs=len(result.runs),
        )
    ]


def _build_score_report(score: Score | None) -> dict[str, Any] | None:
    if score is None:
        return None
    return asdict(score) | {
        "confusion": score.confusion.tolist(),
        "hit_rate": score.hit_rate,
        "rows": score.row_count,
    }


def build_model_report(model: Model, protocol: FeatureSetResult | None = None) -> dict[str, Any]:
    """The model card as JSON-serializable data."""
    report: dict[str, Any] = {
        "model": model.title,
        "states": model.scale.states,
        "origin": asdict(model.origin),
        "limits": list_model_limits(model),
    }
    if recipe := model.recipe:
        report |= asdict(recipe) | {"notes": [str(note) for note in recipe.notes]}
    if estimator := model.ordinal:
        curves = estimator.to_curves()
        report["curves"] = {
            "medians": [float(np.exp(min(curve.mu, 700))) for curve in curves],
            "sigma": curves[0].sigma,
            "covariate_effects": estimator.get_effects(),
            "aic": estimator.aic,
        }
    if scores := model.scores:
        report |= {
            "headline": _build_score_report(scores.headline),
            "random_split": _build_score_report(scores.random),
            "mda": scores.importance,
            "calibration": scores.calibration,
            "zones": [asdict(zone) for zone in scores.zones],
        }
    if protocol:
        hit_rates = [run.hit_rate for run in protocol.runs]
        report["protocol"] = {
            "hit_rates": hit_rates,
            "mean": protocol.hit_rate,
            "spread": protocol.hit_rate_sd,
            "mda": protocol.importance,
        }
    return report
