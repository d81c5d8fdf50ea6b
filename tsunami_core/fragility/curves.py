"""Fragility curves of any model, as in Scorzini et al. 2024.

The paper draws 20 buildings in each depth bin, counts those at or above each state, and repeats
100 times. That count is binomial, so one estimate of each bin's probability gives the same band.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import bdtr

from tsunami_core.errors import InputError, check_choice
from tsunami_core.fragility.fixed_values import resolve_fixed_values
from tsunami_core.i18n.messages import _
from tsunami_core.models.encoding import get_category_indices
from tsunami_core.models.model import Model
from tsunami_core.prediction.model_frame import (
    FixedValues,
    override_features,
    predict_with_assumptions,
)
from tsunami_core.prediction.result import Prediction
from tsunami_core.runtime.cache import Cache
from tsunami_core.schema.intensity import EXTENT
from tsunami_core.schema.scales import to_exceedance

Counting = Literal["probabilities", "classes"]
BIN_COUNT = 20
GROUP_SIZE = 20
MAX_SAMPLE_PER_BIN = 200
MIN_SUPPORT = 10  # a bin with fewer similar buildings is drawn faded
_MAX_CACHED_CURVES = 600  # every position of several sliders, at about 4 kB each


@dataclass(frozen=True, eq=False)
class FragilityCurves:
    """Exceedance curves with an 80% band, from `fragility_curves`.

    Attributes
    ----------
    x
        The intensity of each bin: its mean, or its midpoint if `counting` was "classes". For a
        model without depths it is the distance to the coast, and the curves can decrease.
    low, middle, high
        The 10th percentile, the central estimate and the 90th percentile, with shape
        (bins, states - 1). Column k - 1 holds P(state ≥ k). The curves never decrease or cross.
    support
        The number of buildings in each bin whose features are close to `fixed`.
    fixed
        The values that were held fixed, by feature symbol.
    mean_x
        The mean intensity of each bin. With a long tail, the last midpoint is far above it.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> population = Population.of(open_study(DATA / "templates" / "survey.csv").prediction())
    >>> curves = fragility_curves(population, {"structure": "wood"})
    >>> curves.fixed, bool((curves.low <= curves.high).all())
    ({'BS': 'wood'}, True)
    """

    x: np.ndarray
    low: np.ndarray
    middle: np.ndarray
    high: np.ndarray
    support: np.ndarray
    fixed: dict[str, float | str] = field(default_factory=dict)
    mean_x: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Population:
    """The flooded buildings that `fragility_curves` averages over. Create it with `Population.of`.

    Attributes
    ----------
    prediction
        The source of the model, the features and the assumptions.
    rows
        The inventory row of each building.
    bins
        The intensity bin of each of `rows`. There are up to 20 bins of about equal count.
    x
        The midpoint of each bin's intensities.
    sample_indices
        The indices into `rows` of the buildings that the model is evaluated on.

    Examples
    --------
    >>> from tsunami_core import open_study
    >>> study = open_study(pd.DataFrame({"depth_m": [0.0, 1.0, 1.0, 4.0]}))
    >>> population = Population.of(study.prediction())
    >>> population.rows.tolist(), population.bins.tolist(), population.x.tolist()
    ([1, 2, 3], [0, 0, 1], [1.0, 4.0])
    """

    prediction: Prediction
    rows: np.ndarray
    bins: np.ndarray
    x: np.ndarray
    sample_indices: np.ndarray
    _curves: Cache = field(
        default_factory=partial(Cache, _MAX_CACHED_CURVES), init=False, repr=False
    )

    @classmethod
    def of(
        cls, prediction: Prediction, where: np.ndarray | None = None, seed: int = 0
    ) -> Population:
        """Bin the flooded buildings by intensity, and sample up to 200 from each bin.

        Parameters
        ----------
        prediction
            From `Study.prediction`.
        where
            A boolean mask over all buildings. By default every flooded building is included.
        seed
            The seed of the sample.

        Examples
        --------
        >>> from tsunami_core import open_study
        >>> buildings = pd.DataFrame({"depth_m": [1.0, 2.0, 3.0], "floors": [1, 2, 2]})
        >>> has_two_floors = (buildings["floors"] == 2).to_numpy()
        >>> Population.of(open_study(buildings).prediction(), has_two_floors).rows.tolist()
        [1, 2]
        """
        rows = prediction.wet_rows
        if len(rows) == 0:
            raise InputError(_describe_empty_population(prediction))
        if where is not None:
            rows = rows[where[rows]]
        axis_values = _get_axis_values(prediction)
        rows = rows[np.isfinite(axis_values[rows])]
        if len(rows) == 0:
            raise InputError(
                _("No flooded building is left to draw curves from. Loosen the filter.")
            )
        bins, bin_centers = _bin_by_percentile(axis_values[rows])
        permutation = np.random.default_rng(seed).permutation(len(rows))
        bin_samples = [
            permutation[bins[permutation] == index][:MAX_SAMPLE_PER_BIN]
            for index in range(len(bin_centers))
        ]
        return cls(
            prediction, rows, bins, x=bin_centers, sample_indices=np.concatenate(bin_samples)
        )

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.prediction.frame.iloc[self.rows]

    @cached_property
    def sample(self) -> pd.DataFrame:
        return self.frame.iloc[self.sample_indices]

    @cached_property
    def mean_x(self) -> np.ndarray:
        values = _get_axis_values(self.prediction)[self.rows[self.sample_indices], None]
        return self._compute_bin_means(values, self.bins[self.sample_indices])[:, 0]

    def get_bin_positions(self, counting: Counting) -> np.ndarray:
        """The x value of each bin: the midpoint for "classes", as published, else the mean.

        An end bin's midpoint can be a meter from its mean, which would bias the curve.
        """
        return self.x if counting == "classes" else self.mean_x

    def get_curves(
        self, fixed: FixedValues, counting: Counting = "probabilities", refits: Sequence[Model] = ()
    ) -> FragilityCurves:
        """`fragility_curves`, memoized so that moving one slider recomputes one curve."""
        compute = partial(fragility_curves, self, fixed, counting, refits)
        return self._curves.get_or_compute((fixed, counting, refits), compute)

    def with_prediction(self, prediction: Prediction) -> Population:
        """A copy with the same rows, bins and sample, for another model's `prediction`."""
        return replace(self, prediction=prediction)

    def predict_bin_exceedance(
        self, fixed: FixedValues, counting: Counting, model: Model | None = None
    ) -> np.ndarray:
        """The mean exceedance, shape (bins, thresholds), with `fixed` applied to the sample."""
        model = model or self.prediction.model
        sample = override_features(self.sample, fixed, model.settings)
        probabilities = predict_with_assumptions(model, sample, self.prediction.assumptions)[0]
        is_predicted = ~np.isnan(probabilities[:, 0])
        if counting == "classes":
            probabilities = np.eye(probabilities.shape[1])[probabilities.argmax(axis=1)]
        bins = self.bins[self.sample_indices][is_predicted]
        return self._compute_bin_means(to_exceedance(probabilities[is_predicted]), bins)

    def _compute_bin_means(self, values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """The mean of each column of `values` in each bin; NaN for an empty bin."""
        counts = np.bincount(bins, minlength=len(self.x))
        sums = np.array([np.bincount(bins, column, len(self.x)) for column in values.T]).T
        return sums / np.where(counts > 0, counts, np.nan)[:, None]

    @cached_property
    def _tolerances(self) -> dict[str, float]:
        numeric = self.sample.select_dtypes("number")
        return dict((numeric.quantile(0.95) - numeric.quantile(0.05)) / 10)

    def find_similar_rows(self, fixed: FixedValues) -> np.ndarray:
        """The mask of `rows` that match `fixed`, to a tenth of each 5th–95th percentile range."""
        is_similar = np.ones(len(self.rows), dtype=bool)
        for name, value in fixed.items():
            if name in self.frame and isinstance(value, str):
                is_similar &= get_category_indices(self.frame[name], (value,)) == 0
            elif name in self.frame:
                difference = np.abs(self.frame[name].to_numpy() - float(value))
                is_similar &= difference <= self._tolerances[name]
        return is_similar

    def compute_observed_exceedance(
        self, codes: np.ndarray, fixed: FixedValues
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's observed exceedance fractions and count, for buildings similar to `fixed`.

        `codes` holds the state of every building in the inventory, and -1 if it is not surveyed.
        """
        states = codes[self.rows]
        is_counted = (states >= 0) & self.find_similar_rows(fixed)
        is_reached = states[is_counted, None] >= np.arange(1, len(self.prediction.scale))
        bins = self.bins[is_counted]
        return self._compute_bin_means(is_reached, bins), np.bincount(bins, minlength=len(self.x))


def _get_axis_values(prediction: Prediction) -> np.ndarray:
    """Each building's value of `Model.axis`."""
    model, features = prediction.model, prediction.scenario_features
    if model.axis in prediction.frame:
        return prediction.frame[model.axis].to_numpy()
    if not features.has_feature(model.axis):
        raise InputError(
            _(
                "This model uses no depths, so its curves are drawn against distance to the "
                "coast. That needs building locations and a coastline."
            ),
            "coastline",
        )
    return features.get_feature(model.axis, model.settings).to_numpy()


def _describe_empty_population(prediction: Prediction) -> str:
    """Why `prediction` has no wet row."""
    if prediction.is_uncovered.any():
        return _(
            "These curves have no class for any flooded building, so there is nothing to draw. "
            "Give the buildings a class, or choose another model."
        )
    _wet, dry, unknown, outside = prediction.counts
    return _(
        "No building is flooded in this scenario, so there are no curves to draw. Not flooded: "
        "{dry}. Unknown: {unknown}. Outside the map: {outside}.",
        dry=dry,
        unknown=unknown,
        outside=outside,
    )


def _bin_by_percentile(intensity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each building's bin index, and the midpoint of the values in each bin.

    Ties can leave fewer than `BIN_COUNT` bins. The midpoints come from the values and not from the
    edges, so that depths given as classes keep their exact value.

    >>> _bin_by_percentile(np.repeat([0.25, 1.0, 4.0], 50))[1].tolist()
    [0.25, 1.0, 4.0]
    """
    edges = np.quantile(intensity, np.arange(1, BIN_COUNT) / BIN_COUNT)
    bins = np.unique(np.searchsorted(edges, intensity), return_inverse=True)[1]
    extremes = pd.Series(intensity).groupby(bins).agg(["min", "max"])
    return bins, extremes.mean(axis=1).to_numpy()


def fragility_curves(
    population: Population,
    fixed: FixedValues | None = None,
    counting: Counting = "probabilities",
    refits: Sequence[Model] = (),
) -> FragilityCurves:
    """Compute a model's exceedance curves, averaged over a population, with 80% bands.

    Parameters
    ----------
    population
        From `Population.of`.
    fixed
        Values that replace those of every building, by feature symbol, column role or header.
    counting
        "probabilities" averages the predicted probabilities in each bin. "classes" counts the
        most probable states, as Scorzini et al. 2024 do.
    refits
        Models refitted on subsamples. With them the band shows the model's sampling error, and
        without them how groups of 20 buildings differ.

    Examples
    --------
    >>> from tsunami_core import DATA, open_study
    >>> population = Population.of(open_study(DATA / "templates" / "survey.csv").prediction())
    >>> fragility_curves(population, {"structure": "RC"}).middle.shape  # bins, thresholds
    (20, 6)
    """
    check_choice(counting, get_args(Counting), "counting")
    fixed = resolve_fixed_values(population.prediction, fixed or {})
    exceedance = population.predict_bin_exceedance(fixed, counting)
    if np.isnan(exceedance).all():
        raise InputError(_("These curves have no class for the chosen values. Choose another."))
    if refits:
        replicates = [population.predict_bin_exceedance(fixed, counting, model) for model in refits]
        # A refit on a subsample is smoother than the model, so only the deviations are used.
        deviations = replicates - np.mean(replicates, axis=0)
        low, high = exceedance + np.quantile(deviations, [0.1, 0.9], axis=0)
        central = exceedance
    else:
        low, median, high = (
            compute_binomial_quantile(exceedance, level) for level in (0.1, 0.5, 0.9)
        )
        central = median if counting == "classes" else exceedance
    low, central, high = (np.clip(curve, 0, 1) for curve in (low, central, high))
    if population.prediction.model.intensity == EXTENT:  # damage need not fall with distance
        low, central, high = (np.minimum.accumulate(c, axis=1) for c in (low, central, high))
    else:
        low, central, high = map(enforce_monotonicity, (low, central, high))
    support = np.bincount(
        population.bins[population.find_similar_rows(fixed)], minlength=len(population.x)
    )
    return FragilityCurves(
        x=population.get_bin_positions(counting),
        low=np.fmin(low, central),
        middle=central,
        high=np.fmax(high, central),
        support=support,
        fixed=fixed,
        mean_x=population.mean_x,
    )


def compute_binomial_quantile(probability: np.ndarray, level: float) -> np.ndarray:
    """The `level` quantile of Binomial(`GROUP_SIZE`, `probability`), as a fraction of the group.

    >>> compute_binomial_quantile(np.array([0.0, 0.5]), 0.9).tolist()
    [0.0, 0.65]
    """
    cdf = bdtr(np.arange(GROUP_SIZE), GROUP_SIZE, np.clip(probability, 0, 1)[..., None])
    return np.where(np.isnan(probability), np.nan, (cdf < level).sum(axis=-1) / GROUP_SIZE)


def enforce_monotonicity(curves: np.ndarray) -> np.ndarray:
    """Make each column non-decreasing († isotonic regression) and each row non-increasing."""
    result = np.full(curves.shape, np.nan)
    has_value = ~np.isnan(curves[:, 0])
    if has_value.any():
        isotonic = np.array([isotonic_regression(column).x for column in curves[has_value].T]).T
        result[has_value] = np.minimum.accumulate(isotonic, axis=1)
    return result
