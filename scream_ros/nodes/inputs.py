"""The node's subscriptions to the robot's topics."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from scream_ros.config.channels import JOINT_STATE, Channel
from scream_ros.config.document import blamed_on
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.nodes import graph
from scream_ros.nodes.joint_states import JointStates
from scream_ros.nodes.spinner import DEPTH, Direct, Turn
from scream_ros.runtime.arrival import Arrivals
from scream_ros.runtime.writer import check_readable, message_class

Handler = Callable[[Any, float, float], None]  # takes a message, the time, and when it arrived
ANY_PUBLISHER = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)


class Input:
    """One topic, whose handlers run in the order they were added."""

    def __init__(self, channel: Channel, lifetime: float) -> None:
        self.channel, self.arrivals = channel, Arrivals(lifetime)
        self.sections: list[str] = []
        self.handlers: list[Handler] = []
        self.heard = False
        self.decode: Callable[[bytes], Any] | None = None  # if messages are taken as bytes
        self.durabilities: set[DurabilityPolicy] = set()  # of its reliable subscriptions
        self._sent: deque[int] = deque(maxlen=2 * DEPTH)

    @property
    def rare(self) -> bool:
        """Whether its message may come only once, and must not be missed."""
        return not {"state", "effort"} & set(self.sections)

    def take(self, message: Any, info: dict[str, Any]) -> None:
        now, sent = time.monotonic(), info["source_timestamp"]
        if self.durabilities and sent:  # a second copy would undo a newer message
            if sent in self._sent:
                return
            self._sent.append(sent)
        arrived = self.arrivals.date(
            now, time.time(), 1e-9 * sent, 1e-9 * info["received_timestamp"]
        )
        self.heard = True
        if self.decode:
            message = self.decode(message)
        for handler in self.handlers:
            handler(message, now, arrived)


class Inputs:
    def __init__(self, node: Any) -> None:
        self._node = node
        self.topics: dict[str, Input] = {}

    def add(self, section: str, channel: Channel, handler: Handler, lifetime: float) -> None:
        """`lifetime` is the age at which a message of this section is of no more use."""
        with blamed_on(section):
            check_readable(channel)
        name = self._node.resolve_topic_name(channel.topic)
        topic = self.topics.setdefault(name, Input(channel, lifetime))
        topic.arrivals.lifetime = lifetime
        topic.sections.append(section)
        topic.handlers.append(handler)

    def subscribe(self, first: Callable[[Channel, Any], None] | None) -> None:
        """Start listening. `first` sees each message before its handlers do."""
        for topic in self.topics.values():
            if first:
                topic.handlers.insert(0, _shown(first, topic.channel))
            if topic.channel.type == JOINT_STATE and not first:
                topic.decode = JointStates().read
            elif topic.rare:  # its second copy is not worth decoding
                kind = message_class(topic.channel.type)
                topic.decode = partial(deserialize_message, message_type=kind)
            self._subscribe(topic, ANY_PUBLISHER)
            if topic.rare and topic.channel.type == TRAJECTORY:
                # It is large, and its sender may not stay. A latched one is not to be played again.
                topic.durabilities.update(DurabilityPolicy)
                self._subscribe(topic, QoSProfile(depth=1))

    def strengthen(self) -> None:
        """Also listen reliably, and to what was latched, where a rare topic's publisher allows."""
        for topic in filter(lambda topic: topic.rare, self.topics.values()):
            for endpoint in graph.publishers(self._node, topic.channel):
                offer = endpoint.qos_profile
                reliable = offer.reliability == ReliabilityPolicy.RELIABLE
                if reliable and offer.durability not in topic.durabilities:
                    topic.durabilities.add(offer.durability)
                    self._subscribe(topic, QoSProfile(depth=1, durability=offer.durability))

    def _subscribe(self, topic: Input, qos: QoSProfile) -> None:
        group = Direct(Turn.STATE if "state" in topic.sections else Turn.BEFORE)
        kind, name = message_class(topic.channel.type), topic.channel.topic
        self._node.create_subscription(
            kind, name, topic.take, qos, callback_group=group, raw=bool(topic.decode)
        )


def _shown(watcher: Callable[[Channel, Any], None], channel: Channel) -> Handler:
    return lambda message, now, arrived: watcher(channel, message)
