"""What the node's own recording says about its run, in any format so far."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scream_ros.bags.bag import Bag
from scream_ros.bags.recorder import EVENTS, STEPS, TRIAL, VERSION
from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.file import load_robot, robot_from_mapping
from scream_ros.errors import ScreamError
from scream_ros.runtime.trace import MODEL


def heading(bag: Bag) -> dict[str, Any] | None:
    """The recording's first event, if the bag is one."""
    found = next(_values(bag, "recording"), None)
    if found and not found["version"] <= VERSION:
        raise ScreamError(f"{bag.path} was recorded by a newer scream_ros")
    return found


def recorded_robot(bag: Bag) -> Robot | None:
    """The robot file that the node ran with, if this is its own recording."""
    if not (start := heading(bag)):
        return None
    with TemporaryDirectory() as folder, blamed_on(f"the robot file in {bag.path}"):
        path = Path(folder, "robot.yaml")
        path.write_text(start["robot"], encoding="utf-8")
        return load_robot(path, need_model=False)


def identified_robot(bag: Bag) -> Robot | None:
    """The robot with the model that the node found by exploring, if it did so in this bag."""
    return next((robot_from_mapping(value["robot"]) for value in _values(bag, MODEL)), None)


def recorded_trials(bag: Bag) -> list[list[list[list[float]]]]:
    """The finished pairs of blocks of each trial in the recording; see `Trial.pairs`."""
    notes = list(_values(bag, TRIAL))
    return [pairs for pairs, later in zip(notes, [*notes[1:], ()]) if len(later) <= len(pairs)]


def ran_on_feedback(bag: Bag) -> bool:
    """Whether the node itself was in command, and never explored."""
    return STEPS in bag.topics and not list(_values(bag, "explore"))


def note_in(message: Any) -> dict[str, Any]:
    """The `name` and `value` of an event's message, and the commands `sent` if there were any."""
    try:
        note = json.loads(message.data)
        return {"name": note["name"], "value": note["value"], "sent": note.get("sent", [])}
    except (ValueError, KeyError, TypeError):
        raise ScreamError(f"{EVENTS} holds a message that is not one of the node's") from None


def _values(bag: Bag, name: str) -> Iterator[Any]:
    if EVENTS in bag.topics:
        notes = (note_in(message) for _, _, message in bag.messages([EVENTS]))
        yield from (note["value"] for note in notes if note["name"] == name)
