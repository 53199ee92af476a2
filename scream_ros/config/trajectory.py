"""Commands as JointTrajectory, in the one form that suits joint_trajectory_controller."""

from __future__ import annotations

from dataclasses import replace

from scream_ros.config.channels import Channel
from scream_ros.config.values import listed
from scream_ros.errors import ScreamError

TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
_DURATION = "points.0.time_from_start."


def streamed(command: Channel, dt: float) -> Channel:
    """Each command is one point, to be reached a period after it arrives.

    The controller rejects a trajectory that ends in the past, as one stamped by the sender does
    whenever it is late or the clocks differ. A stamp of zero means "on arrival".
    """
    constants = command.constants
    joints = listed(constants.get("joint_names") or [])
    if not joints:
        raise ScreamError("command.constants: a JointTrajectory needs its joint_names")
    positions = [f"points.0.positions.{index}" for index in range(len(joints))]
    if set(command.fields) != set(positions):
        raise ScreamError(
            "command.fields: joint_trajectory_controller needs one position for each of the "
            f"joint_names, so give {', '.join(positions)}"
        )
    for path, value in constants.items():
        zero_stamp = path.startswith("header.stamp.") and value == 0
        if not (
            path in ("joint_names", "header.frame_id") or path.startswith(_DURATION) or zero_stamp
        ):
            raise ScreamError(
                f"command.constants: leave out {path}: a JointTrajectory is sent unstamped, as one "
                "point of positions"
            )
    timing = {"header.stamp.sec": 0, "header.stamp.nanosec": 0}
    if not any(path.startswith(_DURATION) for path in constants):
        timing[f"{_DURATION}sec"], timing[f"{_DURATION}nanosec"] = divmod(round(1e9 * dt), 10**9)
    return replace(command, constants=constants | timing | {"joint_names": joints})
