"""A bag's states and commands as timed rows, through the node's own code for messages."""

import math
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from scream_ros.bags.bag import Bag
from scream_ros.config.channels import JOINT_STATE
from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.replay.clocks import Stream
from scream_ros.replay.order import in_log_order
from scream_ros.replay.pairing import MOST_VALUES
from scream_ros.replay.progress import progress
from scream_ros.runtime.fields import Reader, allows_motion, stamp_of
from scream_ros.runtime.sampler import Sampler

WHOLE = (0.0, math.inf)
Handler = Callable[[Any, float], object]


class _Rows:
    def __init__(self, width: int) -> None:
        self.width, self.arrival, self.stamp, self.values = (
            width,
            array("d"),
            array("d"),
            array("d"),
        )

    def add(self, arrival: float, stamp: float, values: list[float]) -> None:
        self.arrival.append(arrival)
        self.stamp.append(stamp)
        self.values.fromlist(values)

    def stream(self) -> Stream:
        values = np.asarray(self.values).reshape(-1, self.width)
        return Stream(np.asarray(self.arrival), values, np.asarray(self.stamp))


class Collector:
    """Reads a robot's topics. A state's row is the sampler's, without its first entry.

    `more` takes the messages of further topics, with their times on the same clock.
    """

    def __init__(
        self,
        bag: Bag,
        robot: Robot,
        span: tuple[float, float],
        more: dict[str, Handler] | None = None,
    ) -> None:
        self.bag, self.robot, self.span, self._more = bag, robot, span, more or {}
        self._sampler = Sampler(robot, paced=False)
        self._wrong_stamps: Counter[str | None] = Counter()  # of the states, by what was wrong
        self._sent = [math.nan] * len(robot.command.fields)
        self._states, self._commands = _Rows(self._sampler.layout.size - 1), _Rows(len(self._sent))
        self._enabled, self._disabled = True, 0
        self._joints: set[str] = set()

    def collect(self, namespace: str, sort: bool = False) -> tuple[Stream, Stream, list[str]]:
        """Return the states, the commands, and notes. See `in_log_order` for `sort`."""
        handlers, notes = self._handlers(namespace)
        total = sum(self.bag.topics[name].count for name in handlers)
        if self.span == WHOLE and total * self._states.width > 2 * MOST_VALUES:
            raise ScreamError(f"{total:,} messages are too many: choose a part with --start, --end")
        for name, handle in self._more.items():
            total += 0 if name in handlers else self.bag.topics[name].count
            handlers.setdefault(name, []).append(handle)
        messages = in_log_order(self.bag, handlers, self.span[1], sort)
        for topic, now, message in progress("reading", total, messages):
            for handle in handlers[topic]:
                handle(message, now)
        if not self._states.arrival:
            raise ScreamError(f"{self.bag.path} has no usable state: {self._why()}")
        if self._sampler.skipped:
            notes.append(f"{self._sampler.skipped} states were dropped: {self._sampler.fault}.")
        if self._disabled:
            notes.append(f"{self._disabled} states were dropped because the robot was not enabled.")
        states = self._states.stream()
        if fault := self._wrong_stamps.most_common(1)[0][0]:
            notes.append(f"Log times are used, since {fault}.")
            states = replace(states, stamp=None)
        return states, self._commands.stream(), self.bag.notes + notes

    def _handlers(self, namespace: str) -> tuple[dict[str, list[Handler]], list[str]]:
        robot, extra = self.robot, self._sampler.extra
        notes = [f"The robot's topics were read in the namespace {namespace}."] if namespace else []
        wanted: list[tuple[str, Any, Handler]] = [
            ("setpoint", robot.setpoint, partial(extra, "setpoint")),
            ("effort", robot.effort, partial(extra, "effort")),
            ("command", robot.command, partial(self._command, Reader(robot.command))),
        ]
        if robot.enable:
            wanted.append(("enable", robot.enable, partial(self._enable, Reader(robot.enable))))
        # The states come last, since their message may also hold the effort.
        wanted += [("state", s, partial(self._state, i)) for i, s in enumerate(robot.sources)]
        handlers: dict[str, list[Handler]] = {}
        for role, channel, handle in wanted:
            try:
                if channel:
                    name = self.bag.find(channel.topic, namespace).name
                    handlers.setdefault(name, []).append(handle)
            except ScreamError:
                if role in ("state", "command"):
                    raise
                notes.append(f"The bag has no {role} topic {channel.topic}, so that is left out.")
        return handlers, notes

    def _state(self, source: int, message: Any, now: float) -> None:
        sampler = self._sampler
        if not self._states.arrival and self.robot.sources[source].type == JOINT_STATE:
            self._joints.update(message.name)
        if (row := sampler.state(source, message, now)) and now >= self.span[0]:
            self._wrong_stamps[sampler.stamp_fault] += 1
            self._disabled += not self._enabled
            if self._enabled:
                self._states.add(now, sampler.time * sampler.stamped, row[1:])

    def _command(self, reader: Reader, message: Any, now: float) -> None:
        if reader.read(message, self._sent):
            self._commands.add(now, stamp_of(message), self._sent)

    def _enable(self, reader: Reader, message: Any, now: float) -> None:
        self._enabled = allows_motion(reader, message, self.robot.enable_inverted)

    def _why(self) -> str:
        absent = sorted(self.robot.joints - self._joints)
        if absent and self._joints:
            return (
                f"it lacks the joint {', '.join(absent)}; it has {', '.join(sorted(self._joints))}"
            )
        if self._sampler.fault:
            return self._sampler.fault
        if self._disabled:
            return "the robot is never enabled"
        return " ".join(self.bag.notes) or "none is whole, or none lies within the chosen times"
