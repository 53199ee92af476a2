"""The supervisor: a filter on every step, and a monitor that tells it how much to let through."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned, entry
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import Limits, rate_limited
from scream_ros.models.period import Period
from scream_ros.models.rollout import Rollout
from scream_ros.safety.actuator import HiddenLimits
from scream_ros.safety.antiwindup import AntiWindup
from scream_ros.safety.filter import SafetyFilter
from scream_ros.safety.headroom import HOLD, Headroom
from scream_ros.safety.monitor import Monitor
from scream_ros.safety.recovery import Recovery
from scream_ros.safety.unstable import UnstableModes
from scream_ros.stateful import Stateful

RULES = (
    "energy", "excursion", "lockout", "stiction", "headroom", "hidden limits", "anti-windup",
    "consistency",
)  # fmt: skip
MISSED = 0.02  # of the energy bound: a command that is this far off was not delivered


class Supervisor(Stateful):
    """Each step: `note`, `admit` and `recover` before the command goes out, and `watch` after.

    Attributes:
        trust: For each input, the share of v that the monitors allow.
    """

    state = (
        "filter",
        "monitor",
        "headroom",
        "hidden",
        "recovery",
        "trust",
        "antiwindup",
        "_w",
        "_delivered",
    )

    def __init__(
        self,
        feedback: Feedback,
        limits: Limits,
        horizon: float,
        steps: int,
        without: tuple[str, ...] = (),
    ) -> None:
        """`horizon` is the plant's time scale, and `steps` the update period."""
        for rule in set(without) - set(RULES):
            raise ScreamError(f"without: expected some of {', '.join(RULES)}, got '{rule}'")
        self._feedback, self._limits, self._without = feedback, limits, without
        self._horizon, self._steps = horizon, steps
        self._modes = UnstableModes(feedback.system, limits, horizon)
        self._w: Array = np.zeros(feedback.system.states)  # summed over the period
        self._noted: tuple[Array, Array | None, Array] | None = None
        self.antiwindup = AntiWindup(feedback, horizon)
        self.forget()

    def forget(self) -> None:
        self.hidden = HiddenLimits(self._feedback, self._limits)
        self.start(self.antiwindup.sent)
        self._begin()

    def rest(self) -> None:
        """The disturbance is over, and so is what was known of it."""
        if self.monitor.bound:
            self._begin()

    def start(self, applied: Array) -> None:
        self.recovery = Recovery(self._modes, self._limits, self._horizon)
        self.antiwindup.restart(applied)
        self._delivered = applied

    def interrupt(self) -> None:
        self.filter.restart()
        self.monitor.assume(self.monitor.rollout)
        self.hidden.restart()
        self.antiwindup.restart(self.antiwindup.sent)
        self._noted, self._w = None, 0 * self._w

    def assume(self, feedback: Feedback) -> None:
        """Go on for the same loop with another delay."""
        self._feedback = feedback
        self.monitor.assume(Rollout(feedback, self._steps))

    def _begin(self) -> None:
        system = self._feedback.system
        self.filter = SafetyFilter(self._feedback.Sigma, self._modes, self._horizon)
        self.monitor = Monitor(self._feedback, self._horizon, self._steps, self._without)
        self.headroom, self.trust = Headroom(system.inputs), np.ones(system.inputs)
        self._w = np.zeros(system.states)
        self._apply_limits()

    def _apply_limits(self) -> None:
        lower, upper, change = self.hidden.limits
        self.filter.keep_within(lower, upper, change)
        self.headroom.keep_within(lower, upper)

    @property
    def ceiling(self) -> float:
        return float(self.trust.min())

    @property
    def share(self) -> float:
        """How much of the learned term is in effect, from 0 to 1: the mean over the inputs."""
        return self.filter.share * float(self.trust.mean())

    def reason(self, authority: float, names: Sequence[str] = ()) -> str:
        """What holds the learned term back, or "" if nothing does. `names` are the states'."""
        monitor, headroom = self.monitor, self.headroom

        def state(index: int) -> str:
            return names[index] if names else f"state {index}"

        if self.antiwindup.active and authority:
            return "recovering: the actuator has a rate limit, and is far behind"
        if self.recovery.left and authority:
            return "recovering: the unstable mode comes first"
        if monitor.performance.locked_out > 0:
            return "on plain feedback: learning cost more than it saved"
        if self.filter.hold > 0:
            which = f"(input {headroom.last})"
            return f"on plain feedback: the actuator is near its limit, or does not deliver {which}"
        if monitor.agreement < 0.9:
            which = state(monitor.consistency.state_at_fault)
            return f"reduced: {which} and its velocity contradict each other"
        if monitor.stiction.ceiling < 0.9:
            return f"reduced: friction holds a joint ({state(monitor.stiction.joint)})"
        if headroom.shares.min() < 0.9:
            return f"reduced: keeping headroom for feedback (input {headroom.shares.argmin()})"
        if monitor.record < 0.9:
            return "reduced: learning did harm before"
        return "" if self.share > 0.8 else "fading in"

    def note(self, w: Array, acting: Array, effort: Array | None) -> None:
        """Take the last step's disturbance, the command that acted in it, and its effort."""
        self._noted = acting, effort, w

    def admit(self, v: Array, error: Array) -> Array:
        return self.filter.admit(v, error, self.monitor.allowed, self.trust, self.monitor.repeats)

    def recover(self, wanted: Array, x: Array, sent: Array, authority: float) -> Array:
        """Return the command to put through the limits: the wanted one, outside a recovery."""
        if not authority:
            self.antiwindup.restart(sent[0].copy())
            return wanted
        if self.hidden.any_rate and "anti-windup" not in self._without:
            limits = *self.hidden.limits[:2], self.hidden.certain_rates
            wanted = wanted + authority * (self.antiwindup.command(wanted, *limits) - wanted)
        if not self.recovery.needed(wanted):
            return wanted
        feedback = self._feedback
        ahead = feedback.ahead.dot(np.concatenate((x, sent[: feedback.queued].ravel())))
        return wanted + authority * (self.recovery.command(ahead, wanted) - wanted)

    def watch(self, wanted: Array, applied: Array | None) -> None:
        """Look at one step's command, and at what was applied if that may have differed."""
        self.filter.advance()
        if self._noted:
            self.hidden.note(*self._noted)
            self._w, self._noted = self._w + self._noted[2], None
        if applied is None and self.hidden.any_rate:
            applied = rate_limited(wanted, self._delivered, self.hidden.limits[2])
        self._delivered = wanted if applied is None else applied
        if not self.hidden.any_rate:
            self.antiwindup.restart(self._delivered)
        strained = self.headroom.strained(wanted)
        if (
            applied is not None
            and self.filter.energy(wanted - applied) > MISSED * self.monitor.bound
        ):
            strained = np.flatnonzero(wanted != applied).tolist()
        if strained and "headroom" not in self._without:
            self.headroom.cut(strained, self.filter.fade)
            self.filter.release(HOLD)

    def update(self, period: Period, steady: bool, repeats: bool) -> None:
        monitor, tick = self.monitor, self.monitor.tick
        self.recovery.observe(period.steps[-1], tick)
        hold = monitor.update(period, self._w / self._steps, steady, repeats)
        self._w = 0 * self._w
        if hold is not None:
            self.filter.release(hold)
        if "hidden limits" not in self._without:
            known = self.hidden.found.any()
            if met := self.hidden.update(self._steps, tick):
                self.headroom.cut(met, self.filter.fade)
                self.filter.release(HOLD)
                self.filter.restart()  # the actuator is at its limit, and smooths the drop itself
            if met or known:
                self._apply_limits()
        if self.filter.hold <= 0:
            self.headroom.recover(tick)
        allowed = 0.0 if monitor.performance.locked_out > 0 else monitor.record * monitor.agreement
        missing = allowed * monitor.stiction.ceiling * self.headroom.shares - self.trust
        self.trust = self.trust + (missing * tick if np.abs(missing).max() > 1e-3 else missing)

    def restored(self) -> None:
        self._apply_limits()

    def learned(self) -> Learned:
        shares = self.headroom.shares.min() * self.monitor.stiction.ceiling
        return {"trust": np.array(shares * self.monitor.record), "limits": self.hidden.found.copy()}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.monitor.adopt(*(float(entry(learned, key)) for key in ("trust", "feedback_cost")))
        self.trust = np.full(len(self.trust), self.monitor.record)
        if "limits" in learned:
            self.hidden.adopt(entry(learned, "limits", self.hidden.found.shape))
        self._apply_limits()
