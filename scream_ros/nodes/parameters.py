"""The controller node's parameters, and the design that they ask for."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.file import load_robot
from scream_ros.config.settings import SETTINGS, YEAR
from scream_ros.config.values import Kind, Sizes, flag, number, text
from scream_ros.errors import ScreamError
from scream_ros.runtime.design import Design


def path(value: Any, sizes: Sizes) -> str:
    """A launch file passes `~` on as it is, and the robot file's paths start at its own folder."""
    return str(Path(text(value, sizes)).expanduser().absolute())


# name: kind, default, meaning. An empty text leaves the choice to the robot file.
PARAMETERS: dict[str, tuple[Kind, Any, str]] = {
    "config": (text, "", "The robot file."),
    "autostart": (flag, True, "Configure and activate without being asked."),
    "shadow": (flag, False, "Until armed, publish no command; in trim, just the reference."),
    "arm": (flag, False, "In shadow mode, ask to be armed as soon as the node is active."),
    "identify": (flag, False, "Explore and estimate a model first, even if the file has one."),
    "record": (path, "", "A new folder to record a bag in."),
    "algorithm": (text, "", "In place of `controller.algorithm`."),
    "learned_state": (path, "", "In place of `controller.learned_state`."),
    "save_to": (path, "", "In place of `exploration.save_to`."),
    "stale_after": (SETTINGS["safety.stale_after"].kind, "", "In place of `safety.stale_after`."),
    "setpoint_stale_after": (number(1e-3, YEAR), "", "In place of `setpoint.stale_after`."),
    "listen_for": (SETTINGS["safety.listen_for"].kind, "", "In place of `safety.listen_for`."),
    "watchdog": (flag, True, "Warn while no watchdog is guarding the controller."),
    "frozen": (flag, False, "Keep using what was learned, and learn no more."),
    "authority": (SETTINGS["controller.authority"].kind, "", "In place of `controller.authority`."),
}
OVERRIDES = {
    "algorithm": "controller.algorithm",
    "learned_state": "controller.learned_state",
    "save_to": "exploration.save_to",
    "stale_after": "safety.stale_after",
    "setpoint_stale_after": "setpoint.stale_after",
    "listen_for": "safety.listen_for",
}
WHILE_RUNNING = ("frozen", "authority")


def declare(node: Any) -> None:
    for name, (_, default, meaning) in PARAMETERS.items():
        # Untyped, so that `authority:=1` is as good as `authority:=1.0`.
        node.declare_parameter(
            name, default, ParameterDescriptor(description=meaning, dynamic_typing=True)
        )


def checked(name: str, value: Any) -> Any:
    with blamed_on(name):
        return None if value in ("", None) else PARAMETERS[name][0](value, {})


def read(node: Any) -> dict[str, Any]:
    return {name: checked(name, node.get_parameter(name).value) for name in PARAMETERS}


def make_design(given: dict[str, Any]) -> Design:
    if not given["config"]:
        raise ScreamError("config: give the robot file, with --ros-args -p config:=FILE")
    overrides = {key: given[name] for name, key in OVERRIDES.items() if given[name] is not None}
    robot = load_robot(given["config"], need_model=False, overrides=overrides)
    explores = bool(given["identify"] or (robot.exploration and not robot.model))
    with blamed_on(given["config"]):
        if not robot.trim:
            robot.require(*["model.A"] * (not explores), "cost.Q", "cost.R")
            robot.require(*["limits.u_max"] * (not robot.sharing))
        elif given["identify"]:
            raise ScreamError("identify: trim explores unasked; the forget service repeats that")
        elif robot.trim.speeds is None:  # even passing the reference through needs a safe command
            raise ScreamError("trim.commands: is missing; say positions or speeds")
        design = Design.of(robot, explores)
    design.warm_up()
    return design


def keeps_policy(robot: Robot) -> bool:
    """A trial of another algorithm leaves the robot file's policy alone, and shares its wear."""
    own = str(robot.document.get("controller", {}).get("algorithm", "scream")).strip().lower()
    return robot.algorithm == own or "controller.learned_state" in robot.overrides
