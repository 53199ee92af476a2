"""Passing a robot from one controller to another without a jolt."""

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array


class Handover:
    """Starts at the old controller's last command, and lets the difference die away.

    The new controller's feedback acts in full from its first step. Mixing two gains instead would
    pass through loops that nobody has checked for stability.
    """

    def __init__(self, last_command: ArrayLike, dt: float, duration: float = 1.0) -> None:
        self._last = np.array(last_command, dtype=float)
        self._difference = np.zeros_like(self._last)
        self._step, self._steps = 0, max(round(duration / dt), 1)

    @property
    def done(self) -> bool:
        return self._step >= self._steps

    def blend(self, command: Array) -> Array:
        """Return what to send in place of the new controller's `command`, once a step."""
        if self.done:
            return command
        if not self._step:
            self._difference = self._last - command
        left = (1 + np.cos(np.pi * self._step / self._steps)) / 2
        self._step += 1
        blended: Array = command + left * self._difference
        return blended
