"""The briefing's HTML document and workbook, in English and Japanese."""

import html
import re

from tests.support.inputs import (
    assert_seaside_reading_notes,
)
from tests.support.workbooks import read_sheets
from tsunami_core.i18n.messages import current_language
from tsunami_core.reporting import tables
from tsunami_core.reporting.briefing import render_briefing_html, render_briefing_xlsx
from tsunami_core.study import open_study


def extract_text(document):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", document)).split())


def test_cli_document_workbook_and_page_totals_are_equal(run, shared, seaside, tmp_path):
    directory = shared / "real" / "seaside"
    output_path = tmp_path / "brief.html"
    rare_scenario = f"rare={directory / 'depth_2500yr.tif'}@2500"
    inputs = [
        directory / "buildings.zip",
        "--depth",
        directory / "depth_500yr.tif",
        "--model",
        "suppasri-2013",
    ]
    cli_output = run(
        "brief", *inputs, "--return-period", 500, "--scenario", rare_scenario, "--out", output_path
    ).output
    text = extract_text(output_path.read_text())
    workbook = read_sheets(output_path.with_suffix(".xlsx").read_bytes())

    _name, page_total, page_range = tables.build_key_figures(seaside.impact(), 5)[0]
    range_text = page_range.removeprefix("80% range: ")
    assert page_total == "613"
    assert f"collapsed or washed away: 613.5 ({range_text})" in cli_output
    assert f"Collapsed or washed away 613 80% range: {range_text}" in text
    assert "About 610 buildings" in text
    assert workbook["Scenarios"]["collapsed or washed away"].tolist() == [613, 2746]
    by_state = workbook["Buildings by damage state"].set_index("Damage state")["Buildings"]
    assert by_state[["collapsed", "washed away"]].sum() == 613
    assert by_state.sum() == 4679
    for expected_text in (
        "liquefaction",
        "not an evacuation map",
        "420 unknown, 12 outside",
        "Average annual loss",
        "doi:10.1007",
    ):
        assert expected_text in text


def test_district_rows_sum_to_total_and_document_is_self_contained(demo):
    districts = read_sheets(render_briefing_xlsx(demo))["Every district"]
    for column in ("Buildings", "Flooded", "collapsed or washed away"):
        assert districts[column].iloc[:-1].sum() == districts[column].iloc[-1]
    document = render_briefing_html(demo)
    assert "Synthetic data" in extract_text(document)
    assert set(re.findall(r'(?:src|href)="(\w+):', document)) == {"data"}


def test_markup_in_inputs_is_escaped(shared):
    study = open_study(shared / "awkward" / "markup_in_text.csv").changed(
        title="<script>x</script>"
    )
    names = {"=1+1", "<b>North</b>", "**Port**", "@home", "-", "![x](y)"}
    document = render_briefing_html(study)
    assert "<b>North" not in document
    assert "<script>" not in document
    assert all(name in extract_text(document) for name in names)
    assert names < set(read_sheets(render_briefing_xlsx(study))["Every district"]["District"])


def test_japanese_briefing_uses_official_damage_categories(seaside):
    current_language.set("ja")
    prediction = seaside.prediction()
    counts = tables.build_official_table(seaside.impact()).numbers
    totals = dict(zip(counts.iloc[:, 0].str[:2], counts.iloc[:, 1], strict=True))
    assert totals["全壊"] == round(prediction.expected(4)) == 968
    assert totals["半壊"] == round(prediction.expected(2)) - round(prediction.expected(4))
    text = extract_text(render_briefing_html(seaside))
    assert re.search(r"全壊（流失を含む）[^。]*970|970[^。]*全壊（流失を含む）", text)
    assert not re.search(r"\b(the|and|with|buildings are)\b", text)


def test_reading_notes_have_one_line_per_file(seaside):
    quality_section = render_briefing_html(seaside).partition("<h2>Data quality</h2>")[2]
    notes = re.search(r'<div class="small"><ul>(.*?)</ul>', quality_section)[1]
    assert_seaside_reading_notes(
        [extract_text(item) for item in re.findall("<li>(.*?)</li>", notes)]
    )
