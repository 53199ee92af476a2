"""Commanding the robot: the pilot's command when all is well, and the safe one otherwise."""

from __future__ import annotations

import math
import time
from typing import Any

from scream_ros.nodes.output import Output
from scream_ros.nodes.recording import Recording
from scream_ros.runtime.guard import Guard
from scream_ros.runtime.pilot import Pilot
from scream_ros.runtime.senses import OutsideEnvelope


class Driver:
    """Between `engage` and `release`, answers every sample with exactly one command."""

    def __init__(self, node: Any, pilot: Pilot) -> None:
        self.pilot, self.robot, self.log = pilot, pilot.robot, node.get_logger()
        self.guard = Guard(pilot.robot)
        self.output = Output(node, pilot.robot.command)
        self.recording: Recording | None = None
        self.engaged = False
        self.published = 0.0  # when the pilot's last command went out
        self._running = False  # the pilot answered the last sample
        self._told: str | None = None

    def apply(self, name: str, value: Any = None) -> None:
        """Change the pilot. Every change goes through here, so that a recording holds it."""
        self.pilot.apply(name, value)
        if self.recording:
            self.recording.event(name, value)

    def engage(self, in_force: list[float] | None) -> None:
        """Take the robot over from a command that someone else sent, if it is known."""
        self.engaged, self._running = True, False
        self.output.last = in_force or self.output.last
        self.guard.restart(time.monotonic() if in_force else math.inf)
        if self.recording:
            self.recording.state()

    def release(self) -> None:
        if self.engaged:
            self.engaged = self._running = False
            self.send_safe()
            self.apply("lapse")

    def step(self, row: list[float], now: float) -> bool:
        """Answer a sample. Return whether the pilot did."""
        guard = self.guard
        if self._running and now - guard.last <= guard.safety.stale_after:
            guard.last = now
        elif not self._resume(now):
            return False
        try:
            command = self.pilot.act(row)
            message = self.output.send(command.tolist())
            self.published = time.monotonic()
            self.pilot.learn()
        except Exception as error:
            expected = isinstance(error, OutsideEnvelope)
            guard.latch(str(error) if expected else f"{type(error).__name__}: {error}")
            self.halt()
            if not expected:  # it may have struck half way through an update
                self.apply("forget")
            if self.recording:
                self.recording.state()
            return False
        if self.recording:
            self.recording.command(message)
            self.recording.step(row, command)
        return True

    def _resume(self, now: float) -> bool:
        unbroken = self.guard.sample(now)
        if self.guard.reason:
            self.halt()
            return False
        if not unbroken:
            self.apply("lapse")
        if self.output.last:
            self.apply("resume", self.output.last)
        if self._told:
            self.log.info("control resumes")
        self._running, self._told = True, None
        return True

    def watch(self, now: float) -> None:
        """While no samples come, send the safe command at each call."""
        self.guard.watch(now)
        if self.guard.paused:
            self.halt()

    def halt(self) -> None:
        """Send the safe command, for the guard's reason."""
        self.send_safe()
        reason = self.guard.reason
        if self._running or reason != self._told:
            self._running, self._told = False, reason
            self.apply("lapse", reason)
            self.log.warning(f"sending the safe command: {reason}")

    @property
    def safe(self) -> list[float] | None:
        """Each actuator's safe command; None where the last is to be held, and there is none."""
        command, allocator = self.robot.safety.command, self.pilot.allocator
        if command is None:
            return self.output.last
        return list((allocator.allocate(command) if allocator else command).tolist())

    def send_safe(self) -> None:
        if safe := self.safe:
            message = self.output.send(safe)
            if self.recording:
                self.recording.command(message)
