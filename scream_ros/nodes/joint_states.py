"""JointState from its bytes. Building rclpy's object takes about as long as the control law."""

from __future__ import annotations

import struct
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

_HEAD = b"\0\1"  # little-endian CDR
_NAMES = 12  # where the frame and the names begin: after the encapsulation and the stamp


class Joints:
    """The fields of a JointState that are read. It is its own header, and its own stamp."""

    __slots__ = ("effort", "header", "name", "nanosec", "position", "sec", "stamp", "velocity")
    name: tuple[str, ...]


class JointStates:
    """Unpacks the numbers of a message that is laid out like the last. Any other goes to rclpy."""

    def __init__(self) -> None:
        joints: Any = Joints()
        self._joints = joints.header = joints.stamp = joints
        self._size, self._names, self._counts = 0, b"", (0, 0, 0)
        self._format = struct.Struct("")

    def read(self, data: bytes) -> Any:
        """Return the message. It holds only until the next call."""
        if len(data) == self._size and data.startswith(self._names, _NAMES) and data[:2] == _HEAD:
            values, joints, (p, v, _) = self._format.unpack_from(data), self._joints, self._counts
            if (values[2], values[3 + p], values[4 + p + v]) == self._counts:
                joints.sec, joints.nanosec, joints.effort = (
                    values[0],
                    values[1],
                    values[5 + p + v :],
                )
                joints.position, joints.velocity = values[3 : 3 + p], values[4 + p : 4 + p + v]
                return joints
        message = deserialize_message(data, JointState)
        self._lay_out(message, data)
        return message

    def _lay_out(self, message: Any, data: bytes) -> None:
        """In CDR a string or an array follows its 4-byte length, and each number is aligned."""
        at = _NAMES + 5 + len(message.header.frame_id.encode())
        at += -at % 4 + 4
        for name in message.name:
            at += -at % 4 + 5 + len(name.encode())
        layout, self._names = f"<4xiI{at - _NAMES}x", data[_NAMES:at]
        self._counts = len(message.position), len(message.velocity), len(message.effort)
        for count in self._counts:
            layout += f"{-at % 4}xI"
            at += -at % 4 + 4
            padding = (4 - at) % 8 if count else 0  # counted from the encapsulation's end
            layout += f"{padding}x{count}d"
            at += padding + 8 * count
        self._format, self._joints.name = struct.Struct(layout), tuple(message.name)
        self._size = len(data) if at <= len(data) else 0
