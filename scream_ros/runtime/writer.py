"""Commands into messages, by way of the generated message classes."""

from __future__ import annotations

import importlib
import re
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from scream_ros.config.channels import ANGLES, JOINT_STATE, Channel
from scream_ros.config.description import Robot, Service
from scream_ros.config.document import blamed_on
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.config.values import listed
from scream_ros.errors import ScreamError
from scream_ros.runtime.attitude import set_angle
from scream_ros.runtime.fields import Reader

Setter = Callable[[float], None]
_MISFITS = (
    AttributeError,
    AssertionError,
    IndexError,
    KeyError,
    OverflowError,
    TypeError,
    ValueError,
)
_LONGEST = 10_000
_STAMPED = {"geometry_msgs/msg/TwistStamped": "twist", "geometry_msgs/msg/PoseStamped": "pose"}


def message_class(name: str, folder: str = "msg") -> Any:
    package, *_, kind = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{folder}"), kind)
    except (ImportError, AttributeError) as error:
        raise ScreamError(f"{name} is not installed, or its workspace is not sourced") from error


def check_readable(channel: Channel) -> None:
    """Refuse a type that is not installed, or a path that it does not have."""
    Reader(channel).vector(message_class(channel.type)())


def check_messages(robot: Robot) -> list[str]:
    """Check every field path against its message type. Return the types that are not installed."""
    missing = []
    for section, channel in robot.channels:
        try:
            message_class(channel.type)
        except ScreamError:
            missing.append(channel.type)
            continue
        with blamed_on(section):
            Writer(channel) if section == "command" else check_readable(channel)
    if stop := robot.safety.stop:
        try:
            message_class(stop.type, "srv")
        except ScreamError:
            missing.append(stop.type)
        else:
            request_of(stop)
    return sorted(set(missing))


def request_of(service: Service) -> Any:
    """The request that the robot file describes."""
    with blamed_on("safety.stop_type"):
        request = message_class(service.type, "srv").Request()
    with blamed_on("safety.stop_request"):
        return Writer(Channel(service.name, service.type, (), service.request), request).message


def passes_through(robot: Robot) -> bool:
    """Whether trim's commands are messages like its references, and take their other fields.

    So a pose keeps its orientation and its frame, and a twist the speeds that are not trimmed.
    """
    if not (robot.trim and robot.setpoint) or robot.command.type in (JOINT_STATE, TRAJECTORY):
        return False
    return _body(robot.command) == _body(robot.setpoint) and not robot.trim.whole_array


def _body(channel: Channel) -> tuple[str, list[str]]:
    """The type and the fields, within a stamped twist or pose."""
    part = _STAMPED.get(channel.type)
    kind = channel.type.removesuffix("Stamped") if part else channel.type
    return kind, [str(path).removeprefix(f"{part}.") for path in channel.fields]


def as_command(robot: Robot, reference: Any) -> Any:
    """A reference that `passes_through`, as a command that shares its parts."""
    assert robot.setpoint
    if robot.command.type == robot.setpoint.type:
        return reference
    if part := _STAMPED.get(robot.command.type):
        return message_class(robot.command.type)(**{part: reference})
    return getattr(reference, _STAMPED[robot.setpoint.type])


class Writer:
    """Fills one message again and again. Integer fields are rounded towards zero.

    `stamped` says that it has a stamp to be set: one that no constant fixes.
    """

    def __init__(self, channel: Channel, message: Any = None) -> None:
        self.message = message_class(channel.type)() if message is None else message
        fixed = any(path.startswith("header.stamp.") for path in channel.constants)
        self.stamped = hasattr(getattr(self.message, "header", None), "stamp") and not fixed
        self._setters: list[Setter] = []
        path = ""
        try:
            for path, value in channel.constants.items():
                self._fix(path, value)
            for field in channel.fields:
                path = str(field)
                self._setters.append(self._setter(self._by_index(channel, path)))
        except _MISFITS as error:
            raise ScreamError(f"{channel.type} cannot take that value at {path!r}") from error

    def write(self, values: list[float]) -> Any:
        for put, value in zip(self._setters, values):
            put(value)
        return self.message

    def _by_index(self, channel: Channel, path: str) -> str:
        joint = channel.joint(path)
        if joint is None:
            return path
        if joint[0] not in self.message.name:
            self.message.name.append(joint[0])
        return f"{joint[1]}.{self.message.name.index(joint[0])}"

    def _locate(self, path: str) -> tuple[Any, str]:
        """The object that holds the path's last part. Sequences on the way grow as needed."""
        parts = path.split(".")
        holder = owner = self.message
        for before, part in zip(["", *parts], parts):
            if part.isdigit():
                while len(holder) <= min(int(part), _LONGEST):
                    kind = re.search(r"\w+/\w+", owner.get_fields_and_field_types()[before])
                    holder.append(message_class(kind[0])() if kind else 0)
            elif part in ANGLES and hasattr(holder, "w"):
                return holder, part
            owner, holder = holder, holder[int(part)] if part.isdigit() else getattr(holder, part)
        return owner, parts[-1]

    def _setter(self, path: str) -> Setter:
        holder, last = self._locate(path)
        if last in ANGLES and hasattr(holder, "w"):
            return partial(set_angle, holder, last)
        present = holder[int(last)] if last.isdigit() else getattr(holder, last)
        if isinstance(present, bool) or not isinstance(present, (int, float, np.number)):
            raise TypeError(path)
        kind = float if isinstance(present, (float, np.floating)) else int
        if not last.isdigit():
            return lambda value: setattr(holder, last, kind(value))
        if not isinstance(holder, (array, np.ndarray)):
            raise TypeError(path)
        index = int(last)
        return lambda value: holder.__setitem__(index, kind(value))

    def _fix(self, path: str, value: Any) -> None:
        holder, last = self._locate(path)
        present = holder[int(last)] if last.isdigit() else getattr(holder, last)
        if isinstance(present, (float, str, np.floating)):
            value = type(present)(value)
        elif isinstance(present, array):
            value = array(present.typecode, value)
        elif isinstance(present, np.ndarray):
            value = np.array(value, present.dtype).reshape(present.shape)
        elif isinstance(present, list):
            value = [str(item) for item in listed(value)]
        elif type(value) is not type(present):
            raise TypeError(path)
        if last.isdigit():
            holder[int(last)] = value
        else:
            setattr(holder, last, value)
