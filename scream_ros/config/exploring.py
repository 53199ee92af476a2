"""Exploration in a robot file's terms: from its settings, and back to a new file."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.file import revised
from scream_ros.errors import ScreamError
from scream_ros.files import free_name
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.model import Model
from scream_ros.identification.velocities import Pair
from scream_ros.models.lqr import lqr


def make_explorer(robot: Robot) -> Explorer:
    """The robot is held by `controller.K`, else by its model's LQR gain, else by nothing."""
    if robot.exploration is None:
        raise ScreamError("exploration.amplitude: is missing, and exploring needs it")
    K = robot.K
    if K is None and robot.model:
        K = lqr(robot.model, robot.Q, robot.R)[0]
    with blamed_on("exploration"):
        pairs = list(dict.fromkeys(robot.pairs + missing_velocities(robot)))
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
            pairs=pairs,
            **robot.limits,
        )


def missing_velocities(robot: Robot, absent: Iterable[int] = ()) -> list[Pair]:
    """Each state that is `absent` or has no sensor in the file, after the position it comes from.

    Joints go by name. Other such states are the velocities of the first states, in order.
    """
    lacking = sorted({*absent, *np.flatnonzero(unsensed(robot)).tolist()})
    pairs = [pair for pair in robot.pairs if pair[1] in lacking and pair[0] not in lacking]
    rest = [state for state in lacking if state not in np.ravel(pairs)]
    taken = [*lacking, *np.ravel(robot.pairs)]
    positions = [state for state in range(robot.states) if state not in taken]
    if len(rest) > len(positions) or set(rest) & set(np.ravel(robot.pairs)):
        raise ScreamError(
            f"no sensor gives {', '.join(robot.names[state] for state in rest)}, and "
            "identification can only do without the velocity of a measured position"
        )
    return pairs + list(zip(positions, rest))


def unsensed(robot: Robot) -> NDArray[np.bool_]:
    """Which states have no field, or one that the file says to ignore."""
    blank = np.array([field is None for source in robot.sources for field in source.fields])
    return np.asarray(blank | np.isinf(robot.noise))


def identified(robot: Robot, model: Model) -> tuple[Path, dict[str, Any]]:
    """A free name for the robot file with the new model, and that file's content."""
    assert robot.exploration
    path = free_name(robot.exploration.save_to.absolute())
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
    fields = [field for source in robot.sources for field in source.fields]
    if ignored := [velocity for _, velocity in model.estimated if fields[velocity]]:
        # The model was validated without these readings, so the observer estimates them instead.
        changes["state.noise"] = [
            None if state in ignored or noise == math.inf else noise
            for state, noise in enumerate(robot.noise.tolist())
        ]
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
