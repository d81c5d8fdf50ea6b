"""The `.tdmodel` file: a versioned archive of JSON and arrays, with no pickled objects."""

from pathlib import Path
from typing import IO

from tsunami_core.io.archive import read_archive, write_archive
from tsunami_core.models.model import Model

MODEL_SUFFIX = ".tdmodel"
_FORMAT = "tsunami-damage-model"
_VERSION = 2  # version 1 lacks some fields, whose defaults keep its results


def model_bytes(model: Model) -> bytes:
    """Serialize a model as the content of a `.tdmodel` file.

    Parameters
    ----------
    model
        A published or fitted model. Its recipe, provenance and scores are included.

    Examples
    --------
    >>> from tsunami_core import open_model
    >>> content = model_bytes(open_model("koshimura-2009"))
    >>> content[:2]  # a zip archive
    b'PK'
    """
    return write_archive(_FORMAT, _VERSION, model)


def read_model(file: Path | IO[bytes], name: str | None = None) -> Model:
    """Read a `.tdmodel` file. No code in the file is executed.

    Parameters
    ----------
    file
        A path or a seekable binary stream.
    name
        The file's name in error messages. By default the last component of the path.

    Raises
    ------
    InputError
        If the file is not a model file, is corrupt or has a newer format version.

    Examples
    --------
    >>> from io import BytesIO
    >>> from tsunami_core import open_model
    >>> content = model_bytes(open_model("koshimura-2009"))
    >>> read_model(BytesIO(content)).scale.states
    ('still standing', 'collapsed or washed away')
    """
    return read_archive(file, name or Path(str(file)).name, _FORMAT, _VERSION, Model)
