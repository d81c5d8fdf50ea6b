"""Reading of KML and KMZ."""

import numpy as np
import pytest

from tests.support.citygml import write_zip
from tests.support.fuzzing import check_mutations
from tests.support.inputs import get_read_error, read_inventory
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import Source

POINT = "<Point><coordinates>141.3,38.4,0</coordinates></Point>"
LINE = "<LineString><coordinates>141.3,38.4 141.4,38.4</coordinates></LineString>"


def format_kml(content):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{content}</Document></kml>'


def format_placemark(content=POINT, **fields):
    data = "".join(f'<Data name="{k}"><value>{v}</value></Data>' for k, v in fields.items())
    return f"<Placemark><ExtendedData>{data}</ExtendedData>{content}</Placemark>"


def format_folder(name, content):
    return f"<Folder><name>{name}</name>{content}</Folder>"


def test_extended_data_keeps_its_names_and_rows_without_geometry(write_input):
    content = format_placemark("", id="007", 浸水深="0.5") + format_placemark(浸水深="1.250")
    inventory = read_inventory(write_input("a.kml", format_kml(content)))
    assert inventory.values["depth"].tolist() == [0.5, 1.25]
    assert inventory.values["id"][0] == "007"
    np.testing.assert_equal(inventory.geometry.xy, [[np.nan, np.nan], [141.3, 38.4]])


def test_text_in_a_numeric_field_is_not_read_as_dry(write_input):
    schema = '<Schema id="s"><SimpleField name="depth" type="double"/></Schema>'
    placemarks = "".join(
        f'<Placemark><ExtendedData><SchemaData schemaUrl="#s"><SimpleData name="depth">{depth}'
        f"</SimpleData></SchemaData></ExtendedData>{POINT}</Placemark>"
        for depth in ("2", "n/a")
    )
    values = read_inventory(write_input("a.kml", format_kml(schema + placemarks))).values
    np.testing.assert_equal(values["depth"].to_numpy(), [2, np.nan])


def test_html_table_in_the_description_gives_the_fields(write_input):
    table = "<table><tr><td>A</td></tr><tr><td><table><tr><td>depth</td><td>1,5</td></tr></table>"
    placemark = format_placemark(f"<description><![CDATA[{table}]]></description>{POINT}")
    assert read_inventory(write_input("a.kml", format_kml(placemark))).values["depth"][0] == 1.5


def test_folders_are_layers(write_input):
    folders = [
        format_folder("Shore", format_placemark(LINE)),
        format_folder("North", format_placemark(depth=1)),
        format_folder("South", format_placemark(depth=2)),
    ]
    path = write_input("a.kml", format_kml("".join(folders[:2])))
    assert read_inventory(path).values["depth"].tolist() == [1]
    assert read_table(InputFile(Source(path)), lines=True).reading.layer == "Shore"
    path = write_input("b.kml", format_kml("".join(folders[1:])))
    depths = [
        read_inventory(path, layer=layer).values["depth"].tolist()
        for layer in get_read_error(path).choices
    ]
    assert depths == [[1], [2], [1, 2]]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_links_to_urls_and_files_are_not_followed(
    write_input, tmp_path, mock_server, monkeypatch, is_zipped
):
    monkeypatch.setenv("LIBKML_RESOLVE_STYLE", "YES")
    monkeypatch.setenv("LIBKML_EXTERNAL_STYLE", "YES")
    base_url, requested_paths = mock_server
    other_path = write_input("other.kml", format_kml(format_placemark(depth=9)))
    content = "".join(
        f"<NetworkLink><Link><href>{target}</href></Link></NetworkLink>"
        f"<Placemark><styleUrl>{target}#style</styleUrl><ExtendedData>"
        f'<SchemaData schemaUrl="{target}#schema"><SimpleData name="depth">1</SimpleData>'
        f"</SchemaData></ExtendedData>{POINT}</Placemark>"
        for target in (f"{base_url}/a.kml", other_path, other_path.name)
    )
    text = f'<!DOCTYPE kml SYSTEM "{base_url}/kml.dtd">{format_kml(content)}'
    path = write_zip(tmp_path / "a.kmz", {"doc.kml": text}) if is_zipped else None
    assert read_inventory(path or write_input("a.kml", text)).values["depth"].tolist() == [1] * 3
    assert requested_paths == []


def test_mutated_kml_is_rejected_or_read(write_input):
    text = format_kml(format_folder("A", format_placemark(depth=1) + format_placemark(depth=2)))
    rng = np.random.default_rng(0)
    mutations = zip(rng.integers(len(text), size=120), rng.choice(list("9 ,-x<"), 120), strict=True)

    def verify_mutation(mutation):
        offset, character = mutation
        path = write_input("a.kml", text[:offset] + character + text[offset + 1 :])
        assert len(read_inventory(path)) == 2

    check_mutations(mutations, verify_mutation, min_accepted_fraction=0.1)
