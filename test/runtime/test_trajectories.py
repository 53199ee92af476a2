"""Trajectories as trim's reference, and the goals that carry them."""

from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.interpolate import BPoly
from trimmed_robot import PlayedTrim, duration, figure, trajectory

from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.goal import Code, Goal
from scream_ros.runtime.reference_reader import ReferenceReader

HOME, CLOCK = figure(0), 50.0
LINE = [(1.0, HOME + 0.5)]


def passing(changes=None):
    played = PlayedTrim(changes, shadow=True)
    played.sample()
    played.plant.y = HOME
    return played


def send(played, message):
    event = ReferenceReader(played.robot).trajectory(message, played.time, CLOCK)
    played.post(events.Trajectory, *event[1:])


def play(played, steps):
    return np.array([played.sample() for _ in range(steps)])


@pytest.mark.parametrize("orders", [1, 2, 3], ids=["linear", "cubic", "quintic"])
def test_it_is_interpolated_by_name_from_where_the_robot_is(orders):
    times, rows = [0.3, 0.45, 1.0], np.random.default_rng(orders).normal(size=(3, orders, 2))
    played = passing()
    send(
        played,
        trajectory([(t, *row[:, ::-1]) for t, row in zip(times, rows)], ["elbow", "shoulder"]),
    )
    origin = np.vstack([HOME, np.zeros((orders - 1, 2))])
    curve = BPoly.from_derivatives([0, *times], [origin, *rows])
    wanted = curve(np.minimum(0.01 * np.arange(1, 201), 1))
    sent = play(played, 20)
    preview = played.runtime.trim.reference.preview
    np.testing.assert_allclose(preview, wanted[20 : 20 + len(preview)], atol=1e-9)
    np.testing.assert_allclose(np.vstack([sent, play(played, 180)]), wanted, atol=1e-9)


def test_a_new_one_starts_from_the_motion_of_the_last_and_omitted_joints_stay():
    played = passing()
    send(played, trajectory(LINE))
    first = play(played, 40)
    send(played, trajectory([(1.0, [0.0], [0.0])], ["shoulder"]))
    second = play(played, 100)
    assert second[0, 0] - first[-1, 0] == pytest.approx(0.005, abs=1e-3)
    np.testing.assert_allclose(second[-1, 1], first[-1, 1])
    assert second[-1, 0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("start", "first"), [(1.0, 0.0025), (-0.5, 0.01)])
def test_a_stamp_moves_its_times(start, first):
    played = passing()
    send(played, trajectory(LINE, stamp=CLOCK + start))
    np.testing.assert_allclose(played.sample() - HOME, first)


def test_an_angle_turns_the_short_way():
    played = passing({"state.wrap": "shoulder"})
    send(played, trajectory([(1.0, HOME + np.array([2 * np.pi + 0.1, 0]))]))
    np.testing.assert_allclose(np.diff(play(played, 100)[:, 0]), 0.001)


@pytest.mark.parametrize("period", [0.009, 0.01, 0.0115])
def test_it_keeps_the_robots_time_without_the_jitter(period):
    played, jitter = passing(), np.random.default_rng(0).uniform(-0.003, 0.003, 400)
    send(played, trajectory([(10.0, HOME + 10)]))
    stamps = period * np.arange(1, 401) + jitter
    sent = np.array([played.step(*HOME, np.nan, np.nan, stamp)[0] for stamp in stamps]) - HOME[0]
    assert abs(sent[-1] - 400 * period) < 0.04 and np.diff(sent[100:]).std() < 2e-4


def test_without_states_it_pauses_and_after_long_is_given_up():
    played = passing()
    send(played, trajectory([(4.0, HOME + 2)]))
    last = play(played, 100)[-1]
    played.wait(1)
    np.testing.assert_allclose(played.sample(), last + 0.005)
    played.wait(3)
    np.testing.assert_allclose(play(played, 50), [last + 0.005] * 50)
    assert "held up" in played.runtime.reason


def test_a_stream_of_single_points_passes_through_without_states():
    played = passing()
    for step in range(100):
        played.time += 0.01
        send(played, trajectory([(0.01, figure(0.01 * step))]))
    np.testing.assert_allclose(played.sent[-50:], [figure(0.01 * step) for step in range(50, 100)])


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (trajectory(LINE, ["shoulder", "wrist"]), "'wrist' is not one of shoulder, elbow"),
        (trajectory(LINE, ["elbow", "elbow"]), "twice"),
        (trajectory(LINE * 2), "does not rise"),
        (trajectory(LINE, stamp=CLOCK - 2), "ends in the past"),
        (trajectory([(1, [0])]), "positions are not one for each"),
        (trajectory([(1, [], [0, 0])]), "positions are not one for each"),
        (trajectory([(1, [0, 0], [0, np.nan])]), "velocities are not all finite"),
    ],
)
def test_a_bad_one_is_refused(message, words):
    with pytest.raises(ScreamError, match=words):
        send(passing(), message)


def begin(played, path=0, end=0, grace=0):
    request = Message(
        trajectory=trajectory(LINE),
        path_tolerance=[Message(name="elbow", position=path)],
        goal_tolerance=[Message(name="elbow", position=end)],
        goal_time_tolerance=duration(grace),
    )
    goal = Goal(played.runtime, request, played.time, CLOCK)
    played.runtime.handle(goal.trajectory)
    return goal


@pytest.mark.parametrize(
    ("tolerances", "code", "steps"),
    [  # The robot is 0.02 behind at rest, and 0.048 on the way.
        ({}, Code.SUCCESSFUL, (100, 101)),
        ({"path": -1, "end": 0.025, "grace": 1}, Code.SUCCESSFUL, (105, 115)),
        ({"path": 0.04}, Code.PATH_TOLERANCE_VIOLATED, (5, 15)),
        ({"path": 0.06, "end": 0.01, "grace": 0.5}, Code.GOAL_TOLERANCE_VIOLATED, (150, 152)),
    ],
)
def test_a_goal_ends_by_its_tolerances(tolerances, code, steps):
    played = passing()
    goal = begin(played, **tolerances)
    while not (outcome := goal.judge(played.time)):
        played.sample()
    assert outcome.code is code and steps[0] <= len(played.sent) <= steps[1]
    assert ("elbow is off by" in outcome.text) is (code is not Code.SUCCESSFUL)


@pytest.mark.parametrize(
    "event",
    [
        (events.Trajectory,),
        (events.Reference, 0, [1, 1]),
        (events.OtherCommand, [0.0, 0.0]),
        (events.Enable, False),
        (events.Deactivate,),
    ],
    ids=lambda event: event[0].__name__,
)
def test_a_goal_is_interrupted_and_does_not_resume(event):
    played = passing()
    goal = begin(played)
    play(played, 20)
    assert goal.judge(played.time) is None
    played.post(*event)
    assert goal.judge(played.time).code is Code.INVALID_GOAL
    played.post(events.Enable, True)
    played.post(events.Activate, True)
    for _ in range(200):
        played.sample()
    assert played.sent[-1] == played.sent[-2] and played.sent[-1][0] < HOME[0] + 0.11
