"""Extra Trees and random forests: fitted by scikit-learn, then stored and evaluated as arrays."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
lazy from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from tsunami_core.io.stored_fields import check_invariant
from tsunami_core.models.encoding import FeatureEncoding
from tsunami_core.models.ensemble.trees import PackedTree, TreeEnsemble
from tsunami_core.models.estimator import FitInput
from tsunami_core.runtime.parallel import CPU_COUNT

# Scorzini et al. 2024: 130 trees, Gini, each on a 60% sample.
EXTRA_TREES = {"n_estimators": 130, "criterion": "gini", "bootstrap": True, "max_samples": 0.6}
# Vescovo et al. 2023 name only the criterion; the rest are scikit-learn's defaults.
RANDOM_FOREST = {"n_estimators": 100, "criterion": "entropy"}
_ROWS_PER_PROGRESS_STEP = 20_000  # a smaller fit is too short to need progress reports
_MAX_PROGRESS_STEPS = 5


@dataclass(frozen=True, eq=False)
class Forest:
    encoding: FeatureEncoding
    trees: TreeEnsemble
    kind: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        values = self.trees.values
        check_invariant(
            self.encoding.width == self.trees.width,
            f"encoding has width {self.encoding.width}, but trees has width {self.trees.width}",
        )
        check_invariant(
            (values >= 0).all() and np.allclose(values.sum(axis=1), 1),
            "each row of trees.values must be non-negative and sum to 1",
        )

    @property
    def inputs(self) -> dict[str, bool]:
        return self.encoding.inputs

    @property
    def state_count(self) -> int:
        return self.trees.values.shape[1]

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        return self.trees.sum_leaves(self.encoding.encode_frame(frame)) / self.trees.tree_count


def fit_extra_trees(data: FitInput) -> Forest:
    return _fit_forest(data, ExtraTreesClassifier, EXTRA_TREES, scaled=False)


def fit_random_forest(data: FitInput) -> Forest:
    return _fit_forest(data, RandomForestClassifier, RANDOM_FOREST, scaled=True)


def _fit_forest(
    data: FitInput, classifier_type: type, defaults: Mapping[str, Any], scaled: bool
) -> Forest:
    """`data.options` override `defaults`, and both are passed to `classifier_type`."""
    frame = data.frame
    encoding = FeatureEncoding.from_frame(frame, scaled)
    matrix = encoding.encode_frame(frame)
    options = {**defaults, **data.options}
    tree_count = options.pop("n_estimators")
    step_count = min(len(frame) // _ROWS_PER_PROGRESS_STEP + 1, _MAX_PROGRESS_STEPS)
    batches = np.array_split(range(tree_count), min(step_count * CPU_COUNT, tree_count))

    def fit_batch(tree_indices: np.ndarray) -> list[PackedTree]:
        # Skipping the seeds of earlier trees makes the batches equal to one call of `fit`.
        rng = np.random.RandomState(data.seed)
        rng.randint(np.iinfo(np.int32).max, size=tree_indices[0])
        classifier = classifier_type(len(tree_indices), **options, random_state=rng)
        # Pack each batch immediately, because scikit-learn's trees take twenty times the memory.
        return _pack_trees(classifier.fit(matrix, data.states), data.state_count)

    trees: list[PackedTree] = []
    with ThreadPoolExecutor(CPU_COUNT) as pool:
        for batch_trees in pool.map(fit_batch, batches):
            trees += batch_trees
            data.progress(len(trees) / tree_count)
    return Forest(encoding, TreeEnsemble.from_trees(encoding.width, trees))


def _pack_trees(classifier: Any, state_count: int) -> list[PackedTree]:
    """The trees of a fitted forest, with probability 0 for states absent from its training data."""
    class_to_state = np.eye(state_count)[classifier.classes_]
    trees = []
    for estimator in classifier.estimators_:
        tree = estimator.tree_
        value = tree.value[:, 0]
        if len(class_to_state) != state_count:
            value = value @ class_to_state
        trees.append(PackedTree.from_nodes(tree.feature, tree.threshold, value))
    return trees
