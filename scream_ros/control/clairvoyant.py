"""The lowest cost that any controller could reach, knowing every disturbance in advance."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix, vector
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem


def clairvoyant(
    system: LinearSystem, Q: ArrayLike, R: ArrayLike, w: ArrayLike, x0: ArrayLike | None = None
) -> tuple[Array, Array, Array]:
    """Return the optimal states, commands and costs of each step, for w of shape (T, n).

    u_t = −K x_t − Σ⁻¹Bᵀ Σ_k (Ãᵀ)^k P w_{t+k}. It has no limits and no delay, and minimises the
    costs plus the cost to go of the final state, so it does not let the plant go at the end.
    """
    w = matrix("w", w, (None, system.states))
    K, P = lqr(system, Q, R)
    cost, B = QuadraticCost(Q, R), system.B
    closed = system.A - B @ K
    future = response(closed.T, w[::-1] @ P, np.zeros(system.states))[:0:-1]
    v = -future @ np.linalg.solve(cost.R + B.T @ P @ B, B.T).T
    start = vector("x0", 0.0 if x0 is None else x0, system.states)
    x = response(closed, w + v @ B.T, start)[:-1]
    u = v - x @ K.T
    return x, u, cost.each(x, u)


def response(A: Array, pushes: Array, x0: Array) -> Array:
    """Return x_0 … x_T of x' = A x + push."""
    x = np.vstack([x0, pushes])
    for previous, following in pairwise(x):
        following += A.dot(previous)
    return x
