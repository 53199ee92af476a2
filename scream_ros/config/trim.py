"""A robot file with a `trim` section: state, reference and command have one value for each axis."""

from __future__ import annotations

import math
import re

from scream_ros.arrays import Array
from scream_ros.config.channels import ARRAY, JOINT_STATE, Channel, read_sources, type_name
from scream_ros.config.description import Trim, is_position
from scream_ros.config.document import Settings, blamed_on
from scream_ros.config.signals import name_states
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.config.values import vector
from scream_ros.errors import ScreamError
from scream_ros.models.system import MAX_INPUTS

KINDS = ("positions", "speeds")
UNUSED = (
    "delay", "state.noise", "model.", "cost.", "operating_point.", "effort.", "controller.K",
    "exploration.duration", "exploration.horizon", "exploration.hold", "exploration.save_to",
)  # fmt: skip
_REFUSED = ("sharing.", "safety.brake")
# Where these types keep what an Odometry has under `pose.pose.` or `twist.twist.`.
_PREFIXES = {
    "geometry_msgs/msg/Twist": "",
    "geometry_msgs/msg/TwistStamped": "twist.",
    "geometry_msgs/msg/Pose": "",
    "geometry_msgs/msg/PoseStamped": "pose.",
}
_SPEED_TOPIC = re.compile(r"cmd_vel|velocity_controller")


def read_axes(settings: Settings) -> tuple[tuple[Channel, ...], tuple[str, ...]]:
    """The state's topics and the axes' names. Fills in the settings that follow from them."""
    given = settings.given
    for key in list(given):
        if key.startswith(_REFUSED):
            raise ScreamError(f"{key}: does not apply to trim; leave it out")
        if key.startswith(UNUSED):
            del given[key]
    for key in ("trim.limit", "state.names"):  # a bare array has as many axes as these
        if isinstance(given.get(key), list):
            settings.sizes["state"] = len(given[key])
    sources = read_sources(settings, ["velocity" if _declared(settings) else "position"])
    paths = [path for source in sources for path in source.fields]
    if None in paths:
        raise ScreamError("state.fields: trim needs a measurement for each axis, so none is null")
    if len(paths) > MAX_INPUTS:
        raise ScreamError(f"state: trim takes at most {MAX_INPUTS} axes, got {len(paths)}")
    settings.sizes.update(dict.fromkeys(["state", "input", "axis"], len(paths)))
    if joints := _joints(sources):
        given.setdefault("state.names", list(joints))
    given.setdefault("setpoint.topic", "reference")
    for section in ("setpoint", "command"):
        _follow_the_state(settings, section, list(map(str, paths)), joints)
    return sources, name_states(settings, sources)


def read_trim(
    settings: Settings, sources: tuple[Channel, ...], setpoint: Channel | None, command: Channel
) -> Trim:
    assert setpoint
    limit, averaged = settings.need("trim.limit"), settings.get("trim.averaged")
    if not (settings.need("exploration.amplitude") <= limit).all():
        raise ScreamError(f"exploration.amplitude: must not exceed trim.limit, {limit.tolist()}")
    if averaged != int(averaged):
        raise ScreamError(f"trim.averaged: is a whole number of samples, got {averaged:g}")
    if None in setpoint.fields:
        raise ScreamError("setpoint.fields: trim needs a reference for each axis, so none is null")
    if setpoint.topic == command.topic:
        raise ScreamError("setpoint.topic: is the command's topic too; give each its own")
    channels = [
        *(("state", each) for each in sources),
        ("setpoint", setpoint),
        ("command", command),
    ]
    speeds = _speeds(settings, channels)
    repeated = bool(speeds) or "setpoint.stale_after" in settings.given
    release_after = settings.get("trim.release_after", math.inf)
    whole_array = setpoint.type == ARRAY and "setpoint.fields" not in settings.given
    return Trim(
        limit, int(averaged), speeds, _joints(sources), whole_array, repeated, release_after
    )


def read_limits(settings: Settings) -> tuple[Array, Array]:
    """Unlike a force, a position may have no limit, and a range that leaves out zero."""

    def read(key: str, blank: float) -> Array:
        with blamed_on(key):
            ends: Array = vector("axis", blank=blank)(settings.given.get(key), settings.sizes)
        return ends

    u_max = read("limits.u_max", math.inf)
    u_min = read("limits.u_min", -math.inf) if "limits.u_min" in settings.given else -u_max
    if not (u_min < u_max).all():
        raise ScreamError(f"limits.u_max: must be above u_min, {u_min.tolist()}")
    return u_min, u_max


def _declared(settings: Settings) -> bool | None:
    """Whether `trim.commands` says speeds; None without it."""
    kind = settings.get("trim.commands", "").lower()
    if kind and kind not in KINDS:
        raise ScreamError(f"trim.commands: {kind!r} is not one of {', '.join(KINDS)}")
    return kind == "speeds" if kind else None


def _joints(sources: tuple[Channel, ...]) -> tuple[str, ...]:
    joints = [source.joint(path) for source in sources for path in source.fields]
    return tuple(joint[0] for joint in joints if joint) if all(joints) else ()


def _follow_the_state(
    settings: Settings, section: str, paths: list[str], joints: tuple[str, ...]
) -> None:
    """Where a message's type has the state's own fields, they need not be named again."""
    given, key = settings.given, f"{section}.type"
    if key not in given:
        return
    kind = type_name(key, settings.get(key), "geometry_msgs/msg/Twist")
    if (kind, section) == (TRAJECTORY, "setpoint") and (not joints or "setpoint.fields" in given):
        raise ScreamError(f"{key}: a JointTrajectory goes by name: give state.joints and no fields")
    if kind == TRAJECTORY and joints:
        fields = [f"points.0.positions.{index}" for index in range(len(joints))]
        if section == "command" and isinstance(given.get("command.constants", {}), dict):
            given["command.constants"] = {"joint_names": list(joints)} | given.get(
                "command.constants", {}
            )
    elif kind == JOINT_STATE and joints:
        fields = paths
    elif kind in _PREFIXES:
        fields = [".".join(path.split(".")[-2:]) for path in paths]
        parts = ("linear.", "angular.") if "Twist" in kind else ("position.", "orientation.")
        if not all(field.startswith(parts) for field in fields):
            return
        fields = [_PREFIXES[kind] + field for field in fields]
    else:
        return
    given.setdefault(f"{section}.fields", fields)


def _speeds(settings: Settings, channels: list[tuple[str, Channel]]) -> bool | None:
    """Whether the axes are speeds; None if nothing in the file shows it."""
    shown: dict[bool, str] = {}
    for section, channel in channels:
        for path in channel.fields:
            joint = channel.joint(path)
            position = is_position(joint[1] if joint else path)
            if position is not None:
                shown.setdefault(not position, f"{section} field {path}")
    if (declared := _declared(settings)) is not None:
        shown.setdefault(declared, "trim.commands")
    elif _SPEED_TOPIC.search(topic := channels[-1][1].topic):
        shown.setdefault(True, f"command topic {topic}")
    if len(shown) > 1:
        raise ScreamError(
            f"trim: the {shown[False]} means positions and the {shown[True]} means speeds, but "
            "state, reference and command must all be of one kind; see trim.commands"
        )
    if not shown and "safety.command" in settings.given:
        return str(settings.given["safety.command"]).lower() != "hold"
    return next(iter(shown), None)
