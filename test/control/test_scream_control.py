"""Scream.Control with a right model: what it removes, and its edge cases."""

from dataclasses import replace

import numpy as np
import pytest
from controllers import plain

from scream_ros import LinearSystem, QuadraticCost, ScreamControl
from scream_ros.bench import plants
from scream_ros.bench.generality import tones
from scream_ros.bench.trial import Trial, total
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.models.lqr import lqr
from scream_ros.simulation.file import load_scenario

PROBLEM = plants.cartpole()
SYSTEM, Q, R = PROBLEM.plant.system, PROBLEM.Q, PROBLEM.R
TONE = np.outer(0.3 * np.sin(2 * np.pi * 0.009 * np.arange(3000)), PROBLEM.plant.E[:, 1])


def costs(controller, disturbances):
    loop = ClosedLoop(controller)
    return np.array([loop.advance(w)[1] for w in disturbances])


@pytest.fixture(scope="module")
def under_lqr():
    return costs(plain(SYSTEM, Q, R), TONE).sum()


@pytest.mark.parametrize(
    ("scenario", "target"),
    [("tone-cart", 0.35), ("tone-bob", 0.11), ("sweep", 0.09), ("steps", 0.43), ("white", 1.01)],
)
def test_the_cart_pole_targets(scenario, target):
    trials = [Trial(PROBLEM, load_scenario(scenario), 12_000, seed) for seed in range(3)]
    assert np.mean([total(trial) / total(trial.under("lqr")) for trial in trials]) <= target


@pytest.mark.parametrize(
    "trial",
    [tones(plants.vessel(), "bow", 50, 0.25), tones(plants.quadrotor(), "wind", 1, 1)],
    ids=["vessel", "quadrotor"],
)
def test_the_same_defaults_take_nine_tenths_of_the_removable_cost_elsewhere(trial):
    under_feedback, limit = total(trial.under("lqr")), total(trial.under("clairvoyant"))
    assert under_feedback - total(trial) >= 0.9 * (under_feedback - limit)


@pytest.mark.parametrize("name", plants.SLICOT)
def test_published_plants_are_not_made_worse(name, shared_data):
    problem = plants.slicot(name, shared_data / "plants")
    trial = replace(tones(problem, "input0", 1, 0.01 / problem.plant.system.dt), steps=1500)
    assert total(trial) <= 1.01 * total(trial.under("lqr"))


def test_exact_zeros_before_a_tone_cost_nothing():
    fresh = costs(ScreamControl(SYSTEM, Q, R), TONE).sum()
    assert costs(ScreamControl(SYSTEM, Q, R), [*0 * TONE, *TONE]).sum() < 1.25 * fresh


def test_an_hour_of_exact_zeros_leaves_it_able_to_learn(under_lqr):
    controller, rest = ScreamControl(SYSTEM, Q, R), np.zeros(4)
    costs(controller, TONE)
    assert all(abs(controller.step(rest)[0]) < 1e3 for _ in range(360_000))
    assert costs(controller, TONE).sum() < 0.15 * under_lqr


def test_the_result_does_not_depend_on_units():
    states, newton, euro = np.array([1e3, 57.3, 1e-2, 9.55]), 1e-3, 1e5
    system = LinearSystem(
        states[:, None] * SYSTEM.A / states, states * SYSTEM.B.T[0] / newton, 0.01
    )
    other = ScreamControl(system, euro * np.diag(Q) / states**2, euro * R / newton**2)
    w = TONE[:1000] + np.outer(np.random.default_rng(0).normal(0, 0.1, 1000), SYSTEM.B)
    expected = costs(ScreamControl(SYSTEM, Q, R), w)
    np.testing.assert_allclose(costs(other, w * states) / euro, expected, rtol=1e-3, atol=1e-9)


@pytest.mark.parametrize("effort", [0.1, 100])
def test_it_builds_on_a_users_gain(effort):
    K = lqr(SYSTEM, Q, effort * R)[0]
    under_feedback = costs(plain(SYSTEM, Q, R, K=K), TONE).sum()
    assert costs(ScreamControl(SYSTEM, Q, R, K=K), TONE).sum() < 0.25 * under_feedback


def test_it_follows_the_cost_that_it_is_given():
    """Told that only effort matters, it must end up using less than with the design cost."""
    effort, spent = QuadraticCost(np.zeros(4), [1]), []
    for cost in (None, effort):
        controller, x, commands = ScreamControl(SYSTEM, Q, R), np.zeros(4), []
        for w in np.outer(np.sin(0.2 * np.arange(4000)), SYSTEM.B):
            commands.append(controller.act(x))
            controller.learn(cost=cost)
            x = SYSTEM.A @ x + SYSTEM.B @ commands[-1] + w
        spent.append(np.square(commands[-1000:]).mean())
    assert spent[1] < 0.7 * spent[0]


def test_frozen_it_keeps_cancelling_and_stops_learning(under_lqr):
    controller = ScreamControl(SYSTEM, Q, R)
    costs(controller, TONE)
    controller.frozen = True
    controller.gap()
    policy = controller.learned()["policies"]
    assert costs(controller, TONE).sum() < 0.15 * under_lqr
    np.testing.assert_array_equal(controller.learned()["policies"], policy)
    assert controller.status().reason == "frozen"


def test_it_coasts_over_lost_samples(under_lqr):
    controller, x, u, cost = ScreamControl(SYSTEM, Q, R), np.zeros(4), np.zeros(1), 0.0
    for w, lost in zip(TONE, np.random.default_rng(0).random(len(TONE)) < 0.03, strict=True):
        if lost:
            controller.gap(missed=1)
        else:
            u = controller.step(x)
        cost += controller.cost(x, u)
        x = SYSTEM.A @ x + SYSTEM.B @ u + w
    assert cost < 0.15 * under_lqr


def test_after_a_gap_the_learned_term_starts_from_zero():
    controller = ScreamControl(SYSTEM, Q, R)
    costs(controller, TONE[:1030])
    before = abs(controller.status().learned.item())
    controller.gap()
    loop, learned = ClosedLoop(controller), []
    for w in TONE[:5]:
        loop.advance(w)
        learned.append(abs(controller.status().learned.item()))
    assert learned[0] == 0 and max(learned) < 0.2 * before


def test_what_was_learned_survives_a_machine_with_other_eigenvectors(monkeypatch):
    first = ClosedLoop(ScreamControl(SYSTEM, Q, R))
    for w in TONE[:500]:
        first.advance(w)
    eigh = np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda a: (eigh(a)[0], eigh(a)[1] * [1, -1, -1, 1]))
    second = ScreamControl(SYSTEM, Q, R)
    assert not np.allclose(second.learned()["basis"], first.controller.learned()["basis"])
    second.restore(first.controller.snapshot())
    for w in TONE[500:600]:
        assert second.step(first.x) == first.advance(w)[0]
