"""Each recipe against a simulated robot, on the topics, types and rates of the real stack.

Those are written out here, not read from the robot file. Errors are of the true state, as a share
of a twin's that is sent the reference itself.
"""

import math
from copy import deepcopy

import numpy as np
import pytest
from live_robot import LiveRobot

from scream_ros.config.file import load_robot
from scream_ros.runtime.writer import message_class
from scream_ros.simulation.servos import Base, Quadrotor, Servo
from scream_ros.simulation.share import find_file

SECONDS = 40


class Stack:
    """The node on a recipe, between a publisher of states and a subscriber to commands."""

    def __init__(self, ros, recipe, states, commands, references=None):
        from rclpy.qos import qos_profile_sensor_data as best_effort

        document = load_robot(find_file(recipe, "config")).document
        patient = {"setpoint.stale_after": 1000} if references else {}
        self.ros, self.node = ros, LiveRobot(ros, patient, base=document, start=False)
        self.node.leave()
        self.states = ros.publisher(message_class(states[1]), states[0], best_effort)
        self.node.sources = [self.states]
        self.commands = ros.inbox(message_class(commands[1]), commands[0])
        self.node.start()
        ros.until(lambda: ros.node.count_publishers(commands[0]))
        if references:
            self.references = ros.publisher(message_class(references[1]), references[0])
            ros.until(lambda: self.references.get_subscription_count() > 1)

    def send(self, state, time, answered=True):
        self.node.time = 100.0
        self.node.stamp(state, time)
        if answered:
            return self.ros.exchange(self.states, state, self.commands, repeat=True)
        return self.states.publish(state)


def share(name, errors):
    """Of rows of our error and the twin's, the ratio of RMS values in the last quarter."""
    ours, twin = np.sqrt(np.mean(np.square(errors[-len(errors) // 4 :]), (0, 2)))
    print(f"{name}: RMS error {ours:.3g} against {twin:.3g}, a share of {ours / twin:.3f}")
    return ours / twin


def wave(time, sizes):
    """Smooth motion from rest, which does not repeat within the run."""
    rates = 0.7 + 0.13 * np.arange(len(sizes))
    return np.multiply(sizes, np.cos(rates * time) - np.cos(0.618 * rates * time)) / 2


def joint_state(names, positions, velocities=()):
    """As joint_state_broadcaster may send it: in another order, and with a gripper."""
    from sensor_msgs.msg import JointState

    velocities = [0.0, *map(float, velocities[::-1])] if len(velocities) else []
    positions = [0.0, *map(float, positions[::-1])]
    return JointState(name=["gripper", *names[::-1]], position=positions, velocity=velocities)


class Arm:
    """Joints under PD servos of 5 Hz, with friction, sag and 20 ms of delay."""

    def __init__(self, joints, dt):
        self.names = [f"joint{i + 1}" for i in range(joints)]
        self.servos = [Servo(0, dt, round(0.02 / dt), 30, 0.8) for _ in range(joints)]
        for servo in self.servos:
            servo.friction, servo.weight, servo.substeps = 0.5, 3, round(dt / 0.002)

    @property
    def true(self):
        return np.concatenate([servo.true for servo in self.servos])

    def state(self):
        return joint_state(self.names, [servo.measure()[0] for servo in self.servos])

    def advance(self, commands):
        for servo, command in zip(self.servos, commands, strict=True):
            servo.advance([command])


def test_moveit_over_a_forward_position_controller(ros):
    action = pytest.importorskip("control_msgs.action").FollowJointTrajectory
    from rclpy.action import ActionClient
    from rclpy.duration import Duration
    from trajectory_msgs.msg import JointTrajectoryPoint

    commands = "/forward_position_controller/commands", "std_msgs/msg/Float64MultiArray"
    stack = Stack(ros, "moveit", ("/joint_states", "sensor_msgs/msg/JointState"), commands)
    arm, twin, sizes = Arm(6, 0.002), Arm(6, 0.002), np.full(6, 0.8)
    goal = action.Goal()
    goal.trajectory.joint_names = arm.names
    goal.trajectory.points = [
        JointTrajectoryPoint(
            positions=wave(time, sizes).tolist(),
            velocities=((wave(time + 1e-6, sizes) - wave(time, sizes)) / 1e-6).tolist(),
            time_from_start=Duration(seconds=time).to_msg(),
        )
        for time in np.arange(10 * SECONDS + 1) / 10
    ]
    goal.trajectory.points[-1].velocities = [0.0] * 6
    client = ActionClient(ros.node, action, "/controller/follow_joint_trajectory")
    ros.until(client.server_is_ready)
    stack.send(arm.state(), 0, answered=False)
    stack.node.values()
    assert not stack.commands  # nothing is sent before the first goal
    sent = client.send_goal_async(goal)
    ros.until(sent.done)
    stack.node.values()  # the node has taken the goal up
    errors, command = [], arm.true
    for step in range(1, 500 * (SECONDS + 1)):
        answer = stack.send(arm.state(), step / 500, answered=step % 5 == 0)
        command = answer.data if answer else command
        reference = wave(min(step / 500, SECONDS), sizes)
        errors.append([arm.true - reference, twin.true - reference])
        arm.advance(command)
        twin.advance(reference)
    result = sent.result().get_result_async()
    ros.until(result.done)
    client.destroy()
    assert result.result().result.error_code == action.Result.SUCCESSFUL
    assert share("moveit", errors[:-600]) < 0.1


def test_pid_controller(ros):
    kind = pytest.importorskip("control_msgs.msg").MultiDOFCommand
    name, arm, twin = "control_msgs/msg/MultiDOFCommand", Arm(2, 0.01), Arm(2, 0.01)
    states = "/joint_states", "sensor_msgs/msg/JointState"
    stack = Stack(
        ros, "pid_controller", states, ("/pid_controller/reference", name), ("/reference", name)
    )
    errors = []
    for step in range(100 * SECONDS):
        reference = wave(step / 100, [0.8, 0.8])
        stack.references.publish(kind(dof_names=arm.names, values=reference.tolist()))
        command = stack.send(arm.state(), step / 100)
        assert list(command.dof_names) == arm.names
        errors.append([arm.true - reference, twin.true - reference])
        arm.advance(command.values)
        twin.advance(reference)
    assert share("pid_controller", errors) < 0.1


@pytest.mark.parametrize(
    ("recipe", "kind", "references", "commands"),
    [
        ("nav2", "TwistStamped", "/cmd_vel_smoothed", "/cmd_vel_trimmed"),
        ("nav2_humble", "Twist", "/cmd_vel", "/diff_drive_controller/cmd_vel_unstamped"),
    ],
)
def test_nav2_over_diff_drive_controller(ros, recipe, kind, references, commands):
    from nav_msgs.msg import Odometry

    kind, states = (
        f"geometry_msgs/msg/{kind}",
        ("/diff_drive_controller/odom", "nav_msgs/msg/Odometry"),
    )
    stack = Stack(ros, recipe, states, (commands, kind), (references, kind))
    base, twin, wanted, odometry = Base([0, 0]), Base([0, 0]), message_class(kind)(), Odometry()
    asked, measured, errors = getattr(wanted, "twist", wanted), odometry.twist.twist, []
    for step in range(50 * (SECONDS + 1)):
        time = step / 50
        if step % 5 in (0, 3):  # 20 Hz
            reference = (wave(time, [0.2, 1]) + np.array([0.3, 0])) * (time < SECONDS)
            asked.linear.x, asked.angular.z = reference.tolist()
            stack.references.publish(wanted)
        measured.linear.x, measured.angular.z = base.measure().tolist()
        answer = stack.send(odometry, time)
        twist = getattr(answer, "twist", answer)
        errors.append([base.true - reference, twin.true - reference])
        base.advance([twist.linear.x, twist.angular.z])
        twin.advance(reference)
    assert share(recipe, errors[:-50]) < 0.5
    assert twist == type(twist)()  # at the goal, exactly zero


def test_a_multirotor_through_mavros(ros):
    from geometry_msgs.msg import PoseStamped

    kind = "geometry_msgs/msg/PoseStamped"
    states, commands = "/mavros/local_position/pose", "/mavros/setpoint_position/local"
    stack = Stack(ros, "multirotor", (states, kind), (commands, kind), ("/reference", kind))
    vehicle = Quadrotor([0, 0, 2])
    vehicle.dt, vehicle.substeps = 1 / 30, 4
    twin, wanted, pose, errors = deepcopy(vehicle), PoseStamped(), PoseStamped(), []
    wanted.pose.orientation.z, wanted.pose.orientation.w = 0.6, 0.8
    for step in range(30 * SECONDS):
        reference = wave(step / 30, [1.5, 1.5, 0.5]) + np.array([0, 0, 2])
        for message, values in ((wanted, reference), (pose, vehicle.measure())):
            point = message.pose.position
            point.x, point.y, point.z = values.tolist()
        stack.references.publish(wanted)
        command = stack.send(pose, step / 30).pose
        assert command.orientation == wanted.pose.orientation  # MAVROS takes the yaw from it
        errors.append([vehicle.true - reference, twin.true - reference])
        vehicle.advance([command.position.x, command.position.y, command.position.z])
        twin.advance(reference)
    assert share("multirotor", errors) < 0.3


def swing(x, force):
    """One millisecond of a 10 kg cart that carries a 1 kg bar, 1 m by 0.2 m, hanging at θ = 0."""
    (_, angle, speed, rate), moment, inertia = x, 0.5, (1 + 0.2**2) / 12 + 0.5**2
    coupling = -moment * math.cos(angle)
    efforts = [
        force - 0.3 * speed - moment * math.sin(angle) * rate**2,
        -0.1 * rate - moment * 9.81 * math.sin(angle),
    ]
    rates = x[2:] + 1e-3 * np.linalg.solve([[11, coupling], [coupling, inertia]], efforts)
    return np.concatenate([x[:2] + 1e-3 * rates, rates])


def test_the_gazebo_cart_pole(ros):
    commands = "/effort_controller/commands", "std_msgs/msg/Float64MultiArray"
    stack = Stack(ros, "gazebo_cartpole", ("/joint_states", "sensor_msgs/msg/JointState"), commands)
    rest = np.array([1.0, 0, 0, 0])
    x = twin = rest
    K, errors = stack.node.robot.make_controller("lqr").K, []
    for step in range(4000):
        state = joint_state(["slider_to_cart", "cart_to_pendulum"], x[:2], x[2:])
        if answer := stack.send(state, step / 1000, answered=step % 10 == 0):
            force, plain = answer.data[0], -(K @ (twin - rest))[0]
        shaking = 30 * math.sin(math.tau * step / 1000)
        x, twin = swing(x, force + shaking), swing(twin, plain + shaking)
        errors.append([(x - rest)[:2], (twin - rest)[:2]])
    assert share("gazebo_cartpole", errors) < 0.5
