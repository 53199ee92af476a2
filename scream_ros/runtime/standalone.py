"""A robot file's controller for a program with a loop of its own."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, rows, vector
from scream_ros.config.description import Robot
from scream_ros.config.file import load_robot
from scream_ros.control.controller import Status
from scream_ros.errors import ScreamError
from scream_ros.runtime.commands import Commands
from scream_ros.runtime.design import Design
from scream_ros.runtime.pacing import RESTART
from scream_ros.runtime.trim_law import RobotTrim


def from_file(path: str | Path) -> RobotController | RobotTrim:
    """Return the controller that a robot file describes, in the robot's own units."""
    robot = load_robot(path)
    return RobotTrim(robot) if robot.trim else RobotController(robot)


class RobotController:
    """The node's path from a state to a command, without its messages and its stops.

    Attributes:
        controller: The controller inside, for `frozen`, `authority`, `learned` and `adopt`.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot, self._commands = robot, Commands(Design.of(robot))
        controller = self._commands.design.law.controller
        assert controller
        self.controller, self._periods = controller, RESTART
        self._started = False
        self._row: list[float] | None = None  # the sample that has yet to be learned from
        velocities = {velocity for _, velocity in robot.pairs}
        paths = [path for source in robot.sources for path in source.fields]
        estimated = (i in velocities or not path for i, path in enumerate(paths))
        self._estimated = np.fromiter(estimated, bool) | np.isinf(robot.noise)

    def step(
        self, x: ArrayLike, setpoint: ArrayLike | None = None, preview: ArrayLike | None = None
    ) -> Array:
        """Act, then learn."""
        command = self.act(x, setpoint, preview=preview)
        self.learn()
        return command

    def act(
        self,
        x: ArrayLike,
        setpoint: ArrayLike | None = None,
        effort: ArrayLike | None = None,
        preview: ArrayLike | None = None,
    ) -> Array:
        """Return each actuator's command. A state that can be estimated may be NaN."""
        self.learn()
        robot, estimator = self.robot, self._commands.design.estimator
        try:
            state = self._readings(x)
            wanted = None if setpoint is None else vector("setpoint", setpoint, robot.states)
            size = len(robot.command.fields)
            exerted = None if effort is None else vector("effort", effort, size)
            coming = None if preview is None else rows("preview", preview, robot.states)
        except ScreamError:
            self.gap()
            raise
        self._row = [self._periods, *state] + [math.nan] * (estimator.layout.size - len(state) - 1)
        if robot.effort and exerted is not None:
            self._row[estimator.layout.effort] = exerted.tolist()
        estimator.read(self._row, wanted, exerted)
        if coming is not None:
            estimator.foresee(coming)
        if not self._started:
            self._commands.start(None, fallback=False)
        self._started, self._periods = True, 1
        return np.array(self._commands.answer())

    def learn(self) -> None:
        row, self._row = self._row, None
        if row:
            self._commands.finish(row)

    def gap(self, missed: int | None = None) -> None:
        """Note that the next state does not follow the last, or that `missed` were lost."""
        self.learn()
        self._periods = RESTART if missed is None or not self._periods else self._periods + missed

    def status(self) -> Status:
        return self.controller.status(self.robot.names)

    def _readings(self, x: ArrayLike) -> list[float]:
        given = np.ravel(np.array(x, dtype=float))
        if given.size != self.robot.states:
            raise ScreamError(f"x: expected {self.robot.states} values, got {given.size}")
        vector("x", np.where(self._estimated & np.isnan(given), 0, given), given.size)
        return list(given.tolist())
