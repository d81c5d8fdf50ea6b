"""The content and the alerts of every page and tab, for each kind of project.

A view is "page" or "page/tab". It must show the elements in `CONTENT` and no alert, unless
`OVERRIDES` says otherwise for the project. An `InputError` is shown as a warning in place of
the content, so every info, warning and error has to be listed.
"""

import html
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pytest

from tests.support.pages import add_trained_model, get_page_text, make_workspace, render_page
from tests.support.paths import ROOT
from tsunami_core.demo.showcase import TOUR_INTERVENTION
from tsunami_core.i18n.messages import _, current_language
from tsunami_core.models import library
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_core.study import open_study

pytestmark = pytest.mark.usefixtures("patched_streamlit")

TAB_KEYS = {
    "data": "data-tab",
    "model": "model-tab",
    "scores": "scores-tab",
    "impact": "impact-tab",
    "feature_sets": "sets-tab",
    "compare": "compare-tab",
}

# Elements and alerts are "type: prefix", where the prefix starts the text of `describe_element`.
MAP = "bidi_component: "
STATE_TABLE = "table: Damage state"
CONTENT = {
    "home": ["button: Try the demo town", "file_uploader: Open a saved project"],
    "data/overview": ["cards: Flooded", MAP],
    "data/columns": ["selectbox: Building id"],
    "data/structures": ["selectbox: wood ("],
    "data/damage": ["button: Use this order"],
    "data/quality": ["success: "],
    "data/hazard": ["button: Add a scenario"],
    "data/layers": ["selectbox: Coast type of the whole town"],
    "data/combine": ["multiselect: Values to leave out"],
    "data/files": ["text_input: Coordinate system", "dataframe: "],
    "features": ["selectbox: Feature set", "number_input: Buffer angle (°)", MAP],
    "model/train": ["button: Train"],
    "model/library": ["dataframe: Curves", "plotly_chart: figure-curves-library"],
    "model/own": ["file_uploader: Import a table of curves", "button: Use these curves"],
    "model/file": ["file_uploader: Model file"],
    "model/assumptions": ["button: Add mix"],
    "model/scales": ["button: State this mapping"],
    "scores/confusion": ["cards: Held-out zones", "plotly_chart: figure-confusion-counts"],
    "scores/importance": ["plotly_chart: figure-importance"],
    "scores/trust": ["plotly_chart: figure-calibration", "dataframe: Zone"],
    "inspections": ["file_uploader: ", "button: Estimate from these inspections"],
    "fragility": ["plotly_chart: figure-fragility-curves"],
    "map": ["cards: ", MAP, STATE_TABLE, "download_button: Excel"],
    "impact/states": ["cards: ", "plotly_chart: figure-totals", STATE_TABLE],
    "impact/district": ["table: District", "plotly_chart: figure-groups"],
    "impact/zone": ["table: Town or zone", "plotly_chart: figure-groups"],
    "impact/structure": ["table: Structure", "plotly_chart: figure-groups"],
    "impact/use": ["table: Use", "plotly_chart: figure-groups"],
    "impact/facilities": ["table: Facility"],
    "impact/costs": ["number_input: Value of one m² of floor"],
    "impact/ranges": ["slider: Error of the hazard map (%)"],
    "scenarios": ["table: Scenario", "plotly_chart: figure-loss-exceedance", MAP],
    "what_if": ["slider: Scale the depth", "table: ", MAP],
    "briefing": ["download_button: Download the briefing", "iframe: "],
    "feature_sets/sets": ["button: Run the sets"],
    "feature_sets/pairs": ["plotly_chart: figure-pairs"],
    "fit_curves": ["button: Fit", "dataframe: Damage state"],
    "compare/survey": ["button: Run the comparison"],
    "compare/other": ["dataframe: District", MAP],
}


@dataclass(frozen=True)
class Override:
    """A view's difference from `CONTENT`. If `elements` is None, the content is unchanged."""

    elements: list[str] | None = None
    alerts: tuple[str, ...] = ()


def expect_hint(text, *elements):
    """The info `text` and `elements` replace the content."""
    return Override(list(elements), (f"info: {text}",))


TAB_ABSENT = Override([])
NEEDS_BUILDINGS = expect_hint("This page needs buildings")
NEEDS_DEPTHS = expect_hint("This page needs water depths")
NEEDS_SURVEY = expect_hint("This page needs a damage survey")
NEEDS_SCENARIOS = expect_hint("This page compares two or more scenarios")
NEEDS_SCORES = expect_hint("This model carries no scores", "subheader: Model card")
NEEDS_INTERVENTION = expect_hint("Change the water or the buildings", "slider: Scale the depth")
NEEDS_USE_COLUMN = expect_hint("Critical facilities are found by their use")
NEEDS_DAMAGE_COLUMN = expect_hint("No column holds observed damage")
NO_FLOODED_BUILDINGS = Override([], ("warning: No building is flooded in this scenario",))
NO_COMPARABLE_MODEL = Override(["caption: Not offered, for want of a matching state"])
NO_LOCATIONS = "There is no map to draw"
NO_COSTS = "info: There is no cost yet"
HELD_OUT_RANGES = Override(["markdown: 80% ranges, from the errors that neighbouring buildings"])

DEPTH_VIEWS = (
    "fragility map impact/* scenarios what_if briefing feature_sets/* fit_curves compare/*"
)
WITHOUT_SURVEY = {
    "data/damage": NEEDS_DAMAGE_COLUMN,
    "model/train feature_sets/* fit_curves": NEEDS_SURVEY,
    "scores/*": NEEDS_SCORES,
    "compare/survey": TAB_ABSENT,
    "inspections": expect_hint("There are no inspections yet", "download_button: Field list"),
}
WITHOUT_ALTERNATIVES = {"scenarios": NEEDS_SCENARIOS, "what_if": NEEDS_INTERVENTION}
HAZUS = WITHOUT_ALTERNATIVES | {"scores/*": NEEDS_SCORES, "compare/other": NO_COMPARABLE_MODEL}

# A key is a space-separated list of view patterns. The last key that matches a view applies.
OVERRIDES = {
    "empty": {
        "data/*": expect_hint("Start with your buildings", "download_button: Buildings template"),
        f"features model/train model/assumptions {DEPTH_VIEWS}": NEEDS_BUILDINGS,
        "inspections": Override(["file_uploader: Drop all your files"]),
        "scores/*": NEEDS_SCORES,
    },
    "demo": {
        "what_if": NEEDS_INTERVENTION,
        "impact/ranges": HELD_OUT_RANGES,
        "scenarios": Override([*CONTENT["scenarios"], "markdown: ##### Average annual loss"]),
    },
    "demo_japanese": {
        "impact/ranges": Override(["markdown: 80%"]),
        "scenarios": Override([*CONTENT["scenarios"], "markdown: ##### 年間期待被害額"]),
    },
    "seaside": {
        **WITHOUT_SURVEY,
        **WITHOUT_ALTERNATIVES,
        "data/structures": Override(["selectbox: W1 (2,444)"]),
        "data/quality": Override(["radio: Findings", "dataframe: guid", MAP]),
        "impact/district impact/zone impact/use": TAB_ABSENT,
        "impact/facilities": NEEDS_USE_COLUMN,
    },
    # The demo has no Hazus types, so Hazus predicts nothing until a fallback class is set.
    "hazus": {
        **HAZUS,
        "fragility map impact/* scenarios what_if briefing compare/other": Override(
            ["selectbox: Design level"], ("warning: No flooded building could be assessed",)
        ),
    },
    "hazus_fallback": {**HAZUS, "impact/costs": Override(alerts=(NO_COSTS,))},
    "samoa": {
        **WITHOUT_ALTERNATIVES,
        "data/overview": expect_hint(NO_LOCATIONS, "cards: Flooded"),
        "data/structures": Override(["selectbox: 1 (120)"]),
        "data/quality": expect_hint(NO_LOCATIONS, "radio: Findings", "dataframe: Site"),
        "features": expect_hint(NO_LOCATIONS, "number_input: Buffer angle (°)"),
        "map": expect_hint(NO_LOCATIONS, STATE_TABLE, "download_button: Excel"),
        "impact/use": TAB_ABSENT,
        "impact/facilities": NEEDS_USE_COLUMN,
        "impact/costs": Override(alerts=(NO_COSTS,)),
        "impact/ranges": HELD_OUT_RANGES,
        "feature_sets/sets": Override(alerts=("warning: The data cannot supply Floors",)),
        "feature_sets/pairs": expect_hint("Choose at least two features"),
        "compare/survey": expect_hint("The paper compares two", "button: State this mapping"),
        "compare/other": NO_COMPARABLE_MODEL,
    },
    "no_depth": {
        **WITHOUT_SURVEY,
        "data/overview": expect_hint("There are no water depths yet", MAP),
        f"model/train inspections {DEPTH_VIEWS}": NEEDS_DEPTHS,
    },
    "all_dry": {
        **WITHOUT_SURVEY,
        **WITHOUT_ALTERNATIVES,
        "data/structures": expect_hint("No column gives the structure"),
        "fragility": NO_FLOODED_BUILDINGS,
        "impact/district impact/zone impact/structure impact/use": TAB_ABSENT,
        "impact/facilities": NEEDS_USE_COLUMN,
        "impact/costs": Override(alerts=(NO_COSTS,)),
    },
}


@pytest.fixture
def workspace(project_kind, request):
    get_fixture = request.getfixturevalue
    match project_kind:
        case "empty":
            study = None
        case "demo":
            study = get_fixture("trained_demo")
        case "demo_japanese":
            study = get_fixture("trained_demo").changed(change=TOUR_INTERVENTION)
        case "seaside":
            study = get_fixture("seaside")
        case "hazus" | "hazus_fallback":
            fallback_class = "W1_PC" if project_kind == "hazus_fallback" else None
            study = get_fixture("demo").changed(
                models=(library.load_curve_set("hazus"),),
                assumptions=Assumptions(fallback_class=fallback_class),
            )
        case "samoa":
            study = add_trained_model(get_fixture("samoa"))
        case "no_depth":
            study = open_study(get_fixture("shared") / "awkward" / "no_depth.csv")
        case "all_dry":
            text = "id,lon,lat,depth\n1,141.29,38.43,0\n"
            study = open_study(get_fixture("write_input")("dry.csv", text))
    return make_workspace(study, "ja" if project_kind == "demo_japanese" else "en")


def get_override(project_kind, view):
    for patterns, override in reversed(OVERRIDES[project_kind].items()):
        if any(fnmatchcase(view, pattern) for pattern in patterns.split()):
            return override
    return Override()


def describe_element(element):
    """Return "type: text". The text is a label, a body, a chart's key or a first header."""
    if element.type == "plotly_chart":
        return f"plotly_chart: {element.proto.id.split('-', 2)[-1]}"
    if element.type == "dataframe":
        return f"dataframe: {element.value.columns[0]}"
    text = getattr(element.proto, "label", "") or getattr(element.proto, "body", "")
    if match := re.match(
        r'<(?:(table) class="totals"[^>]*|div class="(cards)")>(?:<\w+>)+([^<]*)', text
    ):
        return f"{match[1] or match[2]}: {html.unescape(match[3])}"
    return f"{element.type}: {text.replace('\\', '')}"


def list_missing(expected, descriptions):
    """The items of `expected` that, once translated, are a prefix of none of `descriptions`."""
    prefixes = [f"{kind}: {_(text)}" for kind, text in (item.split(": ", 1) for item in expected)]
    return [
        prefix
        for prefix in prefixes
        if not any(description.startswith(prefix) for description in descriptions)
    ]


def iterate_mismatches(app, project_kind, view):
    override = get_override(project_kind, view)
    descriptions = [describe_element(node) for node in app.main if not hasattr(node, "children")]

    elements = CONTENT[view] if override.elements is None else override.elements
    if missing := list_missing(elements, descriptions):
        yield f"missing elements {missing}"
    if override.elements == [] and not list_missing(CONTENT[view], descriptions):
        yield f"unexpected content {CONTENT[view]}"

    alerts = [text for text in descriptions if text.startswith(("info:", "warning:", "error:"))]
    if len(alerts) != len(override.alerts) or list_missing(override.alerts, alerts):
        yield f"alerts are {alerts}, expected {list(override.alerts)}"

    page = view.partition("/")[0]
    tab_count = sum(
        get_override(project_kind, name) is not TAB_ABSENT
        for name in CONTENT
        if name.startswith(f"{page}/")
    )
    for group in app.main.button_group:
        if group.label == TAB_KEYS.get(page) and len(group.options) != tab_count:
            yield f"tabs are {group.options}, expected {tab_count}"


@pytest.mark.parametrize("project_kind", OVERRIDES)
def test_each_view_shows_its_expected_content_and_alerts(workspace, project_kind):
    current_language.set(workspace.language)
    mismatches = []
    for view in CONTENT:
        page, _slash, tab = view.partition("/")
        app = render_page(workspace, page, {TAB_KEYS[page]: tab} if tab else None)
        assert app.title, view
        assert len(get_page_text(app)) > 40, view
        mismatches += [f"{view}: {text}" for text in iterate_mismatches(app, project_kind, view)]
    assert not mismatches, "\n".join(mismatches)


def test_content_lists_every_page():
    # The tour builds the full demo, so a browser test covers it.
    pages = {path.stem for path in (ROOT / "pages").glob("*.py")} - {"tour"}
    assert {view.partition("/")[0] for view in CONTENT} == pages
