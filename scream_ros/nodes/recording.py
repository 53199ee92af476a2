"""The node's side of a recording. Nothing is serialised until the command has gone out."""

from __future__ import annotations

from typing import Any

from rclpy.serialization import serialize_message

from scream_ros.config.channels import Channel
from scream_ros.runtime.events import Event
from scream_ros.runtime.machine import Runtime


class Recording:
    def __init__(self, folder: str, runtime: Runtime, clock: Any) -> None:
        from scream_ros.bags.recorder import Recorder  # needs the replay extra

        self.recorder, self._clock = Recorder(folder, runtime), clock
        self._command = runtime.design.robot.command
        self._held: list[tuple[Channel, Any, int]] = []
        self._sent: list[list[float]] = []

    def hold(self, channel: Channel, message: Any) -> None:
        """Keep a message, which must not change, until the next call of another method."""
        self._held.append((channel, message, self._clock.now().nanoseconds))

    def sent(self, message: Any, values: list[float]) -> None:
        self.hold(self._command, message)
        self._flush()
        self._sent.append(values)

    def event(self, event: Event) -> None:
        """Record an event that has been handled, with the commands that it caused."""
        self.recorder.handled(self._flush(), event, self._sent)
        self._sent = []

    def close(self) -> None:
        self._flush()
        self.recorder.close()

    def _flush(self) -> int:
        """Write what was held, and return the time."""
        for channel, message, now in self._held:
            self.recorder.message(channel.bag_topic, channel.type, serialize_message(message), now)
        self._held.clear()
        return int(self._clock.now().nanoseconds)
