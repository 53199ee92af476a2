"""A robot file's controller, without the node."""

import math

import numpy as np
import pytest
import yaml
from live_robot import cart_pole
from played import Played, positions

from scream_ros import ScreamError, from_file

UPRIGHT_IS_PI = {
    "operating_point": {"state": [2, math.pi, 0, 0], "command": [5]},
    "state.wrap": "pole",
    "sharing": {"actuators": ["a", "b"], "u_max": 30, "rates": [1, 3]},
}


@pytest.fixture
def load(tmp_path):
    def load(changes):
        (tmp_path / "robot.yaml").write_text(yaml.safe_dump(cart_pole(changes).document))
        return from_file(tmp_path / "robot.yaml")

    return load


@pytest.mark.parametrize("sense", [list, positions])
def test_it_commands_what_the_node_would_in_the_robots_units(load, sense):
    def shifted(x):
        return sense([x[0] + 2, math.remainder(x[1] + math.pi, math.tau), x[2], x[3]])

    states, commands, _ = Played(cart_pole(UPRIGHT_IS_PI)).fly(200, shifted)
    controller = load(UPRIGHT_IS_PI)
    np.testing.assert_array_equal([controller.step(shifted(x)) for x in states], commands)
    assert controller.status().disturbance.any()


def test_a_setpoint_is_in_the_robots_units(load):
    controller = load(UPRIGHT_IS_PI)
    at = [3, -math.pi, 0, 0]
    assert controller.step(at, setpoint=at).sum() == pytest.approx(5)


@pytest.mark.parametrize("x", [[math.nan, 0, 0, 0], [0, 0, math.inf, 0], [0, 0]])
def test_a_bad_state_is_refused_and_counts_as_a_gap(load, x):
    controller = load({})
    controller.step([0, 0, 0, 0])
    with pytest.raises(ScreamError, match="^x: "):
        controller.step(x)
    controller.step([0.1, 0, 0, 0])
    assert not controller.status().disturbance.any()


def test_a_preview_is_in_the_robots_units_too(load):
    shifted, centred = load(UPRIGHT_IS_PI), load({})
    path = np.outer(0.1 * np.sin(0.02 * np.arange(160)), [1, 0, 0, 0])
    origin, turns = np.array([2, math.pi, 0, 0]), np.outer(np.arange(160) % 2, [0, math.tau, 0, 0])
    for t in range(60):
        theirs = centred.step(np.zeros(4), path[t], path[t + 1 :])
        ours = shifted.step(origin, origin + path[t], (origin + path - turns)[t + 1 :])
    assert abs(centred.status().learned[0]) > 0.1
    assert ours.sum() == pytest.approx(theirs[0] + 5)
