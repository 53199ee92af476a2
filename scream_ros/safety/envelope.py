"""Asking an actuator for little more than it has been asked for already."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.safety.constants import EVIDENT, RECOVERY
from scream_ros.stateful import Stateful


class Envelope(Stateful):
    """v may not be what takes a command u = feedback + v beyond

        |u| ≤ size    and    |Δu| ≤ slew,    input by input.

    The feedback itself is never held back. Each bound is at least the largest value so far, and
    grows to `margin` times that by a factor of EVIDENT in a horizon. So a limit or a wall that
    nobody declared is met gently, and can be found while the robot is still easy to bring back.

    Attributes:
        bounds: Each input's size, then its slew.
    """

    state = ("bounds", "_feedback", "_last")

    def __init__(self, inputs: int, margin: float) -> None:
        self._margin, self.bounds = margin, np.zeros((2, inputs))
        self._feedback, self._last = np.zeros((2, inputs))
        self.restored()

    def restored(self) -> None:
        self._pairs: list[list[float]] = self.bounds.T.tolist()

    def admit(self, v: Array, last: Array, feedback: Array) -> Array:
        """Return the nearest v that keeps within the bounds, given the last one."""
        before, self._feedback = self._feedback, feedback
        now, then = (feedback + v).tolist(), (before + last).tolist()
        for u, was, (size, slew) in zip(now, then, self._pairs):
            if not (abs(u) <= size and abs(u - was) <= slew):
                sizes, slews = self.bounds
                v = last + _within(v - last, feedback - before, slews)
                return _within(v, feedback, sizes)
        return v

    def update(self, u: Array, horizons: float) -> None:
        """Take the commands of so many horizons, as rows."""
        seen = np.abs((u, u - np.concatenate((self._last[None], u[:-1])))).max(axis=1)
        grown = np.minimum(self._margin * seen, self.bounds * EVIDENT**horizons)
        self.bounds = np.maximum(np.maximum(self.bounds * (1 - horizons / RECOVERY), grown), seen)
        self._last = u[-1].copy()
        self.restored()


def _within(ours: Array, theirs: Array, bound: Array) -> Array:
    """Shrink `ours`, at most to nothing, until |ours + theirs| ≤ bound."""
    lowest, highest = np.minimum(-bound - theirs, 0), np.maximum(bound - theirs, 0)
    return np.minimum(np.maximum(ours, lowest), highest)
