"""The multiple-model learner, against the clairvoyant and against noise."""

import numpy as np
import pytest
from controllers import plain

from scream_ros.bench import plants
from scream_ros.compensation.features import History, Taps
from scream_ros.compensation.resonators import Resonators
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.models.lqr import lqr

PROBLEM = plants.quadrotor()
SYSTEM, Q, R = PROBLEM.plant.system, PROBLEM.Q, PROBLEM.R


def proposed_and_best(force, softness=1):
    K, w = lqr(SYSTEM, Q, softness * R)[0], np.outer(force, PROBLEM.plant.E[:, 0])
    feedback = plain(SYSTEM, Q, R, K=K).feedback
    taps = Taps(feedback, DEFAULT)
    history, resonators, v = History(taps), Resonators(feedback, taps), [np.zeros(2)]
    for each in w[:-1]:
        history.push(each)
        if history.filled == taps.steps:
            resonators.update(history.log[:, : taps.size + taps.channels])
        v.append(resonators.decision.reshape(2, -1) @ history.phi)
    x, u, _ = clairvoyant(SYSTEM, Q, R, w)
    return np.array(v), u + x @ K.T


@pytest.mark.parametrize("softness", [1, 30])
@pytest.mark.parametrize("hertz", [0.37, 1.13, 2.9])
def test_a_second_after_a_hop_it_plays_the_clairvoyants_v(hertz, softness):
    phase = np.cumsum(2 * np.pi * SYSTEM.dt * np.repeat([0.7, hertz], [200, 400]))
    noise = 0.003 * np.random.default_rng(0).standard_normal(600)
    v, best = proposed_and_best(np.sin(phase) + noise, softness)
    assert np.sum((v - best)[250:450] ** 2) < 0.03 * np.sum(best[250:450] ** 2)


def test_it_finds_little_to_play_in_white_noise():
    v, best = proposed_and_best(np.random.default_rng(0).standard_normal(1500))
    assert np.sum(v**2) < 0.3 * np.sum(best**2)
