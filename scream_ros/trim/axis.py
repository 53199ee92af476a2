"""What one axis is doing: exploring, trimming, or standing back, and why."""

from enum import IntEnum

from scream_ros.stateful import Stateful
from scream_ros.trim.fit import ACCEPTED, VERDICTS
from scream_ros.trim.monitor import AxisMonitor, Summary

RECENT = 5.0  # seconds, of the errors that are reported
CALM = 0.8  # seconds of a familiar disturbance after which a released axis is trimmed again
CHANGED = 5.0  # seconds of a strange disturbance after which it explores again
FAMILIAR = 3  # of those seconds are taken back by each familiar one
STRAINED = 5.0  # seconds for which an axis stays released after an error beyond the limit
FORGIVEN = 20.0  # seconds for one swing; with more than one against it, an axis explores again
RETRY, BACKOFF = 10.0, 3  # seconds after a later exploration has failed, and their growth


class Phase(IntEnum):
    EXPLORING = 0
    SETTLING = 1  # the model's filters are still forgetting how they were started
    TRIMMING = 2
    CAUTIOUS = 3  # the feedforward alone is played
    RELEASED = 4
    UNTRIMMED = 5


STANDING_BACK = Phase.CAUTIOUS, Phase.RELEASED


class Axis(Stateful):
    """EXPLORING → SETTLING → TRIMMING ⇄ CAUTIOUS or RELEASED → EXPLORING, or else UNTRIMMED.

    A surprise takes only the feedback away. The feedforward cannot swing or wind up, and dropping
    it in mid-move would brake a servo that may lack the torque to catch up again.

    Attributes:
        again: Whether the axis has explored before.
        measured, plain: The recent mean squared error, with trim and as it would be without.
    """

    state = (
        "monitor", "phase", "again", "measured", "plain", "_verdict", "_timer", "_calm", "_trips",
        "_failures", "_stood_at", "_stood", "_age", "_rehearsal", "_wait",
    )  # fmt: skip

    def __init__(self, limit: float, amplitude: float, period: float) -> None:
        self.monitor = AxisMonitor(limit, amplitude, period)
        self._limit, self._period = limit, period
        self.phase, self._verdict, self._failures = int(Phase.EXPLORING), ACCEPTED, 0
        self.again = self._stood = False
        self.measured = self.plain = self._age = self._rehearsal = 0.0
        self._wait = self._timer = self._calm = self._trips = self._stood_at = 0.0

    @property
    def unsettled(self) -> bool:
        """Whether the disturbance still holds the transient of the model's start."""
        return self.phase == Phase.SETTLING and self._timer <= 0

    @property
    def playing(self) -> bool:
        return self.phase in (Phase.TRIMMING, Phase.CAUTIOUS)

    @property
    def learning(self) -> bool:
        modelled = self.phase in (Phase.SETTLING, Phase.TRIMMING)
        return modelled and not (self.unsettled or self.monitor.surprised)

    @property
    def reason(self) -> str:
        """What holds the correction back, or "" if nothing does."""
        if self.phase == Phase.UNTRIMMED:
            return f"untrimmed: it {VERDICTS[self._verdict]}"
        if self.phase == Phase.EXPLORING:
            return "exploring again" if self.again else "exploring"
        if self.phase == Phase.CAUTIOUS:
            return "reduced: it does not behave as its model says"
        if self.phase != Phase.RELEASED:
            return "fading in" if self.phase == Phase.SETTLING else ""
        if self.monitor.blocked:
            return "untrimmed: it is blocked, or its sensor is frozen"
        if self.monitor.performance.locked_out > 0:
            return "untrimmed: trim cost more than it saved"
        if self._wait:
            return "untrimmed: it fell behind by more than the limit"
        return "untrimmed: it does not behave as its model says"

    def settle(self, seconds: float) -> None:
        """The model has been started again, and can be believed after so long."""
        self.phase, self._timer, self.again = Phase.SETTLING, -seconds, True

    def accept(self, seconds: float, rehearsal: float) -> None:
        """It has a new model. After that has settled, it learns for `rehearsal` before it acts."""
        self._rehearsal = rehearsal
        self._trips, self._failures = 0.0, 0
        self.settle(seconds)

    def reject(self, verdict: int, y: float, stood: bool) -> None:
        """`stood` says that the axis hardly moved while it explored, and ended at y."""
        self.phase, self._verdict, self._stood_at, self._stood = Phase.UNTRIMMED, verdict, y, stood
        self._timer, self._failures = -RETRY * BACKOFF**self._failures, min(self._failures + 1, 6)

    def update(self, now: Summary, modelled: bool) -> bool:
        """Judge a period. Say whether the axis is to explore again."""
        self._timer += self._period
        self._age = min(self._age + self._period, RECENT)
        plain = now.plain if self.playing else now.measured
        self.measured += (now.measured - self.measured) * self._period / self._age
        self.plain += (plain - self.plain) * self._period / self._age
        if self.phase != Phase.TRIMMING:
            self.monitor.watch(now, modelled=self.phase in STANDING_BACK)
        if self.phase == Phase.TRIMMING:
            self._trips = max(self._trips - self._period / FORGIVEN, 0.0)
            if self.monitor.judge(now):
                self.phase, self._timer, self._calm = Phase.CAUTIOUS, 0.0, 0.0
                self._trips += self.monitor.novelty.swinging and not self.monitor.blocked
                return self._stand_back(now)
        elif self.phase in STANDING_BACK:
            return self._stand_back(now)
        elif self.phase == Phase.SETTLING and self._timer >= self._rehearsal:
            self.phase, self._rehearsal = Phase.TRIMMING, 0.0
            self.monitor.anchor(now)
        elif self.phase == Phase.UNTRIMMED:
            # Friction can hold an axis at rest against the test signal.
            moved = self._stood and abs(now.y - self._stood_at) > self._limit
            return moved or (modelled and not self._stood and self._timer >= 0)
        return False

    def explore(self) -> None:
        self.phase, self.again = Phase.EXPLORING, True

    def _stand_back(self, now: Summary) -> bool:
        """A servo that lacks torque follows its model at times, and a test signal would harm it."""
        monitor, period, novel = self.monitor, self._period, self.monitor.novelty.novel
        self._calm = 0.0 if novel or monitor.blocked else self._calm + period
        self._timer = max(self._timer - FAMILIAR * period * (not novel), 0.0)
        if monitor.blocked:  # that is no fault of the model's
            self._timer, self._trips = 0.0, max(self._trips - period / CALM * 2, 0.0)
        if abs(now.y - now.predicted) > self._limit:  # no model would let trim mend that
            self._timer = 0.0
        strained = abs(now.error) > self._limit and novel and not monitor.blocked
        self._wait = STRAINED if strained else max(self._wait - period, 0.0)
        if self._wait or monitor.performance.locked_out > 0:
            self.phase = Phase.RELEASED
            return False
        if monitor.blocked or monitor.harmful(now):
            self.phase = Phase.RELEASED
        if self._calm >= CALM and self._trips <= 1:
            self.phase = Phase.TRIMMING
            return False
        return self._calm >= CALM or self._timer >= CHANGED
