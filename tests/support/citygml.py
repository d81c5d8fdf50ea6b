"""Writers of small CityGML tiles and PLATEAU downloads."""

import zipfile

import numpy as np

LATITUDE, LONGITUDE = 35.26, 139.74
SIDE_DEG = 1e-4
RANK_LABELS = {"1": "0.3m未満", "2": "0.3m以上1m未満", "3": "1m以上2m未満", "4": "2m以上"}
_NAMESPACES = " ".join(
    f'xmlns:{prefix}="{uri}"'
    for prefix, uri in {
        "core": "http://www.opengis.net/citygml/2.0",
        "bldg": "http://www.opengis.net/citygml/building/2.0",
        "app": "http://www.opengis.net/citygml/appearance/2.0",
        "gml": "http://www.opengis.net/gml",
        "uro": "https://www.geospatial.jp/iur/uro/3.1",
    }.items()
)


def make_square(index, scale=1.0, height_m=0.0):
    """The (latitude, longitude, height) vertices of the square at position `index`."""
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]) * scale + (1 - scale) / 2
    points = corners * SIDE_DEG + [LATITUDE, LONGITUDE + 2 * SIDE_DEG * index]
    return np.column_stack([points, np.full(5, height_m)])


def format_polygon(exterior, *interiors):
    rings = "".join(
        f"<gml:{kind}><gml:LinearRing><gml:posList>{' '.join(map(str, ring.ravel()))}"
        f"</gml:posList></gml:LinearRing></gml:{kind}>"
        for kind, ring in [("exterior", exterior), *(("interior", ring) for ring in interiors)]
    )
    return f"<gml:surfaceMember><gml:Polygon>{rings}</gml:Polygon></gml:surfaceMember>"


def format_surface(name, *polygons):
    return f"<bldg:{name}><gml:MultiSurface>{''.join(polygons)}</gml:MultiSurface></bldg:{name}>"


def format_footprint(index, scale=1.0):
    return format_surface("lod0FootPrint", format_polygon(make_square(index, scale)))


def make_box_faces(index):
    bottom, top = make_square(index), make_square(index, height_m=6)
    walls = [np.array([bottom[i], bottom[i + 1], top[i + 1], top[i], bottom[i]]) for i in range(4)]
    return [bottom, *walls, top]


def format_risk(kind="Tsunami", description="1", **fields):
    content = "".join(
        f'<uro:depth uom="m">{value}</uro:depth>'
        if name == "depth"
        else f'<uro:{name} codeSpace="../../codelists/{kind}RiskAttribute_{name}.xml">{value}'
        f"</uro:{name}>"
        for name, value in ({"description": description} | fields).items()
    )
    return (
        f"<uro:bldgDisasterRiskAttribute><uro:{kind}RiskAttribute>{content}"
        f"</uro:{kind}RiskAttribute></uro:bldgDisasterRiskAttribute>"
    )


def format_fields(structure=601, storeys=2, usage=411, floor_area=100):
    return (
        f'<bldg:usage codeSpace="../../codelists/Building_usage.xml">{usage}</bldg:usage>'
        f"<bldg:storeysAboveGround>{storeys}</bldg:storeysAboveGround>"
        "<uro:buildingDetailAttribute><uro:BuildingDetailAttribute>"
        f"<uro:totalFloorArea>{floor_area}</uro:totalFloorArea>"
        f"<uro:buildingStructureType>{structure}</uro:buildingStructureType>"
        "</uro:BuildingDetailAttribute></uro:buildingDetailAttribute>"
    )


def format_tile(*buildings, first_index=0):
    """A tile with one building for each XML fragment of `buildings`."""
    members = "".join(
        f'<core:cityObjectMember><bldg:Building gml:id="b{index}">{content}</bldg:Building>'
        "</core:cityObjectMember>\n"
        for index, content in enumerate(buildings, first_index)
    )
    return (
        f'<core:CityModel {_NAMESPACES}><gml:boundedBy><gml:Envelope srsDimension="3" '
        f'srsName="http://www.opengis.net/def/crs/EPSG/0/6697"/></gml:boundedBy>\n{members}'
        "</core:CityModel>"
    )


def format_code_list(labels):
    entries = "".join(
        f"<gml:dictionaryEntry><gml:Definition><gml:description>{label}</gml:description>"
        f"<gml:name>{code}</gml:name></gml:Definition></gml:dictionaryEntry>"
        for code, label in labels.items()
    )
    return f"<gml:Dictionary {_NAMESPACES}>{entries}</gml:Dictionary>"


def write_zip(path, content_by_name):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in content_by_name.items():
            archive.writestr(name, content)
    return path
