"""A digest of a stored dataclass that is the same after it is saved and read again."""

import json
from functools import cache
from hashlib import sha256

import numpy as np
lazy from pydantic import TypeAdapter


class _DigestContext:
    """Replaces `Archive` as the serialization context, to hash each array instead of storing it."""

    def add_array(self, array: np.ndarray) -> str:
        return f"{array.dtype.str}{array.shape}{sha256(np.ascontiguousarray(array)).hexdigest()}"


@cache
def _get_adapter(content_type: type) -> TypeAdapter:
    return TypeAdapter(content_type)


def compute_content_digest(content: object) -> str:
    content_type: type = type(content)
    data = _get_adapter(content_type).dump_python(content, mode="json", context=_DigestContext())
    # Reading converts an int in a float field to a float.
    normalized = json.loads(json.dumps(data), parse_int=float)
    return sha256(json.dumps(normalized).encode()).hexdigest()
