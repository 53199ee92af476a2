import math

import numpy as np
import pytest
import yaml
from live_robot import CART_POLE, GUARDED, cart_pole

from scream_ros.cli.main import main
from scream_ros.config.file import revised
from scream_ros.control.controller import Controller
from scream_ros.control.margins import delay_margin, gain_margin
from scream_ros.control.system import LinearSystem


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
    feedback = Controller(LinearSystem([[1]], [[1]], 1), [1], [1], K=[[0.2]]).feedback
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
