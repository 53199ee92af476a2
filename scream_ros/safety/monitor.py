"""The monitor: judges the learned term by what was measured, once an update period."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import TINY, Array, paired
from scream_ros.models.feedback import Feedback
from scream_ros.models.period import Period
from scream_ros.models.rollout import Rollout, score
from scream_ros.safety.consistency import Consistency
from scream_ros.safety.constants import (
    CUT,
    CYCLE,
    DEMANDED,
    EVIDENT,
    GAIN,
    LOCKOUT,
    MEMORY,
    NEGLIGIBLE,
)
from scream_ros.safety.contact import HardStops, Stiction
from scream_ros.safety.performance import Performance
from scream_ros.stateful import Stateful


class Costs(NamedTuple):
    """Of what was measured, of the model's response to v alone, and of their difference."""

    measured: float
    own: float
    plain: float

    @property
    def unexplained(self) -> float:
        """What v cannot have caused, even with GAIN times the model's response."""
        return float(max(abs(self.measured) ** 0.5 - GAIN * abs(self.own) ** 0.5, 0.0) ** 2)


class Verdict(NamedTuple):
    """What a period showed."""

    tripped: bool  # the performance monitor has locked v out
    astray: bool  # the robot is further out than plain feedback would ever have let it go
    held: list[int]  # states that friction holds
    stopped: list[int]  # positions that met a hard stop
    cost: float  # the recent cost of a step
    idle: bool  # v has had next to no part in that cost
    answer: Array  # the part of each step's command that the model puts down to v


class Monitor(Stateful):
    """Subtracts the model's response to v from what was measured, which leaves plain feedback.

    The energy bound E is the recent peak of plain feedback's cost, once learning is in profit.
    Before that a wrong model could run away, as v raises that cost, which would allow a larger v.
    So E then grows only while v saves, or as the cost is beyond what v can have caused:

        E' = min(peak, max(E · factor^horizons, (√measured − GAIN · √own)²)),

    where the factor is GAIN while plain > measured, and else plain / measured. A v that has
    saved less than DEMANDED for LOCKOUT horizons has E ≤ CUT · the cost measured without it,
    whenever the cost is above that: on a loop that rings, a wrong v feeds the ringing.

    The robot is astray when its cost to go passes the peak of plain feedback's.

    Attributes:
        bound: E, for the filter.
        response: The state of the model's response to v.
        anticipates: Whether v comes before the cost that it saves. E and the furthest excursion
            are then twice their peaks over a CYCLE.
    """

    state = (
        "bound", "anticipates", "response", "performance", "consistency", "stiction", "stops",
        "_energy", "_recent", "_peaks",
    )  # fmt: skip

    def __init__(
        self, feedback: Feedback, horizon: float, steps: int, moves: Array, without: tuple[str, ...]
    ) -> None:
        n = feedback.system.states
        # Under a softer gain's own cost to go, a good v would look like a harmful one.
        self._to_go = feedback.optimal().P[:n, :n].copy()
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R) / steps
        self._horizon, self.tick, self._without = horizon, steps / horizon, without
        self.performance, self.consistency = Performance(), Consistency(feedback, horizon, moves)
        self.stiction = Stiction(feedback, steps, horizon)
        self.stops = HardStops(feedback, steps, horizon)
        self.bound = self._energy = 0.0
        self.anticipates, self._recent = False, np.zeros(3)
        # Of the plain cost and of the plain cost to go; then of E and the latter over a cycle.
        self._peaks: Array = np.zeros(4)
        rates = [self.tick / MEMORY, self.tick / (2 * MEMORY)]
        self._keep = 1 - np.append(rates, [min(steps * feedback.system.dt / CYCLE, rates[1])] * 2)
        self.assume(Rollout(feedback, steps))

    def assume(self, rollout: Rollout) -> None:
        """Go on with this loop, and take the response to the learned term as having died away."""
        self.rollout = rollout
        self.response: Array = np.zeros(rollout.size)
        self.consistency.restart(rollout)
        self.stops.restart()

    def adopt(self, plain: float) -> None:
        """Start from plain feedback's cost of a step in an earlier run."""
        self.bound = self._energy = self._peaks[0] = plain

    def update(self, period: Period, w: Array, anticipates: bool) -> Verdict:
        """Judge a period, in whose steps these w were recovered."""
        rollout, errors, v, without = self.rollout, period.errors, period.v, self._without
        n, performance, x = len(self._to_go), self.performance, period.steps[:, : len(self._to_go)]
        path = rollout.path(self.response, v.ravel())
        response, self.response = path[: rollout.end].reshape(errors.shape), path[rollout.end :]
        rows = np.array([errors, response, errors - response])
        measured, own, plain = paired(rows @ self._weights, rows).tolist()
        effort = float(np.vdot(v.dot(rollout.feedback.Sigma), v)) / len(v)
        own = max(own, effort)  # the effort comes before the response
        self._recent += (np.array([measured, own, plain]) - self._recent) * self.tick
        recent, last = Costs(*self._recent.tolist()), rows[:, -1, :n]
        idle = recent.own < NEGLIGIBLE * recent.measured + TINY
        to_go = Costs(*paired(last.dot(self._to_go), last).tolist())
        coming = to_go.unexplained / self._horizon  # a blow shows here before it costs
        latest = max(plain, coming), to_go.plain, self._energy, to_go.plain
        self._peaks = np.maximum(self._keep * self._peaks, latest)
        peak, furthest, cycles_energy, cycles_furthest = self._peaks.tolist()
        self._energy, self.anticipates = self._following(recent, coming, peak), anticipates
        self.bound = 2 * max(self._energy, cycles_energy) if anticipates else self._energy
        astray = to_go.measured > (2 * cycles_furthest if anticipates else furthest)

        if (
            costs := period.costs
        ) is not None:  # the saving is by these, in the design cost's units
            spent, spared = score(rows[::2], costs, n).tolist()
            if abs(spent) + abs(spared) < np.inf:
                measured = plain + (spent - spared) * plain / (abs(spared) + TINY)
                astray = astray and spent > spared
        calmed = EVIDENT * recent.measured < min(recent.plain, performance.alone)
        held = self.stiction.update(np.array([x, response[:, :n]]), recent.measured)
        tripped = performance.book(self.tick, measured, plain, DEMANDED * own, idle, peak)
        if "lockout" in without:
            tripped, performance.locked_out = False, 0.0
        stopped = []
        if self.consistency.possible:
            if "consistency" not in without:
                self.consistency.update(w, x[-1], self._weights, self.tick / performance.age)
            if "hard stops" not in without:
                stopped = self.stops.update(x, w)
        if anticipates and performance.in_profit:  # a joint that leans into a blow is stopped too
            stopped = []
        held = [] if calmed or "stiction" in without else held
        worsening = performance.in_profit and recent.measured > EVIDENT * performance.measured
        if held and worsening and "hard stops" not in without:
            stopped = stopped or self.stops.resting(held)
        astray = astray and "excursion" not in without
        return Verdict(tripped, astray, held, stopped, recent.measured, idle, response[:, n:])

    def _following(self, recent: Costs, coming: float, peak: float) -> float:
        record = self.performance
        if record.in_profit:
            return peak
        unproven = record.age >= LOCKOUT and record.plain < (1 + DEMANDED) * record.measured
        if unproven and recent.measured > record.alone:
            peak = min(peak, CUT * record.alone)
        saving = (recent.plain + TINY) / (recent.measured + TINY)
        factor = GAIN if saving > 1 else max(saving, NEGLIGIBLE)
        return min(peak, max(self._energy * factor**self.tick, recent.unexplained, coming))
