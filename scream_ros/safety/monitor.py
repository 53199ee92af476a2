"""The monitor: judges the learned term by what was measured, once an update period."""

import math

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import TINY, Array, paired
from scream_ros.models.feedback import Feedback
from scream_ros.models.period import Period
from scream_ros.models.rollout import Rollout, score
from scream_ros.safety.consistency import Consistency
from scream_ros.safety.energy import Costs, EnergyBound
from scream_ros.safety.performance import LOCKOUT, MOST_TRIPS, Performance
from scream_ros.safety.stiction import Stiction
from scream_ros.stateful import Stateful

CONTRADICTED = 0.005  # of the plain cost: a sensor error this large starts to lower v
DEMANDED = 0.2  # of its own cost must the learned term save; with a right model it saves all
NEGLIGIBLE = 0.1  # of the measured cost
SAVING = 0.7  # of the plain cost, by the model and as it was measured without v
FURTHEST = 30  # horizons that plain feedback's highest cost to go is remembered
CYCLE = 20  # seconds that both are remembered for a disturbance that repeats
WARY = 0.6  # of the learned term returns after each trip


class Monitor(Stateful):
    """Works from three costs of each period:

    - measured: of the states and commands that really were;
    - own: of the model's response to the learned term alone;
    - plain: of their difference, which is what plain feedback would have cost.

    Attributes:
        bound: The energy bound: plain feedback's cost of a step, as far as it is known.
        allowed: The bound that the filter applies: that one, or its peak over a cycle.
    """

    state = (
        "bound", "allowed", "repeats", "energy", "stiction", "performance", "consistency",
        "_response", "_recent", "_furthest", "_earned",
    )  # fmt: skip

    def __init__(
        self, feedback: Feedback, horizon: float, steps: int, without: tuple[str, ...]
    ) -> None:
        n = feedback.system.states
        # Under a softer gain's own cost to go, a good v would look like a harmful one.
        self._to_go = feedback.optimal().P[:n, :n].copy()
        self._steps, self.tick, self._without = steps, steps / horizon, without
        self.performance, self.consistency = Performance(), Consistency(feedback, horizon)
        self.energy = EnergyBound(self.performance, self.tick, horizon)
        self.stiction = Stiction(feedback, steps, horizon)
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R) / steps
        self.bound, self._recent, self._furthest = 0.0, np.zeros(3), 0.0
        self.allowed, self.repeats = 0.0, False
        self._earned = np.zeros(2)  # the peaks of the bound and of `_furthest` over a whole cycle
        self._cycle = 1 - min(steps * feedback.system.dt / CYCLE, self.tick / FURTHEST)
        self.assume(Rollout(feedback, steps))

    def assume(self, rollout: Rollout) -> None:
        """Go on with this loop, and take the response to the learned term as having died away."""
        self.rollout = rollout
        self._response: Array = np.zeros(rollout.size)
        self.consistency.restart(rollout)

    @property
    def agreement(self) -> float:
        """The share of v that is allowed while sensors contradict each other: 2 − √(C / C₀)."""
        if "consistency" in self._without:
            return 1.0
        tolerated = CONTRADICTED * self.performance.plain + TINY
        return min(max(2 - math.sqrt(self.consistency.cost / tolerated), 0.0), 1.0)

    @property
    def record(self) -> float:
        """The share of the learned term that its trips leave."""
        return float(WARY**self.performance.trips)

    def adopt(self, record: float, plain: float) -> None:
        """Start from the record of an earlier run, and plain feedback's cost of a step in it."""
        self.performance.trips = math.log(min(max(record, WARY**MOST_TRIPS), 1.0), WARY)
        self.allowed = self.bound = self.energy.peak = plain

    def update(self, period: Period, w: Array, steady: bool, repeats: bool) -> float | None:
        """Judge a period with this mean w. Return for how many horizons v must go, if it must.

        `steady` says that the disturbance has long been alike, and `repeats` that v anticipates
        it. Such a v comes while the plain cost is still low, so it is held to the last cycle's.
        """
        rollout, errors, v, costs = self.rollout, period.errors, period.v, period.costs
        n, profit = len(self._to_go), self.performance.in_profit
        path = rollout.path(self._response, v.ravel())
        response, self._response = path[: rollout.end].reshape(errors.shape), path[rollout.end :]
        rows = np.array([errors, response, errors - response])
        measured, own, plain = paired(rows @ self._weights, rows).tolist()
        effort = float(np.vdot(v.dot(rollout.feedback.Sigma), v)) / len(v)
        own = max(own, effort)  # the effort comes before the response
        self._recent += (np.array([measured, own, plain]) - self._recent) * self.tick
        recent, last = Costs(*self._recent.tolist()), rows[:, -1, :n]
        to_go = Costs(*paired(last.dot(self._to_go), last).tolist())
        idle = recent.own < NEGLIGIBLE * recent.measured + TINY
        saving = recent.measured < SAVING * min(recent.plain, self.energy.without)
        held = "stiction" not in self._without and self.stiction.update(
            rows[:2, :, :n], recent, idle, saving, profit
        )
        self._furthest = max(self._furthest * (1 - self.tick / FURTHEST), to_go.plain)
        self.bound = self.energy.following(self.bound, recent, plain, to_go, steady)
        self._earned = np.maximum(self._cycle * self._earned, (self.bound, 2 * self._furthest))
        self.repeats = repeats
        self.allowed, furthest = self._earned.tolist() if repeats else (self.bound, self._furthest)
        astray = to_go.measured > furthest and "excursion" not in self._without
        if "energy" in self._without:
            self.allowed = self.bound = 1e100
        if costs is not None:  # the saving is by the given costs, in units of the design cost
            spent, spared = score(rows[::2], costs, n).tolist()
            if abs(spent) + abs(spared) < np.inf:
                measured = plain + (spent - spared) * plain / (abs(spared) + TINY)
                astray = astray and spent > spared
        tripped = self.performance.book(
            self.tick, measured, plain, DEMANDED * own, idle, self.energy.peak
        )
        if self.consistency.possible:
            self.consistency.update(
                w, period.steps[-1, :n], self._weights, self.tick / self.performance.age
            )
        if tripped and "lockout" in self._without:
            self.performance.trips = self.performance.locked_out = 0.0
        elif tripped:
            return LOCKOUT
        return 0.0 if astray or (held and not profit) else None
