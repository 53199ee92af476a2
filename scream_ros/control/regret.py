"""Dynamic policy regret: a controller's cost above that of a sequence of policies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix, numbers, vector
from scream_ros.errors import ScreamError
from scream_ros.models.costs import Cost
from scream_ros.models.system import LinearSystem


def policy_costs(
    system: LinearSystem,
    K: ArrayLike,
    policies: ArrayLike,
    w: ArrayLike,
    costs: Cost | Sequence[Cost],
    x0: ArrayLike = 0.0,
) -> Array:
    """Return each step's cost under u_t = −K x_t + Σ M_t^[i] w_{t−i}, with no limits or delay.

    Args:
        policies: M_t of every step, of shape (T, H, inputs, states), or one M for all steps.
        w: The disturbances as rows. w_t acts between x_t and x_{t+1}.
        costs: One for every step, or one for all.
    """
    n, m = system.states, system.inputs
    gain, x = matrix("K", K, (m, n)), vector("x0", x0, n)
    disturbances, M = matrix("w", w, (None, n)), numbers("policies", policies)
    T = len(disturbances)
    if not (M.ndim >= 3 and M.shape[:-3] in ((), (T,)) and M.shape[-2:] == (m, n)):
        raise ScreamError(f"policies: expected shape ({T}, H, {m}, {n}), got {M.shape}")
    each = [costs] * T if callable(costs) else costs
    if len(each) != T:
        raise ScreamError(f"costs: expected one for each of {T} steps, got {len(each)}")

    M = np.broadcast_to(M, (T, *M.shape[-3:]))
    v = np.zeros((T, m))
    for lag in range(1, min(M.shape[1] + 1, T)):
        v[lag:] += np.einsum("tij,tj->ti", M[lag:, lag - 1], disturbances[:-lag])
    paid = np.empty(T)
    for t, cost in enumerate(each):
        u = v[t] - gain.dot(x)
        paid[t] = cost(x, u)
        x = system.A.dot(x) + system.B.dot(u) + disturbances[t]
    return paid


def policy_regret(
    paid: ArrayLike,
    system: LinearSystem,
    K: ArrayLike,
    policies: ArrayLike,
    w: ArrayLike,
    costs: Cost | Sequence[Cost],
    x0: ArrayLike = 0.0,
) -> float:
    """Return the sum of the costs `paid`, less what the policies would have paid under the same w.

    The policies' path length is `scream_ros.learning.path_length(policies)`.
    """
    rival = policy_costs(system, K, policies, w, costs, x0)
    return float(vector("paid", paid, rival.size).sum() - rival.sum())
