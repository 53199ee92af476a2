"""The bounds that the correction passes through on every step."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.limits import Limits, beside
from scream_ros.stateful import Stateful

FADE_IN = 1.5  # seconds
MEAN = 0.3  # seconds, of v's mean
DECAYS = 0.15, 0.03  # seconds: the time constants of a released v's mean, and of the rest


class Bounds(Stateful):
    """Fades each axis's v in and out without a jump, and keeps it within

        |v| ≤ limit,    u_min ≤ r + v ≤ u_max,    |Δ(r + v)| ≤ du_max · dt.

    Where the reference itself breaks one of the robot's limits, v does not add to the breach.

    Attributes:
        fade: The share of each axis's proposal that is played.
        last: The v that was played last.
    """

    state = ("fade", "last", "_mean", "_residues", "_wanted")
    fade: Array
    last: Array
    _mean: Array
    _wanted: Array
    _residues: Array
    _steady: bool

    def __init__(self, limit: Array, limits: Limits, dt: float) -> None:
        self._limit, self._lowest, self._limits = limit, -limit, limits
        self._bounded = bool(np.isfinite([limits.lower, limits.upper]).any())
        self._rise, self._keep = dt / FADE_IN, np.exp(-dt / np.array(DECAYS))[:, None]
        self._smoothing = min(dt / MEAN, 1)
        self.restart()

    def admit(
        self, v: Array, test: Array | float, share: float, reference: Array, before: Array
    ) -> Array:
        """Return what is played of v and the test signal. `before` is the last step's reference."""
        limits = self._limits
        if not self._whole:
            v = self.fade * v + test
        if share < 1:
            v *= share
        if not self._steady:
            v += self._residue
        if limits.rate_limited:
            v = beside(v, reference - before, -limits.change, limits.change, self.last)
        if self._bounded:
            v = beside(v, reference, limits.lower, limits.upper)
        return np.minimum(np.maximum(v, self._lowest), self._limit)

    def advance(self, played: Array) -> None:
        """Let one step pass."""
        self.last, self._mean = played, self._mean + self._smoothing * (played - self._mean)
        if not self._steady:
            self.fade = np.minimum(self.fade + self._rise, self._wanted)
            self._residues *= self._keep * (np.abs(self._residues) > 1e-9 * self._limit)
            self._residue = self._residues.sum(axis=0)

    def allow(self, wanted: Array) -> None:
        """Fade in the axes that are `wanted`, and let the others' v die away from where it is.

        The robot leans on v's mean, which goes slowly. The rest may be a swing, and goes quickly.
        """
        released = (self.fade > 0) & (wanted == 0)
        if released.any():
            parts = np.array([self._mean, self.last - self._mean])
            self._residues = np.where(released, parts, self._residues)
        self._wanted, self.fade = wanted * 1.0, self.fade * wanted
        self.restored()

    def restart(self) -> None:
        """Start again from no correction at all."""
        self.fade, self.last, self._mean, self._wanted = np.zeros((4, len(self._limit)))
        self._residues = np.zeros((2, len(self._limit)))
        self.restored()

    def restored(self) -> None:
        self._residue = self._residues.sum(axis=0)
        self._steady = not (self._residues.any() or (self.fade != self._wanted).any())
        self._whole = bool((self.fade == 1).all())
