"""Exploration in a robot file's terms: from its settings, and back to a new file."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.file import revised
from scream_ros.errors import ScreamError
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.model import Model
from scream_ros.models.lqr import lqr


def make_explorer(robot: Robot) -> Explorer:
    """The robot is held by `controller.K`, else by its model's LQR gain, else by nothing."""
    if robot.exploration is None:
        raise ScreamError("exploration.amplitude: is missing, and exploring needs it")
    K = robot.K
    if K is None and robot.model:
        K = lqr(robot.model, robot.Q, robot.R)[0]
    with blamed_on("exploration"):
        return Explorer(
            robot.dt,
            robot.Q,
            robot.R,
            robot.exploration.amplitude,
            K=K,
            duration=robot.exploration.duration,
            horizon=robot.exploration.horizon,
            hold=robot.exploration.hold,
            seed=robot.exploration.seed,
            x_min=robot.safety.low,
            x_max=robot.safety.high,
            **robot.limits,
        )


def identified(robot: Robot, model: Model) -> tuple[Path, dict[str, Any]]:
    """A free name for the robot file with the new model, and that file's content."""
    assert robot.exploration
    wanted = robot.exploration.save_to.absolute()
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    path = next(path for path in itertools.chain([wanted], numbered) if not path.exists())
    return path, with_model(robot, model, path)


def with_model(robot: Robot, model: Model, path: Path) -> dict[str, Any]:
    """The robot's file with an identified model, to be written at `path`."""
    changes: dict[str, Any] = {
        "model": None,
        "exploration": None,
        "controller.K": model.K,
        "model.A": model.system.A,
        "model.B": model.system.B,
        "delay": model.delay * robot.dt,
    }
    kept = robot.document.get("controller", {}).get("learned_state")
    if kept and robot.path and robot.path.parent != path.absolute().parent:
        # It stays the same robot, with the same wear.
        changes["controller.learned_state"] = robot.path.parent / Path(str(kept)).expanduser()
    if model.x0.any() or model.u0.any():
        changes["operating_point.state"] = robot.x0 + model.x0
        changes["operating_point.command"] = robot.u0 + model.u0
        if robot.safety.has_envelope:  # the envelope stays where the user put it
            bounds = zip(robot.x0 + robot.safety.low, robot.x0 + robot.safety.high)
            changes["safety.envelope"] = list(bounds)
    return revised(robot.document, changes)
