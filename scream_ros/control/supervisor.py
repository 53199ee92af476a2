"""Judges the learned term by what was measured, and takes it away when it does harm."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array, paired
from scream_ros.control.authority import Authority
from scream_ros.control.costs import Cost
from scream_ros.control.headroom import Headroom
from scream_ros.control.ledger import REST, TINY, Ledger
from scream_ros.control.limits import Limits
from scream_ros.control.rollout import Rollout, score
from scream_ros.control.stiction import Stiction
from scream_ros.stateful import Stateful

DEMANDED = 0.2  # of its own cost must the learned term save; with a right model it saves all
DOUBT = 1.5  # the real response to v may be this many times the model's
NEGLIGIBLE = 0.1  # of the measured cost
PEAK = 12  # spans that a peak of the plain cost is remembered
LOSING = 0.8  # the allowance shrinks while plain over measured cost is below this
CREEP = 4  # the allowance grows by at most this factor in a span, on the model's word alone
WARY = 0.6  # of the learned term returns after each strike


class Supervisor(Stateful):
    """Sets the learned term's `authority` from three costs of each epoch:

    - measured: of the states and commands that really were;
    - own: of the model's response to the learned term alone;
    - plain: of their difference, which is what plain feedback would have cost.
    """

    state = ("authority", "headroom", "stiction", "ledger", "_response", "_recent", "_peak")

    def __init__(self, rollout: Rollout, limits: Limits, span: float) -> None:
        feedback = rollout.feedback
        self.span, self.tick = span, rollout.steps / span
        self.authority = Authority(feedback.Sigma, limits, span)
        self.headroom, self.ledger = Headroom(limits), Ledger()
        self.stiction = Stiction(feedback.system.states, round(1 / self.tick) * rollout.steps)
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R) / rollout.steps
        self._recent, self._peak = np.zeros(3), 0.0
        self.restart(rollout)

    def restart(self, rollout: Rollout) -> None:
        """Take the model's response to the learned term as having died away."""
        self.rollout = rollout
        self._response: Array = np.zeros(rollout.size)

    @property
    def reason(self) -> str:
        """What holds the learned term back, or "" if nothing does."""
        if self.ledger.benched > 0:
            return "on plain feedback: learning cost more than it saved"
        if self.authority.hold > 0:
            return "on plain feedback: the actuator is near its limit, or does not deliver"
        if self.stiction.ceiling < 0.9:
            return "reduced: friction holds a joint"
        if self.headroom.share < 0.9:
            return "reduced: keeping headroom for feedback"
        if self.ledger.strikes > 0.2:
            return "reduced: learning did harm before"
        return "" if self.authority.share > 0.8 else "fading in"

    def step(self, wanted: Array, applied: Array | None) -> None:
        """Look at one step's command, and at what was applied if that may have differed."""
        self.authority.advance()
        self.headroom.check(self.authority, wanted, applied)

    def update(self, steps: Array, v: Array, costs: Sequence[Cost] | None, steady: bool) -> None:
        """Judge an epoch by its rows of [x, u], measured from the setpoint, and of v.

        `steady` says that the learner with the longest memory is in charge.
        """
        rollout, feedback = self.rollout, self.rollout.feedback
        n = feedback.system.states
        path = rollout.path(self._response, v.ravel())
        response, self._response = path[: rollout.end].reshape(steps.shape), path[rollout.end :]
        rows = np.array([steps, response, steps - response])
        measured, own, plain = paired(rows @ self._weights, rows).tolist()
        own = max(own, float(np.vdot(v.dot(feedback.Sigma), v)) / len(v))  # effort comes first
        self._recent += (np.array([measured, own, plain]) - self._recent) * self.tick
        recent, last = self._recent.tolist(), rows[:2, -1, :n]
        to_go = paired(last.dot(feedback.P[:n, :n]), last).tolist()
        weight = min(1.0, recent[1] / (NEGLIGIBLE * recent[0] + TINY))
        cancelled = recent[0] < 0.3 * recent[1]
        self.stiction.update(rows[:2, :, :n], weight, cancelled, self.ledger.in_profit)
        self._allow(recent, plain, _unexplained(*to_go) / self.span, steady)
        if costs is not None:  # the saving is by the given costs, in units of the design cost
            spent, spared = score(rows[::2], costs, n).tolist()
            if abs(spent) + abs(spared) < np.inf:
                measured = plain + (spent - spared) * plain / (abs(spared) + TINY)
        self._judge(measured, own, plain, idle=weight < 1)

    def _allow(self, recent: list[float], plain: float, to_go: float, steady: bool) -> None:
        """Size the learned term by a disturbance that it cannot have caused itself."""
        measured, own, recently_plain = recent
        allowance, ledger = self.authority.allowance, self.ledger
        gain = (recently_plain + TINY) / (measured + TINY)
        if gain < LOSING:
            allowance *= max(gain, 0.1) ** self.tick
        else:
            if gain > 1 and self.stiction.moving and plain > allowance:
                allowance = min(plain, allowance * CREEP**self.tick)
            allowance = max(allowance, _unexplained(measured, own), to_go)
        self._peak = max(self._peak * (1 - self.tick / PEAK), plain, to_go)
        if steady and gain > 0.25 and ledger.plain > 1.5 * ledger.measured:
            self.authority.allowance = 2 * self._peak  # a long record in profit earns trust
        else:
            unproven = ledger.plain if ledger.below(1.3) else np.inf
            self.authority.allowance = min(allowance, self._peak, unproven)

    def _judge(self, measured: float, own: float, plain: float, idle: bool) -> None:
        authority, ledger = self.authority, self.ledger
        demanded = (DEMANDED + 4 * self.stiction.share) * own
        if ledger.book(self.tick, measured, plain, demanded, idle, self._peak):
            authority.release(REST)
        if authority.hold <= 0:
            self.headroom.recover(self.tick)
        trusted = self.headroom.share * self.stiction.ceiling * WARY**ledger.strikes
        missing = (0.0 if ledger.benched > 0 else trusted) - authority.ceiling
        authority.ceiling += missing * self.tick if abs(missing) > 1e-3 else missing


def _unexplained(measured: float, own: float) -> float:
    """Return the part of a measured cost that the learned term cannot account for."""
    return max(abs(measured) ** 0.5 - DOUBT * abs(own) ** 0.5, 0.0) ** 2
