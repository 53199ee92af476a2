"""Judges the learned term by what was measured, and takes it away when it does harm."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import TINY, Array, paired
from scream_ros.control.allowance import Allowance, Costs
from scream_ros.control.authority import Authority
from scream_ros.control.costs import Cost
from scream_ros.control.headroom import Headroom
from scream_ros.control.ledger import MOST_STRIKES, REST, Ledger
from scream_ros.control.limits import Limits
from scream_ros.control.rollout import Rollout, score
from scream_ros.control.stiction import Stiction
from scream_ros.control.unstable import UnstableModes
from scream_ros.stateful import Stateful

DEMANDED = 0.2  # of its own cost must the learned term save; with a right model it saves all
NEGLIGIBLE = 0.1  # of the measured cost
SAVING = 0.7  # of the plain cost, by the model and as it was measured without v
FURTHEST = 30  # spans that plain feedback's highest cost to go is remembered
WARY = 0.6  # of the learned term returns after each strike


class Supervisor(Stateful):
    """Sets the learned term's `authority` from three costs of each epoch:

    - measured: of the states and commands that really were;
    - own: of the model's response to the learned term alone;
    - plain: of their difference, which is what plain feedback would have cost.
    """

    state = (
        "authority", "allowance", "headroom", "stiction", "ledger", "_response", "_recent",
        "_furthest",
    )  # fmt: skip

    def __init__(self, rollout: Rollout, limits: Limits, modes: UnstableModes, span: float) -> None:
        feedback, n = rollout.feedback, rollout.feedback.system.states
        self._to_go = feedback.optimal().P[:n, :n].copy()  # a softer gain's would call v astray
        self.tick = rollout.steps / span
        self.authority = Authority(feedback.Sigma, limits, modes, span)
        self.headroom, self.ledger = Headroom(limits), Ledger()
        self.allowance = Allowance(self.ledger, self.tick, span)
        self.stiction = Stiction(feedback, rollout.steps, span)
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R) / rollout.steps
        self._recent, self._furthest = np.zeros(3), 0.0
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

    @property
    def trust(self) -> float:
        """The share of the learned term that its record allows."""
        return float(self.headroom.share * self.stiction.ceiling * WARY**self.ledger.strikes)

    def adopt(self, trust: float, plain: float) -> None:
        """Start from the record of an earlier run, and plain feedback's cost of a step in it."""
        self.authority.allowance = self.allowance.peak = plain
        self.ledger.strikes = math.log(min(max(trust, WARY**MOST_STRIKES), 1.0), WARY)
        self.authority.ceiling = self.trust

    def step(self, wanted: Array, applied: Array | None) -> None:
        """Look at one step's command, and at what was applied if that may have differed."""
        self.authority.advance()
        self.headroom.check(self.authority, wanted, applied)

    def update(self, steps: Array, v: Array, costs: Sequence[Cost] | None, steady: bool) -> None:
        """Judge an epoch by its rows of [x, u], measured from the setpoint, and of v.

        `steady` says that the learner with the longest memory is in charge.
        """
        rollout, feedback, authority = self.rollout, self.rollout.feedback, self.authority
        n, profit = feedback.system.states, self.ledger.in_profit
        path = rollout.path(self._response, v.ravel())
        response, self._response = path[: rollout.end].reshape(steps.shape), path[rollout.end :]
        rows = np.array([steps, response, steps - response])
        measured, own, plain = paired(rows @ self._weights, rows).tolist()
        own = max(own, float(np.vdot(v.dot(feedback.Sigma), v)) / len(v))  # effort comes first
        self._recent += (np.array([measured, own, plain]) - self._recent) * self.tick
        recent, last = Costs(*self._recent.tolist()), rows[:, -1, :n]
        to_go = Costs(*paired(last.dot(self._to_go), last).tolist())
        idle = recent.own < NEGLIGIBLE * recent.measured + TINY
        saving = recent.measured < SAVING * min(recent.plain, self.allowance.without)
        held = self.stiction.update(rows[:2, :, :n], recent, idle, saving, profit)
        self._furthest = max(self._furthest * (1 - self.tick / FURTHEST), to_go.plain)
        astray = to_go.measured > self._furthest
        authority.allowance = self.allowance.following(
            authority.allowance, recent, plain, to_go, steady
        )
        if costs is not None:  # the saving is by the given costs, in units of the design cost
            spent, spared = score(rows[::2], costs, n).tolist()
            if abs(spent) + abs(spared) < np.inf:
                measured = plain + (spent - spared) * plain / (abs(spared) + TINY)
                astray = astray and spent > spared
        if astray or (held and not profit):
            authority.release(0)
        self._judge(measured, own, plain, idle)

    def _judge(self, measured: float, own: float, plain: float, idle: bool) -> None:
        authority, ledger = self.authority, self.ledger
        if ledger.book(self.tick, measured, plain, DEMANDED * own, idle, self.allowance.peak):
            authority.release(REST)
        if authority.hold <= 0:
            self.headroom.recover(self.tick)
        missing = (0.0 if ledger.benched > 0 else self.trust) - authority.ceiling
        authority.ceiling += missing * self.tick if abs(missing) > 1e-3 else missing
