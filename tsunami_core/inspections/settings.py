"""The user's choices about an update from inspections."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InspectionSettings:
    """How inspections are used when `Project.use_inspections` is true.

    Parameters
    ----------
    uses_model
        Start from the selected model's prediction. Otherwise the inspections alone decide.
    is_targeted
        Whether teams went to reported damage first, which makes the totals upper bounds. None
        means that it was not stated, and is taken as false.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> study = open_study(DATA / "templates" / "survey.csv")
    >>> settings = InspectionSettings(uses_model=False)
    >>> study.changed(use_inspections=True, inspections=settings).prediction().model.title
    'Inspections alone'
    """

    uses_model: bool = True
    is_targeted: bool | None = None
