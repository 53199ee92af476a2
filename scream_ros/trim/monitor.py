"""The monitor of one axis: whether it answers v as its model says, and is better off for it."""

import math
from typing import NamedTuple

from scream_ros.arrays import TINY
from scream_ros.safety.performance import Performance
from scream_ros.stateful import Stateful

HORIZON = 0.25  # seconds: the unit of time of the performance monitor
MEMORY = 60  # seconds, of the disturbance's range
USUAL = 5  # seconds, of the error's geometric mean
STRUGGLING = 16  # times the usual squared error
NOVEL = 2  # times the disturbance's range, or its highest rate of change
HARMFUL = 0.2  # of the untrimmed squared error
PATIENCE = 0.45  # seconds for which a small surprise is ridden out
STILL, PUSHED = 0.025, 0.5  # shares of the limit
NEGLIGIBLE = 0.1


class Summary(NamedTuple):
    """An axis's update period. The first four are mean squares."""

    measured: float  # of e = y − r
    own: float  # of G v
    plain: float  # of e − G v, the error that there would have been without trim
    roughness: float  # of the disturbance's change in a step
    y: float  # at the period's end, as are the next two
    predicted: float
    error: float


class AxisMonitor(Stateful):
    """Three tests, each of which releases the correction.

    - Blocked: y stays within STILL · limit, off its reference, while ŷ moves PUSHED · limit.
    - Surprised: the disturbance is NOVEL, and the error shows that trim is STRUGGLING with it.
      A model that has become wrong shows in this way, since its error passes for a disturbance.
    - The `Performance` monitor, which locks out a correction that costs more than it saves.
    """

    state = (
        "performance", "blocked", "surprised", "novel", "_y", "_predicted", "_low", "_high",
        "_roughness", "_usual", "_lasted", "_age",
    )  # fmt: skip

    def __init__(self, limit: float, period: float) -> None:
        self._limit, self._period = limit, period
        self._y = self._predicted = 0.0
        self.blocked = False
        self.forget()

    def forget(self) -> None:
        self.performance = Performance()
        self.surprised = self.novel = False
        self._low = self._high = self._roughness = self._usual = self._lasted = self._age = 0.0

    def anchor(self, y: float, predicted: float) -> None:
        self._y, self._predicted, self.blocked = y, predicted, False

    def update(self, now: Summary, acting: bool) -> bool:
        """Judge a period, in which v was `acting` or not. Say whether v must go."""
        if abs(now.y - self._y) > STILL * self._limit:
            self.anchor(now.y, now.predicted)
        elif abs(now.predicted - self._predicted) > PUSHED * self._limit:
            self.blocked = self.blocked or abs(now.error) > STILL * self._limit
        d, width = now.y - now.predicted, (NOVEL - 1) * (self._high - self._low)
        self.novel = self._age > 0 and (
            not self._low - width <= d <= self._high + width
            or now.roughness > NOVEL**2 * self._roughness
        )
        if not acting:
            self.surprised, self._lasted = False, 0.0
            self.performance.locked_out -= self._period / HORIZON
            return False
        self.surprised = self.novel and now.measured > STRUGGLING * self._usual
        self._lasted = max(
            self._lasted + (self._period if self.surprised else -self._period / 2), 0
        )
        if self.blocked:
            return True
        if self.surprised:
            return self._lasted > PATIENCE or now.measured > HARMFUL * self.performance.plain
        self._get_used_to(d, now)
        idle = now.own < NEGLIGIBLE * now.measured + TINY
        return self.performance.book(self._period / HORIZON, now.measured, now.plain, 0, idle, 0)

    def _get_used_to(self, d: float, now: Summary) -> None:
        if not self._age:
            self._low = self._high = d
            self._usual = now.measured
        self._age += self._period
        shrink = self._period / MEMORY * (self._high - self._low) / 2
        self._low, self._high = min(self._low + shrink, d), max(self._high - shrink, d)
        self._roughness = max(self._roughness * (1 - self._period / MEMORY), now.roughness)
        ratio = (now.measured + TINY) / (self._usual + TINY)
        self._usual = (self._usual + TINY) * math.pow(ratio, self._period / USUAL)
