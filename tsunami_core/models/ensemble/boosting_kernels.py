"""Numba kernels that grow randomized boosting trees, with an output for each damage threshold.

scikit-learn supports monotonic constraints only for single-output trees. A multi-output tree shares
its splits between adjacent states, and needs one traversal for all thresholds.
"""

import numpy as np

from tsunami_core.runtime.kernels import compile_kernel


@compile_kernel()
def grow_trees(
    columns: np.ndarray,
    derivatives: np.ndarray,
    constraints: np.ndarray,
    tree_count: int,
    sample_size: int,
    min_leaf_size: int,
    candidate_count: int,
    l2_penalty: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The feature (-1 for a leaf), threshold and values of each node, in depth-first pre-order.

    `columns` is the transposed design matrix. Each row of `derivatives` holds the residual of each
    output, then the Hessian of each. Values are non-decreasing in a column whose constraint is 1,
    and non-increasing in one whose constraint is -1. Each tree samples `sample_size` rows.
    """
    output_count = derivatives.shape[1] // 2
    max_nodes = tree_count * (2 * (sample_size // min_leaf_size) + 1)
    feature = np.full(max_nodes, -1)
    threshold = np.zeros(max_nodes)
    value = np.zeros((max_nodes, output_count))
    rows = np.arange(len(derivatives)).astype(np.uint32)
    # A node's state has three rows: its values, and the lower and upper bounds on its leaves.
    root_state = np.zeros((3, output_count))
    root_state[1], root_state[2] = -np.inf, np.inf
    buffer = np.empty((2, sample_size), dtype=np.uint32)
    node_count = 0
    for _tree in range(tree_count):
        for i in range(sample_size):  # a partial Fisher-Yates shuffle
            j = i + int(rng.random() * (len(rows) - i))
            rows[i], rows[j] = rows[j], rows[i]
        root_sums = np.zeros(derivatives.shape[1])
        _sum_derivatives(derivatives, rows, sample_size, root_sums)
        stack = [(0, sample_size, root_sums, root_state)]
        while stack:
            start, end, sums, state = stack.pop()
            value[node_count] = state[0]
            node_count += 1
            if end - start < 2 * min_leaf_size:
                continue
            node_rows = rows[start:end]
            column, split_value, left_sums, child_values = _find_best_split(
                columns,
                derivatives,
                node_rows,
                sums,
                state,
                constraints,
                buffer,
                min_leaf_size=min_leaf_size,
                candidate_count=candidate_count,
                l2_penalty=l2_penalty,
                rng=rng,
            )
            if column < 0:
                continue
            feature[node_count - 1], threshold[node_count - 1] = column, split_value
            left_size = _split_rows(columns, column, node_rows, split_value, buffer)
            for i in range(len(node_rows)):
                node_rows[i] = buffer[0, i] if i < left_size else buffer[1, i - left_size]
            left_state, right_state = _make_child_states(state, child_values, constraints[column])
            stack.append((start + left_size, end, sums - left_sums, right_state))
            stack.append((start, start + left_size, left_sums, left_state))
    return feature[:node_count], threshold[:node_count], value[:node_count]


@compile_kernel()
def _find_best_split(
    columns: np.ndarray,
    derivatives: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    state: np.ndarray,
    constraints: np.ndarray,
    buffer: np.ndarray,
    min_leaf_size: int,
    candidate_count: int,
    l2_penalty: float,
    rng: np.random.Generator,
) -> tuple[int, float, np.ndarray, np.ndarray]:
    """The best of `candidate_count` random splits, as in Extra Trees.

    Returns its column (-1 if no split has a gain), its split value, the sums of `derivatives` in
    the left child and the values of both children.
    """
    best_column, best_split_value, best_gain = -1, 0.0, 1e-9
    left_sums, best_left_sums = np.empty_like(sums), np.empty_like(sums)
    child_values = np.empty((2, state.shape[1]))
    left_rows, right_rows = buffer[0], buffer[1]
    for _candidate in range(candidate_count):
        column = int(rng.random() * len(columns))
        split_value = np.float32(_draw_split_value(columns, column, rows, rng))
        left_size = _split_rows(columns, column, rows, split_value, buffer)
        right_size = len(rows) - left_size
        if min(left_size, right_size) < min_leaf_size:
            continue
        if left_size <= right_size:  # only the smaller child is read
            _sum_derivatives(derivatives, left_rows, left_size, left_sums)
        else:
            _sum_derivatives(derivatives, right_rows, right_size, left_sums)
            for k in range(len(sums)):
                left_sums[k] = sums[k] - left_sums[k]
        gain = _evaluate_split(
            left_sums, sums, state, constraints[column], l2_penalty, child_values
        )
        if gain > best_gain:
            best_column, best_split_value, best_gain = column, float(split_value), gain
            for k in range(len(sums)):
                best_left_sums[k] = left_sums[k]
    if best_column >= 0:
        constraint = constraints[best_column]
        _evaluate_split(best_left_sums, sums, state, constraint, l2_penalty, child_values)
    return best_column, best_split_value, best_left_sums, child_values


@compile_kernel()
def _sum_derivatives(
    derivatives: np.ndarray, rows: np.ndarray, row_count: int, sums: np.ndarray
) -> None:
    """Write the sums over `rows[:row_count]` to `sums`, whose length is even."""
    last = np.uint64(len(sums) - 2)
    for start in range(0, len(sums), 4):
        # Four independent sums hide the latency of addition. The last two may repeat the first two.
        k0, k2 = np.uint64(start), min(np.uint64(start + 2), last)
        k1, k3 = k0 + np.uint64(1), k2 + np.uint64(1)
        sum0 = sum1 = sum2 = sum3 = 0.0
        for i in range(row_count):
            row = rows[i]
            sum0 += derivatives[row, k0]
            sum1 += derivatives[row, k1]
            sum2 += derivatives[row, k2]
            sum3 += derivatives[row, k3]
        sums[k0], sums[k1], sums[k2], sums[k3] = sum0, sum1, sum2, sum3


@compile_kernel(inline="always")
def _draw_split_value(
    columns: np.ndarray, column: int, rows: np.ndarray, rng: np.random.Generator
) -> float:
    """A uniform draw between two random rows' values, with 10 attempts to find distinct ones."""
    first = second = columns[column, rows[int(rng.random() * len(rows))]]
    for _attempt in range(10):
        second = columns[column, rows[int(rng.random() * len(rows))]]
        if second != first:
            break
    return first + rng.random() * (np.float64(second) - first)


@compile_kernel(error_model="numpy")
def _evaluate_split(
    left_sums: np.ndarray,
    sums: np.ndarray,
    state: np.ndarray,
    constraint: int,
    l2_penalty: float,
    child_values: np.ndarray,
) -> float:
    """Return the gain, and write each child's penalized Newton update to `child_values`."""
    output_count = state.shape[1]
    gain = 0.0
    for k in range(output_count):
        parent, lower_bound, upper_bound = state[0, k], state[1, k], state[2, k]
        left_hessian = left_sums[output_count + k]
        right_hessian = sums[output_count + k] - left_hessian
        left_residual = left_sums[k] - parent * left_hessian
        right_residual = sums[k] - left_sums[k] - parent * right_hessian
        left_weight, right_weight = left_hessian + l2_penalty, right_hessian + l2_penalty
        left = min(max(parent + left_residual / left_weight, lower_bound), upper_bound)
        right = min(max(parent + right_residual / right_weight, lower_bound), upper_bound)
        if constraint * (right - left) < 0:
            left = right = parent
        child_values[0, k], child_values[1, k] = left, right
        gain += (left - parent) * (2 * left_residual - left_weight * (left - parent))
        gain += (right - parent) * (2 * right_residual - right_weight * (right - parent))
    return gain


@compile_kernel()
def _make_child_states(
    state: np.ndarray, child_values: np.ndarray, constraint: int
) -> tuple[np.ndarray, np.ndarray]:
    """A constrained split bounds the leaves of both children at the midpoint of their values."""
    left_state, right_state = state.copy(), state.copy()
    for k in range(state.shape[1]):
        left_state[0, k], right_state[0, k] = child_values[0, k], child_values[1, k]
        midpoint = (child_values[0, k] + child_values[1, k]) / 2
        if constraint > 0:
            left_state[2, k] = right_state[1, k] = midpoint
        elif constraint < 0:
            left_state[1, k] = right_state[2, k] = midpoint
    return left_state, right_state


@compile_kernel()
def _split_rows(
    columns: np.ndarray, column: int, rows: np.ndarray, split_value: float, buffer: np.ndarray
) -> int:
    """Write the rows at or below `split_value` to `buffer[0]` and the others to `buffer[1]`.

    Returns the count of the former. The loop is branch-free.
    """
    left_size = np.uint64(0)
    for i in range(len(rows)):
        row = rows[i]
        buffer[0, left_size] = buffer[1, np.uint64(i) - left_size] = row
        left_size += np.uint64(columns[np.uint64(column), row] <= split_value)
    return int(np.int64(left_size))
