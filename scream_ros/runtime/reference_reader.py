"""Trim's references out of messages, rclpy's or a bag's. A refusal says what is wrong with one."""

from __future__ import annotations

import math
from itertools import chain, pairwise
from typing import Any

from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.fields import Reader, stamp_of
from scream_ros.runtime.sampler import LARGEST

MOST_POINTS = 10_000


class ReferenceReader:
    def __init__(self, robot: Robot) -> None:
        assert robot.trim and robot.setpoint
        self._joints, self._names = robot.trim.joints, robot.names
        self._reader, self._whole_array = Reader(robot.setpoint), robot.trim.whole_array
        # Such as a MultiDOFCommand's dof_names: values go by index, so their order must agree.
        alike = robot.command.type == robot.setpoint.type
        self._labels = {
            path: list(map(str, value))
            for path, value in robot.command.constants.items()
            if alike and path.endswith("names") and path.isidentifier() and isinstance(value, list)
        }

    def values(self, message: Any, now: float, arrived: float) -> events.Reference:
        """Read a message of any type but JointTrajectory."""
        values = [math.nan] * len(self._names)
        if self._whole_array and len(message.data) != len(values):
            raise ScreamError(f"it has {len(message.data)} values for {len(values)} axes")
        for path, labels in self._labels.items():
            if list(getattr(message, path)) not in (labels, []):
                raise ScreamError(f"its {path} are not {', '.join(labels)}, in that order")
        slots = self._reader.read(message, values)
        if not slots:
            raise ScreamError(f"it names none of {', '.join(self._names)}")
        for slot in slots:
            if not abs(values[slot]) < LARGEST:
                raise ScreamError(f"its {self._names[slot]} is missing or not finite")
        return events.Reference(now, arrived, values)

    def trajectory(self, message: Any, now: float, clock: float) -> events.Trajectory:
        """Read a JointTrajectory. `clock` is the time now, on the clock of its stamp."""
        points, stamp = message.points, stamp_of(message)
        if not len(points):
            return events.Trajectory(now)
        if len(points) > MOST_POINTS:
            raise ScreamError(f"it has {len(points)} points, and at most {MOST_POINTS} are taken")
        axes, start = self.axes(message.joint_names), stamp - clock if stamp else 0.0
        times = [seconds(point.time_from_start) for point in points]
        if any(later <= earlier for earlier, later in pairwise(times)):
            raise ScreamError("its time_from_start does not rise from point to point")
        if start + times[-1] < 0:
            raise ScreamError(f"it ends in the past, {-start - times[-1]:.3g} s ago")
        tables = []
        for name in ("positions", "velocities", "accelerations"):
            rows = [getattr(point, name).tolist() for point in points]
            if any(len(row) != len(axes) and (row or name == "positions") for row in rows):
                raise ScreamError(f"a point's {name} are not one for each of its joint_names")
            if not sum(map(abs, chain.from_iterable(rows))) < LARGEST:
                raise ScreamError(f"its {name} are not all finite")
            tables.append(rows)
        return events.Trajectory(now, start, axes, times, *tables)

    def axes(self, joints: list[str]) -> list[int]:
        """The axis of each of a trajectory's joints."""
        for joint in joints:
            if joint not in self._joints:
                raise ScreamError(f"its joint {joint!r} is not one of {', '.join(self._joints)}")
        if not joints or len(set(joints)) < len(joints):
            raise ScreamError("its joint_names are empty, or name a joint twice")
        return [self._joints.index(joint) for joint in joints]


def seconds(duration: Any) -> float:
    return float(duration.sec + 1e-9 * duration.nanosec)
