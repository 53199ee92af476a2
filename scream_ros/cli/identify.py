"""Estimate a model from a log, check it on data held back, and write a robot file."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.cli.identify_input import read_input
from scream_ros.cli.identify_time import UNITS
from scream_ros.cli.options import add_types
from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on
from scream_ros.config.exploring import with_model
from scream_ros.config.file import revised, robot_from_mapping, write_robot
from scream_ros.errors import ScreamError
from scream_ros.files import free_name, refuse_overwrite, write_atomically
from scream_ros.identification.fitting import Identification
from scream_ros.identification.pipeline import check_size, identify
from scream_ros.identification.prediction import Prediction, describe_fit
from scream_ros.models.system import LinearSystem
from scream_ros.replay.check import feedback_alone, unmeasured


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", type=Path, help="a bag, or a CSV file")
    add("--out", type=Path, required=True, metavar="FILE", help="the robot file to write")
    add("--config", type=Path, metavar="FILE", help="a robot file to start from; a bag needs one")
    add("--state", type=listed, metavar="A,B", help="CSV: the columns of the state")
    add("--command", type=listed, metavar="U", help="CSV: the columns of the commands")
    add("--complete", action="store_true", help="the logged controller used no other sensor")
    add("--time", metavar="COLUMN", help="CSV: the column of the time (default: time or __time)")
    add("--time-unit", choices=UNITS, help="CSV: the unit of the time, where it is not evident")
    add("--dt", type=float, help="the model's period in seconds (default: the file's or the log's)")
    add("--namespace", default="", help="bag: the robot's namespace, if several were recorded")
    add_types(parser)
    add("--force", action="store_true", help="replace the robot file and its plot if they exist")


def run(args: argparse.Namespace) -> None:
    picture = args.out.with_name(f"{args.out.stem}.prediction.png")
    refuse_overwrite([args.out], args.force)
    if args.out.is_dir():
        raise ScreamError(f"--out: {args.out} is a folder; name the robot file")
    picture = picture if args.force else free_name(picture)
    robot, log = read_input(args, [args.out, picture])
    print(f"{len(log.x)} samples at {1 / log.dt:.4g} Hz.", *log.notes)
    check_size(robot.states, robot.inputs, len(log.x))
    missing = unmeasured(log, robot)
    if fault := feedback_alone(log, missing):
        raise ScreamError(f"no robot file was written: {fault}")
    given = robot.document.get("cost", {})
    Q, R = robot.Q if "Q" in given else None, robot.R if "R" in given else None
    extend = not {"sources", "joints"} & robot.document["state"].keys()
    result = identify(log.even_runs(), robot.dt, Q, R, robot.K, missing, extend, args.complete)
    robot = _completed(robot, result)
    if result.validation:
        _report(result.validation.prediction, robot, picture, args.log.name)
    if not result.accepted or result.model is None:
        raise ScreamError(f"no robot file was written: {result.message}")

    comment = f"Identified from {args.log.name}: {result.message}."
    write_robot(args.out, with_model(robot, result.model, args.out), comment)
    print(f"{result.message[0].upper()}{result.message[1:]}.")
    if robot.K is not None and result.model.K is None:
        print("controller.K is left out, as this model's own LQR gain is as safe.")
    if estimated := [robot.names[velocity] for _, velocity in result.model.estimated]:
        print(f"Fitted from positions; the node's observer will estimate {', '.join(estimated)}.")
    print(f"Poles: {poles(result.model.system)}")
    print(f"Wrote {args.out}. Before running it, {_next_steps(args, robot)}.")


def listed(text: str) -> list[str]:
    """The entries of an option such as `a,b`."""
    return [entry.strip() for entry in text.split(",") if entry.strip()]


def poles(system: LinearSystem) -> str:
    """The open loop's poles per second, the least stable first."""
    discrete = np.linalg.eigvals(system.A).astype(complex)
    rates = np.log(np.where(discrete == 0, 1e-300, discrete)) / system.dt
    ordered = np.sort_complex(np.round(rates[rates.imag >= 0], 3) + 0.0)[::-1]
    text = (f"{p.real:.3g}" + (f" ± {p.imag:.3g}i" if p.imag else "") for p in ordered)
    return ", ".join(text) + " per second"


def _completed(robot: Robot, result: Identification) -> Robot:
    """With the velocities that the model added, and the log's cost where the file has none."""
    if not (result.model and result.cost):
        return robot
    given = robot.document.get("cost", {})
    changes: dict[str, Any] = {
        f"cost.{name}": np.diag(weights)
        for name, weights in (("Q", result.cost.Q), ("R", result.cost.R))
        if name not in given
    }
    added = [position for position, velocity in result.model.estimated if velocity >= robot.states]
    if added:
        changes["state.fields"] = [*robot.sources[0].fields, *[None] * len(added)]
        changes["state.names"] = [*robot.names, *(f"{robot.names[q]}_velocity" for q in added)]
        changes["operating_point.state"] = np.pad(robot.x0, (0, len(added)))
    with blamed_on("the model adds velocities to the state" if added else "cost"):
        return robot_from_mapping(revised(robot.document, changes), False, robot.path)


def _report(prediction: Prediction, robot: Robot, picture: Path, title: str) -> None:
    width = max(map(len, robot.names))
    ahead = f"{prediction.steps} steps ({prediction.steps * robot.dt:.3g} s)"
    print(f"\nFit on held-back data, {ahead} ahead (100% is exact, 0% is as good as no change):")
    print(f"  {'':{width}}  model alone  with the disturbance forecast")
    fits = prediction.fit(prediction.modelled), prediction.fit(prediction.forecast)
    for name, alone, forecast in zip(robot.names, *fits, strict=True):
        print(f"  {name:{width}}  {describe_fit(alone):>11}  {describe_fit(forecast):>6}")
    try:
        from scream_ros.identification.plot import plot_prediction
    except ModuleNotFoundError as error:
        print(f"No plot, as {error.name} is not installed.\n")
    else:
        write_atomically(picture, plot_prediction(prediction, robot.names, robot.dt, title))
        print(f"Plotted in {picture}.\n")


def _next_steps(args: argparse.Namespace, robot: Robot) -> str:
    steps = [] if args.config else ["name your topics under state and command", "review the cost"]
    if not np.isfinite(robot.u_max).all():
        steps.append("add limits.u_max")
    return "; ".join([*steps, f"try scream-ros check {args.out}"])
