"""Which fields of which topic carry a vector."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scream_ros.config.document import Settings, blamed_on
from scream_ros.config.values import counted, listed, text
from scream_ros.errors import ScreamError

JOINT_STATE = "sensor_msgs/msg/JointState"
IMU = "sensor_msgs/msg/Imu"
ARRAY = "std_msgs/msg/Float64MultiArray"
BOOL = "std_msgs/msg/Bool"
ODOMETRY = "nav_msgs/msg/Odometry"
QUANTITIES = ("position", "velocity", "effort")
ANGLES = ("roll", "pitch", "yaw")


@dataclass(frozen=True)
class Frame:
    """How to read an Odometry, whose pose is in the world's frame and its twist in the body's."""

    name: str | None  # `world` or `body`; None for a mixture that the file does not speak of
    origin: tuple[float, float]  # x and y at the operating point
    reads_yaw: bool  # whether the heading is one of the states


@dataclass(frozen=True)
class Channel:
    """Field paths are dotted: `linear.x`, `data.0`, `orientation.yaw`, `elbow.velocity`."""

    topic: str
    type: str
    fields: tuple[str | None, ...]
    constants: dict[str, Any] = field(default_factory=dict)
    frame: Frame | None = None
    # By a quaternion's path: the roll and pitch that its angles are measured from.
    mounts: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def bag_topic(self) -> str:
        """The topic's full name in the root namespace."""
        return "/" + self.topic.lstrip("/")

    def joint(self, path: str | None) -> tuple[str, str] | None:
        """The joint and quantity that a path names, where it goes by joint name."""
        name, _, quantity = (path or "").rpartition(".")
        by_name = self.type == JOINT_STATE and name and quantity in QUANTITIES
        return (name, quantity) if by_name else None


def dotted(path: Any) -> str:
    return re.sub(r"\[(\d+)\]", r".\1", text(path, {}))


def read_constants(settings: Settings, key: str) -> dict[str, Any]:
    """The fixed fields of a message, by their paths."""
    constants = settings.get(key, {})
    with blamed_on(key):
        if not isinstance(constants, dict):
            raise ScreamError("expected `path: value` lines")
        return {dotted(path): constants[path] for path in constants}


def ros_name(key: str, name: str, what: str) -> str:
    if not re.fullmatch(r"(~/|/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise ScreamError(f"{key}: {name!r} is not a ROS {what} name")
    return name


def type_name(key: str, name: str, example: str) -> str:
    """A message's or a service's type, written out in full like the example."""
    middle = example.split("/")[1]
    parts = re.fullmatch(rf"(\w+)/(?:{middle}/)?(\w+)", name)
    if not parts:
        raise ScreamError(f"{key}: expected a name like {example}")
    return f"{parts[1]}/{middle}/{parts[2]}"


def read_channel(
    settings: Settings,
    section: str,
    size: str,
    topic: str | None = None,
    quantities: Sequence[str] = ("effort",),
) -> Channel:
    """The channel of a section. `settings.sizes[size]`, if known, is how many fields it needs.

    `quantities` are what is read of the section's `joints`.
    """
    joints = settings.get(f"{section}.joints") if section in ("state", "effort") else None
    usual = JOINT_STATE if joints or section == "state" else BOOL if section == "enable" else ARRAY
    topic = settings.get(f"{section}.topic", "joint_states" if joints else topic)
    topic = ros_name(f"{section}.topic", topic or settings.need(f"{section}.topic"), "topic")
    key = f"{section}.type"
    kind = type_name(key, settings.get(key, usual), "geometry_msgs/msg/Twist")
    given = settings.get(f"{section}.fields")
    with blamed_on(f"{section}.joints" if joints else f"{section}.fields"):
        if joints and (given or kind != JOINT_STATE):
            raise ScreamError("needs a JointState, and no fields beside it")
        named = [f"{joint}.{quantity}" for quantity in quantities for joint in joints or ()]
        fields = named or _fields(given, section, kind, settings.sizes.get(size))
        if section != "state":
            counted(fields, size, settings.sizes, "entries")
        channel = Channel(topic, kind, tuple(fields))
        _check(channel, section)
    return channel


def _fields(given: Any, section: str, kind: str, count: int | None) -> list[Any]:
    if given is not None:
        return [None if path is None else dotted(path) for path in listed(given)]
    if re.fullmatch(r"std_msgs/msg/\w+MultiArray", kind) and count:
        return [f"data.{index}" for index in range(count)]
    if kind.startswith("std_msgs/") and count == 1:
        return ["data"]
    other = f"{section}.joints or " if kind == JOINT_STATE and section == "state" else ""
    raise ScreamError(f"is missing; give {other}the paths to use in {kind}")


def _check(channel: Channel, section: str) -> None:
    paths = [path for path in channel.fields if path is not None]
    if not paths or (len(paths) < len(channel.fields) and section not in ("state", "setpoint")):
        raise ScreamError("null is not a field path")
    for path in paths:
        if paths.count(path) > 1:
            raise ScreamError(f"{path!r} is named twice")
        own = {JOINT_STATE: r"(position|velocity|effort)\.\d+", ARRAY: r"data\.\d+"}.get(
            channel.type
        )
        if own and not channel.joint(path) and not re.fullmatch(own, path):
            raise ScreamError(f"{channel.type} has no number at {path!r}; is {section}.type right?")


def read_sources(
    settings: Settings, quantities: Sequence[str] = QUANTITIES[:2]
) -> tuple[Channel, ...]:
    """The topics that the state comes from."""
    entries = settings.get("state.sources")
    if entries is None:
        return (read_channel(settings, "state", "state", "joint_states", quantities),)
    own = {f"state.{key}" for key in ("topic", "type", "joints", "fields")}
    for key in sorted(own & settings.given.keys()):
        raise ScreamError(f"{key}: belongs inside an entry of state.sources")
    sources = []
    for index, entry in enumerate(listed(entries)):
        with blamed_on(f"state.sources, entry {index + 1}"):
            inner = Settings({"state": entry})
            for key in sorted(inner.given.keys() - own):
                raise ScreamError(f"{key}: belongs beside sources, not inside")
            sources.append(read_channel(inner, "state", "state", "joint_states", quantities))
    return tuple(sources)
