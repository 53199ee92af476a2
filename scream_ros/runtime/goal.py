"""How a FollowJointTrajectory goal ends. The rules are joint_trajectory_controller's."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.reference_reader import ReferenceReader, seconds
from scream_ros.runtime.trim_law import nearest


class Code(IntEnum):
    """The action's error codes."""

    SUCCESSFUL = 0
    INVALID_GOAL = -1
    PATH_TOLERANCE_VIOLATED = -4
    GOAL_TOLERANCE_VIOLATED = -5


class Outcome(NamedTuple):
    code: Code
    text: str


class Goal:
    """Reads a goal's request, or refuses it. Post its `trajectory`, and `judge` after each sample.

    As for any robot that takes positions, only the tolerances of position are checked.
    """

    def __init__(self, runtime: Runtime, request: Any, now: float, clock: float) -> None:
        assert runtime.trim
        self._robot, self._reference = runtime.design.robot, runtime.trim.reference
        self._estimator, reader = runtime.design.estimator, ReferenceReader(self._robot)
        if not runtime.mode.armed:
            raise ScreamError(f"the node does not have the robot: its mode is {runtime.mode.value}")
        self.trajectory = reader.trajectory(request.trajectory, now, clock)
        if not self.trajectory.times:
            raise ScreamError("it has no points")
        self._on_path = self._bounds(reader, request.path_tolerance)
        self._at_end = self._bounds(reader, request.goal_tolerance)
        self._grace = seconds(request.goal_time_tolerance)

    @property
    def positions(self) -> tuple[Array, Array]:
        """Each joint's desired position, and its measured one."""
        desired = self._reference.values
        return desired, nearest(self._estimator.last.x, desired, self._robot.wrap)

    def interruption(self, now: float) -> Outcome | None:
        """The outcome, if the trajectory is no longer being followed."""
        reference = self._reference
        if reference.trajectory is self.trajectory and not reference.expired(now):
            return None
        why = reference.lacking(now) or "another reference has taken its place"
        return Outcome(Code.INVALID_GOAL, f"interrupted: {why}")

    def judge(self, now: float) -> Outcome | None:
        """The outcome, if the goal has ended."""
        reference = self._reference
        if (outcome := self.interruption(now)) or not (reference.path and reference.clock):
            return outcome
        error, late = np.abs(np.subtract(*self.positions)), reference.clock - reference.path.end
        if late < 0:
            worst = self._beyond(error, self._on_path)
            return Outcome(Code.PATH_TOLERANCE_VIOLATED, worst) if worst else None
        if not (worst := self._beyond(error, self._at_end)):
            return Outcome(Code.SUCCESSFUL, "the goal was reached")
        if late > self._grace > 0:
            return Outcome(Code.GOAL_TOLERANCE_VIOLATED, f"{worst}, {late:.3g} s after the end")
        return None

    def _bounds(self, reader: ReferenceReader, tolerances: Any) -> Array:
        """Zero asks for the default and −1 for no bound, and the default is no bound."""
        bounds = np.full(self._robot.states, math.inf)
        for tolerance in tolerances:
            if not (tolerance.position >= 0 or tolerance.position == -1):
                raise ScreamError(f"its tolerance for {tolerance.name!r} is {tolerance.position:g}")
            if tolerance.position > 0:
                bounds[reader.axes([tolerance.name])] = tolerance.position
        return bounds

    def _beyond(self, error: Array, bounds: Array) -> str | None:
        axis = int(np.argmax(error - bounds))
        if error[axis] <= bounds[axis]:
            return None
        name = self._robot.names[axis]
        return f"{name} is off by {error[axis]:.4g}, and its tolerance is {bounds[axis]:g}"
