"""Update every catalog in `data/locale` from the source code: `make messages`."""

import ast
import io
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parent.parent
_GETTEXT_FUNCTIONS = ("_", "N_", "lazy_gettext")
_SOURCE_DIRECTORIES = ("pages", "tsunami_core", "tsunami_ui")


def _extract_file_messages(path: Path) -> list[str]:
    if path.suffix == ".html":
        entries = extract_from_file("jinja2.ext:babel_extract", path)
        return [str(message) for _line, message, _comments, _context in entries]
    if path.suffix != ".py":
        return []
    # Babel's Python extractor misses calls inside f-strings.
    first_arguments = [
        node.args[0]
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in _GETTEXT_FUNCTIONS
    ]
    first_arguments.sort(key=lambda node: node.lineno)
    return [str(node.value) for node in first_arguments if isinstance(node, ast.Constant)]


def extract_source_messages() -> dict[str, list[str]]:
    """Every translatable message, with the relative path of each of its occurrences."""
    paths = [ROOT / "app.py"]
    for directory in _SOURCE_DIRECTORIES:
        paths += sorted((ROOT / directory).rglob("*"))
    locations: dict[str, list[str]] = {}
    for path in paths:
        for message in _extract_file_messages(path):
            locations.setdefault(message, []).append(path.relative_to(ROOT).as_posix())
    return locations


def main() -> None:
    template = Catalog()
    for message, files in extract_source_messages().items():
        # Babel accepts None as a line number, although its annotation does not.
        template.add(message, locations=[(file, None) for file in dict.fromkeys(files)])  # type: ignore[misc]
    for path in sorted((ROOT / "data" / "locale").glob("*.po")):
        catalog = read_po(io.BytesIO(path.read_bytes()), locale=path.stem)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        for entry in catalog:
            entry.flags.clear()  # Babel flags "80% range" as a printf format
        with path.open("wb") as file:
            write_po(file, catalog, width=0, ignore_obsolete=True, include_lineno=False)
        untranslated_count = sum(not entry.string for entry in catalog)
        print(f"{path.name}: {len(catalog)} messages, {untranslated_count} to translate")


if __name__ == "__main__":
    main()
