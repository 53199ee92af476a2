"""Messages as real drivers send them. The test's states are always published best effort."""

import math

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, SAFE, LiveRobot, cart_pole, values_of

from scream_ros.runtime.fields import Reader
from scream_ros.runtime.writer import Writer

geometry, nav, sensor, std = (
    pytest.importorskip(f"{package}_msgs.msg") for package in ("geometry", "nav", "sensor", "std")
)
LQR = {"controller.algorithm": "lqr"}
FEEDBACK = -cart_pole().make_controller("lqr").K[0]


def listen(robot, name, kind=None):
    inbox = robot.ros.inbox(kind or std.Float64MultiArray, f"/controller/{name}")
    robot.ros.until(lambda: robot.step(np.zeros(4)) is not None and inbox)
    return inbox


def test_it_learns_and_shows_its_work(ros):
    robot = LiveRobot(ros)
    plots = {name: listen(robot, name) for name in ("disturbance", "learned", "weights")}
    cost = listen(robot, "cost", std.Float64)
    costs = robot.run(1000)
    lqr = LiveRobot(ros, LQR, namespace="/twin").run(400)
    assert costs[-200:].mean() < 0.7 * lqr[-200:].mean()
    force = np.array([message.data for message in plots["disturbance"]])[:, 2] / 0.01
    assert np.abs(force).max() == pytest.approx(3, rel=0.05)
    assert 100 < len(force) < 400
    assert max(abs(message.data[0]) for message in plots["learned"]) > 1
    assert sum(plots["weights"][-1].data) == pytest.approx(1)
    assert costs[-200:].mean() / 2 < cost[-1].data < costs[:200].mean() * 2
    values = robot.values()
    assert values["samples"] == str(len(robot.commands)) and values["gaps"] == "0"
    assert {"latency, median (ms)", "overruns", "saturation", "model fit", "supervisor"} < set(
        values
    )


def test_joints_come_shuffled_split_and_among_others(ros):
    robot = LiveRobot(ros, LQR)
    expected = FEEDBACK @ [0.01, 0.02, 0.03, 0.04]
    shuffled = robot.message([0.02, 9, 0.01, 0.04, 9, 0.03], names=["pole", "lamp", "cart"])
    assert robot.exchange(shuffled) == pytest.approx(expected)
    for _ in range(3):
        robot.send(robot.message([0.01, 0.03], names=["cart"]))
        robot.send(robot.message([9, 9], advance=0, names=["lamp"]))
        assert robot.exchange(robot.message([0.02, 0.04], 0, ["pole"])) == pytest.approx(expected)
    assert robot.values()["samples"] == "4" and len(robot.commands) == 4


@pytest.mark.parametrize("velocities", [[], [math.nan] * 2])
def test_missing_velocities_are_estimated_and_that_is_said(ros, velocities):
    robot = LiveRobot(ros)
    assert robot.run(500, lambda x: [*x[:2], *velocities]).mean() < 0.2
    ros.logged(robot.child, "a Kalman observer, since velocities are missing")


def test_what_keeps_messages_from_arriving_is_named(ros):
    changes = {
        "state.topic": "joints",
        "command": {"type": "geometry_msgs/Twist", "fields": "linear.x"},
    }
    robot = LiveRobot(ros, changes, start=False)
    ros.node.destroy_publisher(robot.sources[0])
    ros.publisher(sensor.JointState, "/arm/joint_states")
    robot.child = ros.start("controller", config=robot.path)
    robot.diagnosed(
        "nothing publishes /joints; sensor_msgs/msg/JointState is published on /arm/joint_states"
    )
    wrong = ros.publisher(sensor.Imu, "joints")
    robot.diagnosed("/joints carries sensor_msgs/msg/Imu")
    ros.node.destroy_publisher(wrong)
    robot.sources[0] = ros.publisher(sensor.JointState, "joints")
    ros.node.create_timer(0.1, lambda: robot.send(robot.message([0, 0], names=["wheel"])))
    robot.diagnosed("names the joints ['wheel'], not ['cart', 'pole']")
    for subscription in ros.node.subscriptions:
        if subscription.topic_name == "/commands":
            ros.node.destroy_subscription(subscription)
    ros.inbox(geometry.TwistStamped, "commands")
    robot.diagnosed("wants geometry_msgs/msg/TwistStamped on /commands")


def test_twist_stamped_is_stamped_afresh_from_two_topics_and_a_quaternion(ros):
    sources = [
        {"topic": "odom", "type": "nav_msgs/Odometry", "fields": ["pose.pose.position.x"]},
        {"topic": "imu", "type": "sensor_msgs/Imu", "fields": ["orientation.pitch"]},
        {"topic": "odom", "type": "nav_msgs/Odometry", "fields": ["twist.twist.linear.x"]},
        {"topic": "imu", "type": "sensor_msgs/Imu", "fields": ["angular_velocity.y"]},
    ]
    command = {
        "type": "geometry_msgs/TwistStamped",
        "fields": "twist.linear.x",
        "constants": {"header.frame_id": "base"},
    }
    robot = LiveRobot(ros, {**LQR, "state": None, "state.sources": sources, "command": command})
    odometry, imu = nav.Odometry(), sensor.Imu()
    odometry.pose.pose.position.x, odometry.twist.twist.linear.x = 0.01, 0.03
    imu.orientation.y, imu.orientation.w, imu.angular_velocity.y = (
        math.sin(0.01),
        math.cos(0.01),
        0.04,
    )
    for _ in range(3):
        before = ros.node.get_clock().now().nanoseconds
        robot.send(robot.stamp(odometry))
        assert robot.exchange(robot.stamp(imu, 0), 1) == pytest.approx(
            FEEDBACK @ [0.01, 0.02, 0.03, 0.04]
        )
        header = robot.commands[-1].header
        assert (
            header.stamp.sec * 10**9 + header.stamp.nanosec > before and header.frame_id == "base"
        )


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("geometry_msgs/Twist", "angular.z"),
        ("geometry_msgs/Wrench", "force.x"),
        ("sensor_msgs/JointState", "cart.effort"),
        ("std_msgs/Float32", "data"),
        ("std_msgs/Int16MultiArray", "data.2"),
    ],
)
def test_any_field_takes_a_command_of_its_own_type(ros, kind, field):
    channel = cart_pole({"command": {"type": kind, "fields": [field]}}).command
    message = Writer(channel).write([40])
    publisher, inbox = ros.publisher(type(message), "out"), ros.inbox(type(message), "out")
    ros.until(publisher.get_subscription_count)
    assert Reader(channel).vector(ros.exchange(publisher, message, inbox)) == 40


def test_integers_exponents_and_empty_lists_are_read_as_meant(ros):
    robot = LiveRobot(ros, {"limits.u_max": [4], "safety.command": [0]}, start=False)
    text = robot.path.read_text().replace("dt: 0.01", "dt: 1e-2")
    robot.path.write_text(text + "operating_point: {state: [0, 0, 0, 0], command: []}")
    robot.start(authority=1, stale_after="1e3")
    assert robot.step() == 4 and robot.step(LEANING / 2) == pytest.approx(
        FEEDBACK @ LEANING / 2, abs=0.5
    )


def test_no_disturbance_is_computed_across_a_jump_or_a_loss(ros):
    robot = LiveRobot(ros, {"dt": 0.05})  # slow enough for every step to be plotted
    disturbances = listen(robot, "disturbance")
    for advance in (-50, 0.15, 1000):
        robot.values()
        disturbances.clear()
        robot.step(LEANING * advance / 1000, advance)
        assert not any(ros.until(lambda: disturbances)[0].data)
    assert robot.values()["gaps"] == "3"


def test_zero_stamps_go_by_arrival_time(ros):
    robot = LiveRobot(ros, LQR)
    for _ in range(5):
        robot.time = 0
        assert robot.step(advance=0) == pytest.approx(FEEDBACK @ LEANING)
        ros.spin(0.02)
    assert robot.values()["time from"] == "arrival"


def test_fast_states_about_pi_are_resampled_and_wrapped(ros):
    changes = {"operating_point.state": [0, math.pi, 0, 0], "state.wrap": ["pole"]}
    robot = LiveRobot(ros, LQR | changes)
    for tilt in [0.02, -0.02] * 5:
        x = [0, math.remainder(math.pi + tilt, math.tau), 0, 0]
        for _ in range(9 if robot.commands else 0):
            robot.send(robot.message(np.ones(4), 0.001))
            ros.spin(0.002)
        assert robot.step(x, 0.001) == pytest.approx(FEEDBACK[1] * tilt)
    assert len(robot.commands) == 10


def test_a_setpoint_change_is_no_disturbance(ros):
    from rclpy.qos import DurabilityPolicy, QoSProfile

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    goal = ros.publisher(std.Float64, "goal", latched)
    goal.publish(std.Float64(data=0.2))  # once, before the node exists
    fields = ["data", None, None, None]
    robot = LiveRobot(
        ros, {"setpoint": {"topic": "goal", "type": "std_msgs/Float64", "fields": fields}}
    )
    disturbances = ros.inbox(std.Float64MultiArray, "/controller/disturbance")
    ros.until(lambda: robot.run(1, size=0).size and robot.x.any())
    robot.run(500, size=0)
    assert robot.x[0] == pytest.approx(0.2, abs=1e-3)
    assert np.abs([message.data for message in disturbances]).max() < 1e-9


def test_a_saturated_actuators_missing_force_is_not_learned(ros):
    robot = LiveRobot(ros, {"effort.joints": ["cart"]})
    disturbances, system = listen(robot, "disturbance"), robot.robot.system
    x, effort, asked = LEANING * 2, 0.0, []
    for step in range(300):
        message = robot.message(x, 1 if step == 0 else None)
        message.effort = [effort, 0.0]
        asked.append(robot.exchange(message))
        effort = min(max(asked[-1], -4.0), 4.0)
        x = system.A @ x + system.B[:, 0] * effort
    assert max(asked) > 8 and np.abs(x).max() < 0.01
    assert np.abs([message.data for message in disturbances]).max() < 1e-9


def test_an_emergency_stop_winds_nothing_up(ros):
    robot = LiveRobot(ros, {**GUARDED, "enable": {"topic": "stop", "inverted": True}})
    stop = ros.publisher(std.Bool, "stop")
    ros.until(lambda: stop.get_subscription_count() == 2)
    assert robot.step() == SAFE  # nothing has allowed motion yet
    for _ in range(2):
        stop.publish(std.Bool(data=False))
        robot.diagnosed(lambda status: values_of(status)["activity"] == "running")
        assert robot.step() == pytest.approx(FEEDBACK @ LEANING)
        stop.publish(std.Bool(data=True))
        robot.until_safe()
        assert {robot.step() for _ in range(200)} == {SAFE}


def test_shared_actuators_add_up_and_their_wear_follows_its_topic(ros):
    sharing = {"actuators": ["a", "b", "c"], "u_max": [30, 2, 30], "topic": "rates"}
    robot = LiveRobot(ros, {**LQR, "sharing": sharing})
    rates, wear = ros.publisher(std.Float64MultiArray, "rates"), listen(robot, "wear")
    ros.until(lambda: rates.get_subscription_count() == 2)
    rates.publish(std.Float64MultiArray(data=[1.0, 1.0, 4.0]))
    robot.values()
    for _ in range(100):
        robot.step()
    efforts = np.array([message.data for message in robot.commands[-100:]])
    np.testing.assert_allclose(efforts.sum(axis=1), FEEDBACK @ LEANING)
    assert efforts[:, 1].max() == 2 and efforts[:, 0].sum() > 3 * efforts[:, 2].sum()
    assert wear[-1].data[0] == pytest.approx(wear[-1].data[2], rel=0.1)


def test_overruns_are_counted(ros):
    robot = LiveRobot(ros, {"dt": 1e-4, "state.noise": 1e-3}, stale_after=1000)
    for _ in range(50):
        robot.step()
    status = robot.diagnosed(lambda status: values_of(status)["samples"] == "50")
    assert int(values_of(status)["overruns"]) > 0
