import math
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from live_robot import CART_POLE, cart_pole

from scream_ros.config.file import load_robot, revised, robot_from_mapping, write_robot
from scream_ros.config.settings import SETTINGS, table
from scream_ros.errors import ScreamError

HERE = Path(__file__).parent
MINIMAL = """\
dt: 0.01
state:
  joints: [cart]
model:
  A: [[1, 0.01], [0, 1]]
  B: [[0], [0.01]]
cost:
  Q: [100, 1]
  R: [0.001]
limits:
  u_max: [40]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "robot.yaml").write_bytes(text.encode())
        return load_robot(tmp_path / "robot.yaml", **options)

    return load


def test_a_minimal_file_has_the_standard_topics_and_a_safe_command_of_zero(load):
    robot = load(MINIMAL)
    (source,) = robot.sources
    assert (source.topic, source.bag_topic) == ("joint_states", "/joint_states")
    assert source.type == "sensor_msgs/msg/JointState"
    assert source.fields == ("cart.position", "cart.velocity")
    assert (robot.command.topic, robot.command.type) == (
        "commands",
        "std_msgs/msg/Float64MultiArray",
    )
    assert robot.safety.command.tolist() == [0] and robot.safety.resume_within == 2
    assert (robot.u_min.tolist(), robot.u_max.tolist()) == ([-40], [40])


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("0.001", "1e-3"),
        ("0.001", "1E-3"),
        ("0.001", "'0.001'"),
        ("dt: 0.01", "dt: .01"),
        ("dt: 0.01", "\ufeffDT: 0.01"),
        ("\n", "\r\n"),
        ("[40]", "40"),
        ("[40]", "[040]"),
        ("[40]", "[40]\n  u_min: []\n  du_max:"),
        ("[[0], [0.01]]", "[0, 0.01]"),
        ("[100, 1]", "[[100, 0], [0, 1]]"),
        ("cost:\n  Q", "safety:\nCost:\n  q"),
        ("[cart]", "cart"),
    ],
)
def test_what_people_type_is_read_as_meant(load, clean, typed):
    expected, robot = load(MINIMAL), load(MINIMAL.replace(clean, typed))
    for name in ("dt", "Q", "R", "u_min", "u_max", "du_max", "names"):
        np.testing.assert_array_equal(getattr(robot, name), getattr(expected, name))
    np.testing.assert_array_equal(robot.system.B, expected.system.B)


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"model.A": [[1, 0], [0, 1]]}, "model.A: needs 4 rows"),
        ({"model.B": [[0], [0], [1, 2], [3]]}, "model.B: needs 1 values in each row"),
        ({"model.B": [0, 0, 0, 0]}, "model: cannot be stabilised"),
        ({"model.B": [0, 0, math.nan, 1]}, "model.B: expected a finite number"),
        ({"model.continuous": None}, "model.continuous: is missing"),
        ({"model": None}, "model.A: is missing"),
        ({"dt": 0}, "dt: must be from"),
        ({"dt": "0,01"}, "dt: expected a finite number"),
        ({"dt": True}, "dt: expected a finite number"),
        ({"cost.Q": [1, 1, 1]}, "cost.Q: needs 4 values"),
        ({"cost.Q": [1, -1e-12, 1, 1]}, "cost.Q: must be positive"),
        ({"cost.Q": [0, 1, 1, 1]}, "cost.Q: a drifting state"),
        ({"cost.R": [0]}, "cost.R: must be positive definite"),
        ({"limits.u_max": [-1]}, "limits.u_max: must be above"),
        ({"limits.du_max": [0]}, "limits.du_max: every value"),
        ({"controller.K": [1, 1, 1, 1]}, "controller.K: u = -K x does not stabilise"),
        ({"controller.algorithm": "pid"}, "controller.algorithm: 'pid' is not one of"),
        ({"delay": 20}, "delay: is in seconds"),
        ({"state.joints": ["a", "a"]}, "state.joints: 'a' is named twice"),
        ({"state.wrap": ["elbow"]}, "state.wrap: 'elbow' is not one of"),
        ({"state.topic": "joint states"}, "state.topic:"),
        ({"command.fields": ["linear.x"]}, "command.fields:"),
        ({"command.type": "geometry_msgs/Twist"}, "command.fields: is missing"),
        ({"operating_point.command": [50]}, "operating_point.command:"),
        ({"safety.command": [41]}, "safety.command: is outside the limits"),
        ({"safety.envelope": [1, [3, 4], 1, 1]}, "safety.envelope: entry 2 leaves out"),
        ({"safety.stale_after": 0.01}, "safety.stale_after: must be longer than dt"),
        ({"exploration.duration": 5}, "exploration.amplitude: is missing"),
        ({"sharing.actuators": ["a", "b"], "sharing.u_max": [1]}, "sharing.u_max: needs 2"),
        ({"version": 2}, "version: 2 needs a newer"),
        ({"state.joints": [f"j{i}" for i in range(101)]}, "state: at most 200"),
    ],
)
def test_a_refusal_names_the_key(changes, start):
    with pytest.raises(ScreamError, match="^" + re.escape(start)) as refusal:
        cart_pole(changes)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL.replace("u_max", "umax"), "limits.umax: unknown key; did you mean u_max?"),
        (MINIMAL + "envelope: [1, 1]", "did you mean safety.envelope?"),
        (MINIMAL + "dt: 0.02", "line 12: dt is given twice"),
        (MINIMAL + "DT: 0.02", "dt: is given twice"),
        (MINIMAL + "command: {fields: [data[0]]}", "write data[0] as data.0"),
        (MINIMAL.replace("  joints", "\tjoints"), "line 3"),
        (MINIMAL + "delay: !!python/object/apply:os.getpid []", "line 12"),
        (MINIMAL + "delay: &self [*self]", "delay: expected a finite number"),
        ("", "expected `key: value` lines"),
        ("\0\1", "is not YAML text"),
        ("#" * 4_000_001, "larger than 4 MB"),
    ],
    ids=range(11),
)
def test_broken_text_gets_one_line(load, text, message):
    with pytest.raises(ScreamError, match=re.escape(message)):
        load(text)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers(-3, 3)
    | st.sampled_from(["", "a", "hold"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["topic", "joints"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(SETTINGS)), JUNK)
def test_any_value_is_accepted_or_refused_in_one_line(key, value):
    try:
        robot = cart_pole({key: value})
    except ScreamError as error:
        assert "\n" not in str(error)
    else:
        assert robot.dt > 0 and (robot.u_min < robot.u_max).all()


def test_a_continuous_model_is_sampled_exactly():
    changes = {
        "state.joints": ["cart"],
        "model.A": [[0, 1], [0, 0]],
        "model.B": [0, 1],
        "cost.Q": 1,
    }
    np.testing.assert_allclose(cart_pole(changes).system.B, [[0.01**2 / 2], [0.01]])


def test_a_robot_with_a_holding_command_brakes_by_default():
    robot = cart_pole({"operating_point.command": [7]})
    assert robot.safety.command is None and robot.safety.brake and not robot.safety.explicit
    assert (robot.limits["u_min"], robot.limits["u_max"]) == (-47, 33)


def test_identification_needs_no_model_cost_or_limits():
    robot = robot_from_mapping({"dt": 1, "state": {"joints": ["a"]}}, need_model=False)
    assert robot.model is None and robot.states == 2 and robot.u_max == np.inf


def test_writing_keeps_the_other_keys_and_every_digit(tmp_path):
    A = np.eye(4) * (1 / 3)
    document = revised(CART_POLE, {"state.joints": ["on", "1e3"], "safety.command": "hold"})
    changes = {"model": None, "model.A": A, "model.B": np.full((4, 1), 1e-20)}
    write_robot(tmp_path / "new.yaml", revised(document, changes), "one\ntwo: lines")
    robot = load_robot(tmp_path / "new.yaml")
    np.testing.assert_array_equal(robot.system.A, A)
    assert robot.names[:2] == ("on.position", "1e3.position") and robot.safety.command is None
    assert yaml.safe_load((tmp_path / "new.yaml").read_text())["model"]["B"][0] == [1e-20]


def test_a_version_1_file_still_loads():
    robot = load_robot(HERE.parent / "samples" / "robot-1.yaml")
    assert robot.delay == 1.5 and robot.learned_state == HERE.parent / "samples" / "learned-1.npz"


def test_the_manual_lists_every_setting():
    assert table() in (HERE.parents[1] / "docs" / "robot-file.md").read_text(encoding="utf-8")
