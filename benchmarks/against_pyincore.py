"""Compare every library curve with pyincore's local evaluation. No IN-CORE service is used.

pyincore is not a dependency. Install it in a separate environment:

    python -m venv ../pyincore && ../pyincore/bin/pip install pyincore requests
    python -m benchmarks.against_pyincore ../pyincore/bin/python
"""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

TOLERANCE = 1e-6
_WORKER_FLAG = "--as-pyincore"


def _make_pyincore_curve(distribution: str, mu: float, sigma: float) -> dict:
    value = "math.log(x)" if distribution == "lognormal" else "x"
    expression = f"scipy.stats.norm.cdf(({value} - ({mu})) / {sigma})"
    return {"description": "", "returnType": {}, "rules": [{"expression": expression}]}


def _compute_pyincore_probabilities(curves: list[list], intensity: float) -> list[float] | None:
    """Each state's probability; None if the curves cross, which pyincore resolves differently."""
    from pyincore import FragilityCurveSet

    curve_set = FragilityCurveSet(
        {
            "demandTypes": ["x"],
            "demandUnits": [""],
            "resultType": "Limit State",
            "hazardType": "tsunami",
            "inventoryType": "building",
            "curveParameters": [{"name": "x"}],
            "fragilityCurves": [_make_pyincore_curve(*curve) for curve in curves],
        }
    )
    exceedance = [
        float(curve.solve_curve_expression({"x": intensity}, curve_set.curve_parameters))
        for curve in curve_set.fragility_curves
    ]
    if exceedance != sorted(exceedance, reverse=True):
        return None
    if len(curves) != 3:  # pyincore converts only sets of three limit states to damage states
        return [current - following for current, following in pairwise([1, *exceedance, 0])]
    probabilities = curve_set.calculate_damage_interval(
        curve_set.calculate_limit_state({"x": intensity}), "tsunami"
    )
    return [float(probability) for probability in probabilities.values()]


def _run_worker(path: Path) -> None:
    """Replace the cases in the JSON file `path` with their results."""
    cases = json.loads(path.read_text())
    path.write_text(json.dumps([_compute_pyincore_probabilities(*case) for case in cases]))


def _evaluate_in_subprocess(python_path: str, cases: list) -> list:
    with TemporaryDirectory() as directory:
        path = Path(directory) / "cases.json"
        path.write_text(json.dumps(cases))
        command = [str(Path(python_path).absolute()), __file__, _WORKER_FLAG, str(path)]
        # pyincore writes a log file to the working directory.
        subprocess.run(command, check=True, cwd=directory)
        return json.loads(path.read_text())


def main(python_path: str) -> None:
    # Imported here, because the worker runs this file in an environment without the product.
    import numpy as np

    from tsunami_core.models.library import list_curve_sets, load_curve_set
    from tsunami_core.schema.scales import to_state_probabilities

    cases, results = [], []
    for name in list_curve_sets():
        curve_set = load_curve_set(name).curves
        assert curve_set is not None, f"library model {name} is not a curve set"
        intensities = np.geomspace(1, 1e5, 25) if name == "hazus" else np.geomspace(0.05, 20, 25)
        intensities_si = intensities * curve_set.unit_si
        for building_class, curves in curve_set.classes.items():
            parameters = [(curve.distribution, curve.mu, curve.sigma) for curve in curves]
            cases += [(parameters, intensity) for intensity in intensities]
            exceedance = curve_set.compute_exceedance(building_class, intensities_si)
            results += list(to_state_probabilities(exceedance))
    pairs = zip(results, _evaluate_in_subprocess(python_path, cases), strict=True)
    errors = [np.abs(actual - expected).max() for actual, expected in pairs if expected is not None]
    print(f"Compared: {len(errors):,}. Skipped because curves cross: {len(cases) - len(errors):,}.")
    print(f"Largest difference: {max(errors):.1e}.")
    sys.exit(int(max(errors) > TOLERANCE))


if __name__ == "__main__":
    if sys.argv[1:2] == [_WORKER_FLAG]:
        _run_worker(Path(sys.argv[2]))
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
