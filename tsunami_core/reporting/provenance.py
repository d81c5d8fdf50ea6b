"""The record of what a briefing was computed from: the version, the model and the input files."""

from hashlib import sha256

import pandas as pd

from tsunami_core import __version__
from tsunami_core.i18n.messages import _
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import model_bytes
from tsunami_core.project.input_files import get_sources
from tsunami_core.project.slots import SLOT_LABELS
from tsunami_core.reporting.exposure import is_exposure_only
from tsunami_core.reporting.tables import ResultColumn, ResultTable
from tsunami_core.schema.intensity import SCENARIO_LAYERS
from tsunami_core.study import Dependency, Study, cache_result

PROGRAM_VERSION = f"Tsunami Damage Explorer {__version__}"


def build_provenance_table(study: Study) -> ResultTable:
    """One row for the program, the model and each file, including a shapefile's parts."""
    project = study.project
    model = study.selected_model if study.uses_model else study.prediction().model
    records = [(_("Program"), PROGRAM_VERSION, "")]
    if not is_exposure_only(study):
        checksum = _compute_model_checksum(study, model) if model.recipe else ""
        records.append((_("Model"), model.title, checksum))
    for slot, source in get_sources(project).items():
        label = _(SLOT_LABELS[slot.kind])
        if slot.kind in SCENARIO_LAYERS and len(project.scenarios) > 1:
            label += f" ({project.scenarios[project.get_scenario_index(slot.scenario_id)].title})"
        records += [(label, path.name, checksum) for path, checksum in source.checksums.items()]
    columns = zip((_("Input"), _("Name"), "SHA-256"), zip(*records, strict=True), strict=True)
    return ResultTable([ResultColumn(title, pd.Series(values)) for title, values in columns])


@cache_result(Dependency.FILE)
def _compute_model_checksum(_study: Study, model: Model) -> str:
    """The SHA-256 of the `.tdmodel` file that this version writes for `model`."""
    return sha256(model_bytes(model)).hexdigest()
