"""Join a survey to footprints, by id or by location."""

import numpy as np
import pandas as pd
import shapely

from tsunami_core.errors import InputError, Remedy, tag_input_errors
from tsunami_core.exposure.combining import concatenate_frames, concatenate_geometry
from tsunami_core.exposure.inventory import Finding, Inventory, collect_findings, reindex_findings
from tsunami_core.geometry.buildings import BuildingGeometry
from tsunami_core.i18n.messages import _, lazy_gettext
from tsunami_core.io.table import deduplicate_names

MAX_JOIN_DISTANCE_M = 10.0  # about the error of a hand-held GPS


def join_survey(survey: Inventory, footprints: Inventory, by: str) -> Inventory:
    """Full outer join: all survey rows in order, then the unmatched footprints.

    `by` is "id" or "location". Where both inputs have a value, the survey's takes precedence.
    """
    match_rows = _match_by_id if by == "id" else _match_by_location
    matches, match_findings = match_rows(survey, footprints)
    is_matched = matches >= 0
    if not is_matched.any():
        raise InputError(
            _(
                "No row of {survey} matches a building in {footprints}. Check that they cover "
                "the same town, or join them the other way.",
                survey=survey.name,
                footprints=footprints.name,
            ),
            "join_by",
            value=by,
            choices=["location" if by == "id" else "id"],
        )
    match_counts = np.bincount(matches[is_matched], minlength=len(footprints))
    unmatched_footprints = np.flatnonzero(match_counts == 0)
    # The source rows of each joined row; -1 where it has none in that input.
    footprint_rows = np.concatenate([matches, unmatched_footprints])
    survey_rows = np.concatenate([np.arange(len(survey)), np.full(len(unmatched_footprints), -1)])
    headers = deduplicate_names([*survey.table.columns, *footprints.table.columns])
    footprint_headers = dict(
        zip(footprints.table.columns, headers[survey.table.shape[1] :], strict=True)
    )
    table = pd.concat(
        [_select_rows(survey.table, survey_rows), _select_rows(footprints.table, footprint_rows)],
        axis=1,
    )
    values = _merge_values(survey.values, footprints.values, survey_rows, footprint_rows)
    survey_area = _select_rows(survey.values.reindex(columns=["area"]), survey_rows)["area"]
    uses_footprint_area = (footprint_rows >= 0) & survey_area.isna()
    values["footprint_fraction"] = np.where(
        uses_footprint_area, 1 / np.maximum(match_counts[footprint_rows], 1), 1.0
    )
    new_indices = np.full(len(footprints), -1)
    new_indices[footprint_rows[footprint_rows >= 0]] = np.flatnonzero(footprint_rows >= 0)
    join_findings = collect_findings(
        (~is_matched, lazy_gettext("Survey row matched no footprint; kept as it is.")),
        (survey_rows < 0, lazy_gettext("Footprint matched no survey row; kept as not surveyed.")),
        (
            is_matched & (match_counts[matches] > 1),
            lazy_gettext(
                "Several survey rows matched one footprint; all are kept and share its area."
            ),
        ),
    )
    note = lazy_gettext(
        "Survey rows joined to a footprint: {count} of {rows}.",
        count=int(is_matched.sum()),
        rows=len(survey),
    )
    footprint_roles = {role: footprint_headers[header] for role, header in footprints.roles.items()}
    footprint_findings = reindex_findings(footprints.findings, new_indices)
    return Inventory(
        name=f"{survey.name} + {footprints.name}",
        table=table.set_axis(headers, axis=1),
        values=values,
        roles=footprint_roles | survey.roles,
        geometry=_merge_geometry(survey, footprints, survey_rows, footprint_rows),
        findings=join_findings + match_findings + survey.findings + footprint_findings,
        notes=(*survey.notes, *footprints.notes, (note,)),
        decimal=survey.decimal,
        synthetic=survey.synthetic or footprints.synthetic,
    )


def _select_rows(frame: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """An index of -1 in `rows` gives a row of missing values."""
    return frame.reindex(rows).reset_index(drop=True)


def _merge_values(
    survey_values: pd.DataFrame,
    footprint_values: pd.DataFrame,
    survey_rows: np.ndarray,
    footprint_rows: np.ndarray,
) -> pd.DataFrame:
    """Fill the missing survey values from the matched footprint."""
    combined = concatenate_frames([survey_values, footprint_values])
    primary = _select_rows(combined, survey_rows)
    fallback = _select_rows(
        combined, np.where(footprint_rows < 0, -1, footprint_rows + len(survey_values))
    )
    # A depth and the bounds of its class must come from the same input.
    for key in (name.removesuffix("_low") for name in combined if name.endswith("_low")):
        fallback.loc[primary[key].notna(), [f"{key}_low", f"{key}_high"]] = np.nan
    return primary.where(primary.notna(), fallback)


def _merge_geometry(
    survey: Inventory, footprints: Inventory, survey_rows: np.ndarray, footprint_rows: np.ndarray
) -> BuildingGeometry | None:
    combined = concatenate_geometry([footprints, survey])
    if combined is None:
        return None
    uses_footprint = (footprint_rows >= 0) & (
        combined.has_location[footprint_rows] | (survey_rows < 0)
    )
    return combined.select_rows(
        np.where(uses_footprint, footprint_rows, survey_rows + len(footprints))
    )


def _match_by_id(
    survey: Inventory, footprints: Inventory
) -> tuple[np.ndarray, tuple[Finding, ...]]:
    """Return each survey row's footprint index (-1 for no match) and the findings."""
    _require_ids(survey)
    with tag_input_errors("footprints"):
        _require_ids(footprints)
    survey_ids = survey.values["id"]
    footprint_ids = footprints.values["id"].dropna()
    matches, is_inexact = match_ids(survey_ids, footprint_ids)
    is_ambiguous = survey_ids.isin(footprint_ids[footprint_ids.duplicated()]).to_numpy()
    return matches, collect_findings(
        (is_ambiguous, lazy_gettext("Survey row matched several footprints; the first is used.")),
        (
            is_inexact,
            lazy_gettext("The ids differ only in leading zeros or letter case; joined."),
        ),
    )


def match_ids(query_ids: pd.Series, ids: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of `ids` for each query (or -1), and whether it needed normalizing."""
    ids = ids.dropna()
    exact_matches = _find_first_rows(query_ids, ids)
    normalized_ids = _normalize_ids(ids[~ids.isin(query_ids)]).drop_duplicates(keep=False)
    normalized_matches = _find_first_rows(_normalize_ids(query_ids), normalized_ids)
    matches = np.where(exact_matches >= 0, exact_matches, normalized_matches)
    return matches, matches != exact_matches


def project_locations(geometry: BuildingGeometry, target: BuildingGeometry) -> np.ndarray:
    """Return the centroids of `geometry` as points in the plane of `target`; None if missing."""
    xy = target.plane.project_points(geometry.xy, geometry.crs)
    return np.where(np.isfinite(xy).all(axis=1), shapely.points(xy), np.array(None))


def _require_ids(inventory: Inventory) -> None:
    if "id" not in inventory.roles:
        raise InputError(
            _("{name} has no id column to join by. Choose one.", name=inventory.name),
            Remedy("columns", "id"),
            choices=list(inventory.table.columns),
        )


def _find_first_rows(query_ids: pd.Series, ids: pd.Series) -> np.ndarray:
    """Return the index of the first occurrence in `ids` of each of `query_ids`, or -1."""
    unique_ids = ids.drop_duplicates()
    return np.append(unique_ids.index, -1)[pd.Index(unique_ids).get_indexer(query_ids)]


def _normalize_ids(ids: pd.Series) -> pd.Series:
    """Remove the differences that spreadsheets introduce: width, case and leading zeros."""
    return ids.str.normalize("NFKC").str.lower().str.lstrip("0")


def _match_by_location(
    survey: Inventory, footprints: Inventory
) -> tuple[np.ndarray, tuple[Finding, ...]]:
    """Return each survey row's footprint index (-1 for no match) and the findings."""
    if (
        survey.geometry is None
        or footprints.geometry is None
        or footprints.geometry.footprints_m is None
    ):
        raise InputError(
            _("A join by location needs survey positions and footprints. Join by id instead."),
            "join_by",
            value="location",
            choices=["id"],
        )
    points = project_locations(survey.geometry, footprints.geometry)
    shapes = footprints.geometry.footprints_m
    point_indices, polygon_indices = shapely.STRtree(shapes).query(points, predicate="intersects")
    matches = np.full(len(survey), -1)
    order = np.argsort(polygon_indices)[::-1]
    matches[point_indices[order]] = polygon_indices[order]
    # Match the remaining points to nearby unmatched footprints, or one building is counted twice.
    unmatched_footprints = np.setdiff1d(np.arange(len(shapes)), matches)
    unmatched_points = np.flatnonzero(matches < 0)
    is_nearest_match = np.zeros(len(survey), dtype=bool)
    if len(unmatched_footprints) and len(unmatched_points):
        tree = shapely.STRtree(shapes[unmatched_footprints])
        query_indices, tree_indices = tree.query_nearest(
            points[unmatched_points], MAX_JOIN_DISTANCE_M, all_matches=False
        )
        matches[unmatched_points[query_indices]] = unmatched_footprints[tree_indices]
        is_nearest_match[unmatched_points[query_indices]] = True
    is_ambiguous = np.bincount(point_indices, minlength=len(survey)) > 1
    return matches, collect_findings(
        (is_ambiguous, lazy_gettext("Survey row matched several footprints; the first is used.")),
        (
            is_nearest_match,
            lazy_gettext("Survey point is beside a footprint, within 10 m; joined to it."),
        ),
    )
