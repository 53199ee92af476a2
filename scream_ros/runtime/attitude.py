"""Angles of quaternions, and vectors between the body's frame and the world's.

These work on plain floats, since a command is waiting for them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

Quaternion = tuple[float, float, float, float]  # x, y, z, w


def angle(quaternion: Any, name: str, mount: tuple[float, float] | None = None) -> float:
    """Roll, pitch or yaw about the fixed x, y and z axes; NaN for a quaternion of zeros.

    With the `mount` (r₀, p₀), the attitude is taken as

        R = Rz(yaw) Ry(pitch − p₀) Rx(roll − r₀) · Ry(p₀) Rx(r₀),

    so that the angles are regular about the mount, whatever the heading.
    """
    q = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    roll, pitch = mount or (0.0, 0.0)
    if mount:
        q = _product(q, (-math.sin(roll / 2), 0, 0, math.cos(roll / 2)))
        q = _product(q, (0, -math.sin(pitch / 2), 0, math.cos(pitch / 2)))
    x, y, z, w = q
    square = x * x + y * y + z * z + w * w
    if not 1e-12 < square < math.inf:
        return math.nan
    if name == "roll":
        return roll + math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)
    if name == "yaw":
        return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return pitch + math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x) / square)))


def set_angle(quaternion: Any, name: str, value: float) -> None:
    """Change one of a quaternion's roll, pitch and yaw, and keep the other two."""
    q: Quaternion = (0, 0, 0, 1)
    for axis, each in enumerate(("roll", "pitch", "yaw")):
        half = (value if each == name else angle(quaternion, each)) / 2
        if not math.isnan(half):
            x, y, z = (math.sin(half) * (axis == index) for index in range(3))
            q = _product((x, y, z, math.cos(half)), q)
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = map(float, q)


def to_world(quaternion: Any, vector: Any) -> Sequence[float]:
    """A vector of the body's frame in the world's: q v q⁻¹."""
    x, y, z, w = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    square = x * x + y * y + z * z + w * w
    turned = _product(_product((x, y, z, w), (vector.x, vector.y, vector.z, 0)), (-x, -y, -z, w))
    return [part / square if square > 1e-12 else math.nan for part in turned[:3]]


def along_heading(point: Sequence[float], origin: Sequence[float], yaw: float) -> Sequence[float]:
    """A point's x and y along axes that turn with the robot: p₀ + Rz(−yaw) (p − p₀)."""
    x, y, cos, sin = point[0] - origin[0], point[1] - origin[1], math.cos(yaw), math.sin(yaw)
    return origin[0] + cos * x + sin * y, origin[1] - sin * x + cos * y


def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )
