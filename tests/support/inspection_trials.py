"""Simulated inspections on real surveys: a sample's labels are kept, and the rest are scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from tsunami_core import Costs, Impact, Prediction, Study, open_study
from tsunami_core.impact.inspection_planning import select_next_inspections
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.prediction.inspection_policy import predict_prior
from tsunami_core.prediction.inspections import update_prediction

_RANGE_WIDTH_SD = 2 * 1.2816


@dataclass(frozen=True, eq=False)
class SurveyTrial:
    """Only the flooded buildings that have a label are sampled and counted."""

    study: Study
    sample_size: int
    shore_m: float

    @cached_property
    def prior(self) -> Prediction:
        study = self.study
        prior = predict_prior(
            None, study.get_scenario_features(), study.project.assumptions, study.labels, ()
        )[0]
        return replace(prior, status=np.where(study.labels.codes < 0, 2, prior.status))

    @cached_property
    def zones(self) -> np.ndarray:
        return KMeans(10, random_state=0).fit_predict(self.study.site.xy_m[self.prior.wet_rows])

    def sample_rows(self, seed: int, is_near_shore: bool = False) -> np.ndarray:
        rows = self.prior.wet_rows
        if is_near_shore:
            distance_m = self.study.get_survey_feature("Distance").to_numpy()
            rows = rows[distance_m[rows] < self.shore_m]
        return np.random.default_rng(seed).choice(rows, self.sample_size, replace=False)

    def apply_inspections(self, rows: np.ndarray) -> Prediction:
        states = np.full(len(self.study.inventory), -1)
        states[rows] = self.study.labels.codes[rows]
        return update_prediction(self.prior, states)

    def measure_errors(self, prediction: Prediction) -> dict[str, float]:
        """Scores for the worst state. Errors are fractions of its true total."""
        rows, state = prediction.wet_rows, len(prediction.scale) - 1
        truth = self.study.labels.codes[rows] == state
        is_inspected = np.asarray(prediction.is_inspected)[rows]
        fraction, count = truth[is_inspected].mean(), is_inspected.sum()
        zone_fractions = (
            pd.Series(np.where(is_inspected, truth, np.nan)).groupby(self.zones).transform("mean")
        )
        estimates = {
            "": prediction.probabilities[rows, state],
            "sample_": np.where(is_inspected, truth, fraction),
            "zone_sample_": np.where(is_inspected, truth, zone_fractions.fillna(fraction)),
        }
        totals = Impact(Uncertainty(prediction), Costs()).town
        low, high = totals[f"at_least_{state}_low"], totals[f"at_least_{state}_high"]
        sample_sd = len(rows) * np.sqrt(fraction * (1 - fraction) * (1 / count - 1 / len(rows)))
        errors = {
            "truth": truth.sum(),
            "total": totals[f"at_least_{state}"],
            "sample_total": fraction * len(rows),
            "low": low,
            "high": high,
            "is_covered": low <= truth.sum() <= high,
            "width_ratio": (high - low) / (_RANGE_WIDTH_SD * sample_sd),
        }
        for prefix, estimate in estimates.items():
            residuals = estimate - truth
            errors[f"{prefix}brier"] = np.mean(residuals[~is_inspected] ** 2)
            errors[f"{prefix}total_error"] = abs(residuals.sum()) / truth.sum()
            errors[f"{prefix}zone_error"] = (
                np.abs(np.bincount(self.zones, residuals)).sum() / truth.sum()
            )
        return errors

    def measure_random(self, draw_count: int) -> pd.Series:
        predictions = (self.apply_inspections(self.sample_rows(seed)) for seed in range(draw_count))
        return pd.DataFrame(map(self.measure_errors, predictions)).mean()

    def measure_near_shore(self, draw_count: int, added_count: int = 200) -> pd.Series:
        """Adds the zone error after `added_count` more inspections, ranked or random."""
        records = []
        for seed in range(draw_count):
            rows = self.sample_rows(seed, is_near_shore=True)
            prediction = self.apply_inspections(rows)
            others = np.setdiff1d(prediction.wet_rows, rows)
            additions = {
                "ranked": select_next_inspections(prediction, added_count, None),
                "random": np.random.default_rng(seed).choice(others, added_count, replace=False),
            }
            record = self.measure_errors(prediction)
            for name, added in additions.items():
                extended = self.apply_inspections(np.concatenate([rows, added]))
                record[name] = self.measure_errors(extended)["zone_error"]
            records.append(record)
        return pd.DataFrame(records).mean()


def open_trials(real_directory: Path) -> dict[str, SurveyTrial]:
    def open_survey(directory_name: str, file_name: str, **layers: Path | str) -> Study:
        directory = real_directory / directory_name
        return open_study(
            directory / file_name, coastline=directory / "coastline.geojson", **layers
        )

    noto = open_survey(
        "noto_2024", "buildings.csv", extent=real_directory / "noto_2024" / "inundation.geojson"
    )
    return {
        "Noto": SurveyTrial(noto.changed(states=("0", "1")), 268, 100),
        "Palu": SurveyTrial(open_survey("palu_2018", "buildings.parquet", extent="all"), 556, 100),
        "Fort Myers Beach": SurveyTrial(open_survey("fort_myers_beach", "survey.csv"), 120, 150),
    }
