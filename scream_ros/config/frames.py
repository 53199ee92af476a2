"""The frames in which a robot file's poses, twists and attitudes are read."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from scream_ros.arrays import Array
from scream_ros.config.channels import ODOMETRY, Channel, Frame
from scream_ros.config.document import Settings
from scream_ros.errors import ScreamError

FRAMES = ("world", "body", "mixed")
POSITION, VELOCITY, YAW = "pose.pose.position.", "twist.twist.linear.", "pose.pose.orientation.yaw"
QUATERNION_ANGLE = re.compile(r"((?:.*\.)?(?:orientation|rotation|quaternion))\.(roll|pitch|yaw)")


def with_frames(settings: Settings, sources: tuple[Channel, ...], x0: Array) -> tuple[Channel, ...]:
    """The sources, each knowing its frame and its attitudes at the operating point."""
    name = settings.get("state.frame", "").lower()
    if name and name not in FRAMES:
        raise ScreamError(f"state.frame: {name!r} is not one of {', '.join(FRAMES)}")
    if name and all(source.type != ODOMETRY for source in sources):
        raise ScreamError(f"state.frame: applies to {ODOMETRY}, and no state comes from one")
    fields = [(source.topic, path) for source in sources for path in source.fields]

    def framed(source: Channel) -> Channel:
        point = {
            path: value
            for (topic, path), value in zip(fields, x0.tolist())
            if path and topic == source.topic
        }
        frame = _frame(name, point) if source.type == ODOMETRY else None
        return replace(source, frame=frame, mounts=_mounts(point))

    return tuple(map(framed, sources))


def like_the_state(setpoint: Channel, x0: Array) -> Channel:
    """A setpoint whose attitudes count from the operating point, as the state's do."""
    point = {path: value for path, value in zip(setpoint.fields, x0.tolist()) if path}
    return replace(setpoint, mounts=_mounts(point))


def _frame(name: str, point: dict[str, float]) -> Frame | None:
    """`point` holds the operating point of each field that is read from the Odometry."""
    mixes = all(f"{vector}x" in point or f"{vector}y" in point for vector in (POSITION, VELOCITY))
    if name == "mixed" or not (name or mixes):
        return None
    origin = point.get(f"{POSITION}x", 0.0), point.get(f"{POSITION}y", 0.0)
    return Frame(name or None, origin, reads_yaw=YAW in point)


def _mounts(point: dict[str, float]) -> dict[str, tuple[float, float]]:
    """The roll and pitch at the operating point, of each quaternion that is pitched steeply there.

    A pitch folds back at ±90°, where roll and yaw have no meaning. Up to half of that, the plain
    angles are regular, and need no assumption about an angle that the state leaves out.
    """
    angles = filter(None, map(QUATERNION_ANGLE.fullmatch, point))
    return {
        found[1]: (point.get(f"{found[1]}.roll", 0.0), point[found[0]])
        for found in angles
        if found[2] == "pitch" and abs(math.remainder(point[found[0]], math.tau)) > math.pi / 4
    }
