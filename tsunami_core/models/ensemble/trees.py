"""Decision trees as flat arrays, for fast traversal and compact storage without pickling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsunami_core.io.stored_fields import StoredArray, check_invariant
from tsunami_core.runtime.parallel import CPU_COUNT, map_chunks
lazy from tsunami_core.models.ensemble.tree_kernels import link_nodes, sum_leaf_values

_MAX_BLOCK_ROWS = 65_536  # large, because each block reloads every tree from memory
_MIN_CHUNK_ROWS = 1500


@dataclass(frozen=True, eq=False)
class PackedTree:
    """One tree. A pure leaf, as most are in a forest, stores a state instead of a row of values."""

    feature: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray  # for each leaf, its state if it is pure, else ~(its row of `mixed`)
    mixed: np.ndarray  # the values of the impure leaves

    @classmethod
    def from_nodes(
        cls, feature: np.ndarray, threshold: np.ndarray, value: np.ndarray
    ) -> PackedTree:
        """From the feature (negative for a leaf), threshold and values of every node."""
        feature = np.maximum(feature, -1).astype(np.int16)
        leaf_values = value.take(np.flatnonzero(feature < 0), axis=0)
        leaf = leaf_values.argmax(axis=1).astype(np.int32)
        max_values = leaf_values[np.arange(len(leaf_values)), leaf]
        is_mixed = (max_values != 1) | (np.einsum("ij,ij->i", leaf_values, leaf_values) != 1)
        leaf[is_mixed] = ~np.arange(is_mixed.sum())
        return cls(
            feature=feature,
            threshold=_round_down_to_float32(threshold[feature >= 0]),
            leaf=leaf,
            mixed=leaf_values[is_mixed],
        )


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """The concatenated nodes of all trees, each in depth-first pre-order."""

    width: int  # the number of input columns
    feature: StoredArray  # for each node; -1 for a leaf
    threshold: StoredArray  # for each split; a larger value goes right
    leaf: StoredArray  # for each leaf, its row of `values`
    values: StoredArray

    def __post_init__(self) -> None:
        arrays = (self.feature, self.threshold, self.leaf, self.values)
        shapes = [array.shape for array in arrays]
        check_invariant(
            list(map(len, shapes)) == [1, 1, 1, 2] and len(self.leaf),
            f"feature, threshold, leaf and values have shapes {shapes}, "
            "but 1, 1, 1 and 2 dimensions and at least one leaf are expected",
        )
        dtype_kinds = "".join(array.dtype.kind for array in arrays)
        check_invariant(
            dtype_kinds == "ifuf",
            f"feature, threshold, leaf and values have dtype kinds {dtype_kinds!r}, "
            "but 'ifuf' is expected",
        )
        split_count = int((self.feature >= 0).sum())
        leaf_count = len(self.feature) - split_count
        check_invariant(
            (split_count, leaf_count) == (len(self.threshold), len(self.leaf)),
            f"feature has {split_count} splits and {leaf_count} leaves, "
            f"but threshold has length {len(self.threshold)} and leaf has length {len(self.leaf)}",
        )
        max_feature, max_leaf = self.feature.max(), self.leaf.max()
        check_invariant(
            max_feature < self.width, f"feature has index {max_feature}, but width is {self.width}"
        )
        check_invariant(
            max_leaf < len(self.values),
            f"leaf has index {max_leaf}, but values has {len(self.values)} rows",
        )
        check_invariant(np.isfinite(self.values).all(), "values has non-finite entries")
        check_invariant(not np.isnan(self.threshold).any(), "threshold has NaN entries")
        # The running count of splits minus leaves reaches a new minimum at the end of each tree.
        balance = np.cumsum(np.int8(1) - np.int8(2) * (self.feature < 0), dtype=np.int32)
        check_invariant(
            balance[-1] < balance[:-1].min(initial=0), "feature ends with an incomplete tree"
        )

    @classmethod
    def from_trees(cls, width: int, trees: Sequence[PackedTree]) -> TreeEnsemble:
        # `values` starts with an identity matrix, whose rows serve all pure leaves.
        output_count = trees[0].mixed.shape[1]
        starts = np.cumsum([output_count, *(len(tree.mixed) for tree in trees)]).tolist()
        leaves = [
            np.where(tree.leaf < 0, start + ~tree.leaf, tree.leaf) if len(tree.mixed) else tree.leaf
            for tree, start in zip(trees, starts, strict=False)
        ]
        return cls(
            width=width,
            feature=np.concatenate([tree.feature for tree in trees]),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            leaf=np.concatenate(leaves, dtype=np.min_scalar_type(starts[-1]), casting="unsafe"),
            values=np.vstack([np.eye(output_count), *(tree.mixed for tree in trees)]),
        )

    @classmethod
    def from_nodes(cls, width: int, trees: Sequence[tuple[np.ndarray, ...]]) -> TreeEnsemble:
        # Packing is elementwise, so the trees are packed as one.
        nodes = map(np.concatenate, zip(*trees, strict=True))
        return cls.from_trees(width, [PackedTree.from_nodes(*nodes)])

    @property
    def tree_count(self) -> int:
        return len(self.leaf) - len(self.threshold)

    @cached_property
    def _kernel_arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        nodes, roots = link_nodes(
            self.feature.astype(np.int32),
            self.threshold.astype(np.float32),
            self.leaf.astype(np.int32),
        )
        return nodes, roots, np.array(self.values, dtype=float, order="C")

    def sum_leaves(self, matrix: np.ndarray) -> np.ndarray:
        """The sum of each row's leaf values over all trees, as (rows, outputs)."""
        check_invariant(
            matrix.shape[1] == self.width,
            f"matrix has {matrix.shape[1]} columns, but {self.width} are expected",
        )
        matrix = np.ascontiguousarray(matrix, dtype=np.float32)
        nodes, roots, values = self._kernel_arrays

        def sum_chunk(chunk: slice) -> np.ndarray:
            block_count = (chunk.stop - chunk.start) // _MAX_BLOCK_ROWS + 1
            blocks = np.array_split(matrix[chunk], block_count)
            return np.vstack([sum_leaf_values(block, nodes, roots, values) for block in blocks])

        chunk_size = max(_MIN_CHUNK_ROWS, len(matrix) // CPU_COUNT)
        return np.vstack(map_chunks(sum_chunk, len(matrix), chunk_size))


def _round_down_to_float32(threshold: np.ndarray) -> np.ndarray:
    """Inputs are float32, so the largest float32 at or below `threshold` gives the same split."""
    rounded = threshold.astype(np.float32)
    return np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
