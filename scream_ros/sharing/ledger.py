"""The book-keeping that every way of sharing load has in common."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.sharing.costs import MAKESPAN, best_fixed_cost, check_loads, check_norm, global_cost


class Sharer(ABC):
    """Each step a split p is chosen, the loads l are seen, and X += p ⊙ l.

    Attributes:
        accumulated: X, the load that each alternative has carried.
        totals: L = Σ l, what each would have carried alone.
        steps: How many loads have been observed.
    """

    def __init__(self, n: int, *, norm: float | str = MAKESPAN) -> None:
        """Share among `n` alternatives, at the cost ‖X‖_norm."""
        if not (isinstance(n, int | np.integer) and n >= 1):
            raise ScreamError(f"n: expected a whole number of alternatives, at least 1, got {n!r}")
        self.n = int(n)
        self.norm = check_norm(norm)
        self.accumulated: Array = np.zeros(n)
        self.totals: Array = np.zeros(n)
        self.steps = 0

    @abstractmethod
    def split(self) -> Array:
        """Return the shares for this step, which are non-negative and sum to one."""

    def observe(self, loads: ArrayLike, split: ArrayLike | None = None) -> None:
        """End the step. Refused input changes nothing.

        Args:
            loads: What each alternative would have carried with the whole share.
            split: The shares really used, if they were not those of `split()`.
        """
        checked = check_loads("loads", loads, self.n)
        shares = self.split() if split is None else check_loads("split", split, self.n)
        if split is not None and not abs(shares.sum() - 1) < 1e-6:
            raise ScreamError(f"split: the shares must sum to 1, got {shares.sum():g}")
        self.accumulated = self.accumulated + shares * checked
        self.totals = self.totals + checked
        self.steps += 1

    def cost(self) -> float:
        """Return the global cost so far."""
        return global_cost(self.accumulated, self.norm)

    def regret(self) -> float:
        """Return the cost above the best fixed split's in hindsight, or zero if below it."""
        return max(0.0, self.cost() - best_fixed_cost(self.totals, self.norm))
