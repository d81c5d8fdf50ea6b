"""Out-of-fold predictions, and the scores that are computed from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.evaluation import metrics
from tsunami_core.models.card import Score, Scores, ZoneError
from tsunami_core.prediction.shared_error import estimate_shared_error
from tsunami_core.schema.scales import to_exceedance
from tsunami_core.training.data import TrainingData
from tsunami_core.training.splitters import Split, assign_spatial_blocks


@dataclass(frozen=True, eq=False)
class OutOfFoldPredictions:
    """Predictions for the held-out buildings of every fold, concatenated."""

    split: Split
    rows: np.ndarray
    observed: np.ndarray
    probabilities: np.ndarray
    baseline: np.ndarray  # the state frequencies in the training data of the building's fold
    importance: dict[str, float]

    def compute_score(self) -> Score:
        predicted = self.probabilities.argmax(axis=1)
        state_count = self.probabilities.shape[1]
        return Score(
            split=self.split.kind,
            folds=len(self.split.folds),
            confusion=metrics.compute_confusion_matrix(self.observed, predicted, state_count),
            rps=metrics.compute_rps(self.observed, self.probabilities),
            baseline_hit_rate=float((self.baseline.argmax(axis=1) == self.observed).mean()),
            baseline_rps=metrics.compute_rps(self.observed, self.baseline),
        )


def predict_baseline(survey: TrainingData, split: Split) -> np.ndarray:
    """For each held-out row, the state frequencies of its fold's training rows."""
    baselines = []
    for fold in split.folds:
        counts = np.bincount(
            survey.codes[np.setdiff1d(survey.rows, fold)], minlength=len(survey.scale)
        )
        baselines.append(np.tile(counts / counts.sum(), (len(fold), 1)))
    return np.vstack(baselines)


def summarize_scores(
    survey: TrainingData, headline: OutOfFoldPredictions, random: OutOfFoldPredictions | None
) -> Scores:
    shared_error = None
    if headline.split.kind != "random":
        shared_error = estimate_shared_error(
            to_exceedance(headline.probabilities),
            headline.observed,
            _assign_spatial_groups(survey, headline.rows),
        )
    return Scores(
        headline=headline.compute_score(),
        random=random.compute_score() if random else None,
        importance=headline.importance,
        calibration=metrics.compute_calibration(headline.observed, headline.probabilities),
        zones=_compute_zone_errors(survey, headline),
        shared_error=shared_error,
    )


def _assign_spatial_groups(survey: TrainingData, rows: np.ndarray) -> np.ndarray:
    """District-sized groups of `rows`: the districts if enough are populated, else 10 blocks."""
    site = survey.scenario_features.site
    district_codes = site.districts.cat.codes.to_numpy()[rows]
    has_enough_districts = (np.bincount(district_codes + 1) >= 10).sum() >= 6
    if has_enough_districts or site.xy_m is None:
        return district_codes
    return assign_spatial_blocks(site.xy_m[rows], 10)


def _compute_zone_errors(
    survey: TrainingData, predictions: OutOfFoldPredictions
) -> tuple[ZoneError, ...]:
    split = predictions.split
    if split.kind == "random":
        return ()
    if split.kind == "zones":
        zones = survey.scenario_features.site.zones.iloc[predictions.rows]
        names = zones.astype("str").fillna("?").to_numpy()
    else:
        fold_names = [f"#{index + 1}" for index in range(len(split.folds))]
        names = np.repeat(fold_names, [len(fold) for fold in split.folds])
    state = survey.scale.headline_state
    table = pd.DataFrame(
        {
            "is_hit": predictions.probabilities.argmax(axis=1) == predictions.observed,
            "rps": metrics.compute_rps_per_row(predictions.observed, predictions.probabilities),
            "observed": predictions.observed >= state,
            "expected": predictions.probabilities[:, state:].sum(axis=1),
        }
    )
    return tuple(
        ZoneError(
            zone=str(name),
            rows=len(zone_table),
            hit_rate=float(zone_table["is_hit"].mean()),
            rps=float(zone_table["rps"].mean()),
            observed=int(zone_table["observed"].sum()),
            expected=float(zone_table["expected"].sum()),
        )
        for name, zone_table in table.groupby(names)
    )
