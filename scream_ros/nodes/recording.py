"""The node's side of a recording. Nothing is serialised until the command has gone out."""

from __future__ import annotations

from typing import Any

from rclpy.serialization import serialize_message

from scream_ros.arrays import Array
from scream_ros.config.channels import Channel
from scream_ros.config.document import as_text
from scream_ros.runtime.pilot import Pilot


class Recording:
    def __init__(self, folder: str, pilot: Pilot, clock: Any) -> None:
        from scream_ros.bags.recorder import Recorder  # needs the replay extra

        text = as_text(pilot.robot.document)
        self.recorder, self._pilot, self._clock = Recorder(folder, text), pilot, clock
        self._held: list[tuple[Channel, Any, int]] = []

    def hold(self, channel: Channel, message: Any) -> None:
        """Keep a message, which must not change, until the next call of another method."""
        self._held.append((channel, message, self._clock.now().nanoseconds))

    def flush(self) -> int:
        """Write what was held, and return the time."""
        for channel, message, now in self._held:
            self.recorder.message(channel.bag_topic, channel.type, serialize_message(message), now)
        self._held.clear()
        return int(self._clock.now().nanoseconds)

    def command(self, message: Any) -> None:
        self.hold(self._pilot.robot.command, message)
        self.flush()

    def step(self, row: list[float], command: Array) -> None:
        self.recorder.step(self.flush(), row, command)

    def event(self, name: str, value: Any = None) -> None:
        self.recorder.event(self.flush(), name, value)

    def state(self) -> None:
        self.recorder.state(self.flush(), self._pilot.snapshot())

    def close(self) -> None:
        self.flush()
        self.recorder.close()
