"""M5's compiled passes over a grown tree: a linear model at each node, pruning, and smoothing."""

import numpy as np
from numba import njit

from ssl_core.utils.arrays import Array
from ssl_core.utils.compiling import compiled

COLLINEAR = 1e-8
"""A feature stays out of a model if the others explain all but this share of its variance."""
EXACT = 1e-12
"""A squared error under this, for each row of a standardised target, is rounding."""


@njit(inline="always")
def _estimated_error(squared_error: float, n_rows: int, n_parameters: int) -> float:
    """The training error, inflated for the parameters that were fitted to reach it."""
    inflation = (n_rows + 2 * n_parameters) / (n_rows - n_parameters) if n_rows > n_parameters else 10.0
    return np.sqrt(max(squared_error / n_rows, EXACT)) * inflation


@compiled(error_model="numpy")
def _sweep(scatter: Array, pivot: int, sign: float) -> None:
    """Goodnight's sweep: take a feature into the regression (sign 1) or out of it (-1), in quadratic time.

    The target is last, so the last column then holds the coefficients, and its last entry the squared error.
    """
    pivot_row = scatter[pivot]
    inverse = 1 / pivot_row[pivot]
    for index in range(len(scatter)):
        if index != pivot:
            row = scatter[index]
            factor = row[pivot] * inverse
            for column in range(len(row)):
                row[column] -= factor * pivot_row[column]
            row[pivot] = sign * factor
    for column in range(len(pivot_row)):
        pivot_row[column] *= sign * inverse
    pivot_row[pivot] = -inverse


@njit(inline="always")
def _scatter(data: Array, weights: Array, columns: Array) -> tuple[Array, Array]:
    """The weighted means of these columns, and their centred sums of products."""
    size = len(columns)
    means, centred, scatter = np.zeros(size), np.zeros(size), np.zeros((size, size))
    total = weights.sum()
    for row in range(len(data)):
        for index in range(size):
            means[index] += weights[row] * data[row, columns[index]] / total
    for row in range(len(data)):
        for index in range(size):
            centred[index] = data[row, columns[index]] - means[index]
        for index in range(size):
            products, value = scatter[index], weights[row] * centred[index]
            for other in range(size):
                products[other] += value * centred[other]
    return means, scatter


@njit(inline="always")
def _fit_equation(data: Array, weights: Array, columns: Array, equation: Array) -> tuple[float, int]:
    """Regress the last of `columns` on the others, dropping terms while the estimated error falls.

    The intercept goes last in `equation`. Returns the squared error and the number of parameters.
    """
    n_rows, target = len(data), len(columns) - 1
    means, scatter = _scatter(data, weights, columns)
    floors, used = np.zeros(target), np.zeros(target, np.int64)
    for term in range(target):
        floors[term] = COLLINEAR * scatter[term, term]
    n_parameters = 1
    for term in range(target):
        if scatter[term, term] > floors[term] and n_parameters < n_rows - 1:
            _sweep(scatter, term, 1.0)
            used[term] = 1
            n_parameters += 1

    while n_parameters > 1:
        weakest, least_rise = 0, np.inf
        for term in range(target):
            rise = max(scatter[term, target] ** 2 / -scatter[term, term], EXACT) if used[term] else np.inf
            if rise < least_rise * (1 - 1e-9):
                weakest, least_rise = term, rise
        error = scatter[target, target]
        if _estimated_error(error + least_rise, n_rows, n_parameters - 1) > _estimated_error(
            error, n_rows, n_parameters
        ):
            break
        _sweep(scatter, weakest, -1.0)
        used[weakest] = 0
        n_parameters -= 1

    equation[-1] = means[target]
    for term in range(target):
        if used[term]:
            equation[columns[term]] = scatter[term, target]
            equation[-1] -= scatter[term, target] * means[term]
    return max(scatter[target, target], 0.0), n_parameters


@compiled(error_model="numpy")
def prune(data: Array, weights: Array, leaves: Array, feature: Array, child: Array) -> tuple[Array, Array]:
    """Fit each node on the features tested below it, and cut off every subtree that does no better.

    `data` holds the standardised features and then the target, and `leaves` each row's leaf. `child` is pruned
    in place. Returns each node's equation, with the intercept last, and its number of rows.
    """
    n_nodes, width = len(child), data.shape[1]
    counts, starts = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    for leaf in leaves:
        counts[leaf] += 1
    for node in range(n_nodes - 1, -1, -1):
        if child[node]:
            counts[node] = counts[child[node]] + counts[child[node] + 1]
    for node in range(n_nodes):
        if child[node]:
            starts[child[node]], starts[child[node] + 1] = starts[node], starts[node] + counts[child[node]]
    grouped, placed = np.zeros(data.shape), np.zeros(n_nodes, np.int64)  # each node's rows lie together
    grouped_weights = np.zeros(len(data))
    for row, leaf in enumerate(leaves):
        grouped_weights[starts[leaf] + placed[leaf]] = weights[row]
        for column in range(width):
            grouped[starts[leaf] + placed[leaf], column] = data[row, column]
        placed[leaf] += 1

    equations, tested = np.zeros((n_nodes, width)), np.zeros((n_nodes, width), np.bool_)
    errors, parameters, columns = np.zeros(n_nodes), np.zeros(n_nodes, np.int64), np.zeros(width, np.int64)
    for node in range(n_nodes - 1, -1, -1):
        left, count, n_columns = child[node], counts[node], 0
        for column in range(width):
            below = left > 0 and (column == feature[node] or tested[left, column] or tested[left + 1, column])
            if below or column == width - 1:
                tested[node, column], columns[n_columns] = True, column
                n_columns += 1
        start, stop = starts[node], starts[node] + count
        rows, row_weights = grouped[start:stop], grouped_weights[start:stop]
        errors[node], parameters[node] = _fit_equation(rows, row_weights, columns[:n_columns], equations[node])
        if left:
            error, size = errors[left] + errors[left + 1], parameters[left] + parameters[left + 1] + 1
            if _estimated_error(errors[node], count, parameters[node]) <= _estimated_error(error, count, size):
                child[node] = 0
            else:
                errors[node], parameters[node] = error, size
    return equations, counts
