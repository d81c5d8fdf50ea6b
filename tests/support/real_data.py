"""Results on the real data sets. `real_directory` has one subdirectory for each."""

from functools import cache
from pathlib import Path

import pandas as pd

from tests.support.surveys import make_survey
from tsunami_core.fragility.fitting import fit_curves
from tsunami_core.models.parametric.curves import Curve
from tsunami_core.recipes import make_recipe
from tsunami_core.study import open_study
from tsunami_core.training.data import TrainingData

SEASIDE_COLUMNS = ("wet", "dry", "unknown", "outside", "at_least_5", "at_least_6")
_SAMOA_BRICK_MASONRY_CLASS = 1


@cache
def load_fort_myers_survey(real_directory: Path) -> TrainingData:
    directory = real_directory / "fort_myers_beach"
    return open_study(directory / "survey.csv", coastline=directory / "coastline.geojson").survey


def fit_samoa_curves(real_directory: Path) -> tuple[Curve, ...]:
    """The ordinal probit curves of the brick masonry homes."""
    table = pd.read_csv(real_directory / "samoa_2009" / "survey.csv")
    survey = make_survey(table[table["Building class"] == _SAMOA_BRICK_MASONRY_CLASS])
    return fit_curves(make_recipe(survey, "ordinal"), survey).classes["all"].curves


def compute_seaside_totals(real_directory: Path, return_period_years: int) -> pd.Series:
    """`SEASIDE_COLUMNS` of the totals under Suppasri 2013."""
    directory = real_directory / "seaside"
    depth_path = directory / f"depth_{return_period_years}yr.tif"
    totals = open_study(directory / "buildings.zip", depth=depth_path).impact().town
    return totals[list(SEASIDE_COLUMNS)]
