"""The path of the bundled data directory."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has the data inside the package; a checkout has it at the repository root.
_WHEEL_DATA = _PACKAGE_DIRECTORY / "data"
DATA = _WHEEL_DATA if _WHEEL_DATA.is_dir() else _PACKAGE_DIRECTORY.parent / "data"
