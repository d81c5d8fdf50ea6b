"""Reading and editing the zip archives of model and project files."""

import io
import json
import zipfile


def read_members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_contents(data):
    return json.loads(read_members(data)["contents.json"])


def replace_member(data, name, member_data):
    """A stream of the archive `data` in which the member `name` holds `member_data`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member in (read_members(data) | {name: member_data}).items():
            archive.writestr(*member)
    return buffer


def set_json_value(data, path, value):
    """A stream of the archive `data` with `value` at the key `path` of its contents.json."""
    contents = read_contents(data)
    parent = contents
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return replace_member(data, "contents.json", json.dumps(contents))
