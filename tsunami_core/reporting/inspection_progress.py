"""Cached results of the Inspections page: the score, and the totals after each file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.evaluation.inspection_scores import score_inspections
from tsunami_core.i18n.messages import _
from tsunami_core.impact.inspection_planning import compute_history, get_posterior
from tsunami_core.study import Dependency, Study, cache_result


@cache_result(Dependency.PREDICTION, localized=True)
def describe_inspection_score(study: Study, state: int) -> str:
    prediction = study.prediction()
    score = score_inspections(get_posterior(prediction), state, prediction.assumptions.seed)
    if score is None:
        return _("There are too few inspections to test the estimate.")
    return _(
        "With each fifth of the inspections held out in turn, the Brier score for '{states}' is "
        "{brier}, against {baseline} for the sample's share. Lower is better.",
        states=prediction.scale.at_least(state),
        brier=f"{score[0]:.3f}",
        baseline=f"{score[1]:.3f}",
    )


@cache_result(Dependency.PREDICTION)
def get_history(study: Study, state: int) -> pd.DataFrame:
    """`compute_history`, with each file's name in the column "file"."""
    buildings = study.project.buildings
    assert buildings is not None
    names = [file.source.name for file in (buildings.files[0], *buildings.inspections)]
    inventories = (
        study.changed(
            buildings=replace(buildings, inspections=buildings.inspections[:count])
        ).inventory
        for count in range(len(names))
    )
    columns = [i.values.get("damage", pd.Series(np.nan, range(len(i)))) for i in inventories]
    history = compute_history(study.prediction(), state, columns)
    history.insert(0, "file", [names[batch] for batch in history.index])
    return history
