"""Assignment of column roles from headers."""

import pytest

from tsunami_core.schema.roles import assign_roles


@pytest.mark.parametrize(
    ("headers", "roles"),
    [
        ("建物番号 構造 階数 延床面積 被災区分", "id structure floors floor_area damage"),
        ("código estructura pisos superficie daño", "id structure floors area damage"),
        ("nomor struktur jumlah_lantai fungsi kerusakan", "id structure floors use damage"),
        ("FltyId EqBldgType NumStories Area DesignLevel", "id structure floors - design_level"),
        ("asset_id taxonomy occupancy", "id structure use"),
        ("hMLIT BS NF FA DS", "depth structure floors area damage"),
        ("osm_id building:levels building:material", "id floors -"),
        ("osm_id building_levels building_material", "id floors -"),
        ("id num_floors subtype facade_material height", "id floors use - -"),
        (
            "gml:id uro:buildingStructureType bldg:storeysAboveGround uro:totalFloorArea",
            "id structure floors floor_area",
        ),
    ],
)
def test_roles_are_assigned_for_each_language_and_schema(headers, roles):
    role_by_header = {header: role for role, header in assign_roles(headers.split(), {}).items()}
    assert [role_by_header.get(header, "-") for header in headers.split()] == roles.split()
