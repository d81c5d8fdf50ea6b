"""Numba kernels that link and traverse decision trees."""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel

_LANE_COUNT = 128  # rows that traverse a tree in lockstep, so that their memory reads overlap


@compile_kernel()
def link_nodes(
    feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (threshold bits, feature or ~leaf, left child index), and each tree's root index.

    Child indices are derived from the depth-first order, which `TreeEnsemble` validates, so no file
    can make a node point outside its tree. The right child directly follows the left child.
    """
    nodes = np.zeros((len(feature), 3), dtype=np.int32)
    threshold_bits = threshold.view(np.int32)
    roots = np.empty(len(leaf) - len(threshold), dtype=np.int64)
    stack = np.empty(len(threshold) + 2, dtype=np.int64)
    tree_count = stack_size = next_node = split_count = leaf_count = 0
    for i in range(len(feature)):
        if stack_size == 0:
            roots[tree_count] = stack[0] = next_node
            stack_size = 1
            tree_count += 1
            next_node += 1
        stack_size -= 1
        node = stack[stack_size]
        if feature[i] < 0:
            nodes[node, 1] = ~leaf[leaf_count]
            leaf_count += 1
        else:
            nodes[node, 0] = threshold_bits[split_count]
            nodes[node, 1] = feature[i]
            nodes[node, 2] = next_node
            stack[stack_size], stack[stack_size + 1] = next_node + 1, next_node
            stack_size += 2
            next_node += 2
            split_count += 1
    return nodes, roots


@compile_kernel()
def sum_leaf_values(
    matrix: np.ndarray, nodes: np.ndarray, roots: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """For each row, the sum over the trees of the values in the leaf that it reaches."""
    # Unsigned indices let Numba omit its check for negative ones.
    row_count, width = np.uint64(matrix.shape[0]), np.uint64(matrix.shape[1])
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    flat_matrix = matrix.ravel()
    flat_nodes = nodes.ravel()
    thresholds = flat_nodes.view(np.float32)
    sums = np.zeros((matrix.shape[0], values.shape[1]))
    lane_rows = np.empty(_LANE_COUNT, dtype=np.uint64)
    lane_offsets = np.empty(_LANE_COUNT, dtype=np.uint64)  # into `flat_nodes`
    leaf_codes = np.empty(matrix.shape[0], dtype=np.int32)  # ~leaf once a row has reached its leaf
    for root in roots:
        leaf_codes[:] = flat_nodes[3 * root + 1]
        next_row = np.uint64(0) if flat_nodes[3 * root + 1] >= 0 else row_count
        active_count = np.uint64(0)
        while active_count or next_row < row_count:
            while active_count < _LANE_COUNT and next_row < row_count:
                lane_rows[active_count] = next_row
                lane_offsets[active_count] = three * np.uint64(root)
                active_count += one
                next_row += one
            # Advance each lane by one level, and compact those that have not reached a leaf.
            remaining_count = np.uint64(0)
            for lane in range(active_count):
                row, offset = lane_rows[lane], lane_offsets[lane]
                value = flat_matrix[row * width + np.uint64(flat_nodes[offset + one])]
                is_right = value > thresholds[offset]
                child_offset = three * (np.uint64(flat_nodes[offset + two]) + np.uint64(is_right))
                child_code = flat_nodes[child_offset + one]
                lane_rows[remaining_count] = row
                lane_offsets[remaining_count] = child_offset
                leaf_codes[row] = child_code
                remaining_count += np.uint64(child_code >= 0)
            active_count = remaining_count
        for i in range(matrix.shape[0]):
            for k in range(values.shape[1]):
                sums[i, k] += values[np.uint32(~leaf_codes[i]), k]
    return sums
