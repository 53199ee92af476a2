"""Leaving each actuator to the feedback when it runs short."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful

NEAR = 0.88  # of a limit
CUT = 0.3  # of an input's share, at each alarm
HOLD = 2  # horizons that the learned term stays out
RECOVERY = 200  # horizons


class Headroom(Stateful):
    """Finds the inputs whose command breaks NEAR · u_min ≤ u ≤ NEAR · u_max, or is not delivered.

    Attributes:
        shares: How much of each input's learned term may return after its alarms.
        last: The input of the last alarm.
    """

    state = ("shares", "last")

    def __init__(self, inputs: int) -> None:
        self.shares, self.last = np.ones(inputs), 0
        self._clear: list[list[float]] = []

    def keep_within(self, lower: Array, upper: Array) -> None:
        ends = np.column_stack([lower, upper]).clip(-1e300, 1e300)
        self._clear = (ends + (1 - NEAR) * np.abs(ends) * [1, -1]).tolist()

    def strained(self, wanted: Array) -> list[int]:
        pairs = enumerate(zip(wanted.tolist(), self._clear))
        return [j for j, (u, (low, high)) in pairs if not low <= u <= high]

    def cut(self, inputs: list[int], fade: float) -> None:
        """Lower these inputs, as far as a learned term at this `fade` can have been the cause."""
        self.shares[inputs] *= 1 - CUT * fade
        self.last = inputs[0]

    def recover(self, horizons: float) -> None:
        self.shares = np.minimum(1.0, self.shares + horizons / RECOVERY)
