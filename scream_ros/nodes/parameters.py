"""The controller node's parameters, and the pilot that they ask for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from scream_ros.config.document import blamed_on
from scream_ros.config.file import load_robot
from scream_ros.config.settings import SETTINGS
from scream_ros.config.values import Kind, flag, text
from scream_ros.errors import ScreamError
from scream_ros.runtime.pilot import Pilot

# name: kind, default, meaning. An empty text leaves the choice to the robot file.
PARAMETERS: dict[str, tuple[Kind, Any, str]] = {
    "config": (text, "", "The robot file."),
    "autostart": (flag, True, "Configure and activate without being asked."),
    "shadow": (flag, False, "Publish no command until armed."),
    "arm": (flag, False, "In shadow mode, ask to be armed as soon as the node is active."),
    "identify": (flag, False, "Explore and estimate a model first, even if the file has one."),
    "record": (text, "", "A new folder to record a bag in."),
    "algorithm": (text, "", "In place of `controller.algorithm`."),
    "learned_state": (text, "", "In place of `controller.learned_state`."),
    "save_to": (text, "", "In place of `exploration.save_to`."),
    "stale_after": (SETTINGS["safety.stale_after"].kind, "", "In place of `safety.stale_after`."),
    "frozen": (flag, False, "Keep using what was learned, and learn no more."),
    "authority": (SETTINGS["controller.authority"].kind, "", "In place of `controller.authority`."),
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


def make_pilot(given: dict[str, Any]) -> Pilot:
    if not given["config"]:
        raise ScreamError("config: give the robot file, with --ros-args -p config:=FILE")
    robot = load_robot(given["config"], need_model=False)
    explores = given["identify"] or (robot.exploration and not robot.model)
    if given["stale_after"]:
        robot = replace(robot, safety=replace(robot.safety, stale_after=given["stale_after"]))
    if (given["algorithm"] or robot.algorithm).lower() != robot.algorithm:
        robot = replace(robot, learned_state=None)  # that file is the other algorithm's
    if given["learned_state"]:
        robot = replace(robot, learned_state=Path(given["learned_state"]).expanduser())
    if given["save_to"] and robot.exploration:
        save_to = Path(given["save_to"]).expanduser()
        robot = replace(robot, exploration=replace(robot.exploration, save_to=save_to))
    with blamed_on(given["config"]):
        robot.require(*["model.A"] * (not explores), "cost.Q", "cost.R")
        robot.require(*["limits.u_max"] * (not robot.sharing))
        pilot = Pilot(robot)
    if given["algorithm"]:
        pilot.apply("algorithm", given["algorithm"].lower())
    pilot.warm_up()
    if explores:
        with blamed_on(given["config"]):
            pilot.apply("explore")
    return pilot
