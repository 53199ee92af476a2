"""The disturbances that a log implies, handed out a block at a time so that memory stays small."""

from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.models.system import LinearSystem
from scream_ros.replay.pairing import Log

BLOCK = 20_000  # steps
LONGEST_FORESIGHT = 100_000  # steps
LOST = 1e6  # a step that costs this many times the recording's worst has lost the robot


@dataclass(frozen=True)
class Block:
    """What a controller meets over some rows of the log."""

    x: Array  # as recorded
    w: Array
    setpoint: Array | None
    restarts: set[int]  # rows at which the plant is put into its recorded state
    gaps: dict[int, int]  # rows that do not follow the one before, and the samples lost there
    lost_at: float  # the cost of one step at which the robot counts as lost


@dataclass(frozen=True)
class Trace:
    """How a controller fared over a block. The weights and the fade are sampled more coarsely."""

    x: Array
    u: Array
    cost: Array
    falls: int = 0
    status: Array | None = None  # rows of: the row in the block, the fade, each learner's weight


class DisturbanceLog:
    """w[t] = x[t+1] − A x[t] − B u[t], with the command that acted then, given the delay.

    Where a few samples were lost, w holds all that the state did meanwhile. The controllers are
    told of the gap and do not learn from it, but keep their distance from the recorded state.
    """

    def __init__(self, log: Log, robot: Robot, plant: LinearSystem | None = None) -> None:
        self.log, self.robot, self.plant = log, robot, plant or robot.system
        self.steps = len(log.time)
        self.cost = QuadraticCost(robot.Q, robot.R)
        self.gaps = np.array([rows.start for rows in log.segments])
        self.restarts = np.array([rows.start for rows in log.runs])
        self.costs = np.concatenate([self._recorded_cost(rows) for rows in self.blocks()])
        self._lost_at = LOST * self.costs.max()

    def blocks(self, size: int = BLOCK) -> list[slice]:
        return [slice(t, min(t + size, self.steps)) for t in range(0, self.steps, size)]

    def w(self, rows: slice) -> Array:
        """The disturbances; zero at the end of a run, where no state follows."""
        log, t = self.log, np.arange(rows.start, rows.stop)
        taps = delay_taps(self.robot.delay, int(self.robot.delay) + 2)
        acting = sum(
            share * log.u[t - lag] * (t >= lag)[:, None] for lag, share in enumerate(taps) if share
        )
        if log.effort is not None:
            acting = np.where(np.isnan(log.effort[rows]), acting, log.effort[rows])
        following = (t + 1) % self.steps
        w = log.x[following] - self.plant.step(log.x[rows], np.asarray(acting))
        w[np.isin(following, self.restarts)] = 0
        return w

    def seen(self, rows: slice) -> Array:
        """The disturbances proper: zero wherever samples were lost."""
        w = self.w(rows)
        w[np.isin(np.arange(rows.start, rows.stop) + 1, self.gaps)] = 0
        return w

    def block(self, rows: slice) -> Block:
        log = self.log
        after = self.gaps[(rows.start <= self.gaps) & (self.gaps < rows.stop)]
        missed = np.maximum(np.rint((log.time[after] - log.time[after - 1]) / log.dt) - 1, 0)
        gaps = dict(zip((after - rows.start).tolist(), missed.astype(int).tolist()))
        restarts = set((np.intersect1d(after, self.restarts) - rows.start).tolist())
        setpoint = None if log.setpoint is None else log.setpoint[rows]
        return Block(log.x[rows], self.w(rows), setpoint, restarts, gaps, self._lost_at)

    def recorded(self, rows: slice) -> Trace:
        return Trace(self.log.x[rows], self.log.u[rows], self.costs[rows])

    def wanted(self, rows: slice) -> Array:
        """The setpoints, which are zero for a robot without any."""
        setpoint = self.log.setpoint
        return 0 * self.log.x[rows] if setpoint is None else setpoint[rows]

    def _recorded_cost(self, rows: slice) -> Array:
        return self.cost.each(self.log.x[rows] - self.wanted(rows), self.log.u[rows])


class Clairvoyant:
    """The limit, block after block. It looks ahead until the closed loop has forgotten."""

    def __init__(self, disturbances: DisturbanceLog) -> None:
        self.disturbances = disturbances
        system = disturbances.plant
        K, _ = lqr(system, disturbances.cost.Q, disturbances.cost.R)
        radius = max(spectral_radius(system.A - system.B @ K), 0.5)
        self._foresight = int(min(np.log(1e-9) / np.log(radius), LONGEST_FORESIGHT))
        self._x = disturbances.log.x[0]

    def run(self, rows: slice) -> Trace:
        disturbances = self.disturbances
        first, last = np.searchsorted(disturbances.restarts, [rows.start, rows.stop - 1], "right")
        parts = [self._part(run, rows) for run in disturbances.log.runs[first - 1 : last]]
        x, u, cost = map(np.concatenate, zip(*parts))
        return Trace(x, u, cost)

    def _part(self, run: slice, rows: slice) -> tuple[Array, Array, Array]:
        disturbances = self.disturbances
        ahead = slice(max(run.start, rows.start), min(run.stop, rows.stop + self._foresight))
        start = disturbances.log.x[run.start] if ahead.start == run.start else self._x
        r = disturbances.wanted(ahead)
        w = (
            disturbances.w(ahead) + r @ disturbances.plant.A.T - np.vstack([r[1:], r[-1]])
        )  # as x − r feels it
        error, u, cost = clairvoyant(
            disturbances.plant, disturbances.cost.Q, disturbances.cost.R, w, start - r[0]
        )
        x, kept = error + r, min(run.stop, rows.stop) - ahead.start
        self._x = x[min(kept, len(x) - 1)]
        return x[:kept], u[:kept], cost[:kept]
