"""The joints and the gyroscopes in a bag that a robot's state does not name."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from scream_ros.bags.bag import Bag
from scream_ros.bags.storage import full_name
from scream_ros.config.channels import IMU, JOINT_STATE
from scream_ros.config.description import Robot
from scream_ros.replay.collect import Handler
from scream_ros.replay.left_out import MOST_ROWS, MOST_SIGNALS, Signal


class OtherSensors:
    """Keeps their readings from the middle of the bag. A gyroscope goes by its topic's name."""

    def __init__(self, bag: Bag, robot: Robot, namespace: str) -> None:
        sources, self._bag = robot.sources, bag
        self._joints = robot.joints
        self._own = [bag.find(source.topic, namespace) for source in sources]
        self._prefix = full_name("", namespace).rstrip("/") + "/"
        self._series: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))

    def handlers(self) -> dict[str, Handler]:
        """Return what takes each topic's messages, with their times."""
        return {
            name: partial(self._take, name, count())
            for name, topic in self._bag.topics.items()
            if (topic in self._own or full_name(name).startswith(self._prefix))
            and (topic.type == JOINT_STATE or (topic.type == IMU and topic not in self._own))
        }

    def signals(self) -> list[Signal]:
        rows = ((name, np.reshape(each, (-1, 2))) for (name, _), each in self._series.items())
        return [(name, each[:, 0], each[:, 1]) for name, each in rows]

    def _take(self, name: str, taken: Iterator[int], message: Any, now: float) -> None:
        topic = self._bag.topics[name]
        if abs(next(taken) / max(topic.count, 1) - 0.5) * self._own[0].count > MOST_ROWS:
            return
        if topic.type == IMU:
            readings = [((name, axis), getattr(message.angular_velocity, axis)) for axis in "xyz"]
        else:
            readings = [
                ((joint, quantity), value)
                for quantity in ("position", "velocity")
                for joint, value in zip(message.name, getattr(message, quantity))
                if joint not in self._joints
            ]
        for key, value in readings:
            if key in self._series or len(self._series) < MOST_SIGNALS:
                self._series[key].extend((now, value))
