"""Global costs: a norm of the accumulated loads, and the best fixed split under it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.errors import ScreamError

MAKESPAN = math.inf
"""The norm that counts only the most loaded alternative."""


def check_norm(norm: float | str) -> float:
    """Return the d of an L_d norm, given as a number or as "makespan"."""
    if norm == "makespan":
        return MAKESPAN
    if not (isinstance(norm, int | float | np.number) and norm >= 1):
        raise ScreamError(f'norm: expected "makespan" or a number of at least 1, got {norm!r}')
    return float(norm)


def check_loads(name: str, loads: ArrayLike, size: int) -> Array:
    """Return `size` finite, non-negative numbers, or refuse them under this name."""
    checked = vector(name, loads, size)
    if not checked.min() >= 0:
        raise ScreamError(f"{name}: must not be negative, got {checked.min():g}")
    return checked


def global_cost(accumulated: ArrayLike, norm: float | str = MAKESPAN) -> float:
    """Return ‖X‖_d for the accumulated loads X."""
    loads = check_loads("accumulated", accumulated, np.size(accumulated))
    peak = loads.max()  # factored out, so that a large d cannot overflow
    return float(peak * np.linalg.norm(loads / peak, check_norm(norm))) if peak > 0 else 0.0


def best_split(totals: ArrayLike, norm: float | str = MAKESPAN) -> Array:
    """Return the split p that minimises ‖p ⊙ L‖_d for total (or mean) loads L.

    It is p_i ∝ L_i^(-d/(d-1)), or 1/L_i for the makespan. Alternatives without load
    share everything evenly, as the lightest ones do for d = 1.
    """
    loads = check_loads("totals", totals, np.size(totals))
    order, lightest = check_norm(norm), loads.min()
    if lightest == 0 or order == 1:
        weights = np.where(loads == lightest, 1.0, 0.0)
    else:
        weights = (lightest / loads) ** (1 / (1 - 1 / order))
    return np.asarray(weights / weights.sum())


def best_fixed_cost(totals: ArrayLike, norm: float | str = MAKESPAN) -> float:
    """Return the cost of the best fixed split in hindsight: 1/Σ(1/L_j) for the makespan."""
    return global_cost(best_split(totals, norm) * np.asarray(totals, dtype=float), norm)
