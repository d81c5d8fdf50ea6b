"""Fragility curves: exceedance probabilities from one intensity measure, by building class."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.runtime.parallel import map_chunks
from tsunami_core.schema.cells import normalize_label
from tsunami_core.schema.intensity import INTENSITIES
from tsunami_core.schema.scales import to_state_probabilities
from tsunami_core.schema.taxonomy import parse_hazus_type

POOLED_CLASS = "all"
Distribution = Literal["lognormal", "loglogistic", "normal", "tabulated"]
# The features that select a building's class, and whether each is categorical.
_CLASS_INPUTS = {"BS": True, "NF": False, "structure_text": True, "design_level": True}


@dataclass(frozen=True)
class Curve:
    """P(damage ≥ state). A tabulated curve interpolates linearly between (0, 0) and `points`."""

    distribution: Distribution
    mu: float = 0.0
    sigma: float = 1.0
    points: tuple[tuple[float, float], ...] = ()  # (intensity, probability)
    checked: str = ""  # how the parameters were verified against their source

    def __post_init__(self) -> None:
        check_invariant(
            np.isfinite([self.mu, self.sigma]).all() and self.sigma > 0,
            f"mu ({self.mu}) must be finite, and sigma ({self.sigma}) finite and positive",
        )
        if self.distribution == "tabulated":
            x, p = np.array(self.points).reshape(-1, 2).T
            is_monotonic = (np.diff(x) > 0).all() and (np.diff(p) >= 0).all()
            check_invariant(
                len(x) and is_monotonic and x[0] >= 0 and p[0] >= 0 and p[-1] <= 1,
                f"points (length {len(x)}) must be non-empty, with increasing intensities from 0 "
                "and non-decreasing probabilities in [0, 1]",
            )

    def evaluate_at(self, x: np.ndarray, ln_x: np.ndarray) -> np.ndarray:
        if self.distribution == "tabulated":
            origin = [(0.0, 0.0)] if self.points[0][0] > 0 else []
            return np.interp(x, *np.array([*origin, *self.points]).T)
        z = ((x if self.distribution == "normal" else ln_x) - self.mu) / self.sigma
        return expit(z) if self.distribution == "loglogistic" else ndtr(z)


@dataclass(frozen=True, eq=False)
class CurveSet:
    intensity: str
    classes: dict[str, tuple[Curve, ...]]  # a curve for each state after the first
    unit: str = "m"
    unit_si: float = 1.0  # the curves' unit of intensity, in SI units
    kind: Literal["curves"] = "curves"

    def __post_init__(self) -> None:
        curve_counts = {len(curves) for curves in self.classes.values()}
        check_invariant(
            len(curve_counts) == 1,
            f"classes has curve counts {sorted(curve_counts)}, but one common count is expected",
        )
        check_invariant(
            self.intensity in INTENSITIES,
            f"intensity is {self.intensity!r}, but one of {list(INTENSITIES)} is expected",
        )
        check_invariant(
            0 < self.unit_si < np.inf, f"unit_si ({self.unit_si}) must be finite and positive"
        )

    @classmethod
    def from_si_curves(cls, intensity: str, classes: dict[str, tuple[Curve, ...]]) -> CurveSet:
        return cls(intensity, classes, INTENSITIES[intensity].unit)

    @property
    def inputs(self) -> dict[str, bool]:
        if list(self.classes) == [POOLED_CLASS]:
            return {self.intensity: False}
        inputs = {self.intensity: False} | _CLASS_INPUTS
        if not self.is_hazus:
            del inputs["design_level"]
            if not any("_storey" in name for name in self.classes):
                del inputs["NF"]
        return inputs

    @property
    def state_count(self) -> int:
        return len(next(iter(self.classes.values()))) + 1

    @cached_property
    def is_hazus(self) -> bool:
        return all(re.search(r"_[PLMH]C$", name) for name in self.classes)

    def compute_exceedance(self, name: str, intensity_si: np.ndarray) -> np.ndarray:
        """P(damage ≥ state) for the class `name`, as (intensities, states after the first)."""
        x = intensity_si / self.unit_si
        with np.errstate(divide="ignore"):
            ln_x = np.log(x)
        return np.array([curve.evaluate_at(x, ln_x) for curve in self.classes[name]]).T

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        """Probabilities as (buildings, states); NaN for a building that matches no class."""
        class_indices = self.get_class_indices(frame)
        intensity = frame[self.intensity].to_numpy()
        class_names = list(self.classes)
        probabilities = np.empty((len(frame), self.state_count))

        def predict_chunk(chunk: slice) -> None:
            for index in np.flatnonzero(np.bincount(class_indices[chunk] + 1)) - 1:
                rows = chunk.start + np.flatnonzero(class_indices[chunk] == index)
                if index < 0:
                    probabilities[rows] = np.nan
                else:
                    exceedance = self.compute_exceedance(class_names[index], intensity[rows])
                    probabilities[rows] = to_state_probabilities(exceedance)

        map_chunks(predict_chunk, len(frame), 10_000)
        return probabilities

    def get_class_indices(self, frame: pd.DataFrame) -> np.ndarray:
        """The index in `classes` of each building's most specific match; -1 if there is none."""
        index_by_label = {normalize_label(name): i for i, name in enumerate(self.classes)}
        storey_counts = get_storey_counts(frame)
        columns = [
            frame[name]
            for name, is_categorical in _CLASS_INPUTS.items()
            if is_categorical and name in frame
        ]
        # Match one representative row for each distinct combination of attributes.
        keys = storey_counts
        for column in columns:
            keys = keys * (len(column.cat.categories) + 1) + column.array.codes + 1
        key_indices, unique_keys = pd.factorize(keys)
        representative_rows = np.empty(len(unique_keys), dtype=int)
        representative_rows[key_indices] = np.arange(len(frame))
        class_indices = []
        for row in representative_rows:
            attributes = {
                str(column.name): column.iat[row]
                for column in columns
                if column.array.codes[row] >= 0
            }
            candidates = _list_candidate_classes(attributes, int(storey_counts[row]))
            matches = (index_by_label.get(normalize_label(name)) for name in candidates)
            class_indices.append(next((index for index in matches if index is not None), -1))
        return np.array(class_indices, dtype=np.int16)[key_indices]


def get_storey_counts(frame: pd.DataFrame) -> np.ndarray:
    """Integer storey counts, capped at 8 because no class distinguishes more; 0 if missing."""
    floors = frame["NF"].to_numpy() if "NF" in frame else np.zeros(len(frame))
    return np.minimum(np.nan_to_num(floors), 8).astype(np.int64)


def _list_candidate_classes(attributes: dict[str, str], storey_count: int) -> list[str]:
    """The class names that match one building, most specific first."""
    structure_text = attributes.get("structure_text", "")
    structure = attributes.get("BS", "")
    height = {0: "", 1: "1_storey", 2: "2_storey"}.get(storey_count, "3plus_storey")
    names = [structure_text] if structure_text != structure else []
    if hazus_code := parse_hazus_type(structure_text):
        hazus_type, _separator, design_level = hazus_code.partition("_")
        design_level = design_level or attributes.get("design_level", "")
        suffixes = ("", *_list_hazus_height_suffixes(hazus_type, storey_count))
        names += [f"{hazus_type}{suffix}_{design_level}" for suffix in suffixes]
    return [*names, f"{structure}_{height}", structure, POOLED_CLASS]


def _list_hazus_height_suffixes(hazus_type: str, storey_count: int) -> tuple[str, ...]:
    """L is 1–3 storeys (1–2 for URM) and H is 8 or more. M is the fallback for types with no H."""
    if storey_count == 0:
        return ()
    if storey_count <= (2 if hazus_type == "URM" else 3):
        return ("L",)
    return ("M",) if storey_count < 8 else ("H", "M")
