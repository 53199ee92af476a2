"""What a bag holds: each topic's rate, gaps, joints and numeric fields."""

from array import array
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bags.bag import Bag
from scream_ros.bags.decoding import UNDECODABLE, decoder, numeric_fields
from scream_ros.bags.storage import Topic
from scream_ros.config.channels import JOINT_STATE
from scream_ros.errors import ScreamError
from scream_ros.replay.clocks import usual_period
from scream_ros.replay.progress import progress
from scream_ros.runtime.fields import stamp_of

DECODED = 300  # messages of each topic: enough to meet every publisher, and to time the stamps
LARGEST_DECODED = 20_000  # bytes; of an image or a cloud, only the first is decoded
GAP = 3  # usual intervals


@dataclass
class Survey:
    """One topic. Gaps go by log time; the period goes by the stamps where they advance."""

    topic: Topic
    times: "array[float]" = field(default_factory=lambda: array("d"))  # seconds
    first: list[Any] = field(default_factory=list)
    problem: str = ""

    @property
    def logged_period(self) -> float | None:
        return _period(np.asarray(self.times))

    @property
    def period(self) -> float | None:
        return (
            _period(np.array([stamp_of(message) for message in self.first])) or self.logged_period
        )

    @property
    def gaps(self) -> list[float]:
        """The length of each silence, in seconds."""
        intervals = np.diff(np.asarray(self.times))
        return intervals[intervals > GAP * (self.logged_period or np.inf)].tolist()

    @property
    def joints(self) -> list[str]:
        named = self.first if self.topic.type == JOINT_STATE else []
        return list(dict.fromkeys(name for message in named for name in message.name))

    @property
    def fields(self) -> list[str]:
        if self.joints:
            return [
                f"JOINT.{quantity}"
                for quantity in ("position", "velocity", "effort")
                if any(np.isfinite(getattr(message, quantity)).any() for message in self.first)
            ]
        return list(numeric_fields(self.first[0])) if self.first else []


def survey(bag: Bag) -> list[Survey]:
    """Read the whole bag once, decoding only the first messages of each topic."""
    surveys = {name: Survey(topic) for name, topic in sorted(bag.topics.items())}
    decoders = {}
    for name, found in surveys.items():
        try:
            decoders[name] = decoder(found.topic)
        except ScreamError:
            found.problem = "cannot be decoded: not a standard type, and not defined in the bag"
    total = sum(topic.count for topic in bag.topics.values())
    for name, time, data in progress("reading", total, bag.raw(surveys)):
        found = surveys[name]
        found.times.append(time / 1e9)
        wanted = DECODED if len(data) <= LARGEST_DECODED else 1
        if len(found.first) < wanted and not found.problem:
            try:
                found.first.append(decoders[name](data))
            except UNDECODABLE:
                found.problem = "has messages that do not match its type's definition"
    return list(surveys.values())


def _period(times: Array) -> float | None:
    advancing = len(times) >= 10 and np.mean(np.diff(times) > 0) > 0.3
    return usual_period(np.sort(times)) if advancing else None
