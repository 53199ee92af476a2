"""The model, the costs, LQR and the delayed feedback loop, against closed forms."""

import numpy as np
import pytest
from controllers import plain
from scipy.linalg import solve_discrete_lyapunov

from scream_ros import LinearSystem, QuadraticCost, ScreamControl, ScreamError
from scream_ros.bench.plants import cartpole
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.models.lqr import lqr, power_sum


def random_system(seed, n=3, m=2):
    random = np.random.default_rng(seed)
    return LinearSystem(0.6 * random.normal(size=(n, n)), random.normal(size=(n, m)), 0.01), random


def test_scalar_lqr_is_the_golden_ratio():
    K, P = lqr(LinearSystem([[1]], [[1]], 1), [1], [1])
    assert P.item() == pytest.approx((1 + 5**0.5) / 2)
    assert K.item() == pytest.approx((5**0.5 - 1) / 2)


def test_a_double_integrator_is_discretised_exactly():
    system = LinearSystem.from_continuous([[0, 1], [0, 0]], [0, 1], 0.1)
    np.testing.assert_allclose(system.A, [[1, 0.1], [0, 1]])
    np.testing.assert_allclose(system.B, [[0.005], [0.1]])


@pytest.mark.parametrize("seed", range(5))
def test_power_sum_solves_the_lyapunov_equation(seed):
    system, _ = random_system(seed)
    closed = system.A - system.B @ lqr(system, np.ones(3), np.ones(2))[0]
    expected = solve_discrete_lyapunov(closed.T, np.eye(3))
    np.testing.assert_allclose(power_sum(closed.T, np.eye(3), closed), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [[1, 0, 0], [0, 1, 0]]}, "A: expected a 2 x 2 matrix"),
        ({"A": [[1, 0], [0]]}, "A: expected numbers"),
        ({"A": [[1, np.nan], [0, 1]]}, "A: every entry must be finite"),
        ({"B": [1, 2, 3]}, "B: expected a 2 x any matrix"),
        ({"dt": float("nan")}, "dt: "),
        ({"A": [[2, 0], [0, 0.5]]}, "model: cannot be stabilised"),
        ({"Q": [1, -1]}, "Q: must be positive semidefinite"),
        ({"Q": [[1, 1], [0, 1]]}, "Q: must be symmetric"),
        ({"Q": [0, 0]}, "Q: at least one"),
        ({"Q": [0, 1]}, "Q: a drifting state"),
        ({"Q": [1, 1, 1]}, "Q: expected 2 weights"),
        ({"R": [0]}, "R: must be positive definite"),
        ({"K": [-1, -1]}, "K: does not stabilise"),
        ({"u_max": 0}, "u_max: "),
        ({"du_max": -1}, "du_max: "),
        ({"delay": -1}, "delay: "),
        ({"delay": 1e6}, "delay: expected 0 to 100"),
        ({"A": np.eye(201), "B": np.ones(201)}, "model: 201 states"),
    ],
)
def test_bad_settings_are_refused_by_name(change, message):
    settings = {"A": [[1, 0.1], [0, 1]], "B": [0, 1], "dt": 0.1, "Q": [1, 1], "R": 1, **change}
    with pytest.raises(ScreamError, match=f"^{message}"):
        system = LinearSystem(*(settings.pop(key) for key in ("A", "B", "dt")))
        ScreamControl(system, **settings)


def test_the_cost_gradient_matches_finite_differences():
    cost, x, u = QuadraticCost([[2, 1], [1, 3]], [0.5]), np.array([0.3, -1.0]), np.array([2.0])
    by_x, by_u = cost.gradient(x, u)
    np.testing.assert_allclose(by_x, [(cost(x + e, u) - cost(x - e, u)) / 2 for e in np.eye(2)])
    np.testing.assert_allclose(by_u, (cost(x, u + 1) - cost(x, u - 1)) / 2)


@pytest.mark.parametrize("delay", [1, 3, 8])
def test_a_declared_delay_feeds_back_the_state_that_the_command_will_meet(delay):
    problem = cartpole()
    loop = ClosedLoop(plain(problem.plant.system, problem.Q, problem.R, delay=delay), 0.01)
    x, u = zip(*[(loop.x, loop.advance(np.zeros(4))[0]) for _ in range(40)], strict=True)
    np.testing.assert_allclose(u[:-delay], -np.array(x[delay:]) @ loop.controller.K.T, atol=1e-9)


@pytest.mark.parametrize("delay", [0, 2, 4.5])
def test_the_cost_to_go_is_the_sum_of_the_costs(delay):
    problem = cartpole()
    loop = ClosedLoop(plain(problem.plant.system, problem.Q, problem.R, delay=delay), 0.01)
    expected = loop.x @ loop.controller.feedback.P[:4, :4] @ loop.x
    assert sum(loop.advance(np.zeros(4))[1] for _ in range(1000)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_clairvoyant_is_the_least_squares_optimum(seed):
    system, random = random_system(seed)
    w, x0 = random.normal(size=(8, 3)), random.normal(size=3)
    root = np.linalg.cholesky(lqr(system, np.ones(3), np.ones(2))[1]).T

    def residuals(commands):
        x, rows = x0, []
        for u, w_t in zip(commands.reshape(8, 2), w, strict=True):
            rows += [x, u]
            x = system.A @ x + system.B @ u + w_t
        return np.concatenate([*rows, root @ x])

    offset = residuals(np.zeros(16))
    slopes = np.array([residuals(e) - offset for e in np.eye(16)]).T
    best = np.linalg.lstsq(slopes, -offset, rcond=None)[0]
    u = clairvoyant(system, np.ones(3), np.ones(2), w, x0)[1]
    np.testing.assert_allclose(u.ravel(), best, atol=1e-8)
