"""The bounds that the correction passes through on every step."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.limits import Limits
from scream_ros.stateful import Stateful

FADE_IN = 1.5  # seconds
DECAY = 0.12  # seconds: the time constant with which a released correction dies away


class Bounds(Stateful):
    """Fades each axis's v in and out without a jump, and keeps it within

        |v| ≤ limit,    u_min ≤ r + v ≤ u_max,    |Δ(r + v)| ≤ du_max · dt.

    Where the reference itself breaks one of the robot's limits, v does not add to the breach.

    Attributes:
        fade: The share of each axis's proposal that is played.
        last: The v that was played last.
    """

    state = ("fade", "last", "_residue", "_wanted", "_steady")

    def __init__(self, limit: Array, limits: Limits, dt: float) -> None:
        self._limit, self._lowest, self._limits = limit, -limit, limits
        self._bounded = bool(np.isfinite([limits.lower, limits.upper]).any())
        self._rise, self._keep = dt / FADE_IN, float(np.exp(-dt / DECAY))
        self.fade, self.last, self._residue, self._wanted = np.zeros((4, len(limit)))
        self._steady = False

    def admit(
        self, v: Array, test: Array | float, share: float, reference: Array, before: Array
    ) -> Array:
        """Return what is played of v and the test signal. `before` is the last step's reference."""
        v, limits = self.fade * v + self._residue + test, self._limits
        if share < 1:
            v *= share
        if limits.rate_limited:
            moved = reference - before
            v = np.maximum(v, self.last + np.minimum(-limits.change - moved, 0))
            v = np.minimum(v, self.last + np.maximum(limits.change - moved, 0))
        if self._bounded:
            v = np.maximum(v, np.minimum(limits.lower - reference, 0))
            v = np.minimum(v, np.maximum(limits.upper - reference, 0))
        return np.minimum(np.maximum(v, self._lowest), self._limit)

    def advance(self, played: Array) -> None:
        """Let one step pass."""
        self.last = played
        if self._steady:
            return
        self.fade = np.minimum(self.fade + self._rise, self._wanted)
        self._residue = self._residue * (self._keep * (np.abs(self._residue) > 1e-9 * self._limit))

    def allow(self, wanted: Array, share: float) -> None:
        """Fade in the axes that are `wanted`, and let the others' v die away from where it is."""
        released = (self.fade > 0) & (wanted == 0)
        self._residue = np.where(released, self.last / share if share else 0, self._residue)
        self._wanted, self.fade = wanted * 1.0, self.fade * wanted
        self._steady = not (self._residue.any() or (self.fade != wanted).any())

    def restart(self) -> None:
        """Start again from no correction at all."""
        self.fade, self.last, self._residue, self._wanted = np.zeros((4, len(self._limit)))
