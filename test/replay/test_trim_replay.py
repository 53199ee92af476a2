"""`replay` on a trim file, against what trim really leaves on the simulated robot."""

import json
import math
from functools import cache

import numpy as np
import pytest
from bag_making import WALL, floats, header, joint_state, make, write

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot, robot_from_mapping, write_robot
from scream_ros.runtime.trim_law import RobotTrim
from scream_ros.simulation import references
from scream_ros.simulation.servos import Servo
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store

pytest.importorskip("plotly")

DT = 0.02
TIMES = np.arange(0, 50, DT)
SCORED = TIMES >= 30
FILE = {
    "dt": DT,
    "state": {"joints": ["elbow"]},
    "trim": {"limit": 0.3},
    "exploration": {"amplitude": 0.01},
}
REFERENCES = {
    "moves": references.moves(TIMES, np.array([0.6]), np.random.default_rng(0)),
    "sine": 0.5 * np.sin(TIMES)[:, None],
    "ramp": 0.5 * np.abs((TIMES[:, None] + 10) % 20 - 10),
}


@cache
def run(kind, trimmed_for=0.0, seed=0):
    """Return a servo's measurements, references and commands, and its trim."""
    servo = Servo([0], DT, delay=2, bandwidth=14, damping=0.5)
    servo.weight, servo.tone, servo.pitch = 2.0, 0.4, 6.0
    trim = RobotTrim(robot_from_mapping(FILE, overrides={"exploration.seed": seed}))
    r, rows, random = REFERENCES[kind], [], np.random.default_rng(1)
    for time, wanted in zip(TIMES, r):
        y = servo.measure() + random.normal(0, 2e-4)
        rows.append((y, wanted, trim.step(y, wanted) if time < trimmed_for else wanted))
        servo.advance(rows[-1][2])
    return *np.swapaxes(rows, 0, 1), trim


def rms(y, r, *_):
    return float(np.sqrt(np.mean((y - r)[SCORED] ** 2)))


def messages(y, r=None, u=None, name="elbow"):
    for t, stamp in enumerate(range(10**9, 10**12, round(1e9 * DT))[: len(y)]):
        if r is not None:
            yield "/reference", WALL + stamp - 10**5, floats(r[t])
        yield "/joint_states", WALL + stamp, joint_state(stamp, y[t], names=[name])
        if u is not None:
            yield "/commands", WALL + stamp + 10**6, floats(u[t])


def replay(folder, bag, *words, status=0, **sections):
    write(folder / "bag", bag)
    write_robot(folder / "robot.yaml", FILE | sections)
    paths = [str(folder / "bag"), f"--config={folder}/robot.yaml", f"--out={folder}/out"]
    assert main(["replay", *paths, *words]) == status
    if not status:
        summary = json.loads((folder / "out/summary.json").read_text())
        return summary, summary["axes"][0]


@pytest.mark.parametrize("topic", ["r", "u"])
def test_a_bag_without_trim_gives_what_trim_then_leaves(tmp_path, capsys, topic):
    y, r, _, _ = run("ramp")
    summary, axis = replay(tmp_path, messages(y, **{topic: r}))
    assert axis["recorded"] == axis["untrimmed"] == pytest.approx(rms(y, r), rel=1e-3)
    assert 0.5 < rms(*run("ramp", math.inf)) / axis["trimmed"] < 2
    assert axis["largest"] == pytest.approx(abs(y - r)[SCORED].max(), rel=1e-3)
    assert summary["verdict"].startswith("Trim would have left about")
    assert f"{axis['trimmed']:.2g} of {axis['untrimmed']:.3g} on elbow" in capsys.readouterr().out
    series = np.genfromtxt(tmp_path / "out/series.csv", delimiter=",", skip_header=1)
    assert rms(series[:, 4], 0) == pytest.approx(axis["trimmed"], rel=1e-4)


def test_a_bag_with_trim_gives_the_error_without_it(tmp_path):
    y, r, u, _ = run("moves", math.inf, seed=1)
    _, axis = replay(tmp_path, messages(y, r, u))
    assert axis["recorded"] == pytest.approx(rms(y, r), rel=1e-3)
    assert axis["untrimmed"] == pytest.approx(rms(*run("moves")), rel=0.1)


def test_a_smooth_bag_cannot_tell_until_a_learned_state_gives_the_response(tmp_path):
    y, r, _, _ = run("sine")
    for name in "ab":
        (tmp_path / name).mkdir()
    summary, axis = replay(tmp_path / "a", messages(y, r))
    assert axis["trimmed"] is None
    assert summary["verdict"].startswith("The bag cannot tell")
    assert "too smooth" in axis["cannot_tell"]
    assert axis["recorded"] == pytest.approx(rms(y, r), rel=1e-3)

    *truth, trim = run("sine", math.inf)
    Store(tmp_path / "b/own.npz").save(Policy.of(load_robot(tmp_path / "a/robot.yaml"), trim), {})
    _, axis = replay(tmp_path / "b", messages(y, r), controller={"learned_state": "own.npz"})
    assert 0.5 < rms(*truth) / axis["trimmed"] < 2


@pytest.mark.parametrize(
    ("scale", "end", "cause"),
    [(1, 25, "under 40 s"), (1, 1, "under 40 s"), (0, 50, "never changes"), (57.3, 50, "units")],
)
def test_what_gives_no_figure_is_named(tmp_path, scale, end, cause):
    y, r, _, _ = run("ramp")
    _, axis = replay(tmp_path, messages(scale * y, r), f"--end={end}")
    assert axis["trimmed"] is None
    assert cause in axis["cannot_tell"]


def test_a_limit_that_is_too_small_is_named_and_a_name_stays_text(tmp_path):
    y, r, _, _ = run("ramp")
    state = {"joints": ["elbow"], "names": ["<img src=x>"]}
    summary, axis = replay(tmp_path, messages(y, r), trim={"limit": 0.02}, state=state)
    assert axis["trimmed"] > 0.6 * axis["untrimmed"]
    assert "no clear gain" in summary["verdict"]
    assert "often at trim.limit" in summary["verdict"]
    assert "<img src=x>" not in (tmp_path / "out/report.html").read_text()


def test_a_trajectory_is_interpolated_and_angles_wrap(tmp_path):
    y, r, _, _ = run("ramp")
    none = np.empty(0)
    points = [
        make(
            "trajectory_msgs/JointTrajectoryPoint",
            *(np.array([5.0 * (leg % 2)]), none, none, none),
            make("builtin_interfaces/Duration", 10 * leg, 0),
        )
        for leg in range(6)
    ]
    path = make("trajectory_msgs/JointTrajectory", header(0), ["elbow"], points)
    first, *others = messages((y + np.pi) % math.tau - np.pi)
    _, axis = replay(
        tmp_path,
        [first, ("/reference", first[1] + 10**5, path), *others],
        state={"joints": ["elbow"], "wrap": ["elbow"]},
        setpoint={"type": "trajectory_msgs/msg/JointTrajectory"},
    )
    assert axis["recorded"] == pytest.approx(rms(y, r), rel=1e-2)
    assert 0.5 < rms(*run("ramp", math.inf)) / axis["trimmed"] < 2


@pytest.mark.parametrize(
    ("topics", "words", "message"),
    [
        ({}, [], "no messages on /reference"),
        ({"r": np.zeros((9, 2)), "u": np.zeros((9, 1))}, [], "it has 2 values for 1 axes"),
        ({"r": np.zeros((9, 1))}, ["--save-state=s.npz"], "trim learns on the robot itself"),
    ],
)
def test_a_refusal_is_one_line(tmp_path, capsys, topics, words, message):
    replay(tmp_path, messages(np.zeros((9, 1)), **topics), *words, status=1)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
