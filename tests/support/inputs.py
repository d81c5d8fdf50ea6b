"""Shortcuts that read input files through the product, and the depths of the test buildings."""

import re

import numpy as np
import pytest

from tsunami_core.errors import InputError
from tsunami_core.io.table import Reading
from tsunami_core.study import open_study

# One value for each row of the `buildings` fixture.
DEPTHS_M = np.array([3.0, 0.6, 5.5, 2.25, 1.5, 0.0])
DEPTHS_FT = DEPTHS_M / 0.3048


def read_inventory(path, **reading_fields):
    return open_study(path, Reading(**reading_fields)).inventory


def get_read_error(path, **reading_fields):
    """The `InputError` that `read_inventory` must raise."""
    with pytest.raises(InputError) as caught:
        read_inventory(path, **reading_fields)
    return caught.value


def read_depths_m(path, **layers):
    return open_study(path, **layers).get_scenario_features().intensities["hMLIT"].values.tolist()


def get_finding_rows(inventory, substring):
    """Row indices of the findings whose message contains `substring`."""
    return [
        row
        for finding in inventory.findings
        if substring in str(finding.message)
        for row in finding.rows.tolist()
    ]


def insert_csv_line(table, line, line_index):
    """`table` as CSV text with `line` inserted. The header has index 0."""
    lines = table.to_csv(index=False).splitlines()
    lines.insert(line_index, line)
    return "\n".join(lines)


def assert_seaside_reading_notes(lines):
    """Assert that `lines` has one line for each file of the `seaside` fixture, with its notes."""
    assert len(lines) == 3, lines
    buildings, coastline, depth = lines
    assert re.fullmatch(r"Rows in buildings.shp: 4,679\..*'guid'.*EPSG:26910.*", buildings), lines
    assert re.fullmatch(r"Rows in coastline.shp: 1\..*EPSG:26910.*", coastline), lines
    assert re.fullmatch(r"depth_500yr.tif: .*EPSG:4326.*Water depth in m\.", depth), lines
