import math

import numpy as np
import pytest
import yaml
from controllers import plain
from live_robot import CART_POLE, GUARDED, cart_pole

from scream_ros.cli.main import main
from scream_ros.config.file import revised
from scream_ros.models.margins import delay_margin, gain_margin
from scream_ros.models.system import LinearSystem


def survives(controller, delay):
    """A literal run with this many whole steps of delay."""
    system = controller.system
    x, queue = np.ones(system.states), [np.zeros(system.inputs)] * delay
    for _ in range(3000):
        queue.append(controller.step(x))
        x = system.A @ x + system.B @ queue.pop(0)
        if np.abs(x).max() > 1e9:
            break
    return np.abs(x).max() < 1


def test_an_integrators_margins_match_their_closed_form():
    feedback = plain(LinearSystem([[1]], [[1]], 1), [1], [1], K=[[0.2]]).feedback
    assert delay_margin(feedback) == pytest.approx(math.pi / (4 * math.asin(0.1)) - 0.5)
    assert gain_margin(feedback) == (0, pytest.approx(10, rel=1e-3))


@pytest.mark.parametrize(
    ("B", "declared"), [([0, 0, 1, -2], 0), ([0, 0, 1, -2], 3), (np.eye(4)[:, 2:], 0)]
)
def test_the_delay_margin_is_where_a_run_turns_unstable(B, declared):
    robot = cart_pole(
        {
            "model.B": B,
            "cost.R": 0.01,
            "limits": None,
            "delay": declared / 100,
            "controller.algorithm": "lqr",
        }
    )
    margin = delay_margin(robot.make_controller().feedback)
    assert survives(robot.make_controller(), declared + math.floor(margin))
    assert not survives(robot.make_controller(), declared + math.ceil(margin))


@pytest.fixture
def check(tmp_path, capsys):
    def check(changes):
        (tmp_path / "robot.yaml").write_text(yaml.safe_dump(revised(CART_POLE, changes)))
        return main(["check", str(tmp_path / "robot.yaml")]), *capsys.readouterr()

    return check


def test_check_prints_poles_margin_and_what_arming_lacks(check):
    status, out, _ = check({})
    assert status == 0 and "doubles in 0.143 s" in out and "33.2 ms" in out
    assert "needs safety.envelope and safety.command" in out
    assert "can be armed       yes" in check(GUARDED)[1]


def test_check_refuses_in_one_line(check):
    status, out, error = check({"cost.R": [-1]})
    assert (status, out) == (1, "") and "cost.R" in error and error.count("\n") == 1


def test_check_finds_a_wrong_field(check):
    pytest.importorskip("geometry_msgs.msg")
    status, _, error = check({"command": {"type": "geometry_msgs/Twist", "fields": ["linear.w"]}})
    assert status == 1 and "command: " in error and "linear.w" in error


def test_check_names_a_mixture_of_frames(check):
    fields = ["pose.pose.position.x", None, "twist.twist.linear.x", "twist.twist.angular.y"]
    state = {"state": None, "state.type": "nav_msgs/Odometry", "state.fields": fields}
    assert "a mixture of frames" in check(state)[1]
    assert "a mixture" not in check({**state, "state.frame": "body"})[1]


@pytest.mark.parametrize(
    ("field", "constants", "cause"),
    [
        ("positions", {}, "needs its joint_names"),
        ("positions", {"joint_names": ["a", "b"]}, "one position for each of the joint_names"),
        ("velocities", {"joint_names": ["a"]}, "one position for each of the joint_names"),
        ("positions", {"joint_names": ["a"], "header.stamp.sec": 5}, "leave out header.stamp"),
        ("positions", {"joint_names": ["a"], "points.1.positions.0": 1}, "leave out points.1"),
    ],
)
def test_check_refuses_a_trajectory_that_would_be_rejected(check, field, constants, cause):
    kind, fields = "trajectory_msgs/JointTrajectory", [f"points.0.{field}.0"]
    status, _, error = check({"command": {"type": kind, "fields": fields, "constants": constants}})
    assert status == 1 and cause in error


@pytest.mark.parametrize(("noise", "status"), [([0, 0, None, None], 0), ([None, 0, 0, 0], 1)])
def test_exploring_can_do_without_velocities_but_not_a_position(tmp_path, capsys, noise, status):
    path = tmp_path / "explore.yaml"
    robot = {"dt": 0.01, "state": {"joints": ["a", "b"], "noise": noise}}
    robot |= {"cost": {"Q": [1] * 4, "R": [1]}, "exploration": {"amplitude": 1}}
    path.write_text(yaml.safe_dump(robot))
    assert main(["check", str(path)]) == status
    assert ("no sensor gives a.position" in capsys.readouterr().err) == bool(status)
