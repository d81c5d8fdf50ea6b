"""Match inspection records to buildings, by id where the locations confirm it, else by location."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.exposure.joining import MAX_JOIN_DISTANCE_M, match_ids, project_locations
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.i18n.messages import LazyText, _, format_list, lazy_gettext
from tsunami_core.schema.vocabulary import normalize_text

_MAX_POINT_DISTANCE_M = 2 * MAX_JOIN_DISTANCE_M  # a point building's walls are not at its point
_MAX_ID_DISTANCE_M = 50.0
_SAME_POSITION_M = 0.5  # covers coordinates that were rounded for a field list
_TIE_DISTANCE_M = 0.01
_MIN_ID_TOLERANCE_M = 1.0
_ID_TOLERANCE_FACTOR = 4  # multiples of the file's median location error


@dataclass(frozen=True, eq=False)
class RecordMatches:
    rows: np.ndarray  # each record's building index; -1 for no match
    is_by_id: np.ndarray
    is_ambiguous: np.ndarray  # unmatched, since several buildings fit
    is_conflicting: np.ndarray  # unmatched, since the location contradicts the id
    notes: tuple[LazyText, ...] = ()


class RecordMatcher:
    """Matches files to one inventory, whose spatial index is built once."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._id_codes = pd.factorize(inventory.values["id"])[0]

    def match_records(self, records: Inventory) -> RecordMatches:
        """Raise an `InputError` if no record matches."""
        id_rows = np.full(len(records), -1)
        if "id" in records.roles:
            id_rows = match_ids(records.values["id"], self._inventory.values["id"])[0]
        id_counts = np.bincount(self._id_codes + 1)
        is_repeated = (id_rows >= 0) & (id_counts[self._id_codes[id_rows] + 1] > 1)
        if records.geometry and self._inventory.geometry:
            points = project_locations(records.geometry, self._inventory.geometry)
            matches = self._match_located_records(records, points, id_rows, is_repeated)
        else:
            if (id_rows >= 0).any():
                self._reject_row_numbers(records)
            rows = np.where(is_repeated, -1, id_rows)
            note = lazy_gettext("There are no locations to check the ids against.")
            matches = RecordMatches(
                rows, rows >= 0, is_repeated, np.zeros(len(rows), bool), (note,)
            )
        if (matches.rows < 0).all():
            raise self._make_no_match_error(records, matches)
        return matches

    @cached_property
    def _centroids(self) -> np.ndarray:
        geometry = self._get_geometry()
        is_located = np.isfinite(geometry.xy_m).all(axis=1)
        return np.where(is_located, shapely.points(geometry.xy_m), np.array(None))

    @cached_property
    def _shapes(self) -> np.ndarray:
        footprints = self._get_geometry().footprints_m
        if footprints is None:
            return self._centroids
        return np.where(shapely.is_missing(footprints), self._centroids, footprints)

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self._shapes)

    def _get_geometry(self) -> BuildingGeometry:
        assert self._inventory.geometry is not None
        return self._inventory.geometry

    def _measure_distances(
        self, points: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances to the shapes and the centroids of `rows`; NaN if unknown."""
        points = np.where(rows >= 0, points, np.array(None))
        centroid_m = shapely.distance(points, self._centroids[rows])
        shape_m = shapely.distance(points, self._shapes[rows])
        # The centroid of a concave footprint can be outside it, or inside its neighbour.
        return np.where(centroid_m <= _SAME_POSITION_M, 0.0, shape_m), centroid_m

    def _find_candidates(self, points: np.ndarray) -> pd.DataFrame:
        """Return the (record, row) pairs within the distance limit, best first for each record."""
        indices, rows = self._tree.query(points, "dwithin", _MAX_POINT_DISTANCE_M)
        shape_m, centroid_m = self._measure_distances(points[indices], rows)
        is_point = shapely.get_dimensions(self._shapes[rows]) == 0
        pairs = pd.DataFrame(
            {"record": indices, "row": rows, "shape_m": shape_m, "centroid_m": centroid_m}
        )
        pairs = pairs[is_point | (shape_m <= MAX_JOIN_DISTANCE_M)]
        return pairs.sort_values(["record", "shape_m", "centroid_m"])

    def _match_located_records(
        self, records: Inventory, points: np.ndarray, id_rows: np.ndarray, is_repeated: np.ndarray
    ) -> RecordMatches:
        pairs = self._find_candidates(points)
        nearest_rows, nearest_m, is_tied = _select_nearest(pairs, len(points))
        pair_id_rows = id_rows[pairs["record"]]
        has_same_id = self._id_codes[pairs["row"]] == self._id_codes[pair_id_rows]
        resolved_rows = _select_nearest(pairs[has_same_id & (pair_id_rows >= 0)], len(points))[0]
        id_rows = np.where(is_repeated, resolved_rows, id_rows)

        id_m, id_centroid_m = self._measure_distances(points, id_rows)
        excess_m = id_m - np.fmin(nearest_m, id_m)  # beyond the distance to the nearest building
        is_checked = np.isfinite(id_m)
        is_sequence = _is_near_sequence(records.values["id"])
        is_conflicting = np.zeros(len(points), dtype=bool)
        notes = []
        if is_checked.any():
            # In a file that is sorted by position, a chance match is with a nearby building.
            if np.median(id_m[is_checked]) > _MAX_ID_DISTANCE_M or (
                is_sequence and np.median(excess_m[is_checked]) > _MIN_ID_TOLERANCE_M
            ):
                id_rows, is_repeated = np.full_like(id_rows, -1), np.zeros_like(is_repeated)
                notes.append(
                    lazy_gettext(
                        "The ids in '{column}' disagree with the locations, so they are not used.",
                        column=records.roles["id"],
                    )
                )
            else:
                error_m = np.median(id_centroid_m[is_checked])
                tolerance_m = max(_MIN_ID_TOLERANCE_M, _ID_TOLERANCE_FACTOR * error_m)
                is_rejected = (excess_m > tolerance_m) | (id_m > _MAX_ID_DISTANCE_M)
                id_rows = np.where(is_rejected, -1, id_rows)
                is_conflicting = is_rejected & (not is_sequence)
        elif (id_rows >= 0).any():
            self._reject_row_numbers(records)

        is_by_id = id_rows >= 0
        is_unresolved = is_repeated & ~is_by_id
        rows = np.where(is_by_id | is_conflicting | is_unresolved, id_rows, nearest_rows)
        # A point beside a building that has its own record is probably an unlisted building.
        is_direct = is_by_id | (nearest_m == 0)
        rows[~is_direct & np.isin(rows, rows[is_direct])] = -1
        is_ambiguous = (rows < 0) & ~is_conflicting & (is_tied | is_unresolved)
        return RecordMatches(rows, is_by_id, is_ambiguous, is_conflicting, tuple(notes))

    def _reject_row_numbers(self, records: Inventory) -> None:
        """Raise an `InputError` for ids 1, 2, 3, … under another header than the buildings'."""
        header, expected_header = records.roles["id"], self._inventory.roles.get("id", "id")
        numbers = pd.to_numeric(records.values["id"], errors="coerce").to_numpy(dtype=float)
        is_row_number = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        if is_row_number and normalize_text(header) != normalize_text(expected_header):
            raise InputError(
                _(
                    "'{column}' in {name} holds row numbers, and no locations confirm that they "
                    "are building ids. Choose another id column, or rename it to '{expected}' if "
                    "they are.",
                    column=header,
                    name=records.name,
                    expected=expected_header,
                ),
                Remedy("columns", "id"),
                value=header,
                choices=list(records.table.columns),
            )

    def _make_no_match_error(self, records: Inventory, matches: RecordMatches) -> InputError:
        remedy = Remedy("columns", "id")
        if matches.is_ambiguous.any():
            cause = _("Several buildings share their ids or positions. Give each a unique id.")
        elif records.geometry and self._inventory.geometry:
            remedy = Remedy("crs")
            cause = _(
                "Their locations are not at the buildings. Check the coordinate system, the order "
                "of the coordinates and that both files cover the same town."
            )
        elif "id" in records.roles:
            cause = _(
                "Their ids ({record_ids}) are not those of the buildings ({building_ids}), and "
                "one of the files has no locations. Choose the column of building ids.",
                record_ids=format_list(records.values["id"].dropna().head(4), 3),
                building_ids=format_list(self._inventory.values["id"].dropna().head(4), 3),
            )
        else:
            cause = _("They have no id column, and one of the files has no locations. Choose one.")
        return InputError(
            _("No record of {name} matches a building. {cause}", name=records.name, cause=cause),
            remedy,
            choices=list(records.table.columns) if remedy.role else (),
        )


def _select_nearest(
    pairs: pd.DataFrame, record_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each record's best row (-1 for none or a tie), its distance and whether it is tied."""
    distances = pairs[["shape_m", "centroid_m"]]
    gaps = (distances - distances.groupby(pairs["record"]).transform("first")).abs()
    best_pairs = pairs[(gaps <= _TIE_DISTANCE_M).all(axis=1)]
    indices = best_pairs["record"].to_numpy()
    is_tied = np.bincount(indices, minlength=record_count) > 1
    rows, distance_m = np.full(record_count, -1), np.full(record_count, np.nan)
    rows[indices], distance_m[indices] = best_pairs["row"], best_pairs["shape_m"]
    return np.where(is_tied, -1, rows), distance_m, is_tied


def _is_near_sequence(ids: pd.Series) -> bool:
    """Whether the ids end in numbers that fill at least half of their range, as a counter's do."""
    suffixes = ids.dropna().str.extract(r"([0-9]{1,15})$", expand=False)
    if suffixes.empty or suffixes.isna().any():
        return False
    numbers = np.unique(suffixes.astype("int64"))
    return bool(numbers[-1] - numbers[0] < 2 * len(numbers))
