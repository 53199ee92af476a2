"""Whatever goes wrong, the safe command reaches the robot."""

import math
import signal
import sys

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, SAFE, LiveRobot, cart_pole

FEEDBACK = -cart_pole().make_controller("lqr").K[0] @ LEANING
BAD = [math.nan] * 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_after_the_safe_command(ros, number):
    robot = LiveRobot(ros, GUARDED)
    assert robot.step() == pytest.approx(FEEDBACK)
    robot.child.signal(number)
    assert ros.finish(robot.child) == 0 and "Traceback" not in robot.child.output
    robot.until_safe()


def test_a_short_silence_resumes_without_a_jolt(ros):
    changes = {"safety.stale_after": 0.1, "safety.resume_within": 1000, "limits.du_max": [100]}
    robot = LiveRobot(ros, GUARDED | changes)
    assert not robot.commands  # no state yet, so nothing is stale
    robot.step(-LEANING)
    robot.until_safe()
    robot.commands.clear()
    robot.send(robot.message(LEANING))
    resumed = ros.until(lambda: [m.data[0] for m in robot.commands if m.data[0] != SAFE])
    assert resumed == [pytest.approx(SAFE + 1)]


def test_a_long_silence_latches_until_reset(ros):
    robot = LiveRobot(ros, {**GUARDED, "safety.stale_after": 0.1, "safety.resume_within": 0.5})
    robot.step()
    robot.diagnosed("latched until reset")
    robot.commands.clear()
    for _ in range(20):
        robot.step()
    assert {message.data[0] for message in robot.commands} == {SAFE}
    assert robot.ask("reset").success
    robot.send(robot.message(LEANING))
    ros.until(lambda: any(m.data[0] == pytest.approx(FEEDBACK) for m in robot.commands))


def test_one_bad_sample_is_skipped_and_two_bring_the_safe_command(ros):
    robot = LiveRobot(ros, {**GUARDED, "safety.resume_within": 1000})
    robot.step()
    robot.send(robot.message(BAD))
    assert robot.step() == pytest.approx(FEEDBACK)
    robot.send(robot.message(BAD))
    assert robot.step(BAD) == SAFE
    robot.send(robot.message(LEANING))
    ros.until(lambda: robot.commands[-1].data[0] == pytest.approx(FEEDBACK))


def test_absurd_states_give_finite_commands_within_the_limit(ros):
    robot = LiveRobot(ros)
    sizes = [1e-320, 1, 1e29, -1e29, 0, 1e10, 1e-3] * 10
    commands = [robot.step(np.full(4, size)) for size in sizes]
    assert max(map(abs, commands)) == 40 and np.isfinite(commands).all()


def test_leaving_the_envelope_latches_until_reset(ros):
    robot = LiveRobot(ros, GUARDED)
    assert [robot.step([0, 0.6, 0, 0]), robot.step()] == [SAFE, SAFE]
    robot.diagnosed("pole.position is 0.6, outside the envelope")
    assert robot.transition("deactivate") and robot.transition("activate")
    assert robot.values() and robot.step() == SAFE
    assert robot.ask("reset").success and robot.step() == pytest.approx(FEEDBACK)


FAILING = """
import sys
from scream_ros.cli.main import main
from scream_ros.{} as Victim
real = Victim.{method}
def fail(self, *arguments):
    if {when}:
        raise RuntimeError("injected")
    return real(self, *arguments)
Victim.{method} = fail
sys.exit(main(sys.argv[1:]))
"""


def start_failing(robot, victim, method, when):
    program = FAILING.format(victim, method=method, when=when)
    arguments = ["controller", "--ros-args", "-p", f"config:={robot.path}"]
    robot.child = robot.ros.run(sys.executable, "-c", program, *arguments)
    robot.connect()


def test_an_exception_in_a_step_latches_the_safe_command(ros):
    robot = LiveRobot(ros, GUARDED, start=False)
    start_failing(robot, "runtime.commands import Commands", "finish", "arguments[0][1] == 0.5")
    robot.step([0.5, 0, 0, 0])
    robot.until_safe()
    assert robot.step() == SAFE and robot.diagnosed("RuntimeError: injected")
    assert robot.ask("reset").success and robot.step() == pytest.approx(FEEDBACK)


def test_an_exception_elsewhere_ends_it_after_the_safe_command(ros):
    robot = LiveRobot(ros, GUARDED, start=False)
    start_failing(robot, "runtime.sampler import Sampler", "state", "self.time > 0")
    robot.step()
    robot.send(robot.message(BAD))
    assert ros.finish(robot.child) == 1
    robot.until_safe()


def test_a_missing_or_paused_clock_is_diagnosed_and_stops_no_watchdog(ros):
    from rosgraph_msgs.msg import Clock

    changes = {"safety.stale_after": 0.2, "safety.resume_within": 1000}
    robot = LiveRobot(ros, GUARDED | changes, use_sim_time=True)
    robot.diagnosed("nothing has come on /clock")
    assert robot.values()["frozen"] == "True"
    robot.step()
    robot.until_safe()
    clock, message = ros.publisher(Clock, "/clock"), Clock()
    message.clock.sec = 100
    ros.node.create_timer(0.1, lambda: clock.publish(message))  # /clock is taken best effort
    robot.diagnosed("the simulator is paused")
    for _ in range(5):
        robot.send(robot.message(LEANING, advance=0))
    robot.diagnosed("their time stands still")
    values = robot.values()
    assert (values["samples"], values["frozen"]) == ("1", "False")


def guarded(ros, changes, **parameters):
    robot = LiveRobot(ros, {**GUARDED, "safety.watchdog_after": 1, **changes}, **parameters)
    watchdog = ros.start("watchdog", config=robot.path)
    robot.until_guarded()
    return robot, watchdog


def test_the_watchdog_answers_a_hang_and_then_a_kill(ros):
    from std_msgs.msg import Float64MultiArray

    robot, watchdog = guarded(ros, {})
    robot.step()
    robot.child.signal(signal.SIGSTOP)
    robot.until_safe()
    robot.child.signal(signal.SIGCONT)
    ros.logged(watchdog, "the controller is back")
    ros.until(lambda: robot.step() != SAFE)
    robot.child.kill()
    robot.until_safe()
    successor = ros.publisher(Float64MultiArray, "commands")
    ros.until(
        lambda: successor.publish(Float64MultiArray(data=[3.0])) or "taken over" in watchdog.output
    )


def test_hold_repeats_the_last_command_even_after_a_kill(ros):
    robot, _ = guarded(ros, {"safety.command": "hold"})
    held = robot.step()
    assert robot.step([0, 0.6, 0, 0]) == held == pytest.approx(FEEDBACK)
    robot.values()
    robot.child.kill()
    robot.commands.clear()
    assert ros.until(lambda: robot.commands)[0].data[0] == held


def test_ctrl_c_on_a_hanging_controller_still_brings_the_safe_command(ros):
    robot, watchdog = guarded(ros, {})
    robot.step()
    robot.child.signal(signal.SIGSTOP)
    watchdog.ctrl_c()
    assert ros.finish(watchdog) == 0
    robot.until_safe()


def test_the_watchdog_is_silent_in_shadow_mode(ros):
    robot, _ = guarded(ros, {"safety.watchdog_after": 0.2}, shadow=True)
    robot.child.kill()
    ros.spin(1)
    assert not robot.commands


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"limits": None}, "limits.u_max"),
        ({"command": {"type": "no_msgs/No", "fields": "a"}}, "command"),
    ],
)
def test_a_file_that_the_node_cannot_use_is_refused_in_one_line(ros, changes, key):
    import yaml

    (ros.folder / "bad.yaml").write_text(yaml.safe_dump(cart_pole(changes).document))
    child = ros.start("controller", config="bad.yaml")
    assert ros.finish(child) == 1
    assert f" {key}: " in child.output and child.output.count("\n") == 1
