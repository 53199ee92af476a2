"""Repeat the node's own recording, event by event, and compare the commands."""

import io
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import EVENTS, STATE, STEPS, TRACE, VERSION
from scream_ros.config.description import Robot
from scream_ros.config.file import robot_from_mapping
from scream_ros.errors import ScreamError
from scream_ros.replay.progress import progress
from scream_ros.replay.recorded import heading, note_in
from scream_ros.runtime.checkpoint import resume_from
from scream_ros.runtime.design import Design
from scream_ros.runtime.events import Claim, Event, Sample
from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.trace import decode

TOLERANCE = 1e-9


@dataclass
class Verification:
    steps: int = 0  # the commands that were compared
    largest: float = 0.0  # difference between a recorded command and its repetition
    first_mismatch: int | None = None  # the first that differs by more than the tolerance


class _Commands(list[list[float]]):
    """A port that only keeps what is sent."""

    def command(self, values: list[float]) -> None:
        self.append(values)

    def claim(self, claim: Claim) -> None:
        """Heartbeats are not recorded."""

    def stop(self) -> None:
        """Nor are calls."""


def verify(bag: Bag, robot: Robot) -> Verification:
    """Give the recorded events to a new runtime, from the recorded checkpoint."""
    start = heading(bag)
    if start and start["version"] < VERSION:
        raise ScreamError(
            f"{bag.path} has format {start['version']}: --verify needs the release that recorded "
            "it, and plain replay does not"
        )
    if not (start and STEPS in bag.topics and bag.topics[STEPS].count):
        raise ScreamError(f"{bag.path} has no {STEPS}: --verify needs the node's own recording")
    robot = robot_from_mapping(robot.document, False, robot.path, start["overrides"])
    result, sent = Verification(), _Commands()
    runtime = Runtime(Design.of(robot, start["explores"]), sent, start["identity"])
    with closing(runtime.design.law):
        for event, recorded in _events(bag, runtime):
            with suppress(ScreamError):  # a request that was refused
                runtime.handle(event)
            if sent or recorded:
                alike = np.shape(sent) == np.shape(recorded) and np.isfinite(recorded).all()
                difference = float(np.abs(np.subtract(sent, recorded)).max()) if alike else np.inf
                result.steps += max(len(recorded), 1)
                result.largest = max(result.largest, difference)
                if result.first_mismatch is None and not difference <= TOLERANCE:
                    result.first_mismatch = result.steps
                sent.clear()
    return result


def _events(bag: Bag, runtime: Runtime) -> Iterator[tuple[Event, list[list[float]]]]:
    """Each event, with the commands that it caused."""
    robot, estimator, _, _ = runtime.design
    topics = bag.topics.keys() & {EVENTS, STATE, STEPS, TRACE}
    total = sum(bag.topics[topic].count for topic in topics)
    for topic, _, message in progress("verifying", total, bag.messages(topics)):
        if topic == STATE:
            with np.load(io.BytesIO(message.data.tobytes()), allow_pickle=False) as snapshot:
                resume_from(runtime, dict(snapshot))
        elif topic == STEPS:
            data, end = message.data.tolist(), message.layout.data_offset
            if end - 2 != estimator.layout.size:
                raise ScreamError("the recording's samples do not fit this robot file")
            yield Sample(data[end - 2], data[end - 1], data[: end - 2]), [data[end:]]
        else:
            note = note_in(message)
            if event := decode(note["name"], note["value"], robot):
                yield event, note["sent"]
