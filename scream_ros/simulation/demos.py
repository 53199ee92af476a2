"""Which nodes a demo starts, and with which arguments. The launch files and the CLI share this."""

import json
import os
import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from scream_ros.config.description import Robot
from scream_ros.config.file import revised, write_robot
from scream_ros.errors import ScreamError
from scream_ros.models.lqr import lqr
from scream_ros.simulation.options import SIMULATOR_OPTIONS, Options
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

DEMOS = {
    "pendulum": Options(config="pendulum", plant="pybullet", scenario="tone-bob"),
    "lds": Options(config="lds", plant="linear", scenario="tones"),
    "cartpole": Options(config="cartpole", plant="pybullet", scenario="gust"),
    "base": Options(config="base", plant="base", scenario="drive"),
    "arm": Options(config="arm", plant="linear", scenario="payload"),
    "motors": Options(config="motors", plant="pybullet", scenario="tone-cart"),
    "trim": Options(config="trim", plant="iiwa", scenario="figure"),
}
REQUIRED = ("simulator", "controller")  # the demo ends with either, but outlives its window


def complete(demo: str, options: Options) -> Options:
    """Fill in what the user left to the demo."""
    own = {
        n: getattr(options, n) or getattr(DEMOS[demo], n) for n in ("config", "plant", "scenario")
    }
    if demo == "trim" and not (options.plant or find_spec("pybullet")):
        own |= {"plant": "servos", "scenario": options.scenario or "moves"}
    can_show = bool(os.environ.get("DISPLAY") and find_spec("pybullet"))
    return replace(options, **own, gui=options.gui and can_show)


def node_arguments(
    options: Options, world: World | TrackingWorld, scratch: Path
) -> dict[str, list[str]]:
    """Return the command line of each process: a node's name, then its arguments."""
    robot = world.robot
    for name in ("algorithm", "identify"):
        if robot.trim and getattr(options, name):
            raise ScreamError(f"{name}: is for a robot with a model, and {robot.path} selects trim")
    namespace = "/" + options.namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII):
        raise ScreamError(f"namespace: {options.namespace!r} is not a ROS name")
    if options.record and Path(options.record).expanduser().exists():
        raise ScreamError(f"{options.record} exists: record into a new folder")
    ros = ["--ros-args", "-r", f"__ns:={namespace}", "-r", "/clock:=clock"]  # each its own time
    patience = 3600.0 if options.lockstep else 1.0
    parameters = {
        "config": str(_without_model(robot, scratch) if options.identify else robot.path),
        "algorithm": options.algorithm.lower(),
        "identify": options.identify,
        "record": options.record,
        # What a simulation teaches must not replace what the real robot has learned.
        "learned_state": robot.learned_state and str(scratch / "learned.npz"),
        "use_sim_time": options.lockstep,
        # While a busy machine stalls the simulator, its robot stands still and is in no danger.
        "stale_after": max(robot.safety.stale_after, patience),
        "setpoint_stale_after": robot.trim and max(robot.setpoint_stale_after, patience),
    }
    settings = [f"{n}:={json.dumps(v, ensure_ascii=False)}" for n, v in parameters.items() if v]
    # The demo has its domain to itself, and its robot ends with the controller.
    settings += ["listen_for:=0", "watchdog:=false"]
    label = f"--label={'trimmed' if robot.trim else options.algorithm or robot.algorithm}"
    processes = {
        "simulator": ["simulator", "--alone", *options.words(SIMULATOR_OPTIONS), label, *ros],
        "controller": ["controller", *ros, *(w for setting in settings for w in ("-p", setting))],
    }
    if options.gui:
        shown = options.words(("config", "plant", "scenario", "csv"))
        processes["window"] = ["simulator", "--window", *shown, label, *ros]
    return processes


def _without_model(robot: Robot, scratch: Path) -> Path:
    """Write the robot file of a user who has no model, only a gain that is not the best."""
    stem = robot.path.stem if robot.path else "robot"
    changes: dict[str, object] = {
        "model": None,
        "exploration.save_to": Path.cwd() / f"{stem}.identified.yaml",
    }
    if robot.K is None:
        changes["controller.K"] = lqr(robot.system, robot.Q, 4 * robot.R)[0]
    if robot.exploration is None:
        changes["exploration.amplitude"] = 0.1 * np.minimum(
            robot.u_max - robot.u0, robot.u0 - robot.u_min
        )
    path = scratch / f"{stem}.yaml"
    write_robot(path, revised(robot.document, changes))
    return path
