"""A sample as a controller sees it: distances from the operating point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.runtime.observer import Observer
from scream_ros.runtime.pacing import RESTART
from scream_ros.runtime.sampler import Layout
from scream_ros.stateful import Stateful


class OutsideEnvelope(ScreamError):
    """A state is beyond `safety.envelope`."""


class Senses(Stateful):
    """After `read`: the state `x`, the `setpoint` and `effort` if known, and `periods`."""

    state: ClassVar[tuple[str, ...]] = ("observer", "x", "lapsed")

    def __init__(self, robot: Robot) -> None:
        self.robot, self.layout, self.observer = robot, Layout(robot), Observer(robot)
        self.shifted = bool(robot.u0.any())
        self.x = np.zeros(robot.states)
        self.setpoint: Array | None = None
        self.effort: Array | None = None
        self.periods = RESTART
        self.lapsed = False  # the observer has missed samples that the sampler has not
        self._centres = [(i, centre) for i, centre in enumerate(robot.x0.tolist()) if centre]
        self._angles = robot.wrap.tolist()
        bounds = zip(range(robot.states), robot.safety.low.tolist(), robot.safety.high.tolist())
        self._bounds = [bound for bound in bounds if bound[1:] != (-math.inf, math.inf)]

    def read(self, row: Sequence[float]) -> None:
        robot, layout = self.robot, self.layout
        y = list(row[layout.state])  # robot.deviation, in floats: the command is waiting
        for index, centre in self._centres:
            y[index] -= centre
        self.periods = RESTART if self.lapsed else int(row[0])
        self.lapsed = False
        for angle in self._angles:
            y[angle] = math.remainder(y[angle], math.tau)
            if abs(y[angle] - self.x[angle]) > math.pi:  # no linear model goes round the back
                self.periods = RESTART
        self.x = self.observer.estimate(np.array(y), self.periods)
        if robot.setpoint:
            wanted = robot.deviation(np.array(row[layout.setpoint]))
            wanted[np.isnan(wanted)] = 0.0
            for angle in self._angles:  # turn the short way
                wanted[angle] += math.tau * round((self.x[angle] - wanted[angle]) / math.tau)
            self.setpoint = wanted
        if robot.effort:
            efforts = row[layout.effort]
            known = math.isfinite(sum(efforts))
            self.effort = robot.to_inputs(np.array(efforts)) - robot.u0 if known else None

    def check_envelope(self) -> None:
        x = self.x.tolist()
        for index, low, high in self._bounds:
            if not low <= x[index] <= high:
                centre = self.robot.x0[index]
                raise OutsideEnvelope(
                    f"{self.robot.names[index]} is {x[index] + centre:.4g}, outside the envelope "
                    f"[{low + centre:.4g}, {high + centre:.4g}]"
                )
