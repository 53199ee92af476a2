"""The node's subscriptions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from scream_ros.config.channels import Channel
from scream_ros.config.document import blamed_on
from scream_ros.nodes import graph
from scream_ros.runtime.writer import check_readable, message_class

Handler = Callable[[Any], None]
ANY_PUBLISHER = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class Inputs:
    """One subscription a topic, whose handlers run in the order they were added."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._topics: dict[str, tuple[Channel, list[Handler]]] = {}
        self._rare: dict[str, set[DurabilityPolicy]] = {}
        self._subscriptions: list[Any] = []

    def add(self, section: str, channel: Channel, handler: Handler, rare: bool = False) -> None:
        """`rare` is for a topic whose message may come only once, and must not be missed."""
        with blamed_on(section):
            check_readable(channel)
        topic = self._node.resolve_topic_name(channel.topic)
        if rare and topic not in self._topics:
            self._rare[topic] = set()
        elif not rare:
            self._rare.pop(topic, None)
        self._topics.setdefault(topic, (channel, []))[1].append(handler)

    def subscribe(self, first: Callable[[Channel, Any], None] | None) -> None:
        """Start listening. `first` sees each message before its handlers do."""
        for topic, (channel, handlers) in self._topics.items():
            if first:
                handlers.insert(0, partial(first, channel))
            self._subscribe(topic, ANY_PUBLISHER)

    def strengthen(self) -> None:
        """Also listen reliably, and to what was latched, where a rare topic's publisher allows."""
        for topic, kinds in self._rare.items():
            for endpoint in graph.publishers(self._node, self._topics[topic][0]):
                offer = endpoint.qos_profile
                if (
                    offer.reliability == ReliabilityPolicy.RELIABLE
                    and offer.durability not in kinds
                ):
                    kinds.add(offer.durability)
                    self._subscribe(topic, QoSProfile(depth=1, durability=offer.durability))

    def _subscribe(self, topic: str, qos: QoSProfile) -> None:
        channel, handlers = self._topics[topic]

        def handle_all(message: Any) -> None:
            for handler in handlers:
                handler(message)

        callback = handlers[0] if len(handlers) == 1 else handle_all
        kind = message_class(channel.type)
        self._subscriptions.append(
            self._node.create_subscription(kind, channel.topic, callback, qos)
        )
