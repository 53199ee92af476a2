"""The monitor of one axis: whether it answers v as its model says, and is better off for it."""

import math
from typing import NamedTuple

from scream_ros.arrays import TINY
from scream_ros.safety.performance import Performance
from scream_ros.stateful import Stateful

HORIZON = 0.25  # seconds: the unit of time of the performance monitor
MEMORY, GROWTH = 60, 3  # seconds: the time constants with which the extremes fall and rise
USUAL = 5  # seconds, of the error's geometric mean
STRUGGLING = 16  # times the usual squared error
NOVEL = 2  # times the disturbance's range, or its highest rate of change
HARMFUL, CONTRADICTED = 0.05, 0.7  # of the untrimmed robot's peak squared error
PATIENCE = 0.35  # seconds for which a small surprise is ridden out
PUSHED = 0.5  # of the limit: ŷ never has to move further than this to show that y is blocked
SWING = 0.5  # seconds over which the disturbance's path is compared with its net change
STILL = 0.05  # of ŷ's move
NEGLIGIBLE = 0.1  # one squared error beside another


class Summary(NamedTuple):
    """An axis's update period. The first four are mean squares."""

    measured: float  # of e = y − r
    own: float  # of G v
    plain: float  # of e − G v, the error that there would have been without trim
    roughness: float  # of the disturbance's change in a step
    path: float  # the sum of those changes' sizes
    y: float  # at the period's end, as are the next two
    predicted: float
    error: float
    moving: float  # 1 if the reference moved. A rest does not lower the extremes of the moves.


class Stall(Stateful):
    """y stands still for PATIENCE, while its error and ŷ's move both pass the test signal's size.

    The test signal overcomes friction, so this shows a shallow contact before v leans on it.
    """

    state = ("_y", "_predicted", "_seconds")

    def __init__(self, amplitude: float, period: float) -> None:
        self._amplitude, self._period = amplitude, period
        self._y = self._predicted = self._seconds = 0.0

    def lasts(self, now: Summary) -> bool:
        self._seconds += self._period
        if abs(now.y - self._y) > STILL * self._amplitude:
            self._y, self._predicted, self._seconds = now.y, now.predicted, 0.0
        least = min(abs(now.predicted - self._predicted), abs(now.error))
        return self._seconds > PATIENCE and least > self._amplitude


class AxisMonitor(Stateful):
    """Four tests, each of which makes the axis stand back.

    - Blocked: y stands still, off its reference, while ŷ moves further than friction explains, or
      there is a `Stall`.
    - Surprised: the disturbance is NOVEL, and the error shows that trim is STRUGGLING with it,
      or Gv is beyond any error of the untrimmed robot's, and so has wound up.
      A model that has become wrong shows in this way, since its error passes for a disturbance.
    - Contradicted: the model claims a saving, yet the error is near the untrimmed robot's peak.
    - The `Performance` monitor, which locks out a correction that costs more than it saves.

    Attributes:
        peak: The recent peak of the untrimmed robot's squared error, as far as it is known.
        swinging: Whether the disturbance goes to and fro, as it does when the loop is unstable.
    """

    state = (
        "performance", "blocked", "surprised", "novel", "peak", "_y", "_predicted", "_low", "_high",
        "_roughness", "_usual", "_lasted", "_young", "_leeway", "_path", "_centre", "_stall",
    )  # fmt: skip

    def __init__(self, limit: float, amplitude: float, period: float) -> None:
        self._limit, self._period, self._stall = limit, period, Stall(amplitude, period)
        self._y = self._predicted = self._leeway = self.peak = 0.0
        self.blocked = False
        self.begin(0.0, 0.0)

    @property
    def known(self) -> tuple[float, float]:
        """The arguments with which `begin` goes on from here."""
        return self._high - self._low, self._roughness

    def begin(self, spread: float, roughness: float) -> None:
        """Start on a new model, whose disturbance has had this range and this roughness."""
        self.performance = Performance()
        self.surprised = self.novel = self.swinging = False
        self._low, self._high, self._roughness, self._young = 0.0, spread, roughness, True
        self._usual = self._lasted = self._path = self._centre = 0.0

    def anchor(self, y: float, predicted: float) -> None:
        self._y, self._predicted, self.blocked = y, predicted, False
        self._leeway = min(PUSHED * self._limit, NOVEL * (self._high - self._low))

    def watch(self, now: Summary, modelled: bool) -> None:
        """Take a period in which the correction was out. `modelled` says that ŷ means something."""
        self.surprised, self._lasted = False, 0.0
        self.performance.locked_out -= self._period / HORIZON
        if modelled:
            self._compare(now)
        if not (self.novel or self.blocked) or not modelled:
            self.peak = max(self._followed(self.peak, 0.0, now), now.measured)

    def judge(self, now: Summary) -> bool:
        """Take a period in which the correction was played. Say whether it must go."""
        self._compare(now)
        wound_up = now.own > self.peak
        self.surprised = self.novel and (now.measured > STRUGGLING * self._usual or wound_up)
        self._lasted = max(self._lasted + self._period * (1 if self.surprised else -0.5), 0)
        if self.blocked or (now.plain > 2 * now.measured > 2 * CONTRADICTED * self.peak):
            return True
        if self.surprised:
            return self._lasted > PATIENCE or now.measured > HARMFUL * self.peak or wound_up
        self._get_used_to(now)
        idle = now.own < NEGLIGIBLE * now.measured + TINY
        # A wrong model overstates the plain error, so it is believed only while trim is working.
        believed = idle or now.measured < NEGLIGIBLE * now.plain
        self.peak = self._followed(self.peak, now.plain * believed, now)
        return self.performance.book(
            self._period / HORIZON, now.measured, now.plain, 0.0, idle, NEGLIGIBLE * self.peak
        )

    def _compare(self, now: Summary) -> None:
        if abs(now.y - self._y) > STILL * self._leeway:
            self.anchor(now.y, now.predicted)
        elif abs(now.predicted - self._predicted) > self._leeway:
            self.blocked = self.blocked or abs(now.error) > abs(now.y - self._y)
        self.blocked |= self._stall.lasts(now)
        d, spread = now.y - now.predicted, self._high - self._low
        if self._young:
            self._low, self._centre, self._high = d - spread / 2, d, d + spread / 2
            self._young, self._usual = False, self.peak / STRUGGLING
        keep = math.exp(-self._period / SWING)
        self._path, self._centre = keep * (self._path + now.path), d + keep * (self._centre - d)
        self.swinging = abs(d - self._centre) < self._path / 2
        inside = self._low - (NOVEL - 1) * spread <= d <= self._high + (NOVEL - 1) * spread
        self.novel = not inside or now.roughness > NOVEL**2 * self._roughness

    def _followed(self, peak: float, square: float, now: Summary) -> float:
        grown = max(peak * (1 + 2 * self._period / GROWTH), 1e-6 * square)
        return max(peak * (1 - now.moving * self._period / MEMORY), min(square, grown))

    def _get_used_to(self, now: Summary) -> None:
        """The extremes grow slowly, so that a swing that is building up stays novel."""
        d, spread = now.y - now.predicted, self._high - self._low
        shrink = spread / 2 * now.moving * self._period / MEMORY
        grow = spread / 2 * self._period / GROWTH + TINY
        self._low = min(self._low + shrink, max(d, self._low - grow))
        self._high = max(self._high - shrink, min(d, self._high + grow))
        self._roughness = self._followed(self._roughness, now.roughness, now)
        ratio = (now.measured + TINY) / (self._usual + TINY)
        self._usual = (self._usual + TINY) * math.pow(ratio, self._period / USUAL)
