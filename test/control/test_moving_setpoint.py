"""Scream.Control under a setpoint that moves."""

import numpy as np
import pytest
from controllers import plain
from live_robot import cart_pole
from played import Played

from scream_ros import ScreamControl, ScreamError
from scream_ros.bench import plants
from scream_ros.bench.setpoints import shuttling, wandering
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.models.lqr import lqr

PROBLEM = plants.cartpole(dt=0.02)
SYSTEM, Q, R = PROBLEM.plant.system, PROBLEM.Q, PROBLEM.R


def path(kind, steps):
    return np.outer(kind(0.02 * np.arange(steps), np.random.default_rng(0)), [1, 0, 0, 0])


def errors(controller, setpoints, preview=0):
    loop, rows = ClosedLoop(controller), []
    for t, setpoint in enumerate(setpoints):
        rows.append(loop.x - setpoint)
        loop.advance(np.zeros(4), setpoint, setpoints[t + 1 : t + 1 + preview])
    return np.array(rows)


@pytest.mark.parametrize(
    ("kind", "preview", "delay"),
    [(wandering, 0, 0), (wandering, 3, 2), (wandering, 30, 1.5), (shuttling, 0, 0)],
)
def test_a_smooth_or_repeating_path_is_followed(kind, preview, delay):
    setpoints = path(kind, 2500)
    ours = errors(ScreamControl(SYSTEM, Q, R, delay=delay), setpoints, preview)
    theirs = errors(plain(SYSTEM, Q, R, delay=delay), setpoints)
    assert np.linalg.norm(ours[1500:-50, 0]) < 0.15 * np.linalg.norm(theirs[1500:-50, 0])


@pytest.mark.parametrize("softness", [1, 30])
def test_with_a_preview_it_moves_as_the_clairvoyant_does_even_through_a_jump(softness):
    setpoints = path(wandering, 600) + np.outer(np.arange(600) > 300, [0.5, 0, 0, 0])
    ours = errors(ScreamControl(SYSTEM, Q, R, K=lqr(SYSTEM, Q, softness * R)[0]), setpoints, 100)
    best = clairvoyant(SYSTEM, Q, R, -np.diff(setpoints, axis=0))[0]
    assert np.linalg.norm((ours[:-1] - best)[200:500]) < 0.05 * np.linalg.norm(best[200:500])


def test_jumps_are_left_to_the_feedback_even_when_they_repeat_or_come_in_pairs():
    levels = np.tile(np.repeat([0.0, 0.3, 1.0], [60, 1, 60]), 10)
    setpoints = np.outer(levels, [1, 0, 0, 0])
    ours, theirs = (
        errors(ScreamControl(SYSTEM, Q, R), setpoints),
        errors(plain(SYSTEM, Q, R), setpoints),
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_a_jump_during_a_move_adds_only_the_feedbacks_own_answer():
    smooth, jump = path(wandering, 1000), np.outer(np.arange(1000) > 700, [0.5, 0, 0, 0])
    without, both = (errors(ScreamControl(SYSTEM, Q, R), each) for each in (smooth, smooth + jump))
    alone = errors(plain(SYSTEM, Q, R), jump)
    assert np.linalg.norm(both - without - alone) < 0.2 * np.linalg.norm(alone)


def test_no_authority_is_plain_feedback_with_a_preview_too():
    controller, setpoints = ScreamControl(SYSTEM, Q, R), path(wandering, 200)
    controller.authority = 0
    assert np.array_equal(
        errors(controller, setpoints, 100), errors(plain(SYSTEM, Q, R), setpoints)
    )


@pytest.mark.parametrize("preview", [np.zeros((5, 3)), [[0, 0, 0, np.nan]], "soon", [[1e60] * 4]])
def test_a_bad_preview_is_refused(preview):
    with pytest.raises(ScreamError, match=r"^preview"):
        ScreamControl(SYSTEM, Q, R).step(np.zeros(4), np.zeros(4), preview)


def test_the_node_follows_a_setpoint_that_arrives_at_a_fifth_of_its_rate():
    goal, missed = 0.3 * np.sin(0.012 * np.arange(2000)), {}
    for algorithm in ("scream", "lqr"):
        robot = cart_pole({"setpoint.topic": "goal", "controller.algorithm": algorithm})
        played, x, rows = Played(robot), np.zeros(4), []
        for t, wanted in enumerate(goal):
            x = robot.system.step(x, played.step(*x, goal[t - t % 5], 0, 0, 0, periods=int(t > 0)))
            rows.append(x[0] - wanted)
        missed[algorithm] = np.linalg.norm(rows[1000:])
    assert missed["scream"] < 0.2 * missed["lqr"]
