"""Speed of the Python API against GeoPandas, Shapely, SciPy, scikit-learn and CLIMADA."""

import pickle
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
import shapely
from numpy.testing import assert_allclose
from sklearn.ensemble import ExtraTreesClassifier

from benchmarks import baselines
from benchmarks.timing import BenchmarkRow, time_call, time_pair
from tests.support import references
from tsunami_core.features.scenario import ScenarioFeatures, Status, build_scenario_features
from tsunami_core.features.site import SiteFeatures
from tsunami_core.fragility.curves import Population, fragility_curves
from tsunami_core.geometry.neighbor_sums import sum_in_buffers
from tsunami_core.models.ensemble.forest import EXTRA_TREES, Forest
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import model_bytes
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_core.prediction.result import predict_damage
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.parallel import CPU_COUNT
from tsunami_core.study import Study, open_study
from tsunami_core.training.fitting import fit_model

_CLIMADA_PYTHON = Path(".venv-climada/bin/python")
_PIPELINE_FEATURES = "hMLIT,BS,NF,Use,FA,Distance,NShArea"
_MAX_CURVE_ERROR = 0.03  # mean absolute difference from the baseline's curves


def _open_study(directory: Path) -> Study:
    return open_study(
        directory / "buildings.gpkg",
        depth=directory / "depth.tif",
        coastline=directory / "coastline.gpkg",
    )


def _make_baseline_forest() -> ExtraTreesClassifier:
    return ExtraTreesClassifier(**EXTRA_TREES, n_jobs=CPU_COUNT, random_state=0)


def time_against_shapely_sums(
    directory: Path, run_product: Callable[[], object] | None = None
) -> tuple[float, float]:
    """Seconds for `run_product`, by default `sum_in_buffers`, and for Shapely's buffer sums.

    Shapely sums every buffer, because a random sample has more cache misses and would be slower.
    """
    site = _open_study(directory).site
    arguments = (*site.coast_segments, site.area_m2)
    timing = time_pair(
        run_product or partial(sum_in_buffers, *arguments),
        partial(baselines.sum_in_buffers, *arguments),
    )
    assert_allclose(sum_in_buffers(*arguments), timing.baseline_result, atol=1e-4)
    return timing.durations


def _measure_reading(directory: Path) -> BenchmarkRow:
    path = directory / "buildings.gpkg"
    timing = time_pair(
        lambda: open_study(path).inventory, lambda: geopandas.read_file(path), run_count=5
    )
    assert timing.product_result.values["id"].tolist() == timing.baseline_result["id"].tolist()
    return BenchmarkRow(
        "Reading and validating footprints",
        "`geopandas.read_file`",
        *timing.durations,
        max_ratio=1.5,
    )


def _measure_pipeline(directory: Path) -> BenchmarkRow:
    def run_product() -> np.ndarray:
        study = _open_study(directory)
        recipe = make_recipe(study.survey, "extra-trees", _PIPELINE_FEATURES)
        population = Population.of(study.prediction(fit_model(recipe, study.survey)))
        return fragility_curves(population, {"NShArea": 0.2}, "classes").middle

    # The baseline is given the order of the states and the maximum depth under each footprint.
    survey = _open_study(directory).survey
    depth_m = survey.scenario_features.intensities["hMLIT"].values

    def run_baseline() -> np.ndarray:
        buildings = geopandas.read_file(directory / "buildings.gpkg")
        coastline = geopandas.read_file(directory / "coastline.gpkg")
        centroids = np.array(buildings.centroid)
        xy = shapely.get_coordinates(centroids)
        baselines.sample_raster(directory / "depth.tif", *xy.T)  # only for its duration
        coast_xy = baselines.find_nearest_coast(centroids, np.array(coastline.geometry))
        area_m2 = buildings.area.to_numpy()
        distance_m = np.hypot(*(xy - coast_xy).T)
        buffer_area_m2 = distance_m**2 * np.tan(np.pi / 8)
        shielding = baselines.sum_in_buffers(xy, coast_xy, area_m2) / buffer_area_m2
        table = buildings[["structure", "floors", "use"]].assign(
            area=area_m2, distance=distance_m, hMLIT=depth_m, NShArea=shielding.clip(max=1)
        )
        is_wet = (table["hMLIT"] > 0).to_numpy()
        table = pd.get_dummies(table[is_wet])
        states = pd.Index(survey.scale.states).get_indexer(buildings["damage"][is_wet])
        forest = _make_baseline_forest().fit(table, states)
        fixed_table = table.assign(NShArea=0.2)
        _bin_centers, (_low, median, _high) = references.sample_band(
            table["hMLIT"].to_numpy(),
            lambda rows: forest.predict(fixed_table.iloc[rows]),
            state_count=7,
        )
        return median

    timing = time_pair(run_product, run_baseline, run_count=2)
    assert np.abs(timing.product_result - timing.baseline_result).mean() < _MAX_CURVE_ERROR
    return BenchmarkRow(
        "Files to features to Extra Trees to curves",
        "GeoPandas, Shapely and scikit-learn",
        *timing.durations,
        min_speedup=10,
    )


def _encode_frame(model: Model, frame: pd.DataFrame) -> np.ndarray:
    assert isinstance(model.part, Forest), f"the estimator is {model.part.kind}, not a forest"
    return model.part.encoding.encode_frame(frame)


def _measure_forest(directory: Path) -> Iterator[BenchmarkRow]:
    study = _open_study(directory)
    survey = study.survey
    recipe = make_recipe(survey, "extra-trees", "ID3")
    model = fit_model(recipe, survey)
    frame = study.prediction(model).frame
    matrix = _encode_frame(model, frame)
    baseline_forest = _make_baseline_forest()
    training = time_pair(
        lambda: fit_model(recipe, survey),
        lambda: baseline_forest.fit(matrix[survey.rows], survey.codes[survey.rows]),
        run_count=5,
    )
    yield BenchmarkRow(
        "Extra Trees training", "a bare scikit-learn fit", *training.durations, max_ratio=1.15
    )
    recommended_recipe = make_recipe(survey, "recommended")
    yield BenchmarkRow(
        "`recommended`, one fit",
        "that Extra Trees fit",
        time_call(lambda: fit_model(recommended_recipe, survey))[0],
        training.baseline_s,
        max_ratio=15,
    )

    model = training.product_result
    prediction = time_pair(
        lambda: model.predict_proba(frame),
        lambda: baseline_forest.predict_proba(matrix),
        run_count=5,
    )
    assert_allclose(prediction.product_result, prediction.baseline_result, atol=1e-12)
    yield BenchmarkRow(
        "Forest prediction", "scikit-learn, same threads", *prediction.durations, min_speedup=2
    )
    yield BenchmarkRow(
        "Model file",
        "its pickle",
        len(model_bytes(model)) / 1e6,
        len(pickle.dumps(baseline_forest)) / 1e6,
        max_ratio=0.1,
        unit="MB",
    )

    population = Population.of(study.prediction(model))
    fixed_matrix = _encode_frame(model, population.frame.assign(NShArea=0.2))
    band = time_pair(
        lambda: fragility_curves(population, {"NShArea": 0.2}, "classes"),
        lambda: references.sample_band(
            population.frame["hMLIT"].to_numpy(),
            lambda rows: baseline_forest.predict(fixed_matrix[rows]),
            state_count=7,
        )[1],
    )
    curves = band.product_result
    errors = np.array([curves.low, curves.middle, curves.high]) - band.baseline_result
    assert np.abs(errors).mean() < _MAX_CURVE_ERROR
    yield BenchmarkRow(
        "The paper's band",
        "the literal procedure, one call for each bin",
        *band.durations,
        min_speedup=10,
    )


def _is_on_cell_edge(points_path: Path, raster_path: Path) -> np.ndarray:
    """The points for which CLIMADA may sample either of two cells."""
    xy = geopandas.read_file(points_path).get_coordinates().values.T
    with rasterio.open(raster_path) as raster:
        pixel_coordinates = np.array(~raster.transform @ xy)
    return (np.abs(pixel_coordinates - pixel_coordinates.round()) < 1e-6).any(axis=0)


def _measure_published_curves(directory: Path) -> Iterator[BenchmarkRow]:
    points_path, raster_path = directory / "points.gpkg", directory / "depth.tif"
    buildings = geopandas.read_file(directory / "buildings.gpkg")
    points = buildings.set_geometry(buildings.centroid)
    points[["id", "structure", "floors", "geometry"]].to_file(points_path)
    timing = time_pair(
        lambda: open_study(points_path, depth=raster_path).prediction(),
        lambda: baselines.predict_from_raster(points_path, raster_path),
        run_count=5,
    )
    prediction, expected = timing.product_result, timing.baseline_result
    is_comparable = np.isfinite(expected[:, 0])
    assert_allclose(prediction.probabilities[is_comparable], expected[is_comparable], atol=1e-4)
    task = "Curves from a raster to per-building damage"
    yield BenchmarkRow(
        task, "bare rasterio and SciPy with no checks", *timing.durations, max_ratio=2
    )
    if _CLIMADA_PYTHON.exists():
        output_path = directory / "climada.npz"
        paths = (points_path, raster_path, output_path)
        subprocess.run(
            [_CLIMADA_PYTHON, "-m", "benchmarks.climada_baseline", *paths],
            check=True,
            capture_output=True,
        )
        climada = np.load(output_path)
        is_comparable &= ~_is_on_cell_edge(points_path, raster_path)
        assert_allclose(
            prediction.exceedance[is_comparable], climada["exceedance"][is_comparable], atol=1e-3
        )
        yield BenchmarkRow(
            task, "CLIMADA", timing.product_s, float(climada["seconds"]), min_speedup=5
        )


def _assign_states(
    model: Model, features: ScenarioFeatures, assumptions: Assumptions
) -> np.ndarray:
    return predict_damage(model, features, assumptions).states


def _measure_assignment_methods(directory: Path) -> Iterator[BenchmarkRow]:
    """On the flooded buildings, repeated to ten times the inventory, with Distance as a column."""
    study = _open_study(directory)
    features, model = study.get_scenario_features(), study.model
    rows = np.tile(np.flatnonzero(features.get_status() == Status.WET), 20)[: 10 * len(features)]
    values = study.inventory.values.assign(
        Distance=features.get_feature("Distance", model.settings)
    )
    inventory = replace(study.inventory, values=values, geometry=None)
    tiled_features = build_scenario_features(
        SiteFeatures(inventory.select_rows(rows)),
        {"depth": features.intensities["hMLIT"].select_rows(rows)},
    )
    classes = baselines.classify_buildings(inventory.table).iloc[rows].astype("category")
    depth_m = tiled_features.intensities["hMLIT"].values
    for method in ("method-1", "method-2"):
        timing = time_pair(
            partial(_assign_states, model, tiled_features, Assumptions(assign=method)),
            lambda: baselines.compute_state_probabilities(depth_m, classes),
        )
        frequencies = np.bincount(timing.product_result) / len(rows)
        assert_allclose(frequencies, timing.baseline_result.mean(axis=0), atol=0.03)
        yield BenchmarkRow(
            f"Curves with Method {method[-1]}, {len(rows):,} buildings",
            "bare vectorised SciPy",
            *timing.durations,
            max_ratio=3,
        )


def run_benchmarks(demo_directory: Path) -> Iterator[BenchmarkRow]:
    yield _measure_reading(demo_directory)
    durations = time_against_shapely_sums(demo_directory)
    yield BenchmarkRow("Buffer sums", "Shapely's STRtree", *durations, min_speedup=100)
    yield _measure_pipeline(demo_directory)
    yield from _measure_forest(demo_directory)
    yield from _measure_published_curves(demo_directory)
    yield from _measure_assignment_methods(demo_directory)
