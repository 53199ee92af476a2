"""A process of its own that sends the safe command when the controller hangs or is killed."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.nodes.graph import WATCHDOG
from scream_ros.nodes.inputs import ANY_PUBLISHER
from scream_ros.nodes.output import HEARTBEAT_QOS, Output, deliver
from scream_ros.nodes.process import steady_timer
from scream_ros.runtime.fields import Reader
from scream_ros.runtime.writer import message_class

HEARTBEAT = "controller/heartbeat"


class WatchdogNode(Node):
    """Silent unless the controller's last heartbeat said that it was commanding the robot.

    Once tripped, it repeats the safe command until the heartbeat returns or another controller
    takes the robot over.
    """

    def __init__(self) -> None:
        super().__init__(WATCHDOG)
        config = self.declare_parameter("config", "").value
        if not config:
            raise ScreamError("config: give the robot file, with --ros-args -p config:=FILE")
        self._robot = robot = load_robot(config, need_model=False)
        self._output, self._reader = Output(self, robot.command), Reader(robot.command)
        self._holds = robot.safety.command is None
        self._safe: list[float] = []  # empty while there is nothing to guard
        self._beat = self._ticked = self._tripped = math.inf
        self._leaving = math.inf
        self._commands: Any = None

    def start(self) -> None:
        self.create_subscription(Float64MultiArray, HEARTBEAT, self._on_heartbeat, HEARTBEAT_QOS)
        steady_timer(self, min(0.05, self._robot.safety.watchdog_after / 4), self._tick)
        self._listen(self._holds)
        self.get_logger().info(f"watching {self.resolve_topic_name(HEARTBEAT)}")

    def may_exit(self) -> bool:
        """Outlast the controller, which gets the same Ctrl-C and may be hanging."""
        now = time.monotonic()
        self._leaving = min(self._leaving, now)
        outlasted = now - self._leaving > 2 * self._robot.safety.watchdog_after
        return not self._safe or self._tripped < now or outlasted

    def finish(self) -> None:
        deliver(self._output.publisher)

    def _listen(self, wanted: bool) -> None:
        """A subscriber costs the controller time, so there is one only when it is needed."""
        channel = self._robot.command
        if wanted and not self._commands:
            kind = message_class(channel.type)
            self._commands = self.create_subscription(
                kind, channel.topic, self._on_command, ANY_PUBLISHER
            )
        elif self._commands and not wanted:
            self.destroy_subscription(self._commands)
            self._commands = None

    def _on_heartbeat(self, message: Any) -> None:
        safe = list(message.data)
        if safe and (len(safe) != len(self._robot.command.fields) or not np.isfinite(safe).all()):
            self.get_logger().error("the heartbeat does not fit this robot file", once=True)
            return
        if not (self._holds and safe and self._safe):  # the command topic is more recent
            self._safe = safe
        self._beat = time.monotonic()
        if self._tripped < math.inf:
            self._stand_down("the controller is back")

    def _on_command(self, message: Any) -> None:
        command = self._reader.vector(message)
        if not (self._safe and np.isfinite(command).all()):
            return
        if self._tripped == math.inf:
            if self._holds:
                self._safe = command.tolist()
        elif not np.array_equal(command, self._reader.vector(self._output.message)):
            self._safe = []
            self._stand_down("another controller has taken over")

    def _stand_down(self, reason: str) -> None:
        self._tripped = math.inf
        self._listen(self._holds)
        self.get_logger().info(reason)

    def _tick(self) -> None:
        # The silence is judged as of the tick before: if we stalled, a heartbeat may be waiting.
        before, self._ticked = self._ticked, time.monotonic()
        limit = self._robot.safety.watchdog_after
        if not (self._safe and math.inf > before > self._beat + limit):
            return
        self._output.send(self._safe)
        if self._tripped == math.inf:
            self._tripped = before
            self._listen(True)
            self.get_logger().error(f"no heartbeat for {limit:g} s: sending the safe command")
