"""Whether an axis's disturbance is of the kind that it has been."""

import math

from scream_ros.arrays import TINY
from scream_ros.stateful import Stateful

MEMORY, GROWTH = 60, 3  # seconds: the time constants with which the extremes fall and rise
NOVEL = 2  # times the disturbance's range, or its highest rate of change
SWING = 0.5  # seconds over which the disturbance's path is compared with its net change


def followed(peak: float, square: float, period: float, moving: float) -> float:
    """Return the peak of a square a period later. It falls only while the reference is `moving`."""
    grown = max(peak * (1 + 2 * period / GROWTH), 1e-6 * square)
    return max(peak * (1 - moving * period / MEMORY), min(square, grown))


class Novelty(Stateful):
    """d is novel when it leaves its known range by NOVEL − 1 widths, or is NOVEL times as rough.

    A model that has become wrong shows in this way, since its error passes for a disturbance.
    The extremes grow slowly, so that a swing that is building up stays novel.

    Attributes:
        roughness: The peak mean square of d's change in a step.
        swinging: Whether d goes to and fro, as it does when the loop is unstable.
    """

    state = ("novel", "roughness", "young", "_low", "_high", "_path", "_centre")

    def __init__(self, period: float, spread: float, roughness: float) -> None:
        self._period, self._high, self.roughness = period, spread, roughness
        self.young, self.novel, self.swinging = True, False, False
        self._low = self._path = self._centre = 0.0

    @property
    def spread(self) -> float:
        """The width of the known range."""
        return self._high - self._low

    def compare(self, d: float, roughness: float, path: float) -> None:
        """Take a period's last d, and the mean square and the summed size of its changes."""
        spread = self.spread
        if self.young:
            self._low, self._centre, self._high = d - spread / 2, d, d + spread / 2
            self.young = False
        keep = math.exp(-self._period / SWING)
        self._path, self._centre = keep * (self._path + path), d + keep * (self._centre - d)
        self.swinging = abs(d - self._centre) < self._path / 2
        inside = self._low - (NOVEL - 1) * spread <= d <= self._high + (NOVEL - 1) * spread
        self.novel = not inside or roughness > NOVEL**2 * self.roughness

    def get_used_to(self, d: float, roughness: float, moving: float) -> None:
        shrink = self.spread / 2 * moving * self._period / MEMORY
        grow = self.spread / 2 * self._period / GROWTH + TINY
        self._low = min(self._low + shrink, max(d, self._low - grow))
        self._high = max(self._high - shrink, min(d, self._high + grow))
        self.roughness = followed(self.roughness, roughness, self._period, moving)
