"""The test signal, and the record that each axis's response is fitted to."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful
from scream_ros.trim.fit import Fit, fit_in_slices

DURATION = 19.5  # seconds
ROW = 0.01  # seconds: a quicker loop's record holds the means of blocks of steps
HOLDS = (0.03, 0.03, 0.06, 0.06, 0.12, 0.24, 0.48)  # seconds, each as likely


class Exploration(Stateful):
    """Each exploring axis gets a Rademacher signal of its own.

    Its signs are held for random times, so that quick and slow axes alike are excited.

    Attributes:
        amplitude: Of each axis; zero where it is not exploring.
        rows: How many rows of each axis's record are filled.
    """

    state = ("amplitude", "rows", "_record", "_step", "_broken")

    def __init__(self, axes: int, dt: float, seed: int) -> None:
        self.dt, self.block = dt, max(round(ROW / dt), 1)
        self.length = int(DURATION / dt / self.block)
        random = np.random.default_rng(seed)
        holds = np.maximum(np.rint(np.array(HOLDS) / dt / self.block).astype(int), 1)
        signs = np.resize([1.0, -1.0], self.length)
        self._signs = np.array(
            [
                random.choice([-1, 1])
                * signs.repeat(random.choice(holds, len(signs)))[: len(signs)]
                for _ in range(axes)
            ]
        )
        self._axes = np.arange(axes)
        self.amplitude, self.rows = np.zeros(axes), np.zeros(axes, dtype=int)
        self._record = np.zeros((axes, self.length + 1, 4))  # test, command, measured, valid
        self._step, self._broken = 0, True

    @property
    def seconds(self) -> Array:
        return np.asarray(self.rows * self.block * self.dt)

    def begin(self, axis: int, amplitude: float) -> None:
        self.amplitude[axis], self.rows[axis], self._record[axis] = amplitude, 0, 0

    def end(self, axis: int) -> None:
        self.amplitude[axis] = 0

    def signal(self) -> Array:
        """Return the next step's test signal. It is zero once a record is full."""
        row = np.minimum(self.rows, self.length - 1)
        return np.asarray(self.amplitude * self._signs[self._axes, row] * (self.rows < self.length))

    def note(self, test: Array, command: Array, measured: Array) -> None:
        """Record a step. One in which the whole test signal was withheld is passed over."""
        if not test.any():
            return self.interrupt()
        row = np.array([test, command, measured, np.full(len(test), not self._broken)])
        self._record[self._axes, self.rows] += row.T / self.block
        self._step, self._broken = (self._step + 1) % self.block, False
        if not self._step:
            self.rows = np.minimum(self.rows + (self.amplitude > 0), self.length)

    def interrupt(self) -> None:
        """Note that the next step does not follow the last."""
        self._broken = True

    def record(self, axis: int, rows: int) -> Array:
        """Return the test signal, the command, the measurement, and whether each row is valid."""
        test, u, y, valid = self._record[axis, 1:rows].T
        return np.array([test, u, y, valid > 1 - 0.5 / self.block])


class Fitting(Stateful):
    """The fit of one axis's record, spread over several steps so that no one takes long.

    Attributes:
        axis: The one being fitted, or −1.
        rows: How much of its record there was at the start.
        fit: The result, once there is one.
    """

    state = ("axis", "rows", "_done")

    def __init__(self, exploration: Exploration) -> None:
        self._exploration, self._slices = exploration, math.ceil(exploration.dt / ROW)
        self.end()

    def begin(self, axis: int) -> None:
        self.axis, self.rows, self._done = axis, int(self._exploration.rows[axis]), 0
        self.restored()

    def end(self) -> None:
        self.axis, self.rows, self._done = -1, 0, 0
        self.restored()

    def advance(self) -> None:
        """Do a step's share of the work."""
        if self.axis < 0 or self.fit:
            return
        if self._left is None:
            self.restored()
        self._done += self._slices
        self._work(self._slices)

    def restored(self) -> None:
        self.fit: Fit | None = None
        self._left: Iterator[Fit | None] | None = None
        if self.axis >= 0:
            exploration = self._exploration
            test, u, y, valid = exploration.record(self.axis, self.rows)
            self._left = fit_in_slices(test, u, y, valid, exploration.dt, exploration.block)
            self._work(self._done)

    def __getstate__(self) -> dict[str, object]:
        """A generator cannot be copied, so a copy does the finished slices again."""
        return vars(self) | {"_left": None}

    def _work(self, slices: int) -> None:
        self.fit = next(filter(None, islice(self._left or (), slices)), None)
