"""The curves of Suppasri et al. 2013 on points and a raster, in CLIMADA's own environment.

python -m benchmarks.climada_baseline POINTS RASTER OUTPUT

OUTPUT is an .npz file with the median `seconds` and each building's `exceedance`.
"""

import sys
import time

import geopandas
import numpy as np
import pandas as pd
from climada.engine import ImpactCalc
from climada.entity import Exposures, ImpactFunc, ImpactFuncSet
from climada.hazard import Hazard
from scipy.stats import norm

from benchmarks.baselines import SUPPASRI_PATH, classify_buildings


def compute_exceedance(points_path: str, raster_path: str) -> np.ndarray:
    buildings = geopandas.read_file(points_path)
    curves = pd.read_csv(SUPPASRI_PATH)
    class_names = pd.Index(curves["building_class"].unique())
    buildings["value"] = 1.0
    buildings["impf_TS"] = class_names.get_indexer(classify_buildings(buildings)) + 1
    hazard = Hazard.from_raster([raster_path], haz_type="TS")
    exposures = Exposures(buildings)
    exposures.assign_centroids(hazard)
    depths_m = np.concatenate([[0], np.geomspace(0.001, 30, 1000)])
    exceedance = []
    for _state, rows in curves.groupby("damage_state"):
        functions = ImpactFuncSet(
            ImpactFunc(
                "TS",
                class_names.get_loc(row.building_class) + 1,
                depths_m,
                np.concatenate([[0], norm.cdf(np.log(depths_m[1:]), row.mu, row.sigma)]),
                np.ones(len(depths_m)),
            )
            for row in rows.itertuples()
        )
        exceedance.append(ImpactCalc(exposures, functions, hazard).impact(False, False).eai_exp)
    return np.minimum.accumulate(np.array(exceedance).T, axis=1)


def main(points_path: str, raster_path: str, output_path: str) -> None:
    durations = []
    for _run in range(3):
        start = time.perf_counter()
        exceedance = compute_exceedance(points_path, raster_path)
        durations.append(time.perf_counter() - start)
    np.savez(output_path, seconds=np.median(durations), exceedance=exceedance)


if __name__ == "__main__":
    main(*sys.argv[1:])
