"""Directories of the checkout that tests read."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
STORED_DIRECTORY = ROOT / "tests" / "stored"
TEMPLATE_DIRECTORY = ROOT / "data" / "templates"
