"""Matching of inspection files to buildings, and the precedence of their records."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from tests.support.inputs import read_inventory
from tsunami_core.errors import InputError, Remedy
from tsunami_core.exposure.damage_labels import read_damage_labels
from tsunami_core.exposure.inspection_records import apply_inspection_records

# Buildings 33 m apart. The last two share a position, and the two before them an id.
BUILDINGS = (
    "id,lon,lat\nA,137,37.0000\nB,137,37.0003\nC,137,37.0006\nC,137,37.0009\n"
    "D,137,37.0012\nE,137,37.0012\n"
)


@pytest.fixture
def read_csv(write_input):
    names = (f"file{index}.csv" for index in range(100))
    return lambda text: read_inventory(write_input(next(names), text))


def get_damage(inventory):
    return inventory.values["damage"].astype("str").fillna("").tolist()


def get_note(inventory):
    return " ".join(map(str, inventory.notes[-1]))


def test_later_records_replace_earlier_ones(read_csv):
    inventory = read_csv("id,damage\nA,0\nB,1\nC,1\nD,\nE,\nF,1\n")
    first = read_csv("id,damage\nA,1\nB,obscured\nD,1\nD,0.0\nZ,1\nF,99\n")
    second = read_csv("id,damage,date\nA,2,2024/1/10\nA,0,2024/1/9\nC,,2024/1/9\n")
    result = apply_inspection_records(inventory, [first, second], ("0", "1", "2"))
    assert get_damage(result) == ["2", "1", "1", "0", "", "1"]
    assert result.table["damage"].fillna("").tolist() == get_damage(result)
    assert result.values["inspection_batch"].tolist() == [2, 0, 0, 1, -1, 0]
    assert result.digest == inventory.digest and get_damage(inventory)[0] == "0"
    note = " ".join(map(str, result.notes[-2]))
    assert "5 of 6" in note and "earlier record: 2." in note and "no building: 1 (Z)" in note


def test_repeated_ids_and_shared_positions_resolve_each_other(read_csv):
    records = read_csv("id,lon,lat,damage\nC,137,37.0009,Minor\nE,137,37.0012,minor\n")
    result = apply_inspection_records(read_csv(BUILDINGS), [records])
    assert get_damage(result) == ["", "", "", "Minor", "", "Minor"]
    assert result.roles["damage"] == "damage" and not result.user_columns


@pytest.mark.parametrize(
    ("text", "expected_note"),
    [
        ("id,damage\nA,1\nC,1\n", "several buildings fit: 1 (C)"),
        ("lon,lat,damage\n137,37,1\n137,37.0012,1\n", "several buildings fit: 1 (#2)"),
        ("lon,lat,damage\n137,37,1\n137,36.9999,0\n", "no building: 1 (#2)"),
        ("id,lon,lat,damage\nA,137,37,1\nD,137,37.0012,\nB,137,37.0006,1\n", "the id: 1 (B)"),
    ],
)
def test_uncertain_records_are_reported_and_not_applied(read_csv, text, expected_note):
    result = apply_inspection_records(read_csv(BUILDINGS), [read_csv(text)])
    assert get_damage(result) == ["1", "", "", "", "", ""]
    assert expected_note in get_note(result)


@pytest.mark.parametrize("skipped_row", [0, 5, 15])
def test_record_numbers_do_not_match_neighbouring_buildings(read_csv, skipped_row):
    frame = pd.DataFrame({"id": range(1, 21), "lon": 137.0, "lat": 37 + np.arange(20) * 1e-4})
    records = frame.drop(index=skipped_row).assign(id=range(1, 20), damage=1)
    inventory, file = (read_csv(table.to_csv(index=False)) for table in (frame, records))
    batches = apply_inspection_records(inventory, [file]).values["inspection_batch"]
    assert np.flatnonzero(batches < 0).tolist() == [skipped_row]


@pytest.mark.parametrize(
    ("text", "remedy", "cause"),
    [
        ("id,floors\n1,1\n", Remedy("columns", "damage"), "observed damage"),
        ("id,damage\nX,1\n", Remedy("columns", "id"), "not those of the buildings"),
        ("fid,damage\n1,1\n2,0\n", Remedy("columns", "id"), "row numbers"),
        ("floors,damage\n1,1\n", Remedy("columns", "id"), "no id column"),
        ("id,lon,lat,damage\n1,138,37,1\n", Remedy("crs"), "not at the buildings"),
    ],
)
def test_unusable_file_raises_input_error(read_csv, text, remedy, cause):
    with pytest.raises(InputError, match=cause) as caught:
        apply_inspection_records(read_csv("lon,lat\n137,37\n137,37.001\n"), [read_csv(text)])
    assert caught.value.remedies == (remedy,)


@pytest.mark.parametrize(
    "path",
    ["noto_2024/buildings.csv", "palu_2018/buildings.parquet", "fort_myers_beach/survey.csv"],
)
@pytest.mark.parametrize("variant", ["field list", "noisy locations", "record numbers"])
def test_real_buildings_get_their_own_records(shared, read_csv, path, variant):
    inventory = read_inventory(shared / "real" / path)
    rng = np.random.default_rng(0)
    rows = rng.choice(len(inventory), 500, replace=False)
    noise = rng.normal(0, 5e-5, (500, 2)) * (variant == "noisy locations")
    lon, lat = (inventory.geometry.lon_lat[rows] + noise).round(6).T
    ids = range(1, 501) if variant == "record numbers" else inventory.values["id"].to_numpy()[rows]
    frame = pd.DataFrame(
        {"inspection_rank": range(1, 501), "id": ids, "longitude": lon, "latitude": lat}
    ).assign(district="North", damage=rows)
    result = apply_inspection_records(inventory, [read_csv(frame.to_csv(index=False))])
    matched_rows = np.flatnonzero(result.values["inspection_batch"] == 1)
    assert len(matched_rows) >= (490 if variant == "record numbers" else 500)
    assert (
        result.table[result.roles["damage"]][matched_rows].astype(int).tolist()
        == matched_rows.tolist()
    )


def test_projected_records_match_palu_footprints(shared, write_input):
    inventory = read_inventory(shared / "real" / "palu_2018" / "buildings.parquet")
    labels = read_damage_labels(inventory.values["damage"])
    assert labels.scale.states == ("no-damage", "major-damage", "destroyed")
    assert np.bincount(labels.codes + 1).tolist() == [250, 9302, 513, 1341]
    transformer = Transformer.from_crs(4326, 32750, always_xy=True)
    x, y = transformer.transform(*inventory.geometry.lon_lat[::100].T)
    frame = gpd.GeoDataFrame(
        {"damage": ["Destroyed"] * len(x)}, geometry=gpd.points_from_xy(x + 1, y), crs=32750
    )
    result = apply_inspection_records(inventory, [read_inventory(write_input("a.gpkg", frame))])
    assert set(get_damage(result)[::100]) == {"destroyed"}
