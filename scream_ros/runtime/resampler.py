"""A stream of positions, read at the times of the samples."""

from __future__ import annotations

import numpy as np

from scream_ros.arrays import Array

LOCKED = 10  # messages, and samples, before the stream's rate is believed
MEMORY = 150  # messages or samples, whichever last longer, over which the rate is fitted
SLIP = 1.5  # messages by which the stream may miss its time before it is fitted afresh


class Resampler:
    """A planner and a robot have separate clocks, so the newest message repeats and skips.

    That is noise of speed × period in the reference, which trim's lead would amplify. So a line is
    fitted to the count of messages over the count of samples, by an α–β filter. It says by what
    part f of a message the stream is late or early at each sample, and the reference is moved by

        f · (r − r₋₁)  if f < 0,        f · (the next change, as extrapolated)  if f > 0.

    A stream with exactly one message for each sample is not changed at all.
    """

    def __init__(self, axes: int) -> None:
        self._change = self._next = np.zeros(axes)
        self._messages = self._samples = 0  # since the last sample; since the fit began
        self._rate = self._late = 0.0  # messages a sample; f

    def restart(self) -> None:
        self._messages = self._samples = 0
        self._rate = self._late = 0.0

    def note(self, change: Array) -> None:
        """Take a message, as its difference from the one before.

        The next change is extrapolated by a parabola, but is at most twice the smaller of the last
        two. So a step is not continued.
        """
        before, self._change = self._change, change
        most = 2 * np.minimum(np.abs(before), np.abs(change))
        self._next = np.maximum(np.minimum(2 * change - before, most), -most)
        self._messages += 1

    def shift(self, periods: int) -> Array | None:
        """Take a sample. Return what to add to the newest message, if anything."""
        messages, self._messages = self._messages, 0
        self._samples += 1
        miss = self._late + periods * self._rate - messages
        k = min(self._samples, MEMORY / min(max(self._rate, 0.01), 1))
        alpha, beta = 2 * (2 * k - 1) / (k * (k + 1)), 6 / (k * (k + 1)) * (k > 1)
        self._late, self._rate = (1 - alpha) * miss, self._rate - beta * miss
        if self._samples * min(self._rate, 1) < LOCKED or abs(miss) < 1e-9:
            return None
        if abs(miss) > SLIP * max(self._rate, 1):
            self.restart()
            return None
        f = min(max(self._late, -1.0), 1.0)
        return f * (self._next if f > 0 else self._change)
