"""The simulator node alone, with the test as its controller."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scream_ros.config.file import load_robot
from scream_ros.runtime.fields import Reader, stamp_of
from scream_ros.runtime.writer import Writer, message_class
from scream_ros.simulation.options import Options
from scream_ros.simulation.world import make_world

HEADING = """
dt: 0.02
state:
  sources:
    - {topic: imu, type: sensor_msgs/msg/Imu, fields: [orientation.yaw, angular_velocity.z]}
    - {topic: odom, type: nav_msgs/msg/Odometry, fields: [twist.twist.linear.x]}
command: {topic: wrench, type: geometry_msgs/msg/Wrench, fields: [torque.z, force.x]}
operating_point: {state: [3.1, 0, 0.5], command: [0, 2]}
model: {continuous: true, A: [[0, 1, 0], [0, 0, 0], [0, 0, -1]], B: [[0, 0], [9, 0], [0, 1]]}
cost: {Q: [1, 1, 1], R: [1, 1]}
"""
SPEED = """
dt: 0.02
state: {topic: odom, type: nav_msgs/msg/Odometry, fields: [twist.twist.linear.x]}
setpoint: {topic: wanted}
model: {continuous: true, A: [[-4]], B: [[4]]}
cost: {Q: [10], R: [1]}
"""


def connect(ros, robot, *words):
    """Start a simulator in lock-step, and wait for its first state."""
    inboxes = [ros.inbox(message_class(source.type), source.topic) for source in robot.sources]
    commands = ros.publisher(message_class(robot.command.type), robot.command.topic)
    child = ros.start("simulator", "--lockstep", "--alone", f"--config={robot.path}", *words)
    ros.until(lambda: all(inboxes) and commands.get_subscription_count())
    return child, commands, inboxes


def test_any_message_types_carry_the_plants_exact_states(ros, tmp_path):
    from rosgraph_msgs.msg import Clock

    (tmp_path / "heading.yaml").write_text(HEADING)
    robot = load_robot(tmp_path / "heading.yaml")
    clock = ros.inbox(Clock, "/clock")
    child, commands, inboxes = connect(ros, robot, "--duration=0.42")
    x, u = np.zeros(3), np.array([1.0, -0.5])
    command = Writer(robot.command).write(robot.u0 + u)
    stamps = [0.0]
    for _ in range(20):
        commands.publish(command)
        x = robot.system.A @ x + robot.system.B @ u
        ros.until(lambda x=x: inboxes[0][-1].angular_velocity.z == pytest.approx(x[1]))
        stamps.append(stamp_of(inboxes[0][-1]))
    ros.until(lambda: stamp_of(inboxes[1][-1]) == stamps[-1])
    state = np.concatenate([Reader(s).vector(box[-1]) for s, box in zip(robot.sources, inboxes)])
    assert state[0] < 0  # the heading has passed π
    assert_allclose(robot.deviation(state), x)
    assert_allclose(np.diff(stamps[1:]), robot.dt)
    ros.until(lambda: clock and clock[-1].clock == inboxes[0][-1].header.stamp)
    commands.publish(command)
    assert ros.finish(child) == 0
    assert "Summary of 0.4 s" in child.output


def test_encoders_alone_leave_the_velocities_empty_and_a_fall_is_a_failure(ros):
    robot = make_world(Options(config="pendulum", plant="cartpole")).robot
    words = ("--plant=cartpole", "--scenario=rough", "--duration=1")
    child, commands, (states,) = connect(ros, robot, *words)
    assert (len(states[0].position), len(states[0].velocity)) == (2, 0)
    push = Writer(robot.command).write([40.0])
    for _ in range(99):
        ros.exchange(commands, push, states)
    commands.publish(push)
    assert ros.finish(child) == 1
    assert "left its envelope" in child.output


def test_a_simulator_gives_way_to_a_robot_that_appears_later(ros):
    from sensor_msgs.msg import JointState

    child, _, _ = connect(ros, make_world(Options(config="lds", plant="linear")).robot)
    ros.publisher(JointState, "/joint_states")
    assert ros.finish(child) == 1
    assert "another node already publishes /joint_states" in child.output


def test_the_twin_and_the_costs_follow_a_setpoint(ros, tmp_path):
    from std_msgs.msg import Float64MultiArray

    (tmp_path / "speed.yaml").write_text(SPEED)
    robot = load_robot(tmp_path / "speed.yaml")
    truth = ros.inbox(Float64MultiArray, "simulator/truth")
    wanted = ros.publisher(Float64MultiArray, "wanted")
    _, commands, (states,) = connect(ros, robot)
    while not (truth and truth[-1].data[4] == pytest.approx(0.4, abs=1e-3)):
        assert len(states) < 2000
        wanted.publish(Float64MultiArray(data=[0.4]))
        ros.exchange(commands, Writer(robot.command).write([0.0]), states)
    _, ours, twins, speed = truth[-1].data[:4]
    assert speed == 0
    assert ours > twins > 0


def test_the_planner_gives_way_to_a_joystick(ros):
    from geometry_msgs.msg import Twist, Vector3
    from std_msgs.msg import Float64MultiArray

    robot = make_world(Options(config="base")).robot
    truth, planned = ros.inbox(Float64MultiArray, "simulator/truth"), ros.inbox(Twist, "cmd_vel")
    child, commands, (states,) = connect(ros, robot, "--scenario=drive")
    stand = Writer(robot.command).write([0.0, 0.0])
    while not (planned and planned[-1].angular.z):
        assert len(states) < 2000
        ros.exchange(commands, stand, states)
    joystick = ros.publisher(Twist, "cmd_vel")
    ros.logged(child, "our own planner stops")
    while not (truth and truth[-1].data[5:7] == pytest.approx([0.8 * 0.4, 0], abs=1e-3)):
        assert len(states) < 4000
        joystick.publish(Twist(linear=Vector3(x=0.4)))
        ros.exchange(commands, stand, states)
