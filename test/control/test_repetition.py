"""Scream.Control under disturbances that repeat."""

import numpy as np
import pytest
from controllers import plain

from scream_ros import ScreamControl
from scream_ros.bench import plants
from scream_ros.compensation.features import Taps
from scream_ros.compensation.feedforward import Feedforward
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.models.lqr import lqr
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Cycle, Kick, Noise, Tones

PROBLEM = plants.cartpole(dt=0.02)
SYSTEM, Q, R = PROBLEM.plant.system, PROBLEM.Q, PROBLEM.R
BLOWS = Cycle(2, 2.317, "blow")


def shaken(seconds, *forces):
    scenario = Scenario([*forces, Force(Noise(0.05), "cart")])
    return scenario.sample(PROBLEM.plant, 50 * seconds) @ PROBLEM.plant.E.T


def costs(controller, w):
    loop = ClosedLoop(controller)
    return np.array([loop.advance(each)[1] for each in w])


def taken(ours, w, part):
    """Return the share of the removable cost that was removed."""
    feedback, limit = costs(plain(SYSTEM, Q, R), w), clairvoyant(SYSTEM, Q, R, w)[2]
    return (feedback - ours)[part].sum() / (feedback - limit)[part].sum()


@pytest.mark.parametrize("softness", [1, 30])
def test_a_true_forecast_gives_the_clairvoyants_commands_on_any_gain(softness):
    controller = plain(SYSTEM, Q, R, K=lqr(SYSTEM, Q, softness * R)[0])
    taps = Taps(controller.feedback, DEFAULT)
    w = shaken(12, Force(Tones(0.3, [0.7]), "bob", start=3))
    feedforward, v = Feedforward(controller.feedback, taps), []
    for first in range(0, 400, taps.stretch):
        feedforward.plan(w[first : first + taps.ahead] @ taps.L.T)
        v += list(feedforward.v)
    x, u, _ = clairvoyant(SYSTEM, Q, R, w)
    expected = (u + x @ controller.K.T)[1:401]
    assert np.linalg.norm(v[:400] - expected) < 0.07 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    "forces",
    [
        [Force(Tones(0.2, [hertz]), "bob") for hertz in (0.43, 0.97, 1.71)],
        [Force(Cycle(2, 8.433, "blow"), "bob")],
        [Force(Cycle(3, 3.071, "sawtooth"), "cart"), Force(BLOWS, "bob")],
    ],
    ids=["three tones", "rare blows", "two machines"],
)
def test_it_takes_nearly_all_of_the_removable_cost_and_does_no_harm_before(forces):
    w = shaken(70, *forces)
    ours = costs(ScreamControl(SYSTEM, Q, R, u_max=40), w)
    assert taken(ours, w, slice(2500, 3400)) > 0.95
    assert taken(ours, w, slice(1000)) > -0.05


def test_a_pattern_that_stops_is_dropped_after_one_false_alarm():
    w = shaken(45, Force(BLOWS, "bob", stop=30))
    ours, feedback = costs(ScreamControl(SYSTEM, Q, R), w), costs(plain(SYSTEM, Q, R), w)
    blow = feedback[:1500].sum() / 13
    assert ours[1500:].sum() < 1.2 * blow and ours[1800:].sum() < 0.01 * blow


def test_a_kick_is_not_expected_again():
    w = shaken(40, Force(Cycle(0.3, 3.071, "sawtooth"), "bob"), Force(Kick(1), "bob", start=30))
    ours = costs(ScreamControl(SYSTEM, Q, R), w)
    assert ours[1640:].sum() < 0.02 * ours[1500:1640].sum()


@pytest.fixture(scope="module")
def trained():
    controller, w = ScreamControl(SYSTEM, Q, R), shaken(40, Force(BLOWS, "bob"))
    loop = ClosedLoop(controller)
    for each in w[:1501]:
        loop.advance(each)
    assert controller.status().weights[-1] > 0.9
    return controller.snapshot(), loop.x, w[1501:], [loop.advance(each)[0] for each in w[1501:]]


def test_a_snapshot_continues_bit_for_bit_while_it_anticipates(trained):
    snapshot, x, w, commands = trained
    loop = ClosedLoop(ScreamControl(SYSTEM, Q, R), x)
    loop.controller.restore(snapshot)
    assert np.array_equal([loop.advance(each)[0] for each in w], commands)


def test_frozen_it_goes_on_anticipating_through_lost_samples(trained):
    snapshot, x, w, _ = trained
    controller = ScreamControl(SYSTEM, Q, R)
    controller.restore(snapshot)
    controller.frozen, before, ours = True, controller.learned(), []
    for t, each in enumerate(w):
        if t % 40 == 39:
            controller.gap(1)
        else:
            u = controller.step(x)
        ours.append(controller.cost(x, u))
        x = SYSTEM.step(x, u) + each
    assert taken(np.array(ours), w, slice(100, 450)) > 0.9
    assert np.array_equal(controller.learned()["repeat_errors"], before["repeat_errors"])
