"""The supervisor: a filter on every step, and a monitor that tells it how much to let through."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scream_ros.arrays import Array, windows
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned, entry
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import Limits, rate_limited
from scream_ros.models.period import Period
from scream_ros.models.rollout import Rollout
from scream_ros.safety.actuator import HiddenLimits, Shortfall
from scream_ros.safety.antiwindup import AntiWindup
from scream_ros.safety.constants import CUT, FADE, LAG, NEGLIGIBLE, ROOM
from scream_ros.safety.filter import SafetyFilter
from scream_ros.safety.monitor import Monitor, Verdict
from scream_ros.safety.trust import Alarm, Trust, moves, named
from scream_ros.safety.unstable import UnstableModes
from scream_ros.stateful import Stateful

RULES = (
    "energy", "slew", "ramp-up", "unstable modes", "excursion", "lockout", "headroom", "stiction",
    "hard stops", "consistency", "hidden limits", "anti-windup",
)  # fmt: skip


class Supervisor(Stateful):
    """Each step: `note`, `admit` and `recover` before the command goes out, and `watch` after.

    Attributes:
        allowed: For each input, the share of v in use. It follows the trust within a horizon.
    """

    state = (
        "filter", "monitor", "trust", "hidden", "antiwindup", "allowed", "_asked", "_delivered",
        "_searching", "_modes",
    )  # fmt: skip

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
        self._horizon, self._steps, self._moves = horizon, steps, moves(feedback)
        self._noted: tuple[Array, Array | None, Array] | None = None
        self._error: Array = np.zeros(feedback.system.states)
        self.antiwindup = AntiWindup(feedback, horizon)
        self._asked = self._delivered = np.zeros(feedback.system.inputs)
        self._searching = False
        self.forget()

    def forget(self) -> None:
        self._modes = UnstableModes(self._feedback.system, self._limits, self._horizon)
        self.hidden = HiddenLimits(self._feedback, self._limits)
        self.start(self._delivered)
        self._begin()

    def rest(self) -> None:
        """The disturbance is over, and so is what was known of it."""
        if self.monitor.bound:
            self._begin()

    def start(self, applied: Array) -> None:
        self.antiwindup.left, self._delivered = 0.0, applied

    def interrupt(self) -> None:
        self.filter.restart()
        self.monitor.assume(self.monitor.rollout)
        self.hidden.restart()
        self.antiwindup.left, self._noted = 0.0, None

    def assume(self, feedback: Feedback) -> None:
        """Go on for the same loop with another delay."""
        self._feedback = feedback
        self.monitor.assume(Rollout(feedback, self._steps))

    def restored(self) -> None:
        self._apply_limits()

    def learned(self) -> Learned:
        return {
            "trust": np.array(self.trust.shares.min()).clip(0),
            "limits": self.hidden.found.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.monitor.adopt(float(entry(learned, "feedback_cost")))
        self.trust.shares[:] = np.clip(entry(learned, "trust"), 0, 1)
        self.allowed = self.trust.shares.copy()
        if "limits" in learned:
            self.hidden.adopt(entry(learned, "limits", self.hidden.found.shape))
        self._apply_limits()

    @property
    def ceiling(self) -> float:
        return min(self.allowed.tolist())

    @property
    def share(self) -> float:
        """How much of the learned term is in effect, from 0 to 1: the mean over the inputs."""
        return self.filter.share * float(self.allowed.mean())

    def reason(self, authority: float, names: Sequence[str] = ()) -> str:
        """What holds the learned term back, or "" if nothing does. `names` are the states'."""
        monitor, trust, whole = self.monitor, self.trust, 1 - NEGLIGIBLE
        if self.antiwindup.left and authority:
            return "recovering: the actuator is far behind its command"
        if monitor.performance.locked_out > 0:
            return "on plain feedback: learning cost more than it saved"
        if self.filter.hold > 0 and trust.alarm == Alarm.HEADROOM:
            which = f"(input {trust.culprit})"
            return f"on plain feedback: the actuator is near its limit, or does not deliver {which}"
        if np.min(monitor.consistency.agreement(monitor.performance.plain)) < whole:
            which = named(monitor.consistency.state_at_fault, names)
            return f"reduced: {which} and its velocity contradict each other"
        if trust.shares.min() < whole:
            return f"reduced: {trust.reason(names)}"
        return "" if self.share > ROOM else "fading in"

    def note(self, w: Array, acting: Array, effort: Array | None) -> None:
        """Take the last step's disturbance, the command that acted in it, and its effort."""
        self._noted = acting, effort, w

    def admit(self, v: Array, u: Array, error: Array, authority: float) -> Array:
        monitor, self._error = self.monitor, error
        return self.filter.admit(
            v, u, error, monitor.bound, self.allowed, monitor.anticipates, authority
        )

    def recover(self, wanted: Array, authority: float) -> Array:
        """Return the command to put through the limits: the wanted one, outside a recovery."""
        self._asked = wanted
        if self.antiwindup.left and authority:
            self._asked = wanted + authority * self.antiwindup.correction()
        return self._asked

    def watch(self, wanted: Array, applied: Array | None) -> None:
        """Look at one step's command, and at what was applied if that may have differed.

        An input lacks headroom if its command is nearer to a limit than halfway from ROOM, or if
        more than a negligible part of the energy bound was not delivered.
        """
        self.filter.advance()
        if self._noted:
            self.hidden.note(*self._noted, self._error)
            self._noted = None
        asked = self._asked
        pairs = enumerate(zip(asked.tolist(), self._clear))
        short = [j for j, (u, (low, high)) in pairs if not low <= u <= high]
        if applied is None:
            applied = self._limits.clip(asked, asked) if short else asked
        if self._rate is not None:
            applied = rate_limited(applied, self._delivered, self._rate)
        self._delivered = applied
        if (
            short
            and self._modes.at_stake(self._error, asked)
            and "anti-windup" not in self._without
        ):
            self.antiwindup.begin(np.zeros(self._feedback.system.states))
        if self.antiwindup.left:
            self.antiwindup.advance(applied - wanted)
        if applied is not asked and (
            self.filter.energy(asked - applied) > NEGLIGIBLE**2 * self.monitor.bound
        ):
            short = np.flatnonzero(asked != applied).tolist()
        if short and "headroom" not in self._without:
            self._give_way(short)
        if self._searching:
            self._search()

    def update(self, period: Period, anticipates: bool) -> None:
        """Judge a period. `anticipates` says that v comes before the cost that it saves."""
        monitor, tick = self.monitor, self.monitor.tick
        if self.filter.ramp_up:
            self.filter.ramp_up.widen(tick)
        verdict = monitor.update(period, self.hidden.disturbances(self._steps), anticipates)
        self._heed(verdict)
        if self._modes.fragile:
            self._modes.note(period.commands - verdict.answer, tick)
            self._apply_limits()
        self._searching = "hidden limits" not in self._without  # in the next step, which is idle
        target = np.maximum(self.trust.shares, 0) * monitor.consistency.agreement(
            monitor.performance.plain
        )
        missing = (0.0 if monitor.performance.locked_out > 0 else target) - self.allowed
        settled = max(map(abs, missing.tolist())) < 1e-3
        self.allowed = self.allowed + (missing if settled else missing * tick)

    def _search(self) -> None:
        known, self._searching = self.hidden.known, False
        shortfall = self.hidden.update(self._steps, self.monitor.tick)
        if shortfall or known or self._modes.fragile:
            self._apply_limits()
        if shortfall:
            self._meet(shortfall)

    def _heed(self, verdict: Verdict) -> None:
        monitor, trust, cost = self.monitor, self.trust, verdict.cost
        if verdict.tripped:
            trust.cut(Alarm.HARM, 0, 1.0)
            self.filter.release(monitor.performance.locked_out)
        elif verdict.stopped:  # all trust goes, since one more push can lose the robot
            moving = self._moves[verdict.stopped].max(axis=0)
            trust.withdraw(Alarm.STOP, verdict.stopped[0], np.where(moving, np.inf, 0), cost)
            self.filter.release(FADE)
        elif verdict.held:
            moving = self._moves[verdict.held].max(axis=0)
            trust.withdraw(Alarm.FRICTION, verdict.held[0], CUT * monitor.tick * moving, cost)
        elif self.filter.hold <= 0 and min(trust.shares.tolist()) < 1:
            still = trust.alarm == Alarm.FRICTION and monitor.stiction.stands_still(trust.culprit)
            trust.recover(monitor.tick, cost if verdict.idle else 0.0, still)
        if verdict.astray or (verdict.held and not monitor.performance.in_profit):
            self.filter.release(0)

    def _give_way(self, inputs: list[int]) -> None:
        """Leave these inputs to the feedback, as far as v can have been the cause."""
        severity = np.zeros(len(self.allowed))
        severity[inputs] = self.filter.risen
        self.trust.cut(Alarm.HEADROOM, inputs[0], severity)
        self.filter.release(FADE)

    def _meet(self, shortfall: Shortfall) -> None:
        """Give way at a found limit. At a rate limit, hand what v and it did to anti-windup."""
        j, missed, loop = shortfall.input, shortfall.missed, self._feedback
        caused = self.filter.risen * self.allowed[j] > NEGLIGIBLE
        self._give_way([j])
        if self._rate is None or not shortfall.rate or "anti-windup" in self._without:
            return
        lag = LAG * self._horizon  # one wild reading is missed by far, but not for so long
        lasting = windows(np.abs(missed), min(math.ceil(lag), len(missed))).min(axis=1).max()
        if not lasting > (0 if caused else lag * self._rate[j]):
            return
        self._delivered = self._delivered.copy()
        self._delivered[j] = self._asked[j] + missed[-1]
        z = np.zeros(len(loop.closed))
        for each in missed.tolist():
            z = loop.closed.dot(z) + each * loop.B[:, j]
        if not self.antiwindup.left:
            z, self.monitor.response = z + self.monitor.response, 0 * z
            self.filter.restart()
        self.antiwindup.begin(loop.ahead.dot(z))

    def _begin(self) -> None:
        feedback, horizon, without = self._feedback, self._horizon, self._without
        self.filter = SafetyFilter(feedback.Sigma, self._modes, horizon, without)
        self.monitor = Monitor(feedback, horizon, self._steps, self._moves, without)
        self.trust, self.allowed = Trust(feedback.system.inputs), np.ones(feedback.system.inputs)
        self._apply_limits()

    def _apply_limits(self) -> None:
        lower, upper, change = self.hidden.limits
        assumed = self._modes.assume_limits(self.hidden.records, self.hidden.found[0], change)
        # A found limit of size does not clip v, since that would be a kick.
        self.filter.keep_within(self._limits.lower, self._limits.upper, assumed)
        ends = np.column_stack([lower, upper]).clip(-1e300, 1e300)
        self._clear = (ends + (1 - ROOM) / 2 * np.abs(ends) * [1, -1]).tolist()
        self._rate = change if self.hidden.found[1].any() else None
