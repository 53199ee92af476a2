"""Numbers out of messages. Any object with the right attributes will do: rclpy's or a bag's."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.channels import ANGLES, Channel
from scream_ros.config.frames import POSITION, VELOCITY
from scream_ros.errors import ScreamError
from scream_ros.runtime.attitude import along_heading, angle, to_world

Getter = Callable[[Any], Any]
_MOST_LAYOUTS = 256


def stamp_of(message: Any) -> float:
    """The header's time in seconds; zero if there is none."""
    try:
        stamp = message.header.stamp
    except AttributeError:
        return 0.0
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def descend(value: Any, part: str, mount: tuple[float, float] | None = None) -> Any:
    """One step along a field path."""
    if part.isdigit():
        return value[int(part)]
    if part in ANGLES and hasattr(value, "w"):
        return angle(value, part, mount)
    return getattr(value, part)


def getter(path: str, mount: tuple[float, float] | None = None) -> Getter:
    parts = path.split(".")
    if not any(part.isdigit() or part in ANGLES for part in parts):
        return attrgetter(path)
    if len(parts) == 2 and parts[1].isdigit():
        name, index = parts[0], int(parts[1])
        return lambda message: getattr(message, name)[index]

    def get(value: Any) -> Any:
        for part in parts:
            value = descend(value, part, mount)
        return value

    return get


def heading(odometry: Any) -> float:
    return angle(odometry.pose.pose.orientation, "yaw")


def _framed_getter(channel: Channel, path: str) -> Getter:
    """A field's getter, in the channel's frame and from its mount."""
    frame, (owner, _, last) = channel.frame, path.rpartition(".")
    axis = {"x": 0, "y": 1, "z": 2}.get(last, 3)
    if frame and frame.name == "world" and f"{owner}." == VELOCITY and axis < 3:
        return lambda odom: to_world(odom.pose.pose.orientation, odom.twist.twist.linear)[axis]
    if frame and frame.name == "body" and f"{owner}." == POSITION and axis < 2:
        point, origin = attrgetter(f"{POSITION}x", f"{POSITION}y"), frame.origin
        return lambda odom: along_heading(point(odom), origin, heading(odom))[axis]
    return getter(path, channel.mounts.get(owner))


def allows_motion(reader: Reader, message: Any, inverted: bool) -> bool:
    """What a message of the enable topic says. One that cannot be read says no."""
    value = float(reader.vector(message)[0])
    return math.isfinite(value) and bool(value) != inverted


class Reader:
    """Copies a channel's fields into a list, starting at `offset`. Joints go by name."""

    def __init__(self, channel: Channel, offset: int = 0) -> None:
        self.channel, self.offset = channel, offset
        self._joints, self._paths = [], []
        for slot, path in enumerate(channel.fields, offset):
            if joint := channel.joint(path):
                self._joints.append((slot, *joint))
            elif path is not None:
                self._paths.append((slot, _framed_getter(channel, path)))
        self._layouts: dict[tuple[str, ...], tuple[list[int], list[tuple[int, str, int]]]] = {}
        self._plain: tuple[list[int], list[Any]] = ([slot for slot, _ in self._paths], [])

    def read(self, message: Any, row: list[float]) -> list[int]:
        """Return the slots that the message speaks for. A value that it lacks becomes NaN."""
        slots, joints = self._plain
        if self._joints:
            names = tuple(message.name)
            slots, joints = self._layouts.get(names) or self._learn_layout(names)
            for slot, quantity, index in joints:
                values = getattr(message, quantity)
                # A short array cannot be matched with the names.
                row[slot] = float(values[index]) if len(values) == len(names) else math.nan
        for slot, get in self._paths:
            try:
                row[slot] = float(get(message))
            except IndexError:
                row[slot] = math.nan
            except (AttributeError, TypeError, ValueError) as error:
                path = self.channel.fields[slot - self.offset]
                raise ScreamError(f"{self.channel.type} has no number at {path!r}") from error
        return slots

    def vector(self, message: Any) -> Array:
        """The channel's values in one message, with NaN for those that it lacks."""
        row = [math.nan] * (self.offset + len(self.channel.fields))
        self.read(message, row)
        return np.array(row[self.offset :])

    def _learn_layout(self, names: tuple[str, ...]) -> tuple[list[int], list[tuple[int, str, int]]]:
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        joints = [
            (slot, quantity, names.index(name))
            for slot, name, quantity in self._joints
            if name in names
        ]
        self._layouts[names] = [slot for slot, _, _ in joints] + self._plain[0], joints
        return self._layouts[names]
