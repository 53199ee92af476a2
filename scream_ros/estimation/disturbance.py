"""Recovering the disturbance: what the model does not explain of each step."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.delay_line import DelayLine
from scream_ros.models.system import LinearSystem
from scream_ros.stateful import Stateful


class DisturbanceEstimator(Stateful):
    """w = x − A x_before − B u, where u is the input that really acted.

    Call `recover` with each state, and then `advance` with the command that answered it.

    Attributes:
        line: The commands sent.
        acting: The input that acts in the present step, by the commands and the delay.
    """

    state = ("line", "acting", "_x", "_expected", "_follows")

    def __init__(self, system: LinearSystem, delay: float = 0, spare: int = 0) -> None:
        self.system, self.line = system, DelayLine(system.inputs, delay, spare)
        self.acting: Array = np.zeros(system.inputs)
        self._x, self._expected = np.zeros((2, system.states))
        self._follows = False

    def recover(self, x: Array, effort: Array | None = None) -> Array | None:
        """Return the w that led to x; None after a gap. A measured `effort` stands in for u."""
        before, self._x = self._x, x
        if not self._follows:
            return None
        return x - (self._expected if effort is None else self.system.step(before, effort))

    def advance(self, u: Array) -> None:
        self.acting = self.line.push(u)
        self._expected, self._follows = self.system.step(self._x, self.acting), True

    def gap(self, missed: int | None = None, applied: Array | None = None) -> None:
        """Note that `applied`, or else the last command, was held while states went unseen."""
        if missed or applied is not None:
            self.line.fill(self.line.sent[0] if applied is None else applied, missed)
        self._follows = False
