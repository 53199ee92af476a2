"""The demos as a user starts them: simulator and controller in separate processes, over DDS."""

import json
import os
import re
import signal
import statistics
from importlib.util import find_spec

import pytest

from scream_ros.config.file import load_robot
from scream_ros.simulation.share import find_file

NEEDS_PYBULLET = pytest.mark.skipif(not find_spec("pybullet"), reason="needs the `sim` extra")


def demo(ros, name, *words):
    return ros.start("demo", name, "--headless", *words)


def summary(ros, child):
    """Wait for a clean end, and return the share of the twin's cost."""
    assert ros.finish(child, timeout=500) == 0
    assert "Traceback" not in child.output
    return float(re.search(r"Summary of .* ratio ([\d.]+)", child.output)[1])


@NEEDS_PYBULLET
def test_the_default_demo_costs_at_most_a_quarter_of_its_twin(ros):
    child = demo(ros, "pendulum", "--lockstep")
    assert summary(ros, child) <= 0.25
    assert "Summary of 120.0 s" in child.output
    assert len(re.findall(r"\d+ s: cost .* in the last 5 s", child.output)) == 24


@NEEDS_PYBULLET
def test_two_robots_run_side_by_side_and_lqr_ties_with_its_twin(ros):
    words = ("--lockstep", "--duration=4", "--scenario=steps")
    left = demo(ros, "cartpole", *words, "--namespace=left", "--algorithm=lqr")
    right = demo(ros, "cartpole", *words, "--namespace=/right")
    assert summary(ros, left) == 1
    assert summary(ros, right) < 0.9


def test_the_shipped_arm_beats_lqr(ros):
    assert summary(ros, demo(ros, "arm", "--lockstep", "--duration=10")) < 0.85


def last_ratios(ros, child, time):
    """The shares of the twin's errors, in the five seconds up to this time."""
    summary(ros, child)
    line = re.search(rf"\] +{time} s: .*", child.output)[0]
    return [float(ratio) for ratio in re.findall(r"ratio ([\d.]+)", line)]


@NEEDS_PYBULLET
def test_the_trimmed_arm_has_under_a_twentieth_of_its_twins_error(ros):
    hand, joints = last_ratios(ros, demo(ros, "trim", "--lockstep", "--duration=35"), 35)
    assert hand < 0.05 and joints < 0.05


def test_the_trimmed_base_beats_its_twin_and_its_recording_shows_by_how_much(ros):
    pytest.importorskip("rosbags")
    child = demo(ros, "base", "--lockstep", "--duration=45", "--record=bag")
    speed, turn_rate = last_ratios(ros, child, 45)
    assert speed < 1 / 3 and turn_rate < 1 / 3
    assert ros.finish(ros.start("replay", "bag", "--out=report")) == 0
    axis = json.loads((ros.folder / "report/summary.json").read_text())["axes"][0]
    twins = re.findall(r"\] +(?:35|40|45) s: .*?untrimmed ([\d.]+)", child.output)
    true = statistics.fmean(float(error) ** 2 for error in twins) ** 0.5 / 1e3
    assert axis["untrimmed"] == pytest.approx(true, rel=0.15)


def test_three_unequal_motors_wear_evenly(ros):
    child = demo(ros, "motors", "--lockstep", "--duration=10", "--plant=cartpole")
    assert summary(ros, child) < 0.6
    wear = re.search(r"large (\S+), medium (\S+), small (\S+); .* have (\S+) under", child.output)
    *each, best = map(float, wear.groups())
    assert max(each) <= 1.02 * best


def test_without_a_model_the_demo_explores_saves_one_and_beats_lqr(ros):
    child = demo(ros, "pendulum", "--lockstep", "--identify", "--duration=0", "--plant=cartpole")

    def ratios():
        controlled = child.output.partition("model accepted")[2]
        return [float(ratio) for ratio in re.findall(r"([\d.]+) in the last 5 s", controlled)]

    # The estimate takes wall time, so the hand-over comes at no fixed step.
    ros.until(lambda: len(ratios()) >= 5 or not child.running, "the hand-over", timeout=500)
    child.ctrl_c()
    summary(ros, child)
    assert load_robot(ros.folder / "pendulum.identified.yaml").model is not None
    assert min(ratios()) < 0.5


def test_a_recorded_demo_replays_to_the_same_commands(ros):
    pytest.importorskip("rosbags")
    summary(ros, demo(ros, "lds", "--lockstep", "--duration=4", "--record=my bag: 1"))
    config = f"--config={find_file('lds', 'config')}"
    assert ros.finish(ros.start("replay", "my bag: 1", config, "--out=report", "--verify")) == 0


@pytest.mark.parametrize("stop", ["ctrl_c", "sigterm"])
def test_a_signal_ends_a_real_time_demo_cleanly(ros, stop):
    from std_msgs.msg import Float64MultiArray

    commands = ros.inbox(Float64MultiArray, "/commands")
    child = demo(ros, "lds", "--duration=0")
    ros.until(lambda: len(commands) > 50 and any(commands[-1].data))
    child.ctrl_c() if stop == "ctrl_c" else child.signal(signal.SIGTERM)
    summary(ros, child)
    ros.until(lambda: not any(commands[-1].data), "the safe command")
    with pytest.raises(ProcessLookupError):  # no node is left behind
        os.killpg(child.pid, 0)


def test_a_demo_never_commands_a_robot_that_is_already_there(ros):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    ros.publisher(JointState, "/joint_states")
    commands = ros.inbox(Float64MultiArray, "/commands")
    child = demo(ros, "lds")
    assert ros.finish(child) == 1
    assert child.output.startswith("scream-ros: another node already publishes /joint_states")
    assert not commands


def test_a_demo_leaves_a_real_robots_learned_state_alone(ros):
    mine = find_file("lds", "config").read_text() + "controller: {learned_state: learned.npz}\n"
    (ros.folder / "mine.yaml").write_text(mine)
    summary(ros, demo(ros, "lds", "--config=mine.yaml", "--lockstep", "--duration=0.5"))
    assert not (ros.folder / "learned.npz").exists()


def test_a_bad_scenario_is_one_line_before_any_node_starts(ros):
    child = demo(ros, "lds", "--scenario=tone-bob")
    assert ros.finish(child) == 1
    assert re.fullmatch(r"scream-ros: .*this plant has no 'bob'.*\n", child.output)
