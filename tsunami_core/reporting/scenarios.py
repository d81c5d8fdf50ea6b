"""Compare a project's scenarios, and describe their average annual loss."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _
from tsunami_core.i18n.number_format import format_money
from tsunami_core.impact.annual_loss import integrate_losses
from tsunami_core.impact.totals import Impact
from tsunami_core.schema.intensity import EXTENT
from tsunami_core.study import Study

_DAMAGE_TOLERANCE = 0.01  # a smaller relative decrease is within the noise of two hazard maps


@dataclass(frozen=True, eq=False)
class ScenarioComparison:
    """The impact of each scenario that is not empty."""

    names: list[str]
    impacts: list[Impact]
    return_periods: list[float | None]

    @classmethod
    def from_study(cls, study: Study) -> ScenarioComparison:
        """Raise an `InputError` if the model cannot use a scenario, or periods are out of order."""
        indices = study.list_hazard_scenarios()
        if len(indices) > 1 and study.model.intensity != EXTENT:
            # This model cannot predict from a flood outline, such as that of an inspected event.
            others = [i for i in indices if not study.get_scenario_features(i).has_only_extent]
            indices = others if len(others) > 1 else [study.with_hazard_scenario().project.scenario]
        scenarios = [study.project.scenarios[index] for index in indices]
        # Inspections update only the surveyed scenario, which would bias the comparison.
        if len(indices) > 1:
            study = study.without_inspections()
        comparison = cls(
            names=[scenario.title for scenario in scenarios],
            impacts=[_compute_impact(study, index) for index in indices],
            return_periods=[scenario.return_period_years for scenario in scenarios],
        )
        comparison._check_order()
        return comparison

    def _check_order(self) -> None:
        """Compare on the buildings that both maps assess, since their extents can differ."""
        dated = [
            (years, name, impact.prediction.exceedance.sum(axis=1))
            for years, name, impact in zip(
                self.return_periods, self.names, self.impacts, strict=True
            )
            if years
        ]
        for (years, name, damage), (rare_years, rare_name, rare_damage) in permutations(dated, 2):
            is_assessed = np.isfinite(damage + rare_damage)
            limit = (1 - _DAMAGE_TOLERANCE) * damage[is_assessed].sum()
            if rare_years > years and rare_damage[is_assessed].sum() < limit:
                raise InputError(
                    _(
                        "'{rare}' ({rare_years} years) does less damage than the more frequent "
                        "'{frequent}' ({years} years). Are their maps or return periods swapped? "
                        "Correct them, or remove the return period of a scenario that shows "
                        "another layout, such as a new seawall.",
                        rare=rare_name,
                        rare_years=round(rare_years),
                        frequent=name,
                        years=round(years),
                    ),
                    "return_period_years",
                    value=rare_years,
                )

    def get_losses(self, column: str = "cost") -> dict[float, float]:
        """A total by return period; empty if there are under two periods or one repeats."""
        pairs = [
            (years, impact.town[column])
            for years, impact in zip(self.return_periods, self.impacts, strict=True)
            if years and column in impact.town
        ]
        return dict(pairs) if len(dict(pairs)) == len(pairs) > 1 else {}

    def describe_annual_loss(self) -> list[str]:
        """The result, then its basis; empty if `get_losses` is."""
        if not (losses := self.get_losses()):
            return []
        annual_loss = integrate_losses(losses)
        values = {
            "low": self._format_money(annual_loss.lower_sum),
            "high": self._format_money(annual_loss.upper_sum),
        }
        if annual_loss.estimate is None:
            result = _(
                "Average annual loss: between {low} and {high}. The return periods are too far "
                "apart for one figure.",
                **values,
            )
            if annual_loss.next_return_period:
                years = round(annual_loss.next_return_period)
                result += " " + _("A {years}-year map would narrow it most.", years=years)
        else:
            result = _(
                "Average annual loss: about {loss}. The gaps between the return periods allow "
                "{low} to {high}.",
                loss=self._format_money(annual_loss.estimate),
                **values,
            )
        basis = _(
            "With each scenario's 80% range as well, it is {low} to {high}. It counts no loss from "
            "tsunamis more frequent than once in {first} years, and the {last}-year loss for all "
            "rarer ones.",
            low=self._format_money(integrate_losses(self.get_losses("cost_low")).lower_sum),
            high=self._format_money(integrate_losses(self.get_losses("cost_high")).upper_sum),
            first=round(min(losses)),
            last=round(max(losses)),
        )
        return [result, basis]

    def _format_money(self, amount: float) -> str:
        return f"{format_money(amount)} {self.impacts[0].currency}".strip()


def _compute_impact(study: Study, index: int) -> Impact:
    try:
        return study.impact(scenario=index)
    except InputError as error:
        if len(study.project.scenarios) == 1:
            raise
        name = study.project.scenarios[index].title
        message = _("The model cannot use scenario '{name}'. {cause}", name=name, cause=error)
        raise InputError(
            message, *error.remedies, value=error.value, choices=error.choices
        ) from error
