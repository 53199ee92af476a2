"""A bag's messages in the order in which they happened."""

import heapq
import math
from collections.abc import Collection, Iterator
from typing import Any

from scream_ros.bags.bag import Bag
from scream_ros.replay.clocks import JUMP

JITTER = 0.05  # seconds that a topic's log time may step back without having jumped
SKEW = 1.0  # seconds that one topic may be written behind another


class Unsorted(Exception):
    """The bag was written topic by topic, as converters may do: read it again with `sort`."""


def in_log_order(
    bag: Bag, topics: Collection[str], end: float, sort: bool
) -> Iterator[tuple[str, float, Any]]:
    """Yield topic, time and message, up to `end` seconds from the first. Time never jumps back.

    The order of writing is trusted first, since log time itself may jump back, as when a simulator
    is reset. With `sort`, the topics are read side by side and merged by log time.
    """
    streams = [bag.messages([name]) for name in topics] if sort else [bag.messages(topics)]
    last, latest, origin = dict.fromkeys(topics, -math.inf), 0.0, None
    for topic, time, message in heapq.merge(*streams, key=lambda row: row[1]):
        origin = time if origin is None else origin
        now = (time - origin) / 1e9
        if now < last[topic] - JITTER:
            now = latest + JUMP
            origin = time - round(now * 1e9)
        elif now < latest - SKEW and not sort:
            raise Unsorted
        now = last[topic] = max(now, last[topic])
        latest = max(latest, now)
        if now <= end:
            yield topic, now, message
        elif min(last.values()) > end:
            return
