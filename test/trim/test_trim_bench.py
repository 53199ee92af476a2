"""The trim benchmark, run short, and its peers against their closed forms."""

import json

import numpy as np
import pytest
from linear_axes import Axes, rms, servo

from scream_ros.bench import trim_peers as peers
from scream_ros.bench.replayed_trim import record
from scream_ros.bench.trim_surprises import survive
from scream_ros.cli.main import main

DT = 0.01


def errors_under(law, r):
    axes, errors = Axes(servo(25, 0.8, 0.03, DT)), []
    for each in r:
        errors.append(axes.y - each)
        axes.advance(law(axes.y, each))
    return np.array(errors)


def test_the_search_finds_the_lead_that_cancels_a_ramps_lag():
    ramp = 0.1 * DT * np.arange(300)[:, None]
    lag = 0.03 + 2 * 0.8 / 25 + DT / 2

    def score(settings):
        return rms(errors_under(peers.lead_and_integrator(DT, 1, settings), ramp)[-50:]) ** 2

    assert score(np.array([[lag], [0], [0.01]])) ** 0.5 < 0.002 * 0.1 * lag
    least = peers.tuned(score, np.array([[0.8 * lag], [0], [0.01]]), peers.LEAD_ROUNDS)
    assert least**0.5 < 0.01 * 0.1 * lag


def test_iterative_learning_converges_on_its_cycle():
    r = 0.1 - 0.1 * np.cos(np.pi * DT * np.arange(1200))[:, None]
    law = peers.iterative_learning(DT, 1, np.array([[0.1], [1], [0.02]]), period=2.0)
    errors = errors_under(law, r)
    assert rms(errors[-200:]) < 0.01 * rms(errors[:200])


def test_trim_beats_the_tuned_peer_and_loses_no_surprised_servo(tmp_path):
    for module in ("matplotlib", "tqdm", "pybullet"):
        pytest.importorskip(module)
    assert main(["bench", "trim", "--out", str(tmp_path), "--quick", "--jobs=1"]) == 0
    rows = json.loads((tmp_path / "results.json").read_text())
    found = {(row["scenario"], row["algorithm"]): row["mean"] for row in rows}
    assert found["base, speeds", "ScreamTrim"] < found["base, speeds", "Lead and integrator"] < 1
    assert found["any surprise", "median RMS"] < 1.01
    assert (tmp_path / "trim.png").exists()


def test_a_sagging_servo_that_steps_into_a_wall_is_let_go_within_a_second():
    (outcome,) = survive(range(3687, 3688))
    assert outcome.surprise == "a wall" and outcome.pushing < 0.1


def test_a_healthy_arm_that_sags_keeps_its_trim_under_steps():
    pytest.importorskip("pybullet")
    log, _ = record(("arm", "steps", 0), trimmed_for=np.inf, signal=0)
    assert (rms((log.y - log.r)[3500:]) < 0.01).all()  # two joints sag by 0.02 and 0.03
