"""The command topic, and the heartbeat that tells the watchdog what to send on it."""

from __future__ import annotations

from array import array
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64MultiArray

from scream_ros.config.channels import Channel
from scream_ros.config.document import blamed_on
from scream_ros.runtime.writer import Writer

HEARTBEAT_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Output:
    """Publishes commands reliably, which suits subscribers of either kind."""

    def __init__(self, node: Any, channel: Channel) -> None:
        with blamed_on("command"):
            self._writer = Writer(channel)
        self.message = self._writer.message
        self._clock = node.get_clock()
        self.publisher = node.create_publisher(type(self.message), channel.topic, 1)
        self.last: list[float] | None = None  # the command in force, if known

    def send(self, values: list[float]) -> Any:
        message = self._writer.write(values)
        if self._writer.stamped:
            message.header.stamp = self._clock.now().to_msg()
        self.publisher.publish(message)
        self.last = values
        return message


class Heartbeat:
    """Carries the safe command while the controller answers for the robot, and else nothing."""

    def __init__(self, node: Any) -> None:
        self.publisher = node.create_publisher(Float64MultiArray, "~/heartbeat", HEARTBEAT_QOS)

    def beat(self, safe: list[float] | None) -> None:
        self.publisher.publish(Float64MultiArray(data=array("d", safe or [])))


def deliver(publisher: Any) -> None:
    """Give subscribers a moment to take the last message before its publisher goes."""
    publisher.wait_for_all_acked(Duration(seconds=1))
