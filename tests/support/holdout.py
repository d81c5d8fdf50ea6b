"""Range coverage and inspection updates, measured on buildings that a model was not trained on."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from tests.support.surveys import make_demo_survey
from tsunami_core.evaluation.metrics import compute_rps_per_row
from tsunami_core.evaluation.scoring import train
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.models.model import Model
from tsunami_core.prediction.inspections import update_prediction
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.training.data import TrainingData

DISTANT_THRESHOLD_M = 500.0
_FIRST_TEST_SEED = 100  # above every training seed


@dataclass(frozen=True, eq=False)
class Trial:
    prediction: Prediction
    survey: TrainingData
    test_rows: np.ndarray  # the surveyed buildings that were not in the training data

    @property
    def xy_m(self) -> np.ndarray:
        geometry = self.survey.scenario_features.site.geometry
        assert geometry is not None, "the survey has no building locations"
        return geometry.xy_m


@cache
def make_synthetic_trials(
    kind: str,
    model_count: int = 8,
    trials_per_model: int = 2,
    building_count: int = 4000,
    tree_count: int | None = None,
) -> list[Trial]:
    """Train each model on the demo of one seed, and test it on the demos of other seeds."""
    trials = []
    for training_seed in range(model_count):
        model = _train_model(make_demo_survey(training_seed, building_count), kind, tree_count)
        for trial_index in range(trials_per_model):
            test_seed = _FIRST_TEST_SEED + training_seed * trials_per_model + trial_index
            survey = make_demo_survey(test_seed, building_count)
            # One rule generates every demo, so they are places of one event, with no transfer.
            features = survey.scenario_features
            origin = replace(model.origin, event_digest=features.event_digests[model.intensity])
            prediction = predict_damage(replace(model, origin=origin), features)
            trials.append(Trial(prediction, survey, survey.rows))
    return trials


@cache
def make_zone_trials(survey: TrainingData, kind: str, tree_count: int | None = None) -> list[Trial]:
    """Hold out each zone from both the training and the estimate of the shared error."""
    trials = []
    for fold in survey.split_spatially(0).folds:
        model = _train_model(survey.mask_labels(fold), kind, tree_count)
        trials.append(Trial(predict_damage(model, survey.scenario_features), survey, fold))
    return trials


def _train_model(survey: TrainingData, kind: str, tree_count: int | None) -> Model:
    recipe = make_recipe(survey, kind)
    if tree_count:
        recipe = replace(recipe, options={"n_estimators": tree_count})
    return train(recipe, survey)


def measure_range_coverage(trial: Trial) -> pd.DataFrame:
    """One row for each test district and total, with these columns.

    total: "state" or "at_least". state: the state's index. is_covered: whether the 80% range
    contains the observed count. width: the range as a fraction of the flooded buildings.
    """
    survey, rows = trial.survey, trial.test_rows
    state_count = len(survey.scale)
    table = Impact(Uncertainty(trial.prediction), Costs()).aggregate_by("district")
    districts = survey.scenario_features.site.districts.iloc[rows].astype("str")
    records = []
    for district, observed in pd.Series(survey.codes[rows], districts).groupby(level=0):
        totals = table.loc[district]
        assert totals["wet"] == len(observed), (
            f"district {district} has {totals['wet']} flooded buildings but {len(observed)} labels"
        )
        counts = {("state", k): (observed == k).sum() for k in range(state_count)}
        counts |= {("at_least", k): (observed >= k).sum() for k in range(1, state_count)}
        for (total, state), count in counts.items():
            low, high = totals[f"{total}_{state}_low"], totals[f"{total}_{state}_high"]
            records.append((total, state, low <= count <= high, (high - low) / len(observed)))
    return pd.DataFrame(records, columns=["total", "state", "is_covered", "width"])


def sample_random_rows(trial: Trial, seed: int) -> np.ndarray:
    """10% of `trial.test_rows`."""
    rows = trial.test_rows
    return np.random.default_rng(seed).choice(rows, len(rows) // 10, replace=False)


def sample_western_rows(trial: Trial, seed: int) -> np.ndarray:
    """10% of `trial.test_rows`, all from their western third."""
    rows = trial.test_rows
    western_rows = rows[np.argsort(trial.xy_m[rows, 0])[: len(rows) // 3]]
    return np.random.default_rng(seed).choice(western_rows, len(rows) // 10, replace=False)


def apply_inspections(trial: Trial, inspected_rows: np.ndarray) -> Prediction:
    states = np.full(len(trial.survey.codes), -1)
    states[inspected_rows] = trial.survey.codes[inspected_rows]
    return update_prediction(trial.prediction, states)


def measure_update_rps(trial: Trial, inspected_rows: np.ndarray) -> pd.DataFrame:
    """The RPS of each uninspected test building: `before` and `after` the update.

    `is_distant` marks those beyond `DISTANT_THRESHOLD_M` of every inspection.
    """
    rows = np.setdiff1d(trial.test_rows, inspected_rows)
    predictions = {"before": trial.prediction, "after": apply_inspections(trial, inspected_rows)}
    rps = {
        name: compute_rps_per_row(trial.survey.codes[rows], prediction.probabilities[rows])
        for name, prediction in predictions.items()
    }
    offsets_m = trial.xy_m[rows, None] - trial.xy_m[inspected_rows]
    nearest_m = np.linalg.norm(offsets_m, axis=2).min(axis=1)
    return pd.DataFrame(rps).assign(is_distant=nearest_m > DISTANT_THRESHOLD_M)
