"""A sample as a controller sees it: distances from the operating point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.runtime.pacing import RESTART
from scream_ros.runtime.sampler import Layout


class Estimate(NamedTuple):
    x: Array
    periods: int  # since the estimate before: 1, more after a loss, or RESTART
    setpoint: Array | None
    effort: Array | None  # what the actuators exerted in the period just ended, if it is known


class Estimator:
    """Call `read` for each sample, and then `advance` with the command that answered it."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self.layout, self.observer = robot, Layout(robot), robot.make_observer()
        self.last = Estimate(np.zeros(robot.states), RESTART, None, None)
        self.preview: Array | None = None  # the setpoints after the last estimate's, as rows
        self._x: list[float] = self.last.x.tolist()
        self.readings = self._x  # the sensors' own, which `last` was estimated from
        self._follows = False  # whether the last sample was read, and its command is known
        self._centres = [(i, centre) for i, centre in enumerate(robot.x0.tolist()) if centre]
        # Trim has a reference of its own, and measures its angles from that.
        self._angles = [] if robot.trim else robot.wrap.tolist()
        self._has_setpoint = bool(robot.setpoint and not robot.trim)
        bounds = zip(range(robot.states), robot.safety.low.tolist(), robot.safety.high.tolist())
        self._bounds = [bound for bound in bounds if bound[1:] != (-math.inf, math.inf)]
        # The states that the setpoint topic speaks for and has never given, and where they wait.
        fields = robot.setpoint.fields if robot.setpoint else [None] * robot.states
        self._awaited = np.array([path is not None for path in fields], dtype=bool)
        self._waiting_at = np.zeros(len(fields))

    def read(
        self, row: Sequence[float], setpoint: Array | None = None, effort: Array | None = None
    ) -> Estimate:
        """A `setpoint` or `effort` in the robot's units stands in for the row's."""
        robot, layout = self.robot, self.layout
        y = list(row[layout.state])  # robot.deviation, in floats: the command is waiting
        for index, centre in self._centres:
            y[index] -= centre
        periods = int(row[0]) if self._follows else RESTART
        for angle in self._angles:
            y[angle] = math.remainder(y[angle], math.tau)
            if abs(y[angle] - self._x[angle]) > math.pi:  # no linear model goes round the back
                periods = RESTART
        x = np.array(y) if robot.trim else self.observer.estimate(y, periods)
        self._x, self.readings = x.tolist(), y
        if setpoint is None and self._has_setpoint:
            setpoint = np.array(row[layout.setpoint])
        if setpoint is not None:
            setpoint = self._setpoint(setpoint, x)
        if effort is None and robot.effort and math.isfinite(sum(row[layout.effort])):
            effort = np.array(row[layout.effort])
        if effort is not None:
            effort = robot.to_inputs(effort) - robot.u0
        self.last, self._follows = Estimate(x, periods, setpoint, effort), False
        self.preview = None
        return self.last

    def foresee(self, preview: Array) -> None:
        """Add the setpoints to come, in the robot's units, to the last estimate."""
        now = 0 * self.last.x if self.last.setpoint is None else self.last.setpoint
        path = np.vstack([now, preview - self.robot.x0])
        if self._angles:
            path[:, self._angles] = np.unwrap(path[:, self._angles], axis=0)
        self.preview = path[1:]

    def advance(self, u: Array) -> None:
        self.observer.advance(u)
        self._follows = True

    def interrupt(self) -> None:
        """Note that the next sample does not follow the last."""
        self._follows = False

    def start(self, rest: Array, u: Array) -> Estimate:
        """Control begins under the command `u`. Until a setpoint comes, it is to stay at `rest`."""
        self.observer.assume(u)
        if self.last.setpoint is not None:
            self._waiting_at = rest * self._awaited
            setpoint = np.where(self._awaited, rest, self.last.setpoint)
            self.last = self.last._replace(setpoint=setpoint)
        return self.last

    def carry_on(self, other: Estimator, u: Array) -> None:
        """Take over from the estimator of another model, whose last sample `u` answered."""
        x = other.last.x + other.robot.x0 - self.robot.x0
        self.observer.carry_on(x, u)
        self.last, self._follows = self.last._replace(x=x), other._follows
        self._x = x.tolist()
        self._awaited, self._waiting_at = other._awaited, other._waiting_at

    def outside_envelope(self) -> str | None:
        """Name the first state of the last estimate that is beyond `safety.envelope`."""
        x = self._x
        for index, low, high in self._bounds:
            if not low <= x[index] <= high:
                centre = self.robot.x0[index]
                return (
                    f"{self.robot.names[index]} is {x[index] + centre:.4g}, outside the envelope "
                    f"[{low + centre:.4g}, {high + centre:.4g}]"
                )
        return None

    def _setpoint(self, given: Array, x: Array) -> Array:
        wanted = self.robot.deviation(given)
        missing = np.isnan(wanted)
        self._awaited &= missing
        wanted = np.where(missing, self._waiting_at * self._awaited, wanted)
        for angle in self._angles:  # turn the short way
            wanted[angle] += math.tau * round((x[angle] - wanted[angle]) / math.tau)
        return wanted
