"""Validate a robot file, and print its poles, its margins and what the node would do with it."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.document import blamed_on, flatten
from scream_ros.config.exploring import make_explorer
from scream_ros.config.file import Robot, load_robot
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.config.trim import UNUSED
from scream_ros.control.controller import Controller
from scream_ros.models.margins import delay_margin, gain_margin
from scream_ros.runtime.design import Design
from scream_ros.runtime.law import Law
from scream_ros.runtime.writer import check_messages
from scream_ros.storage.store import Store

MOST_POLES = 8
MIXTURE = (
    "a mixture of frames: the pose is in the world's, the twist in the body's. They agree only at "
    "zero yaw; set state.frame"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the robot file")


def run(args: argparse.Namespace) -> None:
    robot = load_robot(args.file, need_model=False)
    with blamed_on(str(args.file)):
        if not robot.exploration:
            robot.require("model.A")
        if not robot.trim:
            robot.require("cost.Q", "cost.R")
            if robot.exploration:
                make_explorer(robot)
        rows = list(_describe(robot, Design.of(robot).law))
    print(f"{args.file} is valid.\n")
    for label, text in rows:
        print(f"{label:19}{text}")


def _describe(robot: Robot, law: Law) -> Iterator[tuple[str, str]]:
    yield "state", f"{', '.join(robot.names)}, at {1 / robot.dt:g} Hz"
    for source in robot.sources:
        yield "  from", f"{source.topic} ({source.type})"
    if frame := next((source.frame for source in robot.sources if source.frame), None):
        yield ("  in the frame", f"of the {frame.name}") if frame.name else ("  warning", MIXTURE)
    yield "command", ", ".join(map(str, robot.command.fields))
    yield "  to", f"{robot.command.topic} ({robot.command.type})"
    unchecked = check_messages(robot)
    if unchecked:
        yield "  not checked", f"the fields of {', '.join(unchecked)}: not installed here"
    if robot.trim:
        yield from _trim(robot)
    elif law.controller:
        yield from _loop(robot, law.controller)
    else:
        yield "model", "none: the node will explore to find one"
    yield from _stops(robot)
    limited = robot.trim or np.isfinite(robot.u_max).all()
    lack = robot.unfit_to_arm() if limited else "the node needs limits.u_max"
    yield "can be armed", f"no: {lack}" if lack else "yes"
    if robot.learned_state:
        store = Store(robot.learned_state)
        if law.learner:
            yield "learned state", store.restore_policy(robot, law.learner)
        if allocator := robot.make_allocator():
            store.restore_wear(allocator)
            yield "wear", ", ".join(f"{name} {wear:.5g}" for name, wear in allocator.worn().items())
    elif robot.trim:
        yield "learned state", "not kept, so every start explores: set controller.learned_state"


def _trim(robot: Robot) -> Iterator[tuple[str, str]]:
    trim, setpoint = robot.trim, robot.setpoint
    assert trim and setpoint and robot.exploration
    kind = {True: "speeds", False: "positions", None: "of an unknown kind"}[trim.speeds]
    yield "reference", f"{kind}, from {setpoint.topic} ({setpoint.type})"
    if robot.setpoint_stale_after < math.inf and setpoint.type != TRAJECTORY:
        stream = "" if trim.repeated else ", if it came as a stream"
        yield "  is stale", f"after {robot.setpoint_stale_after:g} s{stream}"
    yield "trim limit", _numbers(trim.limit)
    yield "  test signal", _numbers(robot.exploration.amplitude)
    if trim.averaged > 1:
        yield "  sensor", f"a mean of {trim.averaged} samples ({trim.averaged * robot.dt:g} s)"
    if robot.wrap.size:
        yield "  angles", ", ".join(robot.names[axis] for axis in robot.wrap)
    if unused := [key for key in flatten(robot.document) if key.startswith(UNUSED)]:
        yield "  does not use", ", ".join(unused)


def _stops(robot: Robot) -> Iterator[tuple[str, str]]:
    safety = robot.safety
    held = (
        "hold the last one"
        if safety.repeats_last
        else "what holds the robot where it was last seen"
    )
    yield "safe command", held if safety.command is None else _numbers(safety.command)
    if safety.brake:
        yield "  but", "while states arrive, a stop brakes by feedback"
    if safety.stop:
        yield "  and", f"a call of {safety.stop.name}"
    elif safety.brake:
        yield (
            "  warning",
            "without states, a constant force cannot hold it for long: set safety.stop_service",
        )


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
