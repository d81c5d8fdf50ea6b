"""The results of a comparison, as a table and a summary sentence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsunami_core.evaluation import metrics
from tsunami_core.i18n.messages import LazyText, _
from tsunami_core.schema.scales import DamageScale

_MIN_TOTALS_ERROR_GAP = 0.02  # a smaller difference in `totals_error` is not reported
_BOOTSTRAP_COUNT = 300


@dataclass(frozen=True, eq=False)
class CandidateResult:
    name: LazyText
    states: np.ndarray  # (seeds, test buildings)
    rps: float
    expected: np.ndarray  # the number of buildings in each state, as sums of probabilities
    is_trained_on_test_zone: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    scale: DamageScale
    rows: np.ndarray  # the test buildings that every model could predict
    observed: np.ndarray
    block_indices: np.ndarray  # the spatial block of each of `rows`, for the bootstrap
    results: tuple[CandidateResult, ...]
    notes: tuple[LazyText, ...]

    def compute_confusion_matrices(
        self, result: CandidateResult, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Shape (seeds, observed states, predicted states). `rows` indexes the test buildings."""
        observed = self.observed[rows]
        return np.array(
            [
                metrics.compute_confusion_matrix(observed, predicted[rows], len(self.scale))
                for predicted in result.states
            ]
        )

    def build_table(self) -> pd.DataFrame:
        return pd.DataFrame([self._build_row(result) for result in self.results])

    def _build_row(self, result: CandidateResult) -> dict[str, object]:
        matrices = self.compute_confusion_matrices(result)
        scores_by_seed = np.array([metrics.compute_class_scores(matrix) for matrix in matrices])
        precision, recall, f1 = scores_by_seed.swapaxes(0, 1)  # each (seeds, classes)
        scores_by_class = {
            name: pd.DataFrame(scores).mean()
            for name, scores in (("f1", f1), ("precision", precision), ("recall", recall))
        }
        class_columns = {
            f"{name}_{state}": score
            for name, scores in scores_by_class.items()
            for state, score in enumerate(scores)
        }
        mean_f1 = np.nanmean(f1, axis=1)
        totals = np.bincount(self.observed, minlength=len(self.scale))
        return {
            "model": str(result.name),
            "has_seen_test_town": result.is_trained_on_test_zone,
            "mean_f1": mean_f1.mean(),
            "mean_f1_sd_over_seeds": mean_f1.std(ddof=1) if len(f1) > 1 else 0.0,
            "f1_sd_between_classes": scores_by_class["f1"].std(ddof=0),
            "mean_precision": np.nanmean(precision, axis=1).mean(),
            "mean_recall": np.nanmean(recall, axis=1).mean(),
            "hit_rate": (result.states == self.observed).mean(),
            "rps": result.rps,
            "totals_error": np.abs(result.expected - totals).sum() / 2 / totals.sum(),
            "seeds": len(f1),
        } | class_columns

    def describe_verdict(self) -> str:
        """Name the candidate with the best mean F1, and say whether its lead is significant."""
        table = self.build_table()
        scores = table["mean_f1"].to_numpy()
        errors = table["totals_error"].to_numpy()
        order = np.argsort(-scores, kind="stable")
        best = self.results[order[0]]
        values = {"best": best.name, "f1": f"{scores[order[0]]:.3f}"}
        caveats = ""
        if best.is_trained_on_test_zone:
            caveats += " " + _("It has seen the test town, so its score flatters it.")
        if len(order) == 1:
            return _("{best} has a mean F1 of {f1}.", **values) + caveats
        second = self.results[order[1]]
        values |= {"second": second.name, "second_f1": f"{scores[order[1]]:.3f}"}
        f1_differences = self._resample_f1(best) - self._resample_f1(second)
        if np.quantile(f1_differences, 0.05) > 0:
            text = _(
                "{best} is best, with a mean F1 of {f1} against {second_f1} for {second}.", **values
            )
        else:
            text = _(
                "{best} (mean F1 {f1}) and {second} ({second_f1}) lead, and the difference "
                "between them is within the noise.",
                **values,
            )
        # Planning uses totals, and the candidate with the best F1 can have the worst totals.
        if errors[order[0]] > errors.min() + _MIN_TOTALS_ERROR_GAP:
            caveats += " " + _(
                "For totals, {closest} is closer: off by {least} against {error}.",
                closest=self.results[errors.argmin()].name,
                least=f"{errors.min():.0%}",
                error=f"{errors[order[0]]:.0%}",
            )
        return text + caveats

    def _resample_f1(self, result: CandidateResult) -> np.ndarray:
        """The mean F1 in each block-bootstrap resample. The fixed seed pairs the candidates."""
        block_masks = [self.block_indices == index for index in np.unique(self.block_indices)]
        matrices = np.array(
            [self.compute_confusion_matrices(result, mask) for mask in block_masks]
        ).swapaxes(0, 1)  # (seeds, blocks, states, states)
        block_count = len(block_masks)
        resamples = np.random.default_rng(0).choice(block_count, (_BOOTSTRAP_COUNT, block_count))
        sums = (
            matrices[index % len(matrices), blocks].sum(axis=0)
            for index, blocks in enumerate(resamples)
        )
        return np.array([np.nanmean(metrics.compute_class_scores(matrix)[2]) for matrix in sums])
