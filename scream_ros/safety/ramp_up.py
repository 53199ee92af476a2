"""Asking an actuator for little more than it has been asked for already."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.safety.bounds import Bounds
from scream_ros.safety.constants import EVIDENT, RECOVERY
from scream_ros.stateful import Stateful


class RampUp(Stateful):
    """v may not be what takes a command u = feedback + v beyond

        |u| ≤ size    and    |Δu| ≤ slew,    input by input.

    The feedback itself is never held back. Each bound is at least the largest value so far, and
    grows to twice that by a factor of EVIDENT in a horizon. So a limit or a wall that nobody
    declared is met gently, and can be found while the robot is still easy to bring back.

    Attributes:
        bounds: Each input's size, then its slew.
    """

    state = ("bounds", "_seen", "_feedback")

    def __init__(self, inputs: int) -> None:
        self._feedback: Array = np.zeros(inputs)
        self.bounds, self._seen = np.zeros((2, 2, inputs))
        self.restored()

    def restored(self) -> None:
        sizes, slews = self.bounds / 2
        self._unremarkable = Bounds(-sizes, sizes, slews)

    def admit(self, v: Array, last: Array, feedback: Array, share: float = 1.0) -> Array:
        """Return the nearest v that keeps within the bounds when this share of it is played."""
        before, self._feedback = self._feedback, feedback
        played, last = (v, last) if share == 1 else (share * v, share * last)
        was = before + last
        if self._unremarkable.hold_for(feedback + played, was):
            return v
        sizes, slews = self.bounds
        played = Bounds(-sizes, sizes, slews).admit(played, last, feedback, feedback - before)
        u = feedback + played
        self._seen = np.maximum(self._seen, np.abs((u, u - was)))
        return played / share if share else v

    def widen(self, horizons: float) -> None:
        """Let so many horizons pass."""
        self.bounds = self.bounds * (1 - horizons / RECOVERY)
        if self._seen.any():
            grown = np.minimum(2 * self._seen, self.bounds * EVIDENT**horizons)
            self.bounds, self._seen = np.max((self.bounds, grown, self._seen), axis=0), 0 * grown
        self.restored()
