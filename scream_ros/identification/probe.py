"""The test signal: random signs, kept within what the actuator and the envelope allow."""

import math

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.errors import ScreamError
from scream_ros.models.limits import Limits

HOLD = 0.05  # s. A sign each step would put little power where a mechanism's slow modes are.
RISE = 2.0  # s from nothing to the full amplitude, at the start and after backing off
LOOK_AHEAD = 0.1  # s: the envelope is compared with where the state is heading
FADE_FROM, FADE_TO = 0.5, 0.8  # shares of the way to the envelope's edge


class Probe:
    """Rademacher inputs, independent of each other. See `Explorer` for the arguments."""

    def __init__(
        self,
        amplitude: ArrayLike,
        limits: Limits,
        envelope: tuple[Array, Array],
        dt: float,
        hold: float | None,
        seed: int,
    ) -> None:
        self.amplitude = vector("amplitude", amplitude, len(limits.upper))
        room = np.minimum(limits.upper, -limits.lower) / 2
        if not (self.amplitude > 0).all():
            raise ScreamError("amplitude: must be above zero for every input")
        if not (self.amplitude <= room).all():
            worst = np.argmax(self.amplitude - room)
            raise ScreamError(
                f"amplitude: {self.amplitude[worst]:g} leaves too little for feedback; "
                f"use at most {room[worst]:g}, half of what the limits allow"
            )
        if not ((envelope[0] < 0) & (envelope[1] > 0)).all():
            raise ScreamError("envelope: must hold the operating point inside it")
        if hold is not None and not 0 < hold < math.inf:
            raise ScreamError(f"hold: expected a positive number of seconds, got {hold}")
        self._limits, self._envelope, self._dt = limits, envelope, dt
        self._slew = limits.change / 2  # the other half of the rate is left to feedback
        reversal = math.ceil(np.max(2 * self.amplitude / self._slew))
        self.hold = max(round((HOLD if hold is None else hold) / dt), reversal, 1)  # steps
        self._random = np.random.default_rng(seed)
        self._signs, self._value = np.zeros((2, len(room)))
        self._trail = np.zeros_like(envelope[0])
        self._steps, self._scale, self._delivered = 0, 0.0, 0.0

    @property
    def delivered(self) -> float:
        """The mean share of the amplitude that the envelope and the limits have let through."""
        return self._delivered / max(self._steps, 1)

    def next(self, x: Array, feedback: Array) -> Array:
        """Return what to add to `feedback` at the state `x`."""
        if self._steps % self.hold == 0:
            self._signs = self._random.choice([-1.0, 1.0], len(self._signs))
        self._trail += (x - self._trail) * min(self._dt / LOOK_AHEAD, 1)
        ahead = np.array([x, 2 * x - self._trail])
        nearness = np.maximum(ahead / self._envelope[0], ahead / self._envelope[1]).max()
        allowed = (FADE_TO - nearness) / (FADE_TO - FADE_FROM)
        self._scale = max(min(self._scale + self._dt / RISE, allowed, 1.0), 0.0)
        # Only as much as fits either way: a probe clipped on one side would fight the feedback.
        spare = np.minimum(self._limits.upper - feedback, feedback - self._limits.lower)
        size = np.clip(spare, 0, self._scale * self.amplitude)
        change = np.clip(size * self._signs - self._value, -self._slew, self._slew)
        self._value = self._value + change
        self._steps += 1
        self._delivered += float(np.min(size / self.amplitude))
        return self._value
