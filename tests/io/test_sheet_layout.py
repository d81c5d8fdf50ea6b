"""Detection of the table among the title, unit, summary and footnote rows of a sheet."""

import pytest

from tests.support.inputs import DEPTHS_FT, DEPTHS_M, insert_csv_line, read_depths_m, read_inventory


@pytest.mark.parametrize(
    "text",
    [
        "id,floors,depth\n,-,(cm)\n001,2,300\n002,1,60\n",
        "Survey 2024\n\nid,floors,depth\n001,2,3\n002,1,0.6\n"
        "Total,3,3.6\nAverage,1.5,1.8\nSource: city\n",
        "sep=;\nid;floors;depth\n001;2;3,0\n002;1;0,6\n;;\n",
        "id\tfloors\tdepth\r001\t2\t3\rid\tfloors\tdepth\r002\t1\t0.6\r",
        "  id floors depth\n 001      2   3.0\n 002      1   0.6\n",
        "建物ID,階数,浸水深\n001,二階建,３ｍ\n002,平屋,60cm\n合　計,3,3.6\n",
    ],
)
def test_table_is_located_among_non_data_rows(write_input, text):
    values = read_inventory(write_input("a.TXT", text)).values
    assert values[["id", "floors", "depth"]].to_numpy().tolist() == [["001", 2, 3], ["002", 1, 0.6]]


def test_row_with_only_an_id_is_retained(write_input):
    assert len(read_inventory(write_input("a.csv", "id,depth,structure\nA 1,,\nB 2,1,wood\n"))) == 2


@pytest.mark.parametrize(
    "row",
    [
        "West Harbour Total,,11,12.85,,",
        "Total (6 buildings),,,12.85,,",
        "石巻市計,,11,12.85,,",
        "Std dev,,0.7,1.9,,",
        ",,11,12.85,,",
        "6,,11,12.85,,",
    ],
)
def test_summary_row_is_dropped(write_input, building_table, row):
    assert (
        read_depths_m(write_input("a.csv", insert_csv_line(building_table, row, 7)))
        == DEPTHS_M.tolist()
    )


@pytest.mark.parametrize("row", ["007,,2,5.5,,", "Total Oil depot,steel,1,5.5,141.3,38.43"])
def test_building_resembling_a_summary_row_is_retained(write_input, building_table, row):
    assert read_depths_m(write_input("a.csv", insert_csv_line(building_table, row, 7))) == [
        *DEPTHS_M,
        5.5,
    ]


@pytest.mark.parametrize(
    ("first_header", "row", "is_building"),
    [
        ("name", "Max Bakery,,,5.5,141.3,38.43,,", True),
        ("name", "山田時計,wood,,5.5,,,,", True),
        ("owner", "Total Oil,,,5.5,,,shop,", True),
        ("name", "West Harbour Total,,11,5.5,,,,", False),
        ("name", "Mean depth,,,5.5,141.3,38.43,,", False),
        ("name", "Standard deviation,,,5.5,0.001,0.001,,", False),
        ("name", "平均,,,5.5,141.3,38.43,,", False),
        ("id", "West Harbour mean,,,5.5,141.3,38.43,,", False),
    ],
)
def test_sparse_row_is_classified_as_building_or_summary(
    write_input, building_table, first_header, row, is_building
):
    table = building_table.rename(columns={"id": first_header}).assign(
        use="home", remark="none seen"
    )
    expected = DEPTHS_M.tolist()
    if is_building:
        expected.insert(3, 5.5)
    assert read_depths_m(write_input("a.csv", insert_csv_line(table, row, 4))) == expected


@pytest.mark.parametrize(
    "row",
    ["text,text,count,feet,decimal degrees,decimal degrees", "番号,構造,階数,浸水深(ft),経度,緯度"],
)
def test_second_header_row_sets_the_unit(write_input, building_table, row):
    path = write_input("a.csv", insert_csv_line(building_table.assign(depth=DEPTHS_FT), row, 1))
    assert read_depths_m(path) == pytest.approx(DEPTHS_M)
