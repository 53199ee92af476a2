"""Validate a robot file, and print its poles, its margins and what the node would do with it."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.document import blamed_on
from scream_ros.config.file import Robot, load_robot
from scream_ros.control.controller import Controller
from scream_ros.control.margins import delay_margin, gain_margin
from scream_ros.runtime.guard import unfit_to_arm
from scream_ros.runtime.learned import restore_learned
from scream_ros.runtime.pilot import Pilot
from scream_ros.runtime.writer import check_messages

MOST_POLES = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the robot file")


def run(args: argparse.Namespace) -> None:
    robot = load_robot(args.file, need_model=False)
    with blamed_on(str(args.file)):
        if not robot.exploration:
            robot.require("model.A")
        robot.require("cost.Q", "cost.R")
        pilot = Pilot(robot)
        if robot.exploration:
            pilot.apply("explore")
        rows = list(_describe(pilot))
    print(f"{args.file} is valid.\n")
    for label, text in rows:
        print(f"{label:19}{text}")


def _describe(pilot: Pilot) -> Iterator[tuple[str, str]]:
    robot, controller = pilot.robot, pilot.controller
    yield "state", f"{', '.join(robot.names)}, at {1 / robot.dt:g} Hz"
    for source in robot.sources:
        yield "  from", f"{source.topic} ({source.type})"
    yield "command", ", ".join(map(str, robot.command.fields))
    yield "  to", f"{robot.command.topic} ({robot.command.type})"
    unchecked = check_messages(robot)
    if unchecked:
        yield "  not checked", f"the fields of {', '.join(unchecked)}: not installed here"
    if controller:
        yield from _loop(robot, controller)
    else:
        yield "model", "none: the node will explore to find one"
    command = robot.safety.command
    yield "safe command", "hold the last one" if command is None else _numbers(command)
    lack = unfit_to_arm(robot) if np.isfinite(robot.u_max).all() else "the node needs limits.u_max"
    yield "can be armed", f"no: {lack}" if lack else "yes"
    if controller and (path := robot.learned_state):
        if path.exists():
            restore_learned(path, robot, controller, pilot.algorithm, pilot.allocator)
        yield "learned state", f"{path}, {'which fits' if path.exists() else 'not yet written'}"


def _loop(robot: Robot, controller: Controller) -> Iterator[tuple[str, str]]:
    A, B, K = robot.system.A, robot.system.B, controller.K
    for index, row in enumerate(K):
        yield "" if index else "gain K", _numbers(row)
    for label, matrix in [("open-loop poles", A), ("closed-loop poles", A - B @ K)]:
        poles = sorted((z for z in np.linalg.eigvals(matrix) if z.imag >= 0), key=abs, reverse=True)
        lines = [_pole(complex(z), robot.dt) for z in poles[:MOST_POLES]]
        lines += [f"and {len(poles) - MOST_POLES} quicker ones"] * (len(poles) > MOST_POLES)
        for index, line in enumerate(lines):
            yield "" if index else label, line
    steps, (low, high) = delay_margin(controller.feedback), gain_margin(controller.feedback)
    margin = f"{1e3 * steps * robot.dt:.3g} ms ({steps:.3g} steps)" if steps < 1e9 else "unlimited"
    declared = f" beyond the declared {1e3 * robot.delay * robot.dt:g} ms" if robot.delay else ""
    yield "delay margin", margin + declared
    yield "gain margin", f"B may be {low:.2g} to {high:.3g} times the model's"
    if steps < 2:
        yield "  warning", "a margin under two steps is thin on hardware: raise cost.R"


def _pole(z: complex, dt: float) -> str:
    place = f"{z.real:.5f}" + (f" +/- {z.imag:.5f}i" if z.imag > 1e-7 else "")
    rate = math.log(max(abs(z), 1e-300)) / dt
    change = "neither grows nor decays"
    if abs(rate * dt) > 1e-7:
        change = f"{'doubles' if rate > 0 else 'halves'} in {math.log(2) / abs(rate):.3g} s"
    turn = abs(np.angle(z))
    return f"{place:24}{change}" + (f", at {turn / math.tau / dt:.3g} Hz" if turn > 1e-7 else "")


def _numbers(values: Array) -> str:
    return "[" + ", ".join(f"{value:.5g}" for value in values) + "]"
