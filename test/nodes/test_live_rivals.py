"""Never two commanders, and a watchdog for whichever there is."""

import signal

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, SAFE, LiveRobot, cart_pole, values_of

std = pytest.importorskip("std_msgs.msg")
FEEDBACK = -cart_pole().make_controller("lqr").K[0] @ LEANING
LQR = {**GUARDED, "controller.algorithm": "lqr", "safety.watchdog_after": 1}
SOFT = -cart_pole({"cost.R": 1}).make_controller("lqr").K[0] @ LEANING


def second(robot, name, **parameters):
    """Another controller for the same robot. Its gain is softer, which marks its commands."""
    other = LiveRobot(robot.ros, {**LQR, "cost.R": 1}, start=False, node=name)
    other.sources, other.commands = robot.sources, robot.commands
    other.start(**parameters)
    return other


def keep_sending(robot):
    robot.ros.node.create_timer(0.02, lambda: robot.send(robot.message(LEANING)))


def senders(robot, count):
    """Who sends the next so many commands."""
    robot.commands.clear()
    robot.ros.until(lambda: len(robot.commands) >= count, "commands")
    names = {"first": FEEDBACK, "second": SOFT, "safe": SAFE}
    values = [message.data[0] for message in robot.commands]
    return {next((n for n in names if np.isclose(u, names[n])), "other") for u in values}


def test_a_missing_watchdog_is_diagnosed(ros):
    robot = LiveRobot(ros, LQR)
    robot.step()
    assert values_of(robot.diagnosed("no watchdog is guarding"))["watchdog"] == "none"
    watchdog = ros.start("watchdog", config=robot.path)
    robot.diagnosed(lambda status: "watchdog" not in status.message)
    watchdog.kill()
    robot.diagnosed("no watchdog is guarding")


@pytest.mark.parametrize("name", ["controller", "renamed"])
def test_the_watchdogs_guard_whoever_commands_beside_a_launch_in_shadow_mode(ros, name):
    robot = LiveRobot(ros, LQR, node=name)
    watchdogs = [ros.start("watchdog", config=robot.path) for _ in range(2)]
    robot.until_guarded()
    shadow = ros.start("controller", config=robot.path, shadow=True)
    ros.logged(shadow, "in shadow mode")
    robot.diagnosed("can also publish commands")
    robot.step()
    robot.child.kill()
    robot.until_safe()
    assert senders(robot, 40) == {"safe"}
    assert not any("taken over" in watchdog.output for watchdog in watchdogs)


def test_a_controller_in_shadow_mode_can_be_armed_after_the_watchdog_has_tripped(ros):
    robot = LiveRobot(ros, LQR)
    ros.start("watchdog", config=robot.path)
    other = second(robot, "other", shadow=True)
    robot.until_guarded()
    other.until_guarded()
    robot.step()
    robot.child.kill()
    robot.until_safe()
    keep_sending(robot)
    ros.until(lambda: other.ask("arm").success)
    ros.until(lambda: np.isclose(robot.commands[-1].data[0], SOFT))
    assert senders(robot, 50) == {"second"}


def test_a_plain_controller_beside_a_live_one_publishes_nothing(ros):
    robot = LiveRobot(ros, LQR)
    robot.step()
    keep_sending(robot)
    robot.commands.clear()
    other = second(robot, "other", listen_for=20)  # a busy machine is slow to discover
    other.diagnosed("gave way to /controller")
    other.child.stop()
    assert np.allclose([message.data[0] for message in robot.commands], FEEDBACK)


def test_a_foreign_controller_that_starts_later_is_left_alone(ros):
    robot = LiveRobot(ros, LQR)
    robot.step()
    keep_sending(robot)
    theirs = ros.publisher(std.Float64MultiArray, "commands")
    ros.node.create_timer(0.02, lambda: theirs.publish(std.Float64MultiArray(data=[3.0])))
    robot.diagnosed("gave way to /test")
    robot.commands.clear()
    robot.child.stop()
    ros.until(lambda: len(robot.commands) > 10)
    assert {message.data[0] for message in robot.commands} == {3}


@pytest.mark.parametrize("ended", [False, True])
def test_a_hung_controller_does_not_interrupt_its_successor(ros, ended):
    robot = LiveRobot(ros, LQR)
    ros.start("watchdog", config=robot.path)
    other = second(robot, "other", shadow=True)
    robot.until_guarded()
    other.until_guarded()
    keep_sending(robot)
    assert senders(robot, 5) == {"first"}
    robot.child.signal(signal.SIGSTOP)
    robot.until_safe()
    ros.until(lambda: other.ask("arm").success)
    ros.until(lambda: np.isclose(robot.commands[-1].data[0], SOFT))
    robot.commands.clear()
    if ended:
        robot.child.signal(signal.SIGTERM)
    robot.child.signal(signal.SIGCONT)
    ros.finish(robot.child) if ended else robot.diagnosed("gave way to /other")
    assert np.allclose([message.data[0] for message in robot.commands], SOFT)


def test_states_that_waited_out_a_hang_are_not_obeyed(ros):
    robot = LiveRobot(ros, {**LQR, "safety.stale_after": 0.5, "safety.watchdog_after": 1000})
    ros.until(lambda: robot.step(np.zeros(4)) == 0)
    for attempt in range(5):  # best-effort states may never reach a suspended process
        robot.child.signal(signal.SIGSTOP)
        for _ in range(10):
            robot.send(robot.message([0, 0.4, 0, 0]))
        ros.spin(1.5)
        if not attempt:
            robot.commands.clear()
        robot.child.signal(signal.SIGCONT)
        if (late := robot.values()["late samples"]) != "0":
            break
    assert late != "0"
    robot.until_safe()
    assert {message.data[0] for message in robot.commands} == {SAFE}


def test_the_watchdog_leaves_a_foreign_successor_alone(ros):
    robot = LiveRobot(ros, {**LQR, "safety.watchdog_after": 6})
    watchdog = ros.start("watchdog", config=robot.path)
    theirs = ros.publisher(std.Float64MultiArray, "commands")
    robot.until_guarded()
    robot.step()
    robot.child.kill()
    ros.node.create_timer(0.05, lambda: theirs.publish(std.Float64MultiArray(data=[3.0])))
    robot.commands.clear()
    ros.spin(8)
    assert {message.data[0] for message in robot.commands} == {3}
    assert "no heartbeat" not in watchdog.output


@pytest.mark.parametrize("kind", ["std_msgs/Float32", "std_msgs/Int32", "std_msgs/Float64"])
def test_our_own_rounded_commands_are_nobody_elses(ros, kind):
    robot = LiveRobot(ros, {**LQR, "command.type": kind, "safety.command": [0.1]})
    watchdog = ros.start("watchdog", config=robot.path)
    robot.until_guarded()
    for step in range(30):
        robot.step(LEANING * step / 30)
    assert "is publishing commands" not in robot.child.output
    robot.child.kill()
    robot.commands.clear()
    ros.until(lambda: len(robot.commands) > 20, "the safe command, again and again")
    assert "taken over" not in watchdog.output
