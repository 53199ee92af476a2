"""The heartbeats by which controllers and watchdogs of one command topic know of each other.

All controllers of a namespace share one topic, whatever their names, and all watchdogs another. A
message's data is a safe command. The label of its one dimension holds the rest, as JSON.
"""

from __future__ import annotations

import json
import os
import time
from array import array
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from scream_ros.config.channels import Channel
from scream_ros.nodes.spinner import DEPTH
from scream_ros.runtime.events import Claim, Guard

TOPICS = {Claim: "controller/heartbeat", Guard: "watchdog/heartbeat"}
_LATCHED = {"durability": DurabilityPolicy.TRANSIENT_LOCAL}


class Heartbeats:
    """Publishes one kind of heartbeat, and reads both."""

    def __init__(self, node: Any, command: Channel, kind: type[Claim] | type[Guard]) -> None:
        self._node, self._topic = node, node.resolve_topic_name(command.topic)
        # It breaks a tie of rank, in favour of the process that has run for longer.
        self.identity = f"{2**63 - time.time_ns():016x}{os.getpid():x}"
        qos = QoSProfile(depth=1, **_LATCHED)
        self.publisher = node.create_publisher(Float64MultiArray, TOPICS[kind], qos)

    def publish(self, beat: Claim | Guard) -> None:
        label: dict[str, Any] = {"commands": self._topic, "sender": beat.sender}
        if isinstance(beat, Claim):
            data, label["term"], label["guard"] = beat.safe or [], beat.term, beat.safe is not None
        else:
            data, label["watching"] = beat.sending, list(beat.watching)
        message = Float64MultiArray(data=array("d", data))
        message.layout.dim = [
            MultiArrayDimension(label=json.dumps(label), size=len(data), stride=len(data))
        ]
        self.publisher.publish(message)

    def listen(
        self, kind: type[Claim] | type[Guard], take: Callable[..., None], **options: Any
    ) -> None:
        qos = QoSProfile(depth=DEPTH, **_LATCHED)
        self._node.create_subscription(Float64MultiArray, TOPICS[kind], take, qos, **options)

    def read(self, message: Any, now: float) -> Claim | Guard | None:
        """Another node's heartbeat; None for our own, another robot's, or some other message."""
        try:
            label, data = json.loads(message.layout.dim[0].label), message.data.tolist()
            if label["commands"] != self._topic or label["sender"] == self.identity:
                return None
            if "watching" in label:
                return Guard(now, str(label["sender"]), list(label["watching"]), data)
            return Claim(
                now, str(label["sender"]), int(label["term"]), data if label["guard"] else None
            )
        except (IndexError, KeyError, TypeError, ValueError):
            return None
