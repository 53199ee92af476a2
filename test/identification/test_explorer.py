"""Exploration on a plant: its limits, its verdict and the hand-over."""

import sys
import time

import numpy as np
import pytest
from identification_logs import DT, SYSTEM, K, Q, R, error, record

from scream_ros.errors import ScreamError
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.handover import Handover


def explorer(amplitude=4.0, **options):
    return Explorer(DT, Q, R, amplitude, K, **{"duration": 12, "background": False, **options})


def drive(explorer, steps=1500, **options):
    return record(lambda t, y, u, random: explorer.act(y[t]), steps=steps + 1, **options)


def test_it_probes_for_the_set_time_then_holds_the_gain_and_accepts():
    exploring = explorer()
    assert (exploring.phase, exploring.message) == ("exploring", "exploring: 0% of 12 s")
    y, u = drive(exploring)
    probe = (u + y @ K.T).ravel()
    assert np.abs(probe[200:1200]) == pytest.approx(4)
    assert abs(probe[200:1200].mean()) < 1
    assert probe[1200:] == pytest.approx(0, abs=1e-9)
    assert (exploring.phase, exploring.progress) == ("accepted", 1)
    assert error(exploring.model.system) < 0.05
    assert exploring.model.K is None


def test_the_background_fit_lets_the_loop_run_and_gives_the_same_model():
    here, there = explorer(), explorer(background=True)
    drive(here)
    drive(there)
    steps = 0
    while there.phase == "estimating" and steps < 30_000:
        assert there.act(np.ones(4)) == pytest.approx(-K.sum())
        steps += 1
        time.sleep(0.01)
    assert pytest.approx(here.model.system.A, abs=1e-9) == there.model.system.A


def test_a_child_that_dies_is_a_rejection(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/nonexistent/python")
    exploring = explorer(background=True)
    drive(exploring)
    exploring.close()
    exploring.act(np.zeros(4))
    exploring.learn()
    assert exploring.phase == "rejected"
    assert "did not finish" in exploring.message


def test_a_rejected_model_is_withheld_and_the_gain_stays():
    exploring = explorer(0.01)
    drive(exploring, kind="gust")
    assert (exploring.phase, exploring.model) == ("rejected", None)
    assert "amplitude" in exploring.message
    assert exploring.act(np.ones(4)) == pytest.approx(-K.sum())


def test_limits_hold_and_feedback_comes_first():
    y, u = drive(explorer(u_max=9, du_max=300), 1100, kind="gust", noise=0)
    assert np.abs(u).max() <= 9
    assert np.abs(np.diff(u, axis=0)).max() <= 3 + 1e-9
    assert np.abs(y[:, 1]).max() < 0.3
    leaning = np.array([0, 0.1, 0, 0])
    saturated = explorer(u_max=9)
    assert {saturated.act(leaning)[0] for _ in range(300)} == {9.0}


def test_the_probe_backs_off_before_the_envelope():
    def furthest(**options):
        exploring, x, angles = explorer(20, **options), np.zeros(4), []
        for _ in range(1100):
            x = SYSTEM.A @ x + SYSTEM.B @ exploring.act(x)
            angles.append(abs(x[1]))
        return max(angles)

    assert furthest(x_max=[np.inf, 0.06, np.inf, np.inf]) < 0.06 < furthest()


def test_gaps_cut_the_log_and_short_losses_do_not():
    exploring = explorer()
    for gap in ({"missed": 2}, {}, {"missed": 50}, {}):
        for _ in range(5):
            exploring.act(np.zeros(4))
        exploring.learn(applied=[1.5])
        exploring.gap(**gap)
    (x, u), *rest = exploring.segments()
    assert np.isnan(x[:, 0]).tolist() == [False] * 5 + [True] * 2 + [False] * 5
    assert u[4:7].tolist() == [[1.5]] * 3
    assert [len(x) for x, _ in rest] == [5, 5]


def test_the_horizon_sets_the_duration_by_the_two_thirds_rule():
    assert explorer(duration=None, horizon=10_000).steps == 10_000
    assert explorer(duration=None).steps == 3000


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ({"amplitude": 21, "u_max": 40}, "amplitude: 21 leaves too little for feedback"),
        ({"amplitude": 0}, "amplitude:"),
        ({"amplitude": np.nan}, "amplitude:"),
        ({"duration": 1}, "duration: 1 s is too short"),
        ({"duration": np.nan}, "duration:"),
        ({"duration": 1e9}, "identification takes up to"),
        ({"hold": -1}, "hold:"),
        ({"x_min": 0.1}, "envelope:"),
    ],
)
def test_bad_settings_are_refused(options, start):
    with pytest.raises(ScreamError, match=f"^{start}"):
        explorer(**options)


def test_the_hand_over_starts_at_the_last_command_and_ends_at_the_new_one():
    handover = Handover([3.0], DT)
    commands = np.array([handover.blend(np.array([-1.0])) for _ in range(101)]).ravel()
    assert (commands[0], commands[-1], handover.done) == (3, -1, True)
    assert np.abs(np.diff(commands)).max() < 0.07
