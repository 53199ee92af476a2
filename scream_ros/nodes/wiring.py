"""The configured controller: messages become the runtime's events, and its acts messages."""

from __future__ import annotations

import math
import os
import time
from collections import deque
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.errors import ScreamError
from scream_ros.nodes import graph
from scream_ros.nodes.heartbeats import Heartbeats
from scream_ros.nodes.inputs import ANY_PUBLISHER, Inputs
from scream_ros.nodes.narrator import Narrator
from scream_ros.nodes.output import Output, RobotStop
from scream_ros.nodes.plots import Plots
from scream_ros.nodes.recording import Recording
from scream_ros.nodes.spinner import Direct, Turn
from scream_ros.runtime import events
from scream_ros.runtime.design import Design
from scream_ros.runtime.fields import Reader, allows_motion
from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.reference_reader import ReferenceReader
from scream_ros.runtime.sampler import Sampler
from scream_ros.runtime.writer import as_command, passes_through

_FOLLOWING = (Mode.RUNNING, Mode.PASSING)


class Wiring:
    """The runtime's port. It decides nothing: every change goes through `post`."""

    def __init__(self, node: Any, design: Design) -> None:
        self.node, robot = node, design.robot
        self.robot, self.sampler, self.inputs = robot, Sampler(robot), Inputs(node)
        self.output = Output(node, robot.command)
        self.heartbeats = Heartbeats(node, robot.command, events.Claim)
        self.robot_stop = RobotStop(node, robot.safety.stop) if robot.safety.stop else None
        self.runtime = Runtime(design, self, self.heartbeats.identity)
        self.plots = Plots(node, self.runtime)
        self.recording: Recording | None = None
        self.samples = self.gaps = self.overruns = 0
        self.latencies: deque[float] = deque(maxlen=500)
        self.last_messages: dict[int, Any] = {}  # of each source, if it gave no sample
        self.ignored: set[str] = set()  # the inputs whose last message was unusable
        self.reference_fault: str | None = None  # why trim's last reference was
        self.after_sample: list[Callable[[float], None]] = []  # each takes the sample's time
        self._in_time = False  # whether a sample is being answered, and has not had to wait
        self._carries = passes_through(robot)
        self._carried: Any = None  # the reference that the next command is to be written into
        self._narrator = Narrator(node.get_logger(), self.runtime)
        self._published, self._publishers = -math.inf, 1
        # Where topics coincide, the rest of a message is read before its state causes a step.
        lifetime = robot.safety.stale_after
        for name, channel in self.sampler.extras.items():
            own = robot.setpoint_stale_after if name == "setpoint" else lifetime
            handler = partial(self._on_extra, name)
            if robot.trim:
                handler = partial(self._on_reference, ReferenceReader(robot))
            self.inputs.add(name, channel, handler, own)
        if robot.enable:
            on_enable = partial(self._on_enable, Reader(robot.enable))
            self.inputs.add("enable", robot.enable, on_enable, math.inf)
        for index, source in enumerate(robot.sources):
            self.inputs.add("state", source, partial(self._on_state, index), lifetime)

    def listen(self, record: str | None) -> None:
        """Subscribe, once the runtime has its stored data."""
        if record:
            self.recording = Recording(record, self.runtime, self.node.get_clock())
        self.inputs.subscribe(self.recording.hold if self.recording else None)
        kind, topic = type(self.output.message), self.robot.command.topic
        self.node.create_subscription(
            kind, topic, self._on_command, ANY_PUBLISHER, callback_group=Direct(Turn.BEFORE)
        )
        for beat in (events.Claim, events.Guard):
            self.heartbeats.listen(beat, self._on_heartbeat, callback_group=Direct(Turn.TICK))

    def post(self, event: events.Event) -> str | None:
        try:
            return self.runtime.handle(event)
        finally:
            if self.recording:
                self.recording.event(event)
            self._narrator.follow()

    def tick(self) -> None:
        if self.node.count_publishers(self.output.publisher.topic_name) != self._publishers:
            self.look_for_publishers()
        self.post(events.Tick(time.monotonic()))
        if self.robot_stop:
            if self.runtime.mode is Mode.RUNNING:
                self.robot_stop.cancel()
            self.robot_stop.retry()

    def look_for_publishers(self) -> None:
        self._publishers = self.node.count_publishers(self.output.publisher.topic_name)
        names = graph.rivals(self.node, self.robot.command)
        if names != list(self.runtime.others.names):
            self.post(events.OtherPublishers(time.monotonic(), names))

    def clock(self) -> float | None:
        """The robot's time, where a /clock gives it."""
        return self.ros_time() if self.node.simulated else None

    def ros_time(self) -> float:
        return float(self.node.get_clock().now().nanoseconds / 1e9)

    def command(self, values: list[float]) -> None:
        if self._carries:
            self._carry()
        self.output.send(values)
        self._published = time.monotonic()
        if self._in_time:  # a receiver that woke on this core goes before our learning
            os.sched_yield()
        self.output.expect_echo()
        if self.recording:
            self.recording.sent(self.output.message, values)

    def claim(self, claim: events.Claim) -> None:
        self.heartbeats.publish(claim)

    def stop(self) -> None:
        assert self.robot_stop
        self.robot_stop.call()

    def close(self) -> None:
        self.runtime.design.law.close()
        if self.robot_stop:
            self.node.destroy_client(self.robot_stop.client)
        if self.recording:
            self.recording.close()

    def _carry(self) -> None:
        """The safe command takes nothing from a reference, but what holding the last one does."""
        if self.runtime.mode in _FOLLOWING:
            if self._carried is not None:
                self.output.carry(self._carried)
                self._carried = None
        elif not self.robot.safety.repeats_last:
            self.output.carry(None)

    def _on_state(self, source: int, message: Any, now: float, arrived: float) -> None:
        sampler = self.sampler
        row = sampler.state(source, message, arrived, self.clock())
        if row is None:
            self.last_messages[source] = message
            if sampler.bad > 1 and sampler.fault:
                self.post(events.BadState(now, sampler.fault))
            return
        # On a busy computer a yield costs milliseconds, which a loop that is behind cannot spare.
        self._in_time = now - arrived < self.robot.dt / 2
        self.post(events.Sample(now, arrived, row))
        self._in_time = False
        answered = self._published >= now and self.runtime.mode is not Mode.STOPPED
        if answered:
            self.latencies.append(self._published - now)
        if answered or self.runtime.comparison:
            self.plots.note()
        for callback in self.after_sample:
            callback(now)
        self.samples += 1
        self.gaps += row[0] != 1 and self.samples > 1
        self.overruns += time.monotonic() - now > self.robot.dt

    def _on_extra(self, name: str, message: Any, now: float, arrived: float) -> None:
        clock = self.clock()
        usable = self.sampler.extra(name, message, arrived if clock is None else clock)
        self.ignored.discard(name) if usable else self.ignored.add(name)

    def _on_reference(
        self, reader: ReferenceReader, message: Any, now: float, arrived: float
    ) -> None:
        assert self.robot.setpoint
        event: events.Event
        try:
            if self.robot.setpoint.type == TRAJECTORY:
                event = reader.trajectory(message, now, self.ros_time())
            else:
                event = reader.values(message, now, arrived)
        except ScreamError as error:
            self.reference_fault = f"ignored a reference, since {error}"
            self.node.get_logger().warning(self.reference_fault, throttle_duration_sec=5)
            return
        self.reference_fault = None
        if self._carries:
            self._carried = as_command(self.robot, deepcopy(message) if self.recording else message)
        self.post(event)

    def _on_enable(self, reader: Reader, message: Any, now: float, arrived: float) -> None:
        self.post(events.Enable(now, allows_motion(reader, message, self.robot.enable_inverted)))

    def _on_command(self, message: Any, info: Any) -> None:
        values = self.output.values(message)
        if values and not self.output.is_echo(values):
            if self.recording:
                self.recording.hold(self.robot.command, message)
            self.post(events.OtherCommand(time.monotonic(), values))
            if self._carries:  # it is the one to hold now
                self.output.carry(message)

    def _on_heartbeat(self, message: Any, info: Any) -> None:
        if beat := self.heartbeats.read(message, time.monotonic()):
            self.post(beat)
