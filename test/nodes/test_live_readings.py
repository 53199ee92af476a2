"""Attitudes, frames, stamps and message types that used to mislead the node."""

import math

import numpy as np
import pytest
from live_robot import LEANING, LiveRobot, cart_pole, values_of

geometry, nav, sensor, std = (
    pytest.importorskip(f"{package}_msgs.msg") for package in ("geometry", "nav", "sensor", "std")
)
TILT = {
    "dt": 0.02,
    "state": {
        "topic": "imu",
        "type": "sensor_msgs/Imu",
        "fields": ["orientation.pitch", "angular_velocity.y"],
    },
    "model": {"continuous": True, "A": [[0, 1], [12, 0]], "B": [[0], [3]]},
    "cost": {"Q": [50, 1], "R": [0.5]},
    "limits": {"u_max": [9]},
    "controller": {"algorithm": "lqr"},
    "safety": {"command": [0], "envelope": [0.6, None]},
}


def imu(robot, pitch, covariance=0.0):
    message = sensor.Imu()
    message.orientation.y, message.orientation.w = math.sin(pitch / 2), math.cos(pitch / 2)
    message.orientation_covariance[0] = covariance
    return robot.stamp(message)


def test_a_board_that_stands_upright_is_pushed_back_from_either_side(ros):
    robot = LiveRobot(ros, {"operating_point.state": [math.pi / 2, 0]}, base=TILT)
    gain = robot.robot.make_controller().K[0, 0]
    for tilt in (0.2, -0.2):
        assert robot.exchange(imu(robot, math.pi / 2 + tilt)) == pytest.approx(-gain * tilt)


def test_an_imu_without_an_orientation_gives_no_sample_and_is_named(ros):
    robot = LiveRobot(ros, base=TILT)
    ros.node.create_timer(0.05, lambda: robot.send(imu(robot, 0, -1.0)))
    status = robot.diagnosed("imu has no orientation: orientation_covariance[0] is -1")
    assert values_of(status)["samples"] == "0" and not robot.commands


@pytest.mark.parametrize(("frame", "x"), [("world", [1, 0]), ("body", [2, 0.5]), (None, None)])
def test_odometry_at_right_angles_is_read_in_one_frame_or_not_at_all(ros, frame, x):
    fields = ["pose.pose.position.x", "twist.twist.linear.x"]
    state = {"topic": "odom", "type": "nav_msgs/Odometry", "fields": fields, "frame": frame}
    robot = LiveRobot(ros, {"state": state, "safety.envelope": 9, "limits.u_max": 99}, base=TILT)
    message = nav.Odometry()
    pose = message.pose.pose
    pose.position.x, pose.position.y, message.twist.twist.linear.x = 1.0, 2.0, 0.5
    pose.orientation.z = pose.orientation.w = math.sqrt(0.5)
    if frame:
        expected = -robot.robot.make_controller().K[0] @ x
        assert robot.exchange(robot.stamp(message)) == pytest.approx(expected)
    else:
        ros.node.create_timer(0.05, lambda: robot.send(robot.stamp(message)))
        assert robot.diagnosed("set state.frame") and not robot.commands


@pytest.mark.parametrize(
    "lie", [lambda t: (t // 50, 0), lambda t: (20 * t, 0), lambda t: (7, 20 * t)]
)
def test_stamps_that_lie_are_blamed_and_every_state_is_answered(ros, lie):
    robot = LiveRobot(ros, {"dt": 0.02, "controller.algorithm": "lqr"})
    gain = robot.robot.make_controller().K[0]
    for t in range(100, 130):
        message = robot.message(LEANING * t / 100)
        message.header.stamp.sec, message.header.stamp.nanosec = lie(t)
        ros.spin(0.03)
        if t < 110:
            robot.send(message)
        elif t == 110:
            assert robot.values()["time from"] == "arrival"
        else:
            assert robot.exchange(message) == pytest.approx(-gain @ LEANING * t / 100)
    robot.diagnosed("the stamps on joint_states")


def test_a_trajectory_is_one_point_that_starts_on_arrival(ros):
    pytest.importorskip("trajectory_msgs.msg")
    command = {
        "topic": "trajectory",
        "type": "trajectory_msgs/JointTrajectory",
        "fields": ["points.0.positions.0"],
        "constants": {"joint_names": ["cart"]},
    }
    robot = LiveRobot(ros, {"command": command})
    assert robot.step() == pytest.approx(-cart_pole().make_controller().K[0] @ LEANING)
    message = robot.commands[-1]
    (point,) = message.points
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (0, 0)
    assert (point.time_from_start.sec, point.time_from_start.nanosec) == (0, 10**7)
    assert message.joint_names == ["cart"] and not point.velocities


def test_every_input_of_the_wrong_type_is_named_while_states_arrive(ros):
    twist = {"type": "geometry_msgs/Twist", "fields": [None, None, "linear.x", None]}
    changes = {
        "setpoint": {"topic": "cmd_vel", **twist},
        "effort.topic": "effort",
        "enable.topic": "go",
        "sharing": {"actuators": ["a"], "u_max": 40, "topic": "rates"},
    }
    robot, topics = LiveRobot(ros, changes), ("cmd_vel", "effort", "go", "rates")
    ros.node.create_timer(0.05, lambda: robot.send(robot.message(np.zeros(4))))
    robot.diagnosed(lambda status: all(f"nothing publishes /{t}" in status.message for t in topics))
    for topic in topics:
        ros.publisher(geometry.TwistStamped, topic)
    said = "/{} carries geometry_msgs/msg/TwistStamped"
    robot.diagnosed(lambda status: all(said.format(topic) in status.message for topic in topics))


def test_a_subscriber_whose_qos_we_cannot_meet_is_named(ros):
    from rclpy.duration import Duration
    from rclpy.qos import QoSProfile

    robot = LiveRobot(ros)
    assert "QoS on" not in robot.diagnosed("controlling").message
    ros.inbox(std.Float64MultiArray, "commands", QoSProfile(depth=1, deadline=Duration(seconds=1)))
    robot.diagnosed("/test wants another QoS on /commands: Subscription deadline")
