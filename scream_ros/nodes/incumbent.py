"""Listening to the controller that drives the robot while ours is in shadow mode."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.nodes import graph
from scream_ros.nodes.inputs import ANY_PUBLISHER
from scream_ros.nodes.recording import Recording
from scream_ros.runtime.fields import Reader
from scream_ros.runtime.writer import message_class

QUIET = 1.0  # seconds of silence after which nobody is taken to be commanding


class Incumbent:
    def __init__(
        self, node: Any, robot: Robot, now: Callable[[], float], recording: Recording | None
    ) -> None:
        self._node, self._robot, self._now, self._recording = node, robot, now, recording
        self._reader = Reader(robot.command)
        self.command: Array | None = None
        self._before: Array | None = None
        self._arrived = self._sampled = -math.inf  # on the node's clock
        self._heard = -math.inf  # on the steady one
        self._pace = 0.0  # the longest recent interval between commands
        self._unanswered = 0
        self._known: list[str] = []
        self._listening = time.monotonic()
        kind, topic = message_class(robot.command.type), robot.command.topic
        self._subscription = node.create_subscription(kind, topic, self._take, ANY_PUBLISHER)

    def _take(self, message: Any) -> None:
        now, command = time.monotonic(), self._reader.vector(message)
        if now - self._heard < QUIET:
            self._pace = max(now - self._heard, 0.95 * self._pace)
        self._heard, self._unanswered = now, 0
        if np.isfinite(command).all():
            self._before, self.command, self._arrived = self.command, command, self._now()
        if self._recording:
            self._recording.command(message)

    def in_force(self) -> Array | None:
        """The command of the period that a sample, arriving now, ends.

        A quick controller's answer to this very sample can overtake it on the way here.
        """
        now, dt = self._now(), self._robot.dt
        overtaken = 0 < now - self._arrived < 0.15 * dt and now - self._sampled > 0.7 * dt
        self._sampled = now
        return self._before if overtaken else self.command

    @property
    def settled(self) -> bool:
        """Whether we have listened for long enough to each publisher to know that it is idle."""
        names = graph.rivals(self._node, self._robot.command)
        discovered = graph.publishers(self._node, self._robot.sources[0])
        if not discovered or not set(names) <= set(self._known):
            self._listening = time.monotonic()
        self._known = names
        return time.monotonic() - self._listening > QUIET

    @property
    def active(self) -> bool:
        return time.monotonic() - self._heard < max(QUIET, 3 * self._robot.dt)

    def just_stopped(self) -> bool:
        """Ask at each sample whether a few commands are overdue, in time to catch a falling robot.

        Samples are counted as well as time, since a stall of our own is no silence of theirs.
        """
        self._unanswered += 1
        overdue = time.monotonic() - self._heard > 3 * max(self._pace, self._robot.dt)
        return overdue and self._unanswered > 2

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
