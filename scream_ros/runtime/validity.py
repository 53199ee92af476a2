"""Messages whose numbers are finite, and still no measurement."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from scream_ros.config.channels import IMU, Channel
from scream_ros.runtime.attitude import angle

Check = Callable[[Any], str | None]  # says what is wrong with a message, if anything is
TURNED = math.pi / 4  # from here on, most of a forward speed moves the other world coordinate


def checks(channel: Channel) -> list[Check]:
    """What a message must pass for the channel's fields to be read. The type's definition says."""
    parts = sorted({path.split(".")[0] for path in channel.fields if path})
    if channel.type == IMU:
        return [partial(_estimated, part) for part in parts if not part.endswith("covariance")]
    if channel.type == "sensor_msgs/msg/NavSatFix":
        return [_fixed]
    if channel.type == "sensor_msgs/msg/Range":
        return [_in_range]
    if channel.frame and not (channel.frame.name or channel.frame.reads_yaw):
        return [_frames_agree]
    return []


def _estimated(part: str, imu: Any) -> str | None:
    covariance = getattr(imu, f"{part}_covariance", [0])
    return f"has no {part}: {part}_covariance[0] is -1" if covariance[0] == -1 else None


def _fixed(fix: Any) -> str | None:
    return "has no satellite fix" if fix.status.status == -1 else None


def _in_range(reading: Any) -> str | None:
    low, high = reading.min_range, reading.max_range
    outside = low < high and not low <= reading.range <= high
    return "has a range outside its min_range and max_range" if outside else None


def _frames_agree(odometry: Any) -> str | None:
    if abs(angle(odometry.pose.pose.orientation, "yaw")) > TURNED:
        return (
            "has turned over 45°, so its pose (in the world's frame) and its twist (in the "
            "body's) disagree: set state.frame"
        )
    return None
