"""The taps, the rollout, the truncated loss and the forecast, against literal versions."""

import numpy as np
import pytest
from controllers import plain

from scream_ros import LinearSystem
from scream_ros.bench.plants import cartpole
from scream_ros.compensation.features import History, Taps
from scream_ros.compensation.forecast import Forecasters
from scream_ros.compensation.truncated import TruncatedLoss
from scream_ros.compensation.tuning import DEFAULT, Forecast
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.models.rollout import Rollout, score, slopes

STEPS, TAPS, EPOCHS = 4, 5, 6


class Smooth:
    """A convex cost that is not quadratic."""

    def __call__(self, x, u):
        return float(np.logaddexp(x, -2 * x).sum() + (u**4).sum())

    def gradient(self, x, u):
        return 3 / (1 + np.exp(-3 * x)) - 2, 4 * u**3


def test_taps_measure_the_disturbance_by_its_cost_even_where_that_is_singular():
    system = LinearSystem(np.diag([0.9, 0.5]), [1, 1], 0.01)
    feedback = plain(system, [1, 0], [1], K=[0.5, 0]).feedback
    taps = Taps(feedback, DEFAULT)
    assert taps.channels == 1
    np.testing.assert_allclose(taps.L.T @ taps.L, feedback.P, atol=1e-12)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_the_recursive_loss_is_the_literal_one_and_has_its_gradient(seed, delay):
    random = np.random.default_rng(seed)
    system = LinearSystem(0.5 * random.normal(size=(3, 3)), random.normal(size=(3, 2)), 0.01)
    phi = random.normal(size=(EPOCHS, STEPS, TAPS))
    w, M = 0.3 * random.normal(size=(EPOCHS, STEPS, 3)), 0.1 * random.normal(size=2 * TAPS)
    feedback, cost = plain(system, np.ones(3), np.ones(2), delay=delay).feedback, Smooth()

    def literal(M):
        x, sent, costs = np.zeros(3), [np.zeros(2)] * delay, []
        for phi_t, w_t in zip(phi.reshape(-1, TAPS), w.reshape(-1, 3), strict=True):
            ahead = x
            for queued in sent:
                ahead = system.A @ ahead + system.B @ queued
            sent.append(M.reshape(2, TAPS) @ phi_t - feedback.K @ ahead)
            costs.append(cost(x, sent[-1]))
            x = system.A @ x + system.B @ sent.pop(0) + w_t
        return sum(costs[-STEPS:])

    rollout = Rollout(feedback, STEPS)
    loss, free = TruncatedLoss(rollout, 2, TAPS), np.zeros(rollout.size)
    for phi_k, w_k in zip(phi[:-1], w[:-1], strict=True):
        free = (free @ rollout.from_start + w_k.ravel() @ rollout.from_w)[rollout.end :]
        loss.advance(phi_k)
    v = (phi[-1] @ M.reshape(2, TAPS).T).reshape(1, -1)
    path = rollout.path(free + loss.starts(M[None]), v) + w[-1].ravel() @ rollout.from_w
    outputs = rollout.outputs(path)
    assert score(outputs, [cost] * STEPS, 3)[0] == pytest.approx(literal(M))
    gradient = loss.gradients(slopes(outputs, [cost] * STEPS, 3).reshape(1, -1), phi[-1])[0]
    numeric = [(literal(M + e) - literal(M - e)) / 2e-6 for e in 1e-6 * np.eye(M.size)]
    np.testing.assert_allclose(gradient, numeric, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("K", [None, [-9.3, -53.2, -8.9, -11.4]], ids=["LQR", "softer"])
def test_under_a_steady_tone_a_forecaster_plays_what_the_clairvoyant_plays(K):
    problem = cartpole()
    system = problem.plant.system
    controller = plain(system, problem.Q, problem.R, K=K)
    taps = Taps(controller.feedback, DEFAULT)
    forecasters = Forecasters(controller.feedback, taps, [Forecast(1, 1e-8, 4)])
    w = np.outer(np.sin(0.07 * np.arange(2000)), problem.plant.E[:, 1])
    x, u, _ = clairvoyant(system, problem.Q, problem.R, w)
    history, played = History(taps), []
    for w_t in w[:1000]:
        played.append(forecasters.decisions[0] @ history.phi)
        history.push(w_t)
        if history.filled == taps.steps:
            history.filled, log = 0, history.log[:, : taps.size + taps.channels]
            phi, c = np.hsplit(log, [taps.size])
            forecasters.update(phi, c, log.T @ phi)
            forecasters.solve_next()
    best = (u + x @ controller.K.T)[800:1000, 0]
    np.testing.assert_allclose(played[800:], best, atol=0.005 * np.abs(best).max())
