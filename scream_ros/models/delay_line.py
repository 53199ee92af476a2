"""The commands that are on their way to the plant."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful


def delay_taps(delay: float, size: int) -> Array:
    """Return the share of each of the last `size` commands, newest first, that acts in a step."""
    return np.maximum(0.0, 1 - np.abs(np.arange(size) - delay))


class DelayLine(Stateful):
    """The last commands as rows of `sent`, newest first, with `spare` more than `delay` needs."""

    state = ("sent",)

    def __init__(self, inputs: int, delay: float, spare: int = 0) -> None:
        self.sent: Array = np.zeros((math.ceil(delay) + spare + 1, inputs))
        self.assume(delay)

    def assume(self, delay: float) -> None:
        self._taps = delay_taps(delay, len(self.sent))

    def push(self, u: Array) -> Array:
        """Send u, and return the input that acts during this step."""
        self.sent[1:], self.sent[0] = self.sent[:-1], u
        return self.acting()

    def acting(self) -> Array:
        return self._taps.dot(self.sent)

    def fill(self, u: Array, steps: int | None = None) -> None:
        """Take u as having been sent for so many steps; by default, for ever."""
        steps = min(steps or len(self.sent), len(self.sent))
        self.sent = np.vstack([np.tile(u, (steps, 1)), self.sent])[: len(self.sent)]
