"""The linear-quadratic regulator, and the sums that follow from a closed loop."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_discrete_are

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.models.costs import design_cost
from scream_ros.models.system import LinearSystem


def lqr(system: LinearSystem, Q: ArrayLike, R: ArrayLike) -> tuple[Array, Array]:
    """Return the gain K of u = −Kx, and the cost to go xᵀPx."""
    cost = design_cost(Q, R, system.states, system.inputs)
    solution = _solve(system, cost.Q, cost.R)
    if solution is not None:
        return solution
    if _solve(system, cost.Q + np.eye(system.states) * cost.Q.max(), cost.R) is not None:
        raise ScreamError("Q: a drifting state has no weight, so no optimal gain would hold it")
    raise ScreamError("model: cannot be stabilised: B does not reach an unstable mode of A")


def _solve(system: LinearSystem, Q: Array, R: Array) -> tuple[Array, Array] | None:
    A, B = system.A, system.B
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the closed loop is checked below
            P = solve_discrete_are(A, B, Q, R)
        K = np.linalg.solve(R + B.T @ P @ B, B.T @ P @ A)
        return (K, P) if spectral_radius(A - B @ K) < 1 else None
    except (np.linalg.LinAlgError, ValueError):
        return None


def spectral_radius(A: Array) -> float:
    return float(np.abs(np.linalg.eigvals(A)).max())


def power_sum(left: Array, middle: Array, right: Array, doublings: int = 50) -> Array:
    """Return Σ left^k · middle · right^k over k < 2^doublings.

    With left = Ãᵀ and right = Ã this solves a Lyapunov equation. It takes products alone, so
    its accuracy does not depend on the states' units.
    """
    return doubled_sum(squares(left, doublings), middle, squares(right, doublings))


def squares(matrix: Array, count: int) -> Iterator[Array]:
    """Yield the matrix to the powers 1, 2, 4, …"""
    yield matrix
    for _ in range(count - 1):
        yield (matrix := matrix.dot(matrix))


def doubled_sum(lefts: Iterable[Array], middle: Array, rights: Iterable[Array]) -> Array:
    """Return `power_sum`, given the squares of left and right."""
    for left, right in zip(lefts, rights):
        middle = middle + left.dot(middle).dot(right)
    return middle


def powers(left: Array, right: Array, count: int) -> Array:
    """Return the stack of left^k · right for k < count, in about log₂(count) products."""
    row = right
    for square in squares(left, max(count - 1, 1).bit_length()):
        row = np.hstack([row, square.dot(row[:, : count * right.shape[1] - row.shape[1]])])
    return row.reshape(len(left), count, -1).swapaxes(0, 1)
