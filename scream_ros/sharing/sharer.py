"""The phased algorithm, after Even-Dar, Mannor and Mansour (COLT 2010).

It is reconstructed from summaries of that paper, so its regret is measured, not proved.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.sharing.costs import MAKESPAN, best_split, check_loads
from scream_ros.sharing.ledger import Sharer

SURPRISE = 2.0
"""A phase ends early at this multiple of its expected load, where a correction that was
sized for the expected load would start to leave more imbalance than it found."""


def balancing_split(accumulated: Array, means: Array, length: int, norm: float) -> Array:
    """Return the split that brings X to the best proportions after `length` mean loads μ.

    With p* the best split for μ, solving X + length · p ⊙ μ ∝ p* ⊙ μ gives
    p_i = p*_i + (p*_i Σ_j X_j/μ_j - X_i/μ_i) / length, which is clipped and renormalised.
    """
    best = best_split(means, norm)
    if not means.min() > 1e-12 * accumulated.max():  # next to no load: nothing to make up for
        return best
    served = accumulated / means  # in steps of carrying the whole load
    shares = np.maximum(best + (best * served.sum() - served) / length, 0.0)
    return np.asarray(shares / shares.sum())


class LoadSharer(Sharer):
    """Hold one split for a phase, chosen to cancel the imbalance that chance has left.

    Loads may be correlated across alternatives, and on any scale.
    """

    def __init__(
        self,
        n: int,
        horizon: int | None = None,
        *,
        norm: float | str = MAKESPAN,
        means: ArrayLike | None = None,
    ) -> None:
        """Share among `n` alternatives.

        Args:
            n: The number of alternatives.
            horizon: The step at which the cost counts. Without it, and after it, every
                step may be the last, which costs somewhat more.
            norm: The d of the cost ‖X‖_d, or "makespan". Raising it favours an even X
                over a small sum.
            means: The mean loads, if known. Otherwise running means stand in.
        """
        super().__init__(n, norm=norm)
        if not (horizon is None or 1 <= horizon < math.inf):
            raise ScreamError(f"horizon: expected at least 1 step, got {horizon!r}")
        self.horizon = horizon
        self.means = None if means is None else check_loads("means", means, n)
        self._plan()

    def split(self) -> Array:
        """Return the shares for this step, which are non-negative and sum to one."""
        return self._shares.copy()

    def observe(self, loads: ArrayLike, split: ArrayLike | None = None) -> None:
        """End the step, and start a new phase if it is time."""
        super().observe(loads, split)
        if self.steps >= self._phase_end or (self.totals > self._surprising).any():
            self._plan()

    def snapshot(self) -> dict[str, Array]:
        """Return the state from which `restore` continues bit for bit."""
        return {
            "accumulated": self.accumulated.copy(),
            "totals": self.totals.copy(),
            "shares": self.split(),
            "surprising": self._surprising.copy(),
            "steps": np.array([self.steps, self._phase_end], dtype=np.float64),
        }

    def restore(self, snapshot: Mapping[str, ArrayLike]) -> None:
        """Continue from a snapshot. A damaged one is refused, and changes nothing."""

        def read(key: str, size: int = self.n) -> Array:
            if key not in snapshot:
                raise ScreamError(f"saved wear: {key} is missing")
            return check_loads(f"saved wear: {key}", snapshot[key], size)

        arrays = [read(key) for key in ("accumulated", "totals", "shares", "surprising")]
        self.steps, self._phase_end = (int(count) for count in read("steps", 2))
        self.accumulated, self.totals, self._shares, self._surprising = arrays

    def _plan(self) -> None:
        means = self.totals / max(self.steps, 1) if self.means is None else self.means
        if self.horizon is not None and self.steps < self.horizon:
            ahead, held = (self.horizon - self.steps) / 2, 1.0
        else:
            # Aiming n steps ahead leaves an imbalance of about √n, and the corrections add
            # noise of about √(t/n): n = √t balances the two. A smooth norm hardly feels an
            # imbalance, so it can aim further. As any step may be the last, the aim is renewed
            # well before it is reached.
            ahead, held = max(math.sqrt(self.steps), self.steps / (2 * self.norm)), 1 / 8
        if self.means is None:
            ahead = min(ahead, self.steps)
        length = max(1, math.ceil(ahead))
        self._shares = balancing_split(self.accumulated, means, length, self.norm)
        self._phase_end = self.steps + math.ceil(held * length)
        self._surprising = self.totals + SURPRISE * length * means
