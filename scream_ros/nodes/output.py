"""The command topic, and the robot's own stop."""

from __future__ import annotations

import math
from array import array
from collections import deque
from typing import Any

from rclpy.duration import Duration
from rclpy.serialization import deserialize_message, serialize_message

from scream_ros.config.channels import Channel
from scream_ros.config.description import Service
from scream_ros.config.document import blamed_on
from scream_ros.runtime.fields import Reader
from scream_ros.runtime.writer import Writer, message_class, request_of

_MOST_ECHOES = 64


class Output:
    """Publishes commands reliably, which suits subscribers of either kind."""

    def __init__(self, node: Any, channel: Channel) -> None:
        with blamed_on("command"):
            self._writer = self._plain = Writer(channel)
        self.message, self._reader = self._writer.message, Reader(channel)
        self._clock, self._size = node.get_clock(), len(channel.fields)
        self.publisher = node.create_publisher(type(self.message), channel.topic, 1)
        self._echoes: deque[bytes] = deque(maxlen=_MOST_ECHOES)

    def carry(self, message: Any) -> None:
        """Write the next commands into this message, which is changed; or if None, a blank one."""
        channel = self._reader.channel
        self._writer = self._plain if message is None else Writer(channel, message)
        self.message = self._writer.message

    def send(self, values: list[float]) -> None:
        message = self._writer.write(values)
        if self._writer.stamped:
            message.header.stamp = self._clock.now().to_msg()
        self.publisher.publish(message)

    def expect_echo(self) -> None:
        """Note that the command just sent will come back on our own subscription."""
        self._echoes.append(_mark(self.values(self.message) or []))

    def values(self, message: Any) -> list[float] | None:
        """What a message commands our actuators to do; None if it speaks of other joints."""
        values = [math.nan] * self._size
        return values if self._reader.read(message, values) else None

    def as_received(self) -> list[float] | None:
        """The last command, with the rounding of its message's types."""
        return self.values(deserialize_message(serialize_message(self.message), type(self.message)))

    def is_echo(self, values: list[float]) -> bool:
        """Each of our commands comes back once. A second copy is someone else's."""
        mark = _mark(values)
        if mark not in self._echoes:
            return False
        while self._echoes.popleft() != mark:  # the earlier ones were lost
            pass
        return True


def _mark(values: list[float]) -> bytes:
    """A float32 field is rounded only on the wire, so commands are compared at that precision."""
    return array("f", values).tobytes()


class RobotStop:
    """Calls `safety.stop_service`, as soon as it can be reached, and reports what came of it."""

    def __init__(self, node: Any, service: Service) -> None:
        self._request, self._log = request_of(service), node.get_logger()
        self.name = node.resolve_service_name(service.name)
        self.client = node.create_client(message_class(service.type, "srv"), service.name)
        self._wanted = False
        self._future: Any = None
        self._refusal: str | None = None

    @property
    def pending(self) -> bool:
        return self._wanted or not (self._future is None or self._future.done())

    @property
    def fault(self) -> str | None:
        if not self.client.service_is_ready():
            return f"nothing offers the robot's stop, {self.name}"
        return self._refusal

    def call(self) -> None:
        self._wanted = True
        self.retry()

    def cancel(self) -> None:
        """Control has resumed: a stop that could not be delivered must not strike later."""
        self._wanted = False

    def retry(self) -> None:
        if self._wanted and self.client.service_is_ready():
            self._wanted, self._future = False, self.client.call_async(self._request)
            self._future.add_done_callback(self._report)
            self._log.warning(f"calling the robot's stop, {self.name}")

    def _report(self, future: Any) -> None:
        answer = future.result()
        done = getattr(answer, "success", True) and getattr(answer, "ok", True)
        self._refusal = None if done else f"{self.name} refused: {getattr(answer, 'message', '')}"
        if self._refusal:
            self._log.error(self._refusal)


def deliver(publisher: Any) -> None:
    """Give subscribers a moment to take the last message before its publisher goes."""
    publisher.wait_for_all_acked(Duration(seconds=1))
