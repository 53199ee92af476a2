"""Events as plain data, so that a recording can give them to another runtime."""

from __future__ import annotations

from pathlib import Path
from typing import Any, get_args

from scream_ros.config.description import Robot
from scream_ros.config.file import robot_from_mapping
from scream_ros.runtime.design import Design
from scream_ros.runtime.events import Event, ModelFound

MODEL = "model"
_KINDS = {kind.__name__: kind for kind in get_args(Event)}


def encode(event: Event) -> tuple[str, dict[str, Any]]:
    if isinstance(event, ModelFound):
        robot = event.design.robot
        return MODEL, {"time": event.time, "path": str(robot.path), "robot": robot.document}
    return type(event).__name__, event._asdict()


def decode(name: str, value: Any, robot: Robot) -> Event | None:
    """The event, for a runtime that was started on `robot`; None for a mere note in the record."""
    if name == MODEL:
        found = robot_from_mapping(value["robot"], True, Path(value["path"]), robot.overrides)
        return ModelFound(value["time"], Design.of(found))
    return _KINDS[name](**value) if name in _KINDS else None
