"""The immutable record of the user's input files, models and settings."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Literal

from tsunami_core.errors import InputError, check_choice
from tsunami_core.features.feature import FeatureSettings
from tsunami_core.i18n.messages import _
from tsunami_core.impact.costs import Costs
from tsunami_core.impact.interventions import Intervention
from tsunami_core.inspections.settings import InspectionSettings
from tsunami_core.io.input_file import InputFile
from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.models.model import Model
from tsunami_core.prediction.assumptions import Assumptions
from tsunami_core.project.view_settings import ViewSettings
from tsunami_core.schema.intensity import SCENARIO_LAYERS
from tsunami_core.schema.return_periods import PeriodHeader, parse_period_header
from tsunami_core.schema.scales import ScaleMapping

SITE_LAYERS = ("coastline", "waterline", "seawalls", "districts", "elevation", "streets", "aerial")
_MAX_MODELS = 12


@dataclass(frozen=True)
class InventoryInputs:
    files: tuple[InputFile, ...]  # concatenated; each of several files becomes a zone
    footprints: InputFile | None = None  # joined to the rows of `files`
    join_by: Literal["location", "id"] = "location"
    smallest_m2: float = 0.0  # buildings with a smaller footprint area are excluded
    left_out: dict[str, tuple[str, ...]] = field(default_factory=dict)  # excluded values by column
    inspections: tuple[InputFile, ...] = ()  # oldest first; they update the damage column

    def __post_init__(self) -> None:
        check_invariant(self.files, "files is empty, but at least one buildings file is required")
        check_choice(self.join_by, ("location", "id"), "join_by")


@dataclass(frozen=True)
class SiteInputs:
    files: dict[str, InputFile] = field(default_factory=dict)  # by name in `SITE_LAYERS`
    coast_type: str | None = None

    def __post_init__(self) -> None:
        check_invariant(
            set(self.files) <= set(SITE_LAYERS),
            f"files has keys {list(self.files)}, but only {list(SITE_LAYERS)} are valid",
        )


@dataclass(frozen=True)
class Scenario:
    """The hazard layers of one tsunami. Without a depth layer, depths come from the inventory."""

    name: str = ""
    layers: dict[str, InputFile] = field(default_factory=dict)  # by name in `SCENARIO_LAYERS`
    blank_is_dry: bool = False
    return_period_years: float | None = None
    # The headers of the buildings' columns for one return period, by name in `HAZARD_LAYERS`.
    columns: dict[str, str] = field(default_factory=dict)
    is_all_flooded: bool = False  # every building is flooded, unless `layers` has an outline
    # Assigned by `Project`; 0 until then. It is not in the repr, and so not in cache keys.
    id: int = field(default=0, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_invariant(
            set(self.layers) <= set(SCENARIO_LAYERS),
            f"layers has keys {list(self.layers)}, but only {list(SCENARIO_LAYERS)} are valid",
        )
        check_invariant(
            [item.role for item in self._parse_columns()] == list(self.columns),
            f"columns is {self.columns}, but each header must name its role and a return period",
        )
        if self.return_period_years is not None and not 1 <= self.return_period_years < 1e9:
            raise InputError(_("A return period must be at least one year."))

    def _parse_columns(self) -> list[PeriodHeader]:
        return list(filter(None, map(parse_period_header, self.columns.values())))

    @property
    def has_layers(self) -> bool:
        """Whether it has a file, or `is_all_flooded` in place of an outline."""
        return bool(self.layers) or self.is_all_flooded

    @property
    def column_period(self) -> int | None:
        """The return period in the headers of `columns`. The user can edit the scenario's own."""
        return next((item.years for item in self._parse_columns()), None)

    @property
    def active_columns(self) -> list[PeriodHeader]:
        """The columns that no layer replaces. A depth map is another event, and replaces all."""
        if "depth" in self.layers and "depth" in self.columns:
            return []
        return [item for item in self._parse_columns() if item.role not in self.layers]

    @property
    def title(self) -> str:
        if self.return_period_years and not self.name:
            return _("{years}-year tsunami", years=round(self.return_period_years))
        file_stems = [Path(file.source.name).stem for file in self.layers.values()]
        names = [*file_stems, *self.columns.values()]
        if self.is_all_flooded:
            names.append(_("Every building in the affected area"))
        return self.name or next(iter(names), _("Depths in the buildings file"))


@dataclass(frozen=True)
class Project:
    """The input files, models and settings from which a `Study` computes its results.

    A project is immutable. `Study.changed` takes any of these parameters as keywords.

    Parameters
    ----------
    buildings
        The buildings files, the footprints to join to them and the row filters.
    site
        The layers that all scenarios share, such as the coastline, and the coast type.
    scenarios
        The hazard layers of each tsunami. There is at least one scenario.
    scenario
        The index in `scenarios` of the scenario to predict.
    surveyed_scenario
        The index in `scenarios` of the scenario that caused the observed damage. None if no
        scenario did: training then needs a depth column.
    states
        The labels of the damage column, from least to most severe. If empty, the order is inferred.
    regrouping
        A mapping that merges the survey's damage states before training.
    features
        The features for `Study.get_recipe`: the name of a feature set, or feature symbols, column
        roles and headers. None selects the default of the model kind.
    settings
        The settings of the computed features. A fitted model keeps those of its recipe.
    models
        The available models. If empty, the curves of Suppasri et al. 2013 are used.
    model
        The index in `models` of the model to predict with.
    mappings
        Mappings between damage scales, for comparing a model with a survey or another model.
    assumptions
        The structure mixes and the fallback class for buildings that a model does not cover, and
        the rule that assigns one state to each building.
    use_inspections
        Treat the damage column as inspections: in `surveyed_scenario`, inspected buildings take
        their observed state and update the predictions for the others.
    depth_error
        The standard deviation of ln depth, from 0 to 1, for the 80% ranges. All buildings share
        this error.
    other_curves
        The names of published curve sets whose disagreement with the model widens the ranges.
    costs
        The currency label, the cost per m² of floor area and the loss ratios.
    critical_uses
        The values of the use column that `Study.rank_facilities` lists. None detects them by name.
    change
        The intervention that `Study.evaluate_intervention` applies.
    seed
        The seed for training, cross-validation and the sampling of buildings for fragility curves,
        from 0 to 2**32 - 1. `assumptions` has a separate seed.
    title
        The title of the briefing.
    view
        The counted damage state, the map's colouring and layers, and the typed curves.
    inspections
        Whether an update starts from the model, and how the inspected buildings were chosen.
    next_scenario_id
        The id that the next new scenario gets. It only increases, so that no id is reused.

    Examples
    --------
    >>> from tsunami_core import DATA, open_model, open_study
    >>> study = open_study(DATA / "templates" / "buildings.csv")
    >>> study = study.changed(models=(open_model("koshimura-2009"),), depth_error=0.1)
    >>> study.project.depth_error, study.model.scale.states
    (0.1, ('still standing', 'collapsed or washed away'))
    """

    buildings: InventoryInputs | None = None
    site: SiteInputs = field(default_factory=SiteInputs)
    scenarios: tuple[Scenario, ...] = (Scenario(),)
    scenario: int = 0
    surveyed_scenario: int | None = 0
    states: tuple[str, ...] = ()
    regrouping: ScaleMapping | None = None
    features: str | tuple[str, ...] | None = None
    settings: FeatureSettings = field(default_factory=FeatureSettings)
    models: tuple[Model, ...] = ()
    model: int = 0
    mappings: tuple[ScaleMapping, ...] = ()
    assumptions: Assumptions = field(default_factory=Assumptions)
    use_inspections: bool = False
    depth_error: float = 0.3
    other_curves: tuple[str, ...] = ()
    costs: Costs = field(default_factory=Costs)
    critical_uses: tuple[str, ...] | None = None
    change: Intervention = field(default_factory=Intervention)
    seed: int = 0
    title: str = ""
    view: ViewSettings = field(default_factory=ViewSettings)
    inspections: InspectionSettings = field(default_factory=InspectionSettings)
    next_scenario_id: int = field(default=1, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_index("scenario", self.scenario, len(self.scenarios))
        if self.surveyed_scenario is not None:
            _check_index("surveyed_scenario", self.surveyed_scenario, len(self.scenarios))
        _check_index("model", self.model, max(len(self.models), 1))
        _check_index("seed", self.seed, 2**32)
        self._assign_scenario_ids()

    def _assign_scenario_ids(self) -> None:
        next_id = max(self.next_scenario_id, 1, *(scenario.id + 1 for scenario in self.scenarios))
        scenarios_by_id: dict[int, Scenario] = {}
        for scenario in self.scenarios:
            if scenario.id and scenario.id not in scenarios_by_id:
                scenarios_by_id[scenario.id] = scenario
            else:
                scenarios_by_id[next_id] = replace(scenario, id=next_id)
                next_id += 1
        object.__setattr__(self, "scenarios", tuple(scenarios_by_id.values()))
        object.__setattr__(self, "next_scenario_id", next_id)

    def get_scenario_index(self, scenario_id: int) -> int:
        for index, scenario in enumerate(self.scenarios):
            if scenario.id == scenario_id:
                return index
        raise InputError(_("That scenario is no longer in the project."), value=scenario_id)

    def has_model(self, model_id: str) -> bool:
        return any(model.id == model_id for model in self.models)

    def get_model_index(self, model_id: str) -> int:
        if not self.has_model(model_id):
            raise InputError(_("That model is no longer in the project."), value=model_id)
        return [model.id for model in self.models].index(model_id)

    def check_model_capacity(self) -> None:
        """Raise an `InputError` if no model can be added."""
        if len(self.models) >= _MAX_MODELS:
            raise InputError(
                _("A project holds at most {count} models. Remove one first.", count=_MAX_MODELS)
            )

    def with_model(self, model: Model, check_capacity: bool = True) -> Project:
        """A copy in which `model` is selected, and appended to `models` if its content is new."""
        if self.has_model(model.id):
            return replace(self, model=self.get_model_index(model.id))
        if check_capacity:
            self.check_model_capacity()
        return replace(self, models=(*self.models, model), model=len(self.models))

    def without_model(self, index: int) -> Project:
        models = self.models[:index] + self.models[index + 1 :]
        return replace(self, models=models, model=_shift_selection(self.model, index))

    def with_scenario(self, index: int, scenario: Scenario | None) -> Project:
        """A copy with `scenarios[index]` replaced, appended (at the length) or removed (None)."""
        before, after = self.scenarios[:index], self.scenarios[index + 1 :]
        if scenario is not None:
            return replace(self, scenarios=(*before, scenario, *after))
        if not before + after:
            return replace(self, scenarios=(Scenario(),), scenario=0, surveyed_scenario=0)
        surveyed = self.surveyed_scenario
        return replace(
            self,
            scenarios=before + after,
            scenario=_shift_selection(self.scenario, index),
            surveyed_scenario=(
                None if surveyed is None or surveyed == index else _shift_selection(surveyed, index)
            ),
        )


def _shift_selection(selected_index: int, removed_index: int) -> int:
    """The selected index after a removal. Removing the selected item selects the previous one."""
    return max(selected_index - 1, 0) if removed_index <= selected_index else selected_index


def _check_index(parameter: str, index: int, count: int) -> None:
    if not (isinstance(index, Integral) and 0 <= index < count):
        raise InputError(
            _(
                "{parameter} must be an integer from 0 to {last}, not {value}.",
                parameter=parameter,
                last=count - 1,
                value=repr(index),
            ),
            parameter,
            value=index,
        )
