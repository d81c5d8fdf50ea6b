"""Fixtures that several test directories share. Each directory's conftest.py imports them."""

from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.curves import KOSHIMURA, KOSHIMURA_MEDIAN_M
from tsunami_core.evaluation.scoring import train
from tsunami_core.models.model import Model
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.study import Study, open_study


@pytest.fixture
def make_study(tmp_path: Path) -> Callable[..., Study]:
    """A factory of studies from building columns. `east_m` and `north_m` give the locations."""
    file_indices = count()

    def make_study(
        east_m: np.ndarray | None = None, north_m: float = 0.0, **columns: object
    ) -> Study:
        if east_m is not None:
            columns |= {"lon": 165 + np.asarray(east_m) / 111_320, "lat": 1 + north_m / 110_574}
        path = tmp_path / f"buildings_{next(file_indices)}.csv"
        pd.DataFrame(columns).to_csv(path, index=False)
        return open_study(path)

    return make_study


@pytest.fixture
def uniform_prediction(make_study: Callable[..., Study]) -> Prediction:
    """2,000 buildings along 10 km in ten districts, each with a collapse probability of 0.5."""
    east_m = np.arange(2000) * 5.0
    districts = [f"D{x // 1000:.0f}" for x in east_m]
    study = make_study(east_m, depth=KOSHIMURA_MEDIAN_M, district=districts)
    return predict_damage(KOSHIMURA, study.get_scenario_features())


@pytest.fixture(scope="session")
def demo_forest(demo: Study) -> Model:
    """Extra Trees on the demo, with shielding and predicted debris."""
    return _train_forest(demo)


# pytest instantiates a session fixture again for each conftest.py that imports it.
@cache
def _train_forest(study: Study) -> Model:
    return train(make_recipe(study.survey, "extra-trees", "ID5"), study.survey, score=False)
