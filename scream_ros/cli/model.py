"""Write a robot file from a URDF: trim for position or velocity joints, a model for efforts."""

import argparse
import math
from pathlib import Path

from scream_ros.cli.identify import listed, poles
from scream_ros.config.document import blamed_on
from scream_ros.config.file import write_robot
from scream_ros.errors import ScreamError
from scream_ros.files import protect_inputs, refuse_overwrite
from scream_ros.identification.urdf.actuation import Actuation, choose
from scream_ros.identification.urdf.bandwidth import default_bandwidth
from scream_ros.identification.urdf.documents import model_document, trim_document
from scream_ros.identification.urdf.mechanism import GRAVITY, linearise
from scream_ros.identification.urdf.reader import INTERFACES, Joint, read_urdf
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import lqr
from scream_ros.models.margins import delay_margin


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
    add("--interface", choices=INTERFACES, help="what the commands are (default: the URDF's)")
    add("--bandwidth", metavar="HZ", help="the feedback's (default: up to 4, as the robot allows)")
    add("--joints", type=listed, metavar="A,B", help="the state's joints; the rest are locked")
    add("--pose", type=listed, default=[], metavar="A=0.5,B=1", help="in rad or m (default: zero)")
    add("--dt", type=float, default=0.01, help="the control period in seconds (default 0.01)")
    add("--gravity", type=listed, metavar="X,Y,Z", help="in the root link (default 0,0,-9.81)")
    add("--force", action="store_true", help="replace the robot file if it exists")


def run(args: argparse.Namespace) -> None:
    out = args.out or Path(f"{args.urdf.stem}.yaml")
    refuse_overwrite([out], args.force)
    protect_inputs([out], [args.urdf])
    with blamed_on(str(args.urdf)):
        tree = read_urdf(args.urdf)
        actuation = choose(tree, args.joints, args.actuated, args.interface)
        kind, motors = actuation.interface, _names(actuation.driven)
        rows = {"actuated": f"{motors}, by {kind}, since {actuation.reason}"}
        if actuation.left_out:
            rows["locked" if kind == "effort" else "left out"] = _names(actuation.left_out)
        rows["root"] = f"{tree[0].parent}, taken as fixed"
        write = _write_model if kind == "effort" else _write_trim
        rows |= write(out, tree, actuation, args)
    for label, text in rows.items():
        print(f"{label + ':':11}{text if text.isprintable() else ascii(text)}")
    print(f"Wrote {out}.")


def _write_trim(
    out: Path, tree: list[Joint], actuation: Actuation, args: argparse.Namespace
) -> dict[str, str]:
    kind = actuation.interface
    for option in ("pose", "gravity", "bandwidth"):
        if getattr(args, option):
            raise ScreamError(
                f"its joints take {kind} commands, so it gets a trim file, which needs no "
                f"--{option}; for a model whose commands are efforts, add --interface effort"
            )
    comment = (
        f"A trim file from {args.urdf.name}, for {kind} commands in the order of state.joints.\n"
        "Set command.topic to your controller's, and send your references to setpoint.topic."
    )
    write_robot(out, trim_document(actuation, args.dt), comment)
    return {"mode": "trim, which keeps the robot's own servos (for torques: --interface effort)"}


def _write_model(
    out: Path, tree: list[Joint], actuation: Actuation, args: argparse.Namespace
) -> dict[str, str]:
    pose = {entry.partition("=")[0].strip(): _pose_value(entry) for entry in args.pose}
    gravity = [_number("--gravity", entry) for entry in args.gravity or GRAVITY]
    if len(gravity) != 3:
        raise ScreamError(f"--gravity: expected three numbers, got {len(gravity)}")
    found = linearise(tree, actuation, args.dt, pose, gravity)
    hertz = _number("--bandwidth", args.bandwidth) if args.bandwidth else default_bandwidth(found)
    if not 0 < hertz <= 0.1 / args.dt:
        raise ScreamError(
            f"--bandwidth: must be above 0 and at most a tenth of the rate, {0.1 / args.dt:g} Hz"
        )
    document = model_document(found, hertz)
    Q, R = document["cost.Q"], document["cost.R"]
    feedback = Feedback(found.system, QuadraticCost(Q, R), lqr(found.system, Q, R)[0], delay=0)
    comment = (
        f"Linearised from {args.urdf.name}, with its root link fixed.\n"
        f"The commands are the efforts of {_names(found.actuated)}.\n"
        f"The cost is that of --bandwidth {hertz:g}. "
        "Arming also needs safety.command and safety.envelope."
    )
    write_robot(out, document, comment)
    held = zip(found.actuated, found.holding)
    rows = {
        "pose": ", ".join(f"{j.name} at {q:.6g}" for j, q in zip(found.joints, found.pose)),
        "holding": ", ".join(f"{joint.name} with {effort:.4g}" for joint, effort in held),
        "poles": poles(found.system),
        "bandwidth": f"{hertz:g} Hz, with a delay margin of "
        f"{1e3 * args.dt * delay_margin(feedback):.3g} ms",
    }
    if document["limits.u_max"] is None:
        rows["missing"] = "an effort limit: add limits.u_max before running the node"
    return rows


def _names(joints: list[Joint]) -> str:
    return ", ".join(joint.name for joint in joints)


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
