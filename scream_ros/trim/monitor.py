"""The monitor of one axis: whether it answers v as its model says, and is better off for it."""

import math
from typing import NamedTuple

from scream_ros.arrays import TINY
from scream_ros.safety.constants import LOCKOUT, NEGLIGIBLE, TRACE
from scream_ros.safety.performance import Performance
from scream_ros.safety.standstill import Standstill
from scream_ros.stateful import Stateful
from scream_ros.trim.novelty import NOVEL, Novelty, followed

HORIZON = 0.25  # seconds: the unit of the supervisor's times
USUAL = 5  # seconds, of the error's geometric mean
STRUGGLING = 16  # times the usual squared error
HARMFUL, CONTRADICTED = 0.05, 0.7  # of the untrimmed robot's peak squared error
PATIENCE = 0.35  # seconds for which a small surprise is ridden out
HELD = 0.5  # seconds for which trim may fail to move an axis that is off its reference
PUSHED = 0.5  # of the limit: ŷ never has to move further than this to show that y is blocked
STILL = 0.05  # of ŷ's move


class Summary(NamedTuple):
    """An axis's update period. The first four are mean squares."""

    measured: float  # of e = y − r
    own: float  # of G v
    plain: float  # of e − G v, the error that there would have been without trim
    roughness: float  # of the disturbance's change in a step
    path: float  # the sum of those changes' sizes
    stroke: float  # the range of v
    y: float  # at the period's end, as are the next two
    predicted: float
    error: float
    moving: float  # 1 if the reference moved. A rest does not lower the extremes of the moves.


class AxisMonitor(Stateful):
    """Five tests, each of which makes the axis stand back.

    - Blocked: y is at a `Standstill` while ŷ moves further than d has ever done, or while Gv winds
      up. Or it stands further off its reference than the test signal, which overcomes friction: for
      PATIENCE if ŷ has moved as far, and for HELD if v pushes it and usually does much better.
    - Surprised: there is `Novelty` in d, and the error shows that trim is STRUGGLING with it, or
      Gv has wound up: it is beyond any error of the untrimmed robot's, and y does not follow well.
    - Contradicted: the model claims a saving, yet the error is near the untrimmed robot's peak.
    - Slamming: v crosses more than its limit within a period.
    - The `Performance` monitor, which locks out a correction that costs more than it saves.

    Attributes:
        peak: The recent peak of the untrimmed robot's squared error, as far as it is known.
    """

    state = (
        "performance", "novelty", "blocked", "surprised", "peak", "_usual", "_lasted", "_leeway",
        "_standstill", "_stall", "_held",
    )  # fmt: skip

    def __init__(self, limit: float, amplitude: float, period: float) -> None:
        self._limit, self._amplitude, self._period = limit, amplitude, period
        self._standstill, self._stall = (Standstill(LOCKOUT * HORIZON / period) for _ in range(2))
        self._leeway = self._held = self.peak = 0.0
        self.blocked = False
        self.begin(0.0, 0.0)

    def begin(self, spread: float, roughness: float) -> None:
        """Start on a new model, whose disturbance has had this range and this roughness."""
        self.performance, self.novelty = Performance(), Novelty(self._period, spread, roughness)
        self.surprised, self._usual, self._lasted = False, 0.0, 0.0

    def anchor(self, now: Summary) -> None:
        """Take the axis as free to move."""
        self._standstill.begin(now.y, now.predicted)
        self.blocked, self._leeway = False, min(PUSHED * self._limit, NOVEL * self.novelty.spread)

    def watch(self, now: Summary, modelled: bool) -> None:
        """Take a period in which the correction was out. `modelled` says that ŷ means something."""
        self.surprised, self._lasted = False, 0.0
        self.performance.locked_out -= self._period / HORIZON
        if modelled:
            self._compare(now)
        if not (self.novelty.novel or self.blocked) or not modelled:
            self.peak = max(followed(self.peak, 0.0, self._period, now.moving), now.measured)

    def harmful(self, now: Summary) -> bool:
        """Whether the model puts most of a large error down to v."""
        return now.own > now.plain and now.measured > max(now.own, HARMFUL * self.peak)

    def judge(self, now: Summary) -> bool:
        """Take a period in which the correction was played. Say whether it must go."""
        self._compare(now)
        following = self._stall.periods == 1 and now.measured < TRACE * self.peak
        period, wound_up = self._period, now.own > self.peak and not following
        struggling = now.measured > STRUGGLING * self._usual
        self.surprised = self.novelty.novel and (struggling or wound_up)
        self.blocked |= self.surprised and wound_up and self._stalled
        self._lasted = max(self._lasted + period * (1 if self.surprised else -0.5), 0)
        contradicted = now.plain > 2 * now.measured > 2 * CONTRADICTED * self.peak
        if self.blocked or contradicted or now.stroke > self._limit:
            return True
        if self.surprised:
            return self._lasted > PATIENCE or now.measured > HARMFUL * self.peak or wound_up
        self.novelty.get_used_to(now.y - now.predicted, now.roughness, now.moving)
        ratio = (now.measured + TINY) / (self._usual + TINY)
        self._usual = (self._usual + TINY) * math.pow(ratio, period / USUAL)
        idle = now.own < NEGLIGIBLE * now.measured + TINY
        # A wrong model overstates the plain error, so it is believed only while trim is working.
        believed = idle or now.measured < NEGLIGIBLE * now.plain
        self.peak = followed(self.peak, now.plain * believed, period, now.moving)
        return self.performance.book(
            period / HORIZON, now.measured, now.plain, 0.0, idle, NEGLIGIBLE * self.peak
        )

    @property
    def _stalled(self) -> bool:
        return (self._stall.periods - 1) * self._period > PATIENCE

    def _compare(self, now: Summary) -> None:
        standstill, stall, error = self._standstill, self._stall, abs(now.error)
        if not standstill.lasts(now.y, now.predicted, STILL * self._leeway):
            self.anchor(now)
        self.blocked |= standstill.push > self._leeway and error > abs(now.y - standstill.place)
        off = stall.lasts(now.y, now.predicted, STILL * self._amplitude) and error > self._amplitude
        pushing = now.own > NEGLIGIBLE * now.measured  # it does not while v fades in
        held = off and pushing and now.measured > STRUGGLING * self._usual
        self._held = (self._held + self._period) * held
        if self._stalled:
            self.blocked |= (off and stall.push > self._amplitude) or self._held > HELD
        if self.novelty.young:
            self._usual = self.peak / STRUGGLING
        self.novelty.compare(now.y - now.predicted, now.roughness, now.path)
