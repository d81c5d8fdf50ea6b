"""The time that saving adds to a change: `python -m benchmarks.autosave [BUILDING_COUNT]`."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tsunami_core import Study, make_recipe, train
from tsunami_core.demo.generate import write_demo
from tsunami_core.demo.showcase import make_demo_project
from tsunami_ui.state.registry import WorkspaceRegistry
from tsunami_ui.state.store import ProjectStore


def measure_ms(function: Callable[..., object], *args: object, **kwargs: object) -> float:
    start = time.perf_counter()
    function(*args, **kwargs)
    return 1000 * (time.perf_counter() - start)


def main(building_count: str = "100000") -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        write_demo(directory, int(building_count))
        study = Study(make_demo_project(directory))
        print(f"Reading the inputs: {measure_ms(study.validate_inputs):.0f} ms")
        store = ProjectStore(directory / "projects", 10**11)
        workspace = WorkspaceRegistry(store).create_workspace("owner")
        upload_ms = measure_ms(workspace.set_initial_study, study, is_saved=True)
        print(f"Saving them ({store.count_bytes() / 1e6:.0f} MB): {upload_ms:.0f} ms")
        model = train(make_recipe(study.survey), study.survey, score=False)
        workspace.edit_project(lambda project: project.with_model(model))
        changes = [
            measure_ms(workspace.update_project, costs=replace(study.project.costs, unit_cost=cost))
            for cost in range(1, 51)
        ]
        undos = [measure_ms(workspace.restore_revision, -1) for _step in range(20)]
        for label, times in (("A changed setting", changes), ("An undo", undos)):
            print(f"{label}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
