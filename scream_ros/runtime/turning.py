"""A setpoint's position, for a robot whose state is read along its own heading."""

from __future__ import annotations

import math
from typing import Any

from scream_ros.config.description import Robot
from scream_ros.config.frames import POSITION
from scream_ros.runtime.attitude import along_heading
from scream_ros.runtime.fields import heading


class TurningSetpoint:
    """A wanted position is a place in the world, so it turns with the axes as the state does."""

    def __init__(self, source: int, origin: tuple[float, float], slots: dict[int, int]) -> None:
        self._source, self._origin, self._slots, self._yaw = source, origin, slots, 0.0

    @classmethod
    def of(cls, robot: Robot, start: int) -> TurningSetpoint | None:
        """The robot's, if it needs one. A sample holds the setpoint from `start` on."""
        fields = [(i, path) for i, source in enumerate(robot.sources) for path in source.fields]
        slots, found = {}, None
        for slot, (index, path) in enumerate(fields, start):
            frame = robot.sources[index].frame
            if frame and frame.name == "body" and path in (f"{POSITION}x", f"{POSITION}y"):
                slots["xy".index(path[-1])], found = slot, (index, frame.origin)
        return cls(*found, slots) if found and robot.setpoint else None

    def note(self, source: int, message: Any) -> None:
        if source == self._source:
            self._yaw = heading(message)

    def turned(self, row: list[float]) -> list[float]:
        given = {axis: row[slot] for axis, slot in self._slots.items() if not math.isnan(row[slot])}
        if not given:
            return row
        point = [given.get(axis, self._origin[axis]) for axis in range(2)]
        turned, row = along_heading(point, self._origin, self._yaw), row[:]
        for axis, slot in self._slots.items():
            row[slot] = turned[axis]
        return row
