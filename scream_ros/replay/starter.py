"""A first robot file, guessed from what a bag holds."""

import re
from typing import Any

from scream_ros.config.channels import ARRAY, JOINT_STATE
from scream_ros.errors import ScreamError
from scream_ros.replay.survey import Survey

ODOMETRY = "nav_msgs/msg/Odometry"
BASE = ["linear.x", "angular.z"]
STATE_FIELDS = {
    ODOMETRY: [f"twist.twist.{name}" for name in BASE],
    "geometry_msgs/msg/PoseStamped": [f"pose.position.{axis}" for axis in "xyz"],
    "sensor_msgs/msg/Imu": [f"angular_velocity.{axis}" for axis in "xyz"],
}
COMMAND_TYPES = re.compile(
    r"std_msgs/msg/(Float|U?Int)\d+(MultiArray)?|.*/(Twist|Wrench)(Stamped)?"
)
COMMAND_NAMES = re.compile(r"cmd|command")

COMMENT = """\
A starter robot file. The topics and fields are guesses from the bag: check them.
Q and R weigh each state's error and each command: 1 / (tolerable size)^2 is a good start.
Add a model with `scream-ros identify BAG --config THIS --out NEW`, or `scream-ros model URDF`.
The node also needs limits.u_max."""


def starter(surveys: list[Survey]) -> tuple[dict[str, Any], str]:
    """Return the file's content, and the comment to put above it."""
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
