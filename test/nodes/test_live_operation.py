"""The lifecycle, a first day in shadow mode, and what an operator can do while it runs."""

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, SAFE, LiveRobot, cart_pole, tone

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot

K = cart_pole().make_controller("lqr").K
FEEDBACK = -K[0] @ LEANING


def test_every_transition_and_every_invalid_one(ros):
    robot = LiveRobot(ros, GUARDED, start=False)
    robot.child = ros.start("controller", config=robot.path, autostart=False)
    assert not robot.transition("activate") and not robot.transition(id=3)
    assert not robot.ask("reset").success
    for _ in range(2):
        assert robot.transition("configure") and not robot.transition(id=1)
        robot.connect()
        robot.commands.clear()
        robot.send(robot.message(LEANING))
        assert robot.values()["mode"] == "inactive" and not robot.commands
        assert robot.transition("activate") and not robot.transition(id=99)
        robot.connect()
        robot.run(300)
        assert robot.transition("deactivate")
        robot.until_safe()
        assert robot.transition("activate")
        assert robot.step() == pytest.approx(FEEDBACK, abs=0.1)  # nothing old is replayed
        assert robot.transition("deactivate") and robot.transition("cleanup")
    assert robot.set("config", "absent.yaml").successful and not robot.transition("configure")
    ros.logged(robot.child, "absent.yaml: cannot be read")
    assert robot.set("config", str(robot.path)).successful
    assert robot.transition("configure") and robot.transition("activate")
    robot.connect()
    robot.step()
    assert robot.transition("shutdown")
    robot.until_safe()
    assert robot.child.running


def drive_with_lqr(robot, publisher, steps):
    """Be the robot and its present controller."""
    from std_msgs.msg import Float64MultiArray

    system = robot.robot.system
    for _ in range(steps):
        robot.send(robot.message(robot.x))
        robot.ros.spin(0.003)
        u = -K @ robot.x
        robot.ros.exchange(publisher, Float64MultiArray(data=u.tolist()), robot.commands)
        robot.ros.spin(0.003)
        robot.x = system.A @ robot.x + system.B @ u + tone(robot.steps, system)
        robot.steps += 1


def test_shadow_mode_watches_refuses_to_arm_and_takes_over(ros):
    from std_msgs.msg import Float64MultiArray

    robot = LiveRobot(ros, GUARDED, shadow=True)
    theirs = ros.publisher(Float64MultiArray, "commands")
    ros.until(lambda: theirs.get_subscription_count() == 2)
    drive_with_lqr(robot, theirs, 400)
    assert len(robot.commands) == 400
    keeping_on = ros.node.create_timer(0.01, lambda: theirs.publish(Float64MultiArray(data=[0.0])))
    assert "if the model is right, we would have saved" in robot.values()["shadow"]
    refusal = robot.ask("arm")
    assert not refusal.success and "/test is publishing commands" in refusal.message
    assert robot.ask("take_over").success
    keeping_on.cancel()
    robot.values()
    for _ in range(2):
        robot.send(robot.message(LEANING))
    assert robot.step() == pytest.approx(FEEDBACK)
    robot.diagnosed("/test can also publish commands")
    assert robot.ask("disarm").success
    robot.until_safe()
    ros.until(lambda: robot.ask("arm").success)
    assert robot.step() == pytest.approx(FEEDBACK)


def test_arming_needs_an_envelope_and_a_safe_command(ros):
    robot = LiveRobot(ros, shadow=True, arm=True)
    ros.logged(robot.child, "arm refused: the robot file needs safety.envelope and safety.command")
    robot.send(robot.message(LEANING))
    assert not robot.ask("arm").success
    robot.child.ctrl_c()
    assert ros.finish(robot.child) == 0 and not robot.commands


def test_learning_is_frozen_limited_forgotten_and_kept_for_the_next_run(ros):
    robot = LiveRobot(ros, {"controller.learned_state": "learned.npz"}, frozen=True)
    lqr = robot.run(300)[-100:].mean()
    assert robot.commands[-1].data[0] == pytest.approx(-K[0] @ robot.before, abs=1e-9)
    assert robot.set("frozen", False).successful
    assert robot.run(1000)[-100:].mean() < 0.7 * lqr
    assert not robot.set("authority", 2.0).successful and not robot.set("shadow", True).successful
    assert robot.set("authority", 0).successful
    assert robot.run(400)[-100:].mean() == pytest.approx(lqr, rel=0.05)
    assert robot.set("authority", 1).successful
    robot.run(500)
    robot.child.ctrl_c()
    assert ros.finish(robot.child) == 0

    robot.start(frozen=True)
    assert robot.run(700)[-100:].mean() < 0.8 * lqr
    assert robot.ask("forget").success
    assert robot.run(400)[-100:].mean() == pytest.approx(lqr, rel=0.05)
    assert robot.ask("save").success
    robot.child.stop()

    saved = (ros.folder / "learned.npz").read_bytes()
    other = LiveRobot(ros, {"controller.learned_state": "learned.npz", "delay": 0.01}, start=False)
    child = ros.start("controller", config=other.path)
    ros.logged(child, "was learned for another delay")
    child.stop()
    assert (ros.folder / "learned.npz").read_bytes() == saved


def explore(robot, until):
    while until not in robot.child.output:
        assert robot.child.running and robot.steps < 100_000
        robot.run(100, size=0.3)


def test_it_explores_saves_the_model_hands_over_and_the_recording_verifies(ros, capsys):
    pytest.importorskip("rosbags")
    changes = {"model": None, "controller.K": K, "exploration": {"amplitude": 4, "duration": 10}}
    robot = LiveRobot(ros, GUARDED | changes, record="bag")
    robot.run(500, size=0.3)
    assert "50%" in robot.values()["exploration"]
    explore(robot, "writing the identified robot file")
    robot.run(300, size=0.3)
    assert (
        np.abs(np.diff([message.data[0] for message in robot.commands[-450:]]))[-350:].max() < 0.5
    )
    assert "supervisor" in robot.values()
    robot.step([0, 0.6, 0, 0])
    assert robot.ask("reset").success and robot.set("authority", 0.5).successful
    robot.run(50, lambda x: x[:2])
    robot.child.ctrl_c()
    assert ros.finish(robot.child) == 0
    found = load_robot(robot.path.with_suffix(".identified.yaml"))
    np.testing.assert_allclose(found.system.B, cart_pole().system.B, rtol=0.1, atol=1e-4)
    assert found.exploration is None and found.safety.command == SAFE
    assert main(["replay", str(ros.folder / "bag"), "--verify"]) == 0, capsys.readouterr()


def test_it_identifies_a_robot_that_has_only_encoders(ros):
    changes = {"model": None, "controller.K": K, "exploration": {"amplitude": 4, "duration": 8}}
    robot = LiveRobot(ros, changes)
    robot.run(1100, lambda x: x[:2], size=0.3)
    while "supervisor" not in (values := robot.values()):
        assert "rejected" not in values["exploration"]
        robot.run(1, lambda x: x[:2], size=0.3)
    robot.run(300, lambda x: x[:2], size=0.3)
    assert "Kalman" in robot.values()["state from"] and np.abs(robot.x[:2]).max() < 0.2
    found = load_robot(robot.path.with_suffix(".identified.yaml"))
    np.testing.assert_allclose(found.system.B, cart_pole().system.B, rtol=0.1, atol=1e-4)


def test_a_trial_runs_on_request_and_its_recording_shows_and_repeats_it(ros, capsys):
    pytest.importorskip("plotly")
    robot = LiveRobot(ros, GUARDED, record="bag")
    robot.run(300)
    assert "trial started" in robot.ask("trial").message
    while "after 0 pairs" in robot.ask("trial").message:
        robot.run(300)
    assert "after 1 pairs" in robot.values()["trial"]
    robot.child.ctrl_c()
    assert ros.finish(robot.child) == 0
    bag, out = str(ros.folder / "bag"), str(ros.folder / "out")
    assert main(["replay", bag, "--verify", "--out", out]) == 0
    assert "Measured in a trial: nothing to compare after 1 pairs" in capsys.readouterr().out


def test_a_rejected_model_is_never_used(ros):
    changes = {"model": None, "controller.K": K, "exploration": {"amplitude": 1e-3, "duration": 6}}
    robot, random = LiveRobot(ros, changes), np.random.default_rng(0)
    while "rejected" not in robot.values()["exploration"]:
        robot.run(950, lambda x: x + 0.003 * random.normal(size=4))
    assert robot.step() == pytest.approx(FEEDBACK)
    assert not list(ros.folder.glob("*.identified.yaml"))
