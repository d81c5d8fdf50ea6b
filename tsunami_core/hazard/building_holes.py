"""Detection of maps that hold 0 under each building, as simulations with solid buildings write.

One dry building among wet cells may be on high ground, so the decision is made for a whole map.
Coordinates are in cells.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tsunami_core.i18n.messages import LazyText, lazy_gettext

POINT_REACH_M = 25  # from a building's point to the water beside it, if it has no footprint
_FOOTPRINT_MARGIN_CELLS = 2
_MAX_STEP_COUNT = 60
_MAX_EVIDENCE_COUNT = 300
_DIRECTIONS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])


@dataclass(frozen=True, eq=False)
class HoleSearch:
    probe: Callable[[np.ndarray], np.ndarray]  # the value at each point, NaN for none
    dry_value: float  # wet cells have higher values
    centers: np.ndarray
    reaches: np.ndarray  # how far from each center to look for water

    def count_evidence(self) -> np.ndarray:
        """Estimate the counts of dry centers with water on all four sides, and of wet centers."""
        stride = len(self.centers) // _MAX_EVIDENCE_COUNT + 1
        rows = np.arange(0, len(self.centers), stride)
        values = self.probe(self.centers[rows])
        is_wet_side = ~np.isnan(self._find_side_values(rows[values == self.dry_value]))
        return stride * np.array([is_wet_side.all(axis=0).sum(), (values > self.dry_value).sum()])

    def find_surrounding_maxima(self, rows: np.ndarray) -> np.ndarray:
        """Return the highest value beside each building; NaN unless two opposite sides are wet."""
        sides = self._find_side_values(rows)
        is_enclosed = ~np.isnan(sides[0] + sides[1]) | ~np.isnan(sides[2] + sides[3])
        return np.where(is_enclosed, np.fmax.reduce(sides), np.nan)

    def _find_side_values(self, rows: np.ndarray) -> np.ndarray:
        """Return the first wet value within reach in each direction, as a (4, n) array."""
        sides = np.full((4, len(rows)), np.nan)
        reaches = self.reaches[rows]
        step_lengths = np.maximum(reaches / _MAX_STEP_COUNT, 1)
        for step in range(1, _MAX_STEP_COUNT + 1):
            direction, index = np.nonzero(np.isnan(sides) & (step * step_lengths <= reaches))
            if len(index) == 0:
                break
            offsets = _DIRECTIONS[direction] * (step * step_lengths[index, None])
            values = self.probe(self.centers[rows[index]] + offsets)
            sides[direction, index] = np.where(values > self.dry_value, values, np.nan)
        return sides


def compute_reaches(extents: np.ndarray, cell_size_m: float) -> np.ndarray:
    """Return the reach for each bounding box size in `extents`, which is 0 for a point."""
    lengths = np.maximum(extents[:, 0], extents[:, 1])
    # Cells as large as a building cannot resolve it.
    point_reach = POINT_REACH_M / cell_size_m if cell_size_m < POINT_REACH_M / 4 else 0
    return np.where(lengths > 0, lengths / 2 + _FOOTPRINT_MARGIN_CELLS, point_reach)


def has_building_holes(evidence: np.ndarray) -> bool:
    enclosed_count, wet_count = evidence
    return bool(enclosed_count >= 2 and enclosed_count > wet_count / 2)


def describe_building_holes() -> LazyText:
    return lazy_gettext("The map holds 0 under its buildings, so each takes the water beside it.")
