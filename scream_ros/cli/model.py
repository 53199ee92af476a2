"""Linearise a URDF about a pose, and write a robot file whose commands are joint efforts."""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.cli.identify import listed, poles
from scream_ros.config.document import blamed_on
from scream_ros.config.file import write_robot
from scream_ros.errors import ScreamError
from scream_ros.files import refuse_overwrite
from scream_ros.identification.mechanism import GRAVITY, Linearisation, linearise
from scream_ros.identification.urdf import read_urdf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("urdf", type=Path, help="a URDF whose root link is fixed")
    add("--out", type=Path, metavar="FILE", help="the robot file (default: NAME.yaml, here)")
    add(
        "--actuated",
        type=listed,
        metavar="A,B",
        help="the joints with a motor, in the command's order (default: those with a command "
        "interface or a transmission, else those with an effort limit, else all)",
    )
    add("--joints", type=listed, metavar="A,B", help="the state's joints; the rest are locked")
    add("--pose", type=listed, default=[], metavar="A=0.5,B=1", help="in rad or m (default: zero)")
    add("--dt", type=float, default=0.01, help="the control period in seconds (default 0.01)")
    add("--gravity", type=listed, metavar="X,Y,Z", help="in the root link (default 0,0,-9.81)")
    add("--force", action="store_true", help="replace the robot file if it exists")


def run(args: argparse.Namespace) -> None:
    out = args.out or Path(f"{args.urdf.stem}.yaml")
    refuse_overwrite([out], args.force)
    pose = {entry.partition("=")[0].strip(): _pose_value(entry) for entry in args.pose}
    gravity = [_number("--gravity", entry) for entry in args.gravity or GRAVITY]
    if len(gravity) != 3:
        raise ScreamError(f"--gravity: expected three numbers, got {len(gravity)}")
    with blamed_on(str(args.urdf)):
        found = linearise(read_urdf(args.urdf), args.dt, args.joints, args.actuated, pose, gravity)
    motors = ", ".join(joint.name for joint in found.actuated)
    comment = (
        f"Linearised from {args.urdf.name}. The commands are the efforts of {motors}.\n"
        "The cost is a starting point. Arming also needs safety.command and safety.envelope."
    )
    with blamed_on(f"with {motors} actuated"):
        write_robot(out, _document(found), comment)
    print("joints:  ", ", ".join(f"{j.name} at {q:.6g}" for j, q in zip(found.joints, found.pose)))
    held = zip(found.actuated, found.holding)
    print("actuated:", ", ".join(f"{joint.name} holding {effort:.4g}" for joint, effort in held))
    print("poles:   ", poles(found.system))
    print(f"Wrote {out}.")
    if not all(joint.effort for joint in found.actuated):
        print("The URDF lacks an effort limit: add limits.u_max before running the node.")


def _document(found: Linearisation) -> dict[str, Any]:
    count = len(found.joints)
    limits = np.array([joint.effort or np.inf for joint in found.actuated])
    # An error of 0.1 costs as much as the effort that accelerates its joint by 10 a second squared.
    usual = np.minimum(10 * found.inertia, (limits - np.abs(found.holding)) / 4)
    return {
        "dt": found.system.dt,
        "state.joints": [joint.name for joint in found.joints],
        "state.wrap": [joint.name for joint in found.joints if joint.kind == "continuous"],
        "model.A": found.system.A,
        "model.B": found.system.B,
        "operating_point.state": np.append(found.pose, np.zeros(count)) + 0.0,
        "operating_point.command": found.holding,
        "cost.Q": [100] * count + [1] * count,
        "cost.R": [float(f"{effort**-2:.2g}") for effort in usual],
        "limits.u_max": limits if np.isfinite(limits).all() else None,
    }


def _pose_value(entry: str) -> float:
    if "=" not in entry:
        raise ScreamError(f"--pose: expected JOINT=VALUE, got {entry!r}")
    return _number("--pose", entry.partition("=")[2])


def _number(option: str, text: str | float) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ScreamError(f"{option}: {text!r} is not a number")
    return value
