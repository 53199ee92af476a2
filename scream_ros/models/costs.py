"""What a step costs."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix, numbers
from scream_ros.errors import ScreamError


class Cost(Protocol):
    """Any convex cost of one state and one command."""

    def __call__(self, x: Array, u: Array) -> float: ...

    def gradient(self, x: Array, u: Array) -> tuple[Array, Array]:
        """Return the derivatives by x and by u."""


class QuadraticCost:
    """xᵀQx + uᵀRu. Q and R are matrices, or their diagonals."""

    def __init__(self, Q: ArrayLike, R: ArrayLike) -> None:
        self.Q = _weights("Q", Q, definite=False)
        self.R = _weights("R", R, definite=False)

    def __call__(self, x: Array, u: Array) -> float:
        return float(x.dot(self.Q).dot(x) + u.dot(self.R).dot(u))

    def gradient(self, x: Array, u: Array) -> tuple[Array, Array]:
        return 2 * x.dot(self.Q), 2 * u.dot(self.R)

    def each(self, x: Array, u: Array) -> Array:
        """Return the cost of every row of stacked states and commands."""
        return (x.dot(self.Q) * x).sum(axis=-1) + (u.dot(self.R) * u).sum(axis=-1)


def design_cost(Q: ArrayLike, R: ArrayLike, states: int, inputs: int) -> QuadraticCost:
    """Return a cost that a controller can be designed for: R positive, Q not zero."""
    cost = QuadraticCost(Q, _weights("R", R, definite=True))
    for name, weights, size, each in (
        ("Q", cost.Q, states, "state"),
        ("R", cost.R, inputs, "input"),
    ):
        if len(weights) != size:
            raise ScreamError(
                f"{name}: expected {size} weights, one per {each}, got {len(weights)}"
            )
    if not cost.Q.any():
        raise ScreamError("Q: at least one weight must be positive")
    return cost


def _weights(name: str, value: ArrayLike, definite: bool) -> Array:
    given = numbers(name, value)
    square = np.diag(given.ravel()) if given.ndim < 2 else given
    W = matrix(name, square, (len(square), len(square)))
    # Scaled to a unit diagonal, so that the tolerances do not depend on units.
    scale = np.sqrt(np.where(np.diag(W) == 0, 1.0, np.abs(np.diag(W))))
    unit = W / scale / scale[:, None]
    if not np.abs(unit - unit.T).max() <= 1e-6:
        raise ScreamError(f"{name}: must be symmetric")
    if not np.linalg.eigvalsh(unit)[0] > (1e-12 if definite else -1e-9):
        raise ScreamError(f"{name}: must be positive {'definite' if definite else 'semidefinite'}")
    return (W + W.T) / 2
