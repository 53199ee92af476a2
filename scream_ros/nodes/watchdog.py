"""A process of its own that sends the safe command when the controller hangs or is killed."""

from __future__ import annotations

import math
import time
from typing import Any

from rclpy.node import Node

from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.nodes.graph import WATCHDOG
from scream_ros.nodes.heartbeats import TOPICS, Heartbeats
from scream_ros.nodes.inputs import ANY_PUBLISHER
from scream_ros.nodes.output import Output, RobotStop, deliver
from scream_ros.nodes.process import steady_timer
from scream_ros.runtime.events import Claim, Guard
from scream_ros.runtime.others import QUIET
from scream_ros.runtime.watchdog import Watchdog
from scream_ros.runtime.writer import passes_through


class WatchdogNode(Node):
    """The messages and the clock of a `Watchdog`."""

    def __init__(self) -> None:
        super().__init__(WATCHDOG)
        config = self.declare_parameter("config", "").value
        if not config:
            raise ScreamError("config: give the robot file, with --ros-args -p config:=FILE")
        self._robot = robot = load_robot(config, need_model=False)
        self._output = Output(self, robot.command)
        self._robot_stop = RobotStop(self, robot.safety.stop) if robot.safety.stop else None
        self._heartbeats = Heartbeats(self, robot.command, Guard)
        self._watchdog = Watchdog(robot, self._heartbeats.identity)
        self._guard = self._watchdog.guard(-math.inf)  # the last that was published
        self._sending: list[float] | None = None  # the safe command, as it reads in a message
        self._leaving, self._news = math.inf, ""
        self._commands: Any = None
        self._holds_whole = robot.safety.repeats_last and passes_through(robot)

    def start(self) -> None:
        self._heartbeats.listen(Claim, self._on_heartbeat)
        steady_timer(self, self._robot.safety.tick, self._tick)
        self.get_logger().info(f"watching {self.resolve_topic_name(TOPICS[Claim])}")

    def may_exit(self) -> bool:
        """Outlast the controller, which gets the same Ctrl-C and may be hanging."""
        now, stop = time.monotonic(), self._robot_stop
        self._leaving = min(self._leaving, now)
        done = (self._watchdog.tripped or not self._watchdog.guarding) and not (
            stop and stop.pending
        )
        return done or now - self._leaving > 2 * self._robot.safety.watchdog_after

    def finish(self) -> None:
        deliver(self._output.publisher)

    def _on_heartbeat(self, message: Any) -> None:
        claim = self._heartbeats.read(message, time.monotonic())
        if isinstance(claim, Claim):
            self._watchdog.on_claim(claim)
            self._report(claim.time)

    def _on_command(self, message: Any) -> None:
        values = self._output.values(message)
        if values and values != self._sending:  # a second watchdog sends the same
            self._watchdog.on_command(time.monotonic(), values)
            if self._holds_whole:
                self._output.carry(message)

    def _tick(self) -> None:
        now, was_tripped = time.monotonic(), self._watchdog.tripped
        if safe := self._watchdog.tick(now):
            self._output.send(list(safe))
            self._sending = self._output.as_received()
        if stop := self._robot_stop:
            if not self._watchdog.tripped:
                stop.cancel()
            elif was_tripped:
                stop.retry()
            else:
                stop.call()
        self._listen(self._watchdog.listens(now))
        self._report(now)

    def _listen(self, wanted: bool) -> None:
        if wanted and not self._commands:
            kind, topic = type(self._output.message), self._robot.command.topic
            self._commands = self.create_subscription(kind, topic, self._on_command, ANY_PUBLISHER)
        elif self._commands and not wanted:
            self.destroy_subscription(self._commands)
            self._commands = None

    def _report(self, now: float) -> None:
        """Tell the controllers and the log what has changed."""
        watchdog, guard = self._watchdog, self._watchdog.guard(now)
        self._sending = self._sending if watchdog.tripped else None
        guard = guard._replace(sending=self._sending or ())
        if guard[1:] != self._guard[1:] or now - self._guard.time > QUIET / 4:
            self._guard = guard
            self._heartbeats.publish(guard)
        if watchdog.news != self._news:
            self._news = watchdog.news
            if watchdog.tripped:
                self.get_logger().error(self._news)
            else:
                self.get_logger().info(self._news)
