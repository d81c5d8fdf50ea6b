"""A displayed map keeps serving its tiles."""

import gc
import re

from streamlit.testing.v1 import AppTest

from tsunami_core.study import Study
from tsunami_ui.components import tile_server


def show_depth_map(study):
    from tsunami_core.plotting.maps.colorings import color_by_probability
    from tsunami_ui.components.map_view import show_map

    show_map(study, "damage", color_by_probability(study.prediction(), 5))


def test_displayed_resources_outlive_their_cache_entries(demo):
    study = Study(demo.project)
    app = AppTest.from_function(show_depth_map, args=(study,), default_timeout=120).run()
    keys = re.findall(r"map-data/([\w-]+)", app.get("bidi_component")[0].proto.json)
    assert len(keys) == 5  # the lines, the buildings and the ground of three backgrounds
    study.cache.discard_matching("")
    gc.collect()
    assert all(key in tile_server._resources for key in keys)
