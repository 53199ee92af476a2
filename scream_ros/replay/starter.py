"""A first robot file, guessed from what a bag holds: for trim, or to add a model to."""

import re
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.channels import ARRAY, IMU, JOINT_STATE
from scream_ros.config.trajectory import TRAJECTORY
from scream_ros.errors import ScreamError
from scream_ros.replay.following import COMMAND_NAMES, Following
from scream_ros.replay.survey import Survey

ODOMETRY = "nav_msgs/msg/Odometry"
BASE = ["linear.x", "angular.z"]
STATE_FIELDS = {
    ODOMETRY: [f"twist.twist.{name}" for name in BASE],
    "geometry_msgs/msg/PoseStamped": [f"pose.position.{axis}" for axis in "xyz"],
    IMU: [f"angular_velocity.{axis}" for axis in "xyz"],
}
COMMAND_TYPES = re.compile(
    r"std_msgs/msg/(Float|U?Int)\d+(MultiArray)?|.*/(Twist|Wrench)(Stamped)?"
)
SHORTEST_PERIOD = 0.004  # s; trim skips the states of a faster robot
USUAL_PERIOD = 0.01
MOST_FOR_A_JOINT, MOST_FOR_A_POSE = 0.1, 0.5  # trim's limit, in rad or m
TEST_SIGNAL = {"positions": 0.04, "speeds": 0.1}  # of trim's limit

DIFF_DRIVE = re.compile(r"diff_?(drive|bot|_cont)")

COMMENT = """\
A starter robot file. The topics and fields are guesses from the bag: check them.
Q and R weigh each state's error and each command: 1 / (tolerable size)^2 is a good start.
Add a model with `scream-ros identify BAG --config THIS --out NEW`, or `scream-ros model URDF`.
The node also needs limits.u_max."""


def trim_starter(found: Following) -> tuple[dict[str, Any], str]:
    """Return a trim file's content, and the comment to put above it."""
    state, reference = found.state, found.reference
    kind = "speeds" if found.speeds else "positions"
    joints = [path.rpartition(".")[0] for path in found.measured] if state.joints else []
    sent = {"type": reference.topic.type, "fields": found.wanted}
    if reference.topic.type == TRAJECTORY:
        sent["fields"] = []  # it goes by name
    trimmed = f"{_topic(reference)}_trimmed"
    # Room for twice the largest usual error, but a jump of the reference is no error to trim.
    limit = np.minimum(2 * found.error, found.travel / 2)
    if not found.speeds:
        limit = np.minimum(limit, MOST_FOR_A_JOINT if joints else MOST_FOR_A_POSE)
    limit = np.maximum(limit, limit.max() / 10)  # for an axis that hardly moved
    asked = np.clip(reference.period or USUAL_PERIOD, SHORTEST_PERIOD, USUAL_PERIOD)
    document = {
        "dt": float(f"{max(state.period or 0, asked):.2g}"),
        "state": {"topic": _topic(state), "joints": joints}
        if joints
        else _section(state, found.measured),
        "setpoint": {"topic": _topic(reference), **sent},
        "command": {"topic": trimmed, **sent, "constants": found.constants},
        "trim": {
            "commands": kind,
            "limit": _rounded(limit),
            "averaged": _averaged(state),
        },
        "exploration": {"amplitude": _rounded(TEST_SIGNAL[kind] * limit)},
    }
    return document, (
        f"A starter trim file: in the bag, {state.topic.name} follows {reference.topic.name}.\n"
        f"To put trim between them, remap the driver's {reference.topic.name} to /{trimmed}.\n"
        "trim.limit is sized from the errors in the bag: check that it is harmless.\n"
        "Add the robot's limits.u_min and limits.u_max."
    )


def _averaged(state: Survey) -> int | None:
    """diff_drive_controller reports the mean of its last ten updates."""
    return 10 if state.topic.type == ODOMETRY and DIFF_DRIVE.search(state.topic.name) else None


def _rounded(values: Array) -> list[float]:
    return [float(f"{value:.2g}") for value in values]


def model_starter(surveys: list[Survey]) -> tuple[dict[str, Any], str]:
    """Return the content of a file that still needs a model, and the comment to put above it."""
    usable = [found for found in surveys if found.fields]
    commands = [found for found in usable if COMMAND_TYPES.fullmatch(found.topic.type)]
    command = max(commands, key=lambda c: bool(COMMAND_NAMES.search(c.topic.name)), default=None)
    driven_base = command is not None and "Twist" in command.topic.type
    order = [ODOMETRY] * driven_base + [JOINT_STATE, *STATE_FIELDS]
    states = [s for kind in order for s in usable if s.topic.type == kind and s.period]
    if not states:
        kinds = ", ".join(kind.rpartition("/")[2] for kind in (JOINT_STATE, *STATE_FIELDS))
        raise ScreamError(f"no robot file can be guessed: the bag has no stream of {kinds}")
    state = states[0]
    if state.joints:
        section, n = {"topic": _topic(state), "joints": state.joints}, 2 * len(state.joints)
    else:
        section = _section(state, STATE_FIELDS.get(state.topic.type, state.fields))
        n = len(section["fields"])
    comment = COMMENT
    sent = {"topic": "commands", "type": ARRAY, "fields": ["data.0"]}
    if command is None:
        comment += "\nThe bag holds nothing like a command, so that section is only an example."
    else:
        planar = [name for name in command.fields if name.endswith(tuple(BASE))]
        sent = _section(command, planar or command.fields)
    return {
        "dt": float(f"{state.period:.2g}"),
        "state": section,
        "command": sent,
        "cost": {"Q": [1] * n, "R": [1] * len(sent["fields"])},
    }, comment


def _section(found: Survey, fields: list[str]) -> dict[str, Any]:
    return {"topic": _topic(found), "type": found.topic.type, "fields": fields}


def _topic(found: Survey) -> str:
    return found.topic.name.lstrip("/")  # relative, so that namespaces work
