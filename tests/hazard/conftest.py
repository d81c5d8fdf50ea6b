"""Fixtures for tests of hazard layers."""

import pytest

from tests.support.hazard_layers import make_geometry
from tsunami_core.hazard.sampling import sample_layer
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.source import Source
from tsunami_core.io.table import Reading


@pytest.fixture
def sample_depth(buildings):
    """Sample depth files at `geometry`, by default that of `buildings`."""

    def sample_files(*paths, geometry=None, **reading_fields):
        file = InputFile(Source(*paths), Reading(**reading_fields))
        return sample_layer(file, "depth", geometry or make_geometry(buildings.geometry))

    return sample_files
