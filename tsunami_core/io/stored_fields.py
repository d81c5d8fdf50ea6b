"""Array fields and invariant checks for the dataclasses that are stored in archives."""

from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo


def _load_array(name: object, info: ValidationInfo) -> np.ndarray:
    return info.context.read_array(name)  # type: ignore[union-attr]


def _store_array(array: np.ndarray, info: SerializationInfo) -> str:
    return info.context.add_array(array)  # type: ignore[union-attr]


StoredArray = Annotated[np.ndarray, PlainValidator(_load_array), PlainSerializer(_store_array)]


def check_invariant(condition: object, message: str) -> None:
    """Raise `ValueError(message)` unless `condition` is true.

    Stored dataclasses call this on construction, since their fields may come from a corrupt file.
    """
    if not condition:
        raise ValueError(message)
