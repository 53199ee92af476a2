"""How rough the reference and the disturbance have been, and so what counts as an outlier."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful

MEMORY, GROWTH = 60, 0.4  # seconds: the time constants with which a peak falls and rises
CREEP = 0.003  # of the peak speed: a slower move is none
RECENT = 0.5  # seconds for which an outlier is counted
LONE, GLITCH = 2.5, 7  # recent outliers: a step makes fewer than the first, a glitch the second
RELEARN = 1.0  # seconds that a reference stays unfamiliar after its last outlier


class Peaks(Stateful):
    """Follows the peaks of |Δ speed|, |Δd| and |speed|. A rest does not lower them.

    A lone step raises no peak of the reference's. Many outliers, as from noise, a staircase or a
    corner, show a new kind of reference: it is unfamiliar until the peaks have caught up with it.

    Attributes:
        values: A row for each of the three, and a column for each axis.
        moving: Whether each axis's reference moved in the last period.
        unfamiliar: Seconds for which the reference is not to be answered; negative if it may be.
    """

    state = ("values", "unfamiliar", "_outliers", "_largest")

    def __init__(self, axes: int, period: float) -> None:
        self._period = period
        self.values, self.moving = np.zeros((3, axes)), np.zeros(axes, dtype=bool)
        self.unfamiliar, self._outliers, self._largest = np.zeros((3, axes))

    def update(self, seen: Array, outliers: Array) -> None:
        """Take a period's largest values, and its number of outliers in the speed."""
        period, values = self._period, self.values
        self._outliers = math.exp(-period / RECENT) * self._outliers + outliers
        novel = (outliers > 0) & ((self._outliers > GLITCH) | (self.unfamiliar > 0))
        self.unfamiliar = np.where(novel, RELEARN, self.unfamiliar - period)
        self.moving = np.maximum(seen[0], seen[2]) > CREEP * values[2]
        self._largest = np.maximum(self._largest * (self._outliers > 0.2), seen[0])
        seen[::2] *= (self._outliers < 0.5) | (self._outliers > LONE)
        grown = np.maximum(math.exp(period / GROWTH) * values, 1e-3 * seen)
        kept = values * (1 - period / MEMORY * self.moving)
        self.values = np.maximum(kept, np.minimum(seen, grown))
        # While the reference is not answered, the peak may rise quickly to let it through.
        hurried = np.minimum(self._largest / 4, 10 ** (3 * period / RELEARN) * values[0])
        self.values[0] = np.maximum(self.values[0], hurried * (self.unfamiliar > 0))
