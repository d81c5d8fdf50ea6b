"""The demo as a project with two scenarios, and as a study with a cross-validated model."""

from pathlib import Path

from tsunami_core.demo.generate import write_demo
from tsunami_core.evaluation.scoring import train
from tsunami_core.impact.interventions import Intervention
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.models import library
from tsunami_core.project.settings import (
    SITE_LAYERS,
    InventoryInputs,
    Project,
    Scenario,
    SiteInputs,
)
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.progress import ProgressCallback, ignore_progress, scale_progress
from tsunami_core.runtime.temporary_files import open_temporary_directory
from tsunami_core.study import Study

TOUR_INTERVENTION = Intervention(group={"structure": ("wood",)}, rebuild_as="RC")


def make_demo_project(directory: Path) -> Project:
    """Create a project from copies of `write_demo`'s files, so that `directory` can be deleted."""

    def load_file(stem: str) -> InputFile:
        path = next(directory.glob(f"{stem}.*"))
        with path.open("rb") as stream:
            return InputFile(Source.from_streams([(path.name, stream)]))

    scenarios = tuple(
        Scenario(
            name="",
            layers={name: load_file(name + suffix) for name in ("depth", "velocity")},
            blank_is_dry=False,
            return_period_years=years,
        )
        for suffix, years in (("", 1000.0), ("_100yr", 100.0))
    )
    return Project(
        InventoryInputs((load_file("buildings"),)),
        SiteInputs({name: load_file(name) for name in SITE_LAYERS if name != "aerial"}),
        scenarios,
    )


def make_demo_study(
    building_count: int = 12_000, progress: ProgressCallback = ignore_progress
) -> Study:
    with open_temporary_directory() as directory:
        write_demo(directory, building_count)
        study = Study(make_demo_project(directory))
    progress(0.2)
    model = train(make_recipe(study.survey), study.survey, scale_progress(progress, 0.2, 1))
    return study.changed(models=(model, library.load_curve_set(library.DEFAULT_CURVE_SET)))
