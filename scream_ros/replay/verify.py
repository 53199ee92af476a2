"""Repeat the node's own recording, step by step, and compare the commands."""

import io
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import EVENTS, STATE, STEPS, VERSION
from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.file import load_robot, robot_from_mapping
from scream_ros.errors import ScreamError
from scream_ros.replay.progress import progress
from scream_ros.runtime.pilot import Pilot

TOLERANCE = 1e-9


@dataclass
class Verification:
    steps: int = 0
    largest: float = 0.0  # difference between a recorded command and its repetition
    first_mismatch: int | None = None  # the first step that differs by more than the tolerance


def recorded_robot(bag: Bag) -> Robot | None:
    """The robot file that the node ran with, if this is its own recording."""
    heading = next((value for name, value in _events(bag) if name == "recording"), None)
    if heading is None:
        return None
    if not heading["version"] <= VERSION:
        raise ScreamError(f"{bag.path} was recorded by a newer scream_ros")
    with TemporaryDirectory() as folder, blamed_on(f"the robot file in {bag.path}"):
        path = Path(folder, "robot.yaml")
        path.write_text(heading["robot"], encoding="utf-8")
        return load_robot(path, need_model=False)


def identified_robot(bag: Bag) -> Robot | None:
    """The robot with the model that the node found by exploring, if it did so in this bag."""
    models = (robot_from_mapping(value) for name, value in _events(bag) if name == "model")
    return next(models, None)


def ran_on_feedback(bag: Bag) -> bool:
    """Whether the node itself was in command, and never explored."""
    return STEPS in bag.topics and all(name != "explore" for name, _ in _events(bag))


def verify(bag: Bag, robot: Robot) -> Verification:
    """Give the recorded samples and events to a new `Pilot`, from the recorded starting state."""
    if not (STEPS in bag.topics and bag.topics[STEPS].count):
        raise ScreamError(f"{bag.path} has no {STEPS}: --verify needs the node's own recording")
    result = Verification()
    with closing(Pilot(robot)) as pilot:
        for difference in progress("verifying", bag.topics[STEPS].count, _repeat(bag, pilot)):
            result.steps += 1
            result.largest = max(result.largest, difference)
            if result.first_mismatch is None and not difference <= TOLERANCE:
                result.first_mismatch = result.steps
    return result


def _repeat(bag: Bag, pilot: Pilot) -> Iterator[float]:
    for topic, _, message in bag.messages(bag.topics.keys() & {EVENTS, STATE, STEPS}):
        if topic == EVENTS:
            pilot.apply(*_event(message))
        elif topic == STATE:
            with np.load(io.BytesIO(message.data.tobytes()), allow_pickle=False) as snapshot:
                pilot.restore(dict(snapshot))
        else:
            sample, recorded = np.split(message.data, [message.layout.data_offset])
            if len(sample) != pilot.senses.layout.size:
                raise ScreamError("the recording's samples do not fit this robot file")
            try:
                command = pilot.step(sample.tolist())
            except (ScreamError, ArithmeticError):  # the node sent its safe command instead
                command = np.zeros(0)
            alike = command.shape == recorded.shape and np.isfinite(recorded).all()
            yield float(np.abs(command - recorded).max(initial=0)) if alike else np.inf


def _events(bag: Bag) -> Iterator[tuple[str, Any]]:
    if EVENTS in bag.topics:
        yield from (_event(message) for _, _, message in bag.messages([EVENTS]))


def _event(message: Any) -> tuple[str, Any]:
    try:
        event = json.loads(message.data)
        return event["name"], event["value"]
    except (ValueError, KeyError, TypeError):
        raise ScreamError(f"{EVENTS} holds a message that is not one of the node's") from None
