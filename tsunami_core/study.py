"""The facade that pages, commands and notebooks share. It defines every cache key."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import Any, Concatenate

import numpy as np
import pandas as pd

from tsunami_core.building_tables import compute_debris_column
from tsunami_core.errors import InputError, check_choice
from tsunami_core.exposure.building_reader import read_buildings
from tsunami_core.exposure.damage_labels import DamageLabels
from tsunami_core.exposure.inventory import Inventory
from tsunami_core.exposure.period_columns import PeriodColumns, read_period_columns
from tsunami_core.features.scenario import ScenarioFeatures
from tsunami_core.features.site import SiteFeatures
from tsunami_core.hazard.sample import LayerSample
from tsunami_core.i18n.messages import Paragraph, _, current_language, format_list
from tsunami_core.impact.interventions import Intervention, InterventionResult, apply_intervention
from tsunami_core.impact.ranges import Uncertainty
from tsunami_core.impact.totals import Impact
from tsunami_core.io.frames import Paths, open_source
from tsunami_core.io.input_file import InputFile, read_table
from tsunami_core.io.source import TABLE_SUFFIXES, Source
from tsunami_core.io.table import Reading, Table
from tsunami_core.models import library
from tsunami_core.models.card import Recipe
from tsunami_core.models.curve_tables import parse_curve_table
from tsunami_core.models.model import Model
from tsunami_core.models.model_file import read_model
from tsunami_core.prediction.inspection_policy import map_observed_labels, predict_prior
from tsunami_core.prediction.result import Prediction, predict_damage
from tsunami_core.prediction.variants import select_variant
from tsunami_core.project import loading
from tsunami_core.project.column_scenarios import update_column_scenarios
from tsunami_core.project.settings import (
    SITE_LAYERS,
    InventoryInputs,
    Project,
    Scenario,
    SiteInputs,
)
from tsunami_core.recipes import make_recipe
from tsunami_core.runtime.cache import Cache
from tsunami_core.schema.intensity import (
    EXTENT_LAYER,
    FULL_EXTENT,
    INTENSITY_ROLES,
    SCENARIO_LAYERS,
)
from tsunami_core.schema.return_periods import HeadersByPeriod
from tsunami_core.schema.scales import ScaleMapping, match_states
from tsunami_core.training.data import TrainingData
lazy from tsunami_core.fragility.curves import Population
lazy from tsunami_core.impact import inspection_planning
lazy from tsunami_core.prediction.inspections import update_prediction
lazy from tsunami_core.training.cross_fitting import cross_fit_prior


class Dependency(Enum):
    """The part of a project that a cached result is computed from."""

    FILE = auto()  # only the arguments, which identify a file by its content
    INVENTORY = auto()
    SITE = auto()
    HAZARD = auto()  # the site and the layers of all scenarios
    SURVEY = auto()
    FEATURES = auto()  # the survey, the feature settings and the model that predicts debris
    PREDICTION = auto()  # for the selected model and scenario
    IMPACT = auto()
    PROJECT = auto()


def cache_result[**P, T](
    dependency: Dependency, localized: bool = False
) -> Callable[[Callable[Concatenate[Study, P], T]], Callable[Concatenate[Study, P], T]]:
    """Cache a function of a study in that study, by `dependency` and the arguments' reprs.

    Set `localized` if the result holds translated text.
    """

    def apply_decorator(
        function: Callable[Concatenate[Study, P], T],
    ) -> Callable[Concatenate[Study, P], T]:
        @wraps(function)
        def get_result(study: Study, /, *args: P.args, **kwargs: P.kwargs) -> T:
            task = partial(function, *args, **kwargs)  # type: ignore[arg-type]
            key = study.make_key(task, dependency), current_language.get() if localized else None
            return study.cache.get_or_compute(key, lambda: function(study, *args, **kwargs))

        return get_result

    return apply_decorator


@dataclass(frozen=True, eq=False)
class Study:
    """The results of a project, each computed on first use and cached under its inputs.

    Parameters
    ----------
    project
        The input files, models and settings. `open_study` builds one from files or data frames.
    cache
        Results to share with another study.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> study = open_study(DATA / "templates" / "buildings.csv")
    >>> study.groups("district")["buildings"].to_dict()
    {'East Beach': 6, 'West Harbour': 6}
    """

    project: Project = field(default_factory=Project)
    cache: Cache = field(default_factory=Cache)

    def changed(self, **changes: Any) -> Study:
        """A study with these fields of `Project` replaced, which shares this study's cache."""
        for name in changes:
            check_choice(name, [setting.name for setting in fields(Project)], "setting")
        return self.with_project(replace(self.project, **changes))

    def with_project(self, project: Project) -> Study:
        return Study(project, self.cache)

    def without_inspections(self) -> Study:
        return self.changed(use_inspections=False)

    def copy(self) -> Study:
        """A study that starts with the same cached results and does not share new ones."""
        return Study(self.project, self.cache.copy())

    def make_task_key(self, task: partial) -> str:
        """Identify the result of a background task on `survey`."""
        return self.make_key(task, Dependency.SURVEY)

    def make_key(self, task: partial, dependency: Dependency) -> str:
        """Identify the result of `task` by its function, its arguments and `dependency`."""
        name = f"{task.func.__module__}.{task.func.__qualname__}"
        if dependency not in self._input_reprs:
            self._input_reprs[dependency] = repr(self._get_inputs(dependency))
        return repr((name, task.args, task.keywords)) + self._input_reprs[dependency]

    @cached_property
    def _input_reprs(self) -> dict[Dependency, str]:
        """A page asks for dozens of keys, and the project is immutable."""
        return {}

    def _get_inputs(self, dependency: Dependency) -> object:
        project = self.project
        model = project.models[project.model : project.model + 1] or None
        # An inspection record replaces an earlier one only if its label is one of the states.
        has_records = project.buildings and project.buildings.inspections
        inventory = project.buildings, project.states if has_records else ()
        site = inventory, project.site
        hazards = [
            (s.layers, s.columns, s.blank_is_dry, s.is_all_flooded) for s in project.scenarios
        ]
        surveyed = None if project.surveyed_scenario is None else hazards[project.surveyed_scenario]
        survey = site, surveyed, project.states, project.regrouping
        # The other scenarios decide which has the intensity columns, and the model's variant.
        hazard = site, hazards, project.surveyed_scenario
        labels = project.states, self.mappings, project.use_inspections
        update = project.inspections if project.use_inspections else None
        prediction = hazard, project.scenario, model, project.assumptions, labels, update
        return {
            Dependency.FILE: None,
            Dependency.INVENTORY: inventory,
            Dependency.SITE: site,
            Dependency.HAZARD: hazard,
            Dependency.SURVEY: survey,
            Dependency.FEATURES: (survey, hazard, project.settings, model),
            Dependency.PREDICTION: prediction,
            Dependency.IMPACT: (
                prediction,
                project.depth_error,
                project.other_curves,
                project.costs,
            ),
            Dependency.PROJECT: project,
        }[dependency]

    def _with_selection(self, model: Model | None = None, scenario: int | None = None) -> Study:
        """A study in which `model` and `scenario` are the selected ones."""
        is_selected = (
            model is None
            or model is self.selected_model
            or (model in self.selected_model.variants and model is self.model)
        )
        study = self
        if not is_selected:
            inspections = replace(self.project.inspections, uses_model=True)
            study = self.changed(models=(model,), model=0, inspections=inspections)
        is_current = scenario is None or scenario == study.project.scenario
        return study if is_current else study.changed(scenario=scenario)

    # Inputs

    def read_table(self, file: InputFile, lines: bool = False) -> Table:
        """The parsed file, before its columns are given roles."""
        reading = loading.copy_interpretation(file.reading, Reading())
        table = self._parse_file(InputFile(file.source, reading), lines)
        return replace(table, reading=loading.copy_interpretation(table.reading, file.reading))

    @cache_result(Dependency.FILE)
    def _parse_file(self, file: InputFile, lines: bool) -> Table:
        return read_table(file, lines)

    @cache_result(Dependency.FILE)
    def read_inventory(self, file: InputFile) -> Inventory:
        return read_buildings(self.read_table(file), self.read_period_columns(file))

    @cache_result(Dependency.FILE)
    def read_period_columns(self, file: InputFile) -> PeriodColumns:
        return read_period_columns(self.read_table(file))

    def list_period_columns(self) -> list[PeriodColumns]:
        """The columns with a return period, for each buildings file and the footprints."""
        buildings = self.project.buildings
        files = (*buildings.files, buildings.footprints) if buildings else ()
        return [self.read_period_columns(file) for file in files if file]

    def get_period_headers(self) -> HeadersByPeriod:
        periods: HeadersByPeriod = {}
        for columns in self.list_period_columns():
            for item in columns.headers:
                periods.setdefault(item.years, {}).setdefault(item.role, item.header)
        # No model predicts from a velocity alone.
        return {years: roles for years, roles in periods.items() if roles.keys() != {"velocity"}}

    def with_column_scenarios(self, previous_periods: Collection[int] = ()) -> Study:
        """A study with one scenario for each return period in the buildings' columns.

        See `update_column_scenarios` for `previous_periods`.
        """
        periods = self.get_period_headers()
        plain_roles = INTENSITY_ROLES.keys() - {"velocity"}
        has_plain_columns = bool(periods and plain_roles & self.inventory.roles.keys())
        return self.with_project(
            update_column_scenarios(self.project, periods, has_plain_columns, previous_periods)
        )

    @property
    @cache_result(Dependency.INVENTORY)
    def inventory(self) -> Inventory:
        """The validated buildings, in the order of the file."""
        if self.project.buildings is None:
            raise InputError(_("No buildings are loaded."))
        return loading.load_inventory(self, self.project.buildings, self.project.states)

    @property
    @cache_result(Dependency.SITE)
    def site(self) -> SiteFeatures:
        return loading.load_site(self, self.project.site)

    def sample_layer(self, file: InputFile, quantity: str) -> LayerSample:
        needs_site = loading.is_water_level(file, quantity)
        dependency = Dependency.SITE if needs_site else Dependency.INVENTORY
        return cache_result(dependency)(loading.load_sample)(self, file, quantity)

    def get_scenario_features(
        self, scenario: int | None = None, as_surveyed: bool = False
    ) -> ScenarioFeatures:
        """See `build_scenario_features` for `as_surveyed`."""
        project = self._with_selection(scenario=scenario).project
        unnamed = replace(project.scenarios[project.scenario], name="", return_period_years=None)
        uses_columns = as_surveyed or project.scenario == loading.find_column_scenario(
            project, self.inventory
        )
        return cache_result(Dependency.SITE)(loading.load_scenario)(
            self, unnamed, as_surveyed, uses_columns
        )

    def list_hazard_scenarios(self) -> list[int]:
        """The indices of the scenarios that are not empty."""
        indices = range(len(self.project.scenarios))
        return [index for index in indices if self.get_scenario_features(index).intensities]

    def with_hazard_scenario(self) -> Study:
        """A study that selects the first scenario that is not empty, if the selected one is."""
        indices = self.list_hazard_scenarios()
        if not indices or self.project.scenario in indices:
            return self
        return self.changed(scenario=indices[0])

    def validate_inputs(self) -> None:
        """Read every input file now, and raise the first `InputError`."""
        if self.project.buildings:
            for index in range(len(self.project.scenarios)):
                self.get_scenario_features(index)

    def list_reading_notes(self, as_surveyed: bool = False) -> list[Paragraph]:
        """How the inputs were read, with one paragraph for each file."""
        hazard_notes = self.get_scenario_features(as_surveyed=as_surveyed).notes
        layers = filter(None, (*self.site.layers.values(), self.site.elevation))
        return [*self.inventory.notes, *(layer.notes for layer in layers), *hazard_notes]

    # Observed damage

    @property
    def has_survey(self) -> bool:
        values = self.inventory.values
        return "damage" in values and bool(values["damage"].notna().any())

    @property
    def labels(self) -> DamageLabels:
        """The damage column on its own scale."""
        return self._read_labels(self.project.states)

    @cache_result(Dependency.INVENTORY)
    def _read_labels(self, states: tuple[str, ...]) -> DamageLabels:
        return loading.load_damage_labels(self.inventory, states)

    @property
    def mappings(self) -> tuple[ScaleMapping, ...]:
        return (*self.project.mappings, *filter(None, [self.project.regrouping]))

    @property
    def survey_features(self) -> ScenarioFeatures:
        """The features in the scenario that caused the observed damage."""
        if self.project.surveyed_scenario is not None:
            return self.get_scenario_features(self.project.surveyed_scenario, as_surveyed=True)
        if not self.has_survey:
            return self.get_scenario_features(0, as_surveyed=True)
        if "depth" not in self.inventory.values:
            raise InputError(
                _(
                    "The survey has no depths, because it belongs to no scenario. Choose the one "
                    "that caused the damage under Damage scale on the Data page."
                ),
                "surveyed_scenario",
            )
        return cache_result(Dependency.SITE)(loading.load_scenario)(self, Scenario(), True, True)

    @property
    @cache_result(Dependency.SURVEY)
    def survey(self) -> TrainingData:
        """The features and observed damage, for `make_recipe` and `train`."""
        survey = TrainingData(self.survey_features, self.labels)
        regrouping = self.project.regrouping
        return (
            survey.map_scale(regrouping)
            if regrouping and regrouping.source == survey.scale
            else survey
        )

    def get_recipe(self, kind: str) -> Recipe:
        """The recipe of `kind` with the project's features, feature settings and seed."""
        return self._make_recipe(
            kind, self.project.features, self.project.settings, self.project.seed
        )

    @cache_result(Dependency.SURVEY)
    def _make_recipe(self, *arguments: Any) -> Recipe:
        return make_recipe(self.survey, *arguments)

    def get_survey_feature(self, name: str) -> pd.Series:
        """One feature in the surveyed scenario. NDIArea is predicted by the selected model."""
        if name == "NDIArea":
            return pd.Series(self.debris_feature, index=range(len(self.inventory)), dtype=float)
        return self.survey_features.get_feature(name, self.project.settings)

    @property
    @cache_result(Dependency.FEATURES)
    def debris_feature(self) -> np.ndarray | None:
        settings = self.project.settings
        labels = self.survey.labels if settings.debris == "observed" and self.has_survey else None
        return compute_debris_column(self.survey_features, settings, self.model, labels)

    @property
    def _is_surveyed_scenario(self) -> bool:
        return self.project.scenario == self.project.surveyed_scenario

    def get_observed_labels(self, model: Model) -> DamageLabels | None:
        """The observed damage on the model's scale, if there is any for the selected scenario."""
        if not (self.has_survey and self._is_surveyed_scenario):
            return None
        try:
            labels = self.labels
        except InputError:
            return None  # The order of the states is unresolved, and only training requires it.
        return map_observed_labels(labels, model, self.get_scenario_features(), self.mappings)

    # Results

    @property
    def model(self) -> Model:
        """`selected_model`, or its variant for the features that every scenario has."""
        model = self.selected_model
        return self._select_variant(model) if model.variants and self.project.buildings else model

    @cache_result(Dependency.HAZARD)
    def _select_variant(self, model: Model) -> Model:
        return select_variant(model, *map(self.get_scenario_features, self.list_hazard_scenarios()))

    @property
    def can_update_model(self) -> bool:
        """Whether the model predicts these buildings on a scale that matches the inspections'."""
        try:
            features, assumptions = self.get_scenario_features(), self.project.assumptions
            predict_prior(self.model, features, assumptions, self.labels, self.mappings)[
                0
            ].check_coverage()
        except InputError:
            return False
        return True

    @property
    def uses_model(self) -> bool:
        """False if the selected scenario is estimated from inspections alone."""
        is_updated = self.project.use_inspections and self._is_surveyed_scenario
        return self.project.inspections.uses_model or not is_updated

    @property
    def selected_model(self) -> Model:
        """The project's model; Suppasri 2013 if it has none."""
        models = self.project.models
        return (
            models[self.project.model]
            if models
            else library.load_curve_set(library.DEFAULT_CURVE_SET)
        )

    def prediction(self, model: Model | None = None, scenario: int | None = None) -> Prediction:
        """Each building's status and damage probabilities.

        Parameters
        ----------
        model
            By default `Study.model`.
        scenario
            An index into `Project.scenarios`. By default the selected scenario.
        """
        prediction = self._with_selection(model, scenario)._predict_damage()
        prediction.check_coverage()
        return prediction

    def can_predict(self, model: Model) -> bool:
        try:
            self.prediction(model)
        except InputError:
            return False
        return True

    @cache_result(Dependency.PREDICTION)
    def _predict_damage(self) -> Prediction:
        model, features, assumptions = (
            self.model,
            self.get_scenario_features(),
            self.project.assumptions,
        )
        if self.project.use_inspections and self._is_surveyed_scenario:
            settings = self.project.inspections
            prior, labels = predict_prior(
                model if settings.uses_model else None,
                features,
                assumptions,
                self.labels,
                self.mappings,
            )
            return update_prediction(
                cross_fit_prior(prior, labels), labels.codes, settings.is_targeted
            )
        observed = self.get_observed_labels(model) if model.debris else None
        return predict_damage(model, features, assumptions, observed)

    def impact(self, model: Model | None = None, scenario: int | None = None) -> Impact:
        """Totals with 80% ranges. The parameters are those of `prediction`."""
        return self._with_selection(model, scenario)._compute_selected_impact()

    @cache_result(Dependency.IMPACT)
    def _compute_selected_impact(self) -> Impact:
        project = self.project
        uncertainty = self._compute_uncertainty(project.depth_error, project.other_curves)
        return Impact(uncertainty, project.costs, self.site)

    @cache_result(Dependency.PREDICTION)
    def _compute_uncertainty(self, *_range_settings: object) -> Uncertainty:
        """Cached apart from the costs, since it holds most of an impact's memory."""
        return self.compute_impact(self.prediction()).uncertainty

    def compute_impact(self, prediction: Prediction) -> Impact:
        """The impact of any prediction under the project's cost and range settings."""
        comparable = self.find_comparable_curves(prediction, self.project.other_curves)
        others = tuple(
            (predict_damage(other, prediction.scenario_features, prediction.assumptions), states)
            for other, states in comparable.values()
        )
        return Impact(
            Uncertainty(prediction, self.project.depth_error, others), self.project.costs, self.site
        )

    def find_comparable_curves(
        self, prediction: Prediction, names: Collection[str] | None = None
    ) -> dict[str, tuple[Model, dict[int, int]]]:
        """Other library sets that have their intensity and share a state with `prediction`.

        If `names` is given, no other set is parsed.
        """
        for name in names or ():
            check_choice(name, library.list_curve_sets(), "model")
        return {
            name: (other, states)
            for name in library.list_curve_sets()
            if (names is None or name in names)
            and (other := library.load_curve_set(name)).name != prediction.model.name
            and prediction.scenario_features.has_feature(other.intensity)
            and (states := match_states(prediction.scale, other.scale, self.mappings))
        }

    def groups(
        self, role: str, model: Model | None = None, scenario: int | None = None
    ) -> pd.DataFrame:
        """Totals by "district", "zone", "structure" or "use"; see `Impact.aggregate_by`."""
        return self._with_selection(model, scenario)._aggregate_impact(role)

    @cache_result(Dependency.IMPACT)
    def _aggregate_impact(self, role: str) -> pd.DataFrame:
        return self.impact().aggregate_by(role)

    @cache_result(Dependency.PREDICTION)
    def rank_inspections(self, count: int, state: int | None = None) -> np.ndarray:
        """The rows of the `count` buildings to inspect next, best first.

        They narrow the districts' totals at `state` or worse most; by default the headline state.
        """
        return inspection_planning.select_next_inspections(self.prediction(), count, state)

    def rank_facilities(self, state: int) -> pd.DataFrame:
        return self._rank_facilities(state, self.project.critical_uses)

    @cache_result(Dependency.PREDICTION)
    def _rank_facilities(self, state: int, uses: tuple[str, ...] | None) -> pd.DataFrame:
        return self.impact().rank_facilities(state, uses)

    def evaluate_intervention(self) -> tuple[InterventionResult, Impact, Impact | None]:
        """Apply `Project.change`. Returns the impacts before and after, without inspections."""
        return self.without_inspections()._apply_intervention(self.project.change)

    @cache_result(Dependency.IMPACT)
    def _apply_intervention(
        self, intervention: Intervention
    ) -> tuple[InterventionResult, Impact, Impact | None]:
        result = apply_intervention(self.prediction(), intervention)
        return result, self.impact(), self.compute_impact(result.after) if result.after else None

    def get_population(self, model: Model, groups: Mapping[str, Sequence[str]]) -> Population:
        """The flooded buildings in `groups`, binned for fragility curves."""
        return (
            self.without_inspections()
            ._with_selection(model)
            ._bin_population(groups, self.project.seed)
        )

    @cache_result(Dependency.PREDICTION)
    def _bin_population(self, groups: Mapping[str, Sequence[str]], seed: int) -> Population:
        return Population.of(self.prediction(), self.site.match_groups(groups), seed)


def open_study(
    buildings: Paths | pd.DataFrame,
    reading: Reading | None = None,
    *,
    readings: Mapping[str, Reading] | None = None,
    **layers: Paths | pd.DataFrame,
) -> Study:
    """Create a study from files or data frames.

    Columns such as `depth_100yr` give one scenario for each return period. An `InputError` in a
    file is raised when a result first needs the file.

    Parameters
    ----------
    buildings
        A path, a DataFrame or a GeoDataFrame, with one row for each building.
    reading
        Overrides of how `buildings` is read.
    readings
        The same for any of `layers`, by name.
    **layers
        A path, a list of paths (tiles) or a data frame for each of `depth`, `velocity`, `flux`,
        `elevation`, `coastline`, `waterline`, `seawalls`, `districts`, `streets`, `aerial` and
        `footprints`.
        `extent` is a flood outline, or "all" if every building was in the affected area.

    Examples
    --------
    >>> buildings = pd.DataFrame({"depth_m": [0.0, 2.0, None], "structure": "wood"})
    >>> open_study(buildings).prediction().counts  # wet, dry, unknown, outside
    [1, 1, 1, 0]
    """
    readings = readings or {}
    for name in layers:
        check_choice(name, (*SCENARIO_LAYERS, *SITE_LAYERS, "footprints"), "layers")
    for name in readings:
        check_choice(name, layers, "readings")
    extent = layers.get(EXTENT_LAYER)
    if is_all_flooded := isinstance(extent, str) and extent == FULL_EXTENT:
        del layers[EXTENT_LAYER]
    files = {
        name: InputFile(open_source(source, name), readings.get(name, Reading()))
        for name, source in layers.items()
    }
    buildings_file = InputFile(open_source(buildings, "buildings"), reading or Reading())
    inventory = InventoryInputs((buildings_file,), files.pop("footprints", None))
    hazard = {name: files.pop(name) for name in SCENARIO_LAYERS if name in files}
    scenario = Scenario(layers=hazard, is_all_flooded=is_all_flooded)
    study = Study(Project(inventory, SiteInputs(files), (scenario,)))
    with suppress(InputError):
        return study.with_column_scenarios()
    return study


def open_model(name: Path | str) -> Model:
    """Load a model.

    Parameters
    ----------
    name
        The name of a published curve set, or the path of a `.tdmodel` file or a curve table.

    Examples
    --------
    >>> open_model("koshimura-2009").scale.states
    ('still standing', 'collapsed or washed away')
    """
    if str(name).casefold() in library.list_curve_sets():
        return library.load_curve_set(str(name).casefold())
    path = Path(name)
    if not path.is_file():
        raise InputError(
            _(
                "'{name}' is neither a file nor in the library, which has: {all}.",
                name=name,
                all=format_list(library.list_curve_sets()),
            ),
            "model",
            value=name,
            choices=list(library.list_curve_sets()),
        )
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return read_model(path)
    table = read_table(InputFile(Source(path)))
    return parse_curve_table(table.frame, table.reading.decimal)
