"""What a robot file with a `trim` section means, and what it is refused for."""

import numpy as np
import pytest
from trimmed_robot import ARM, BASE, ODOMETRY, trimmed

from scream_ros.errors import ScreamError

BARE = {"state.joints": None, "state.type": "std_msgs/Float64MultiArray", "trim.limit": [1, 1, 1]}


def test_five_lines_describe_an_arm_that_holds_and_can_be_armed():
    robot = trimmed()
    assert robot.sources[0].fields == ("shoulder.position", "elbow.position")
    assert robot.setpoint.fields == robot.command.fields == ("data.0", "data.1")
    assert robot.trim.limit.tolist() == [0.1, 0.1] and robot.names == ("shoulder", "elbow")
    assert robot.safety.repeats_last and robot.unfit_to_arm() is None
    assert robot.document == ARM


@pytest.mark.parametrize(
    "changes", [BASE, {"trim.commands": "speeds"}, BARE | {"command.topic": "cmd_vel"}]
)
def test_speeds_stop_at_zero(changes):
    robot = trimmed(changes)
    assert robot.trim.speeds and not np.any(robot.safety.command) and not robot.safety.repeats_last


def test_fields_follow_the_states():
    base = trimmed(BASE)
    assert base.setpoint.fields == ("linear.x", "angular.z")
    assert base.command.fields == ("twist.linear.x", "twist.angular.z")
    pose = {"setpoint.type": "geometry_msgs/Pose", "command.type": "geometry_msgs/PoseStamped"}
    fields = ["pose.pose.position.z", "pose.pose.orientation.yaw"]
    drone = trimmed(ODOMETRY | pose | {"state.fields": fields})
    assert drone.command.fields == ("pose.position.z", "pose.orientation.yaw")
    assert drone.wrap.tolist() == [1] and drone.safety.repeats_last
    arm = trimmed({"command.type": "trajectory_msgs/JointTrajectory"})
    assert arm.command.constants["joint_names"] == ["shoulder", "elbow"]


def test_bare_arrays_cannot_be_armed_until_their_kind_is_known():
    assert "trim.commands" in trimmed(BARE).unfit_to_arm()
    assert trimmed(BARE | {"safety.command": "hold"}).unfit_to_arm() is None


def test_limits_and_envelope_need_not_contain_zero():
    robot = trimmed(
        {"limits.u_min": 1, "limits.u_max": [2, np.inf], "safety.envelope": [[1, 2], None]}
    )
    assert robot.u_min.tolist() == [1, 1] and robot.safety.low.tolist() == [1, -np.inf]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"trim.limit": [0.1]}, "trim.limit: needs 2 values"),
        ({"trim.limit": 0}, "trim.limit: every value must be above 0"),
        ({"exploration": None}, "exploration.amplitude: is missing"),
        ({"exploration.amplitude": 0.2}, "must not exceed trim.limit"),
        ({"trim.averaged": 2.5}, "whole number"),
        ({"setpoint.topic": "commands"}, "give each its own"),
        ({"command.topic": "forward_velocity_controller/commands"}, "of one kind"),
        (
            {"command.type": "geometry_msgs/Twist", "command.fields": ["linear.x", "linear.y"]},
            "kind",
        ),
        (BASE | {"safety.command": "hold"}, "keep the robot moving"),
        (BARE | {"setpoint.type": "trajectory_msgs/JointTrajectory"}, "give state.joints"),
        ({"state.joints": [f"j{i}" for i in range(33)]}, "at most 32 axes"),
        ({"sharing.u_max": 1}, "does not apply to trim"),
    ],
)
def test_a_refusal_names_its_cause(changes, words):
    with pytest.raises(ScreamError, match=words):
        trimmed(changes)
