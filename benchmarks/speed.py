"""The table of docs/benchmarks.md: `python -m benchmarks.speed [SUITE ...]`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import browser_speed, command_speed, demo_speed, python_speed, release_speed
from tsunami_core.demo.generate import write_demo

_DEMO_FILE_SUITES = ("python", "browser", "commands")
_SUITES = (*_DEMO_FILE_SUITES, "release", "selection", "demo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=_SUITES, help="by default all")
    parser.add_argument("--buildings", type=int, default=100_000)
    arguments = parser.parse_args()
    names = arguments.suites or _SUITES
    print("| Work | Against | Ours | Theirs | Result | Target |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as directory:
        demo_directory = Path(directory) / "demo"
        demo_directory.mkdir()
        if set(names) & set(_DEMO_FILE_SUITES):
            write_demo(demo_directory, arguments.buildings, seed=7)
        # These are generators, so a suite runs only if it is selected.
        suites = {
            "python": python_speed.run_benchmarks(demo_directory),
            "browser": browser_speed.run_benchmarks(demo_directory),
            "commands": command_speed.run_benchmarks(demo_directory, arguments.buildings),
            "release": release_speed.run_release_benchmarks(),
            "selection": release_speed.run_selection_benchmarks(),
            "demo": demo_speed.run_benchmarks(),
        }
        for name in names:
            for row in suites[name]:
                print(row, flush=True)


if __name__ == "__main__":
    main()
