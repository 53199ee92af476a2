import numpy as np
import pytest
from controllers import plain

from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.paper import PAPER_CONTROLLERS, PaperControl
from scream_ros.control.regret import policy_costs, policy_regret
from scream_ros.control.stability import PaperTuning, strong_stability
from scream_ros.errors import ScreamError
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.system import LinearSystem

SYSTEM = LinearSystem([[0.9, 0.3, 0], [0, 0.5, 0.2], [0.1, 0, 1.05]], [[1, 0], [0, 0.3], [0, 1]], 1)
K = np.array([[0.4, 0.1, 0], [0.1, 0, 0.6]])
Q, R = np.ones(3), np.ones(2)
TUNED = PaperTuning(600, 1, taps=3, rollout=8, radius=1, gradient_bound=10, switching=1)
NAMES = pytest.mark.parametrize("name", PAPER_CONTROLLERS)


class SoftAbsolute:
    """A convex cost that is not quadratic, and is least away from zero."""

    def __init__(self, centre):
        self.centre = centre

    def __call__(self, x, u):
        return np.hypot(x - self.centre, 1).sum() + np.hypot(u, 1).sum()

    def gradient(self, x, u):
        return (x - self.centre) / np.hypot(x - self.centre, 1), u / np.hypot(u, 1)


def action(M, w, t):
    return sum((M[i - 1] @ w[t - i] for i in range(1, len(M) + 1) if t >= i), np.zeros(2))


def truncated_loss(policies, w, t, cost):
    """The cost at step t of playing `policies` from rest, the last of them at step t."""
    y = np.zeros(3)
    for s, M in enumerate(policies[:-1], t - len(policies) + 1):
        if s >= 0:
            y = SYSTEM.A @ y + SYSTEM.B @ (action(M, w, s) - K @ y) + w[s]
    return cost(y, action(policies[-1], w, t) - K @ y)


def unary_gradient(M, w, t, h, cost):
    def loss(point):
        return truncated_loss([point] * (h + 1), w, t, cost)

    nudges = 1e-5 * np.eye(M.size).reshape(-1, *M.shape)
    return np.array([loss(M + nudge) - loss(M - nudge) for nudge in nudges]) / 2e-5


def tone(steps):
    return np.sin(0.3 * np.arange(steps))[:, None] * [0.5, 0, -0.5]


def run(controller, w):
    loop = ClosedLoop(controller)
    return np.array([loop.advance(row)[1] for row in w])


@NAMES
def test_commands_are_those_of_a_literal_rollout_with_numerical_gradients(name):
    controller = PaperControl(name, SYSTEM, Q, R, TUNED, K=K)
    learner = PAPER_CONTROLLERS[name](controller.problem)
    w, x = np.random.default_rng(0).normal(size=(20, 3)), np.ones(3)
    for t in range(20):
        cost, M = SoftAbsolute(np.sin(t)), learner.decision.reshape(3, 2, 3)
        u = controller.act(x)
        assert u == pytest.approx(action(M, w, t) - K @ x, abs=1e-7)
        controller.learn(cost=cost)
        learner.update(unary_gradient(M, w, t, 8, cost))
        x = SYSTEM.A @ x + SYSTEM.B @ u + w[t]
    assert np.abs(controller.policy).max() > 0.02


@NAMES
@pytest.mark.parametrize("delay", [0, 1.5])
def test_it_learns_to_beat_its_own_gain(name, delay):
    learned = run(PaperControl(name, SYSTEM, Q, R, TUNED, K=K, delay=delay), tone(600))
    fixed = run(plain(SYSTEM, Q, R, K=K, delay=delay), tone(600))
    assert learned[300:].sum() < 0.6 * fixed[300:].sum()


def test_the_default_tuning_holds_upper_bounds():
    tuning, cost = PaperTuning(20, disturbance_bound=1), QuadraticCost(Q, R)
    problem, random = tuning.problem(SYSTEM, K, cost), np.random.default_rng(0)
    kappa, gamma = strong_stability(SYSTEM, K)
    radii = np.linalg.norm(SYSTEM.B, 2) * kappa**3 * (1 - gamma) ** np.arange(1, 4)
    assert (tuning.H, tuning.h) == (3, 4)
    assert problem.domain.radii == pytest.approx(radii)
    for _ in range(10):
        M, other = problem.domain.project(random.normal(0, 100, (2, 18))).reshape(2, 3, 2, 3)
        w = np.sign(random.normal(size=3)) * np.ones((10, 3)) / np.sqrt(3)
        assert np.linalg.norm(unary_gradient(M, w, 9, 4, cost)) < problem.gradient_bound
        change = truncated_loss([M, M, M, other, M], w, 9, cost) - truncated_loss(
            [M] * 5, w, 9, cost
        )
        assert abs(change) < problem.switching / 5**2 * np.linalg.norm(other - M)


@pytest.mark.parametrize(
    "closed", [SYSTEM.A - SYSTEM.B @ K, [[0.9, 5], [0, 0.9]], [[0, 1], [0, 0]], [[0.0]]]
)
def test_strong_stability_bounds_every_power_even_with_repeated_poles(closed):
    n = len(closed)
    kappa, gamma = strong_stability(LinearSystem(closed, np.ones(n), 1), np.zeros(n))
    for k in range(100):
        power = np.linalg.norm(np.linalg.matrix_power(closed, k), 2)
        assert power <= kappa**2 * (1 - gamma) ** k * (1 + 1e-9)


def test_strong_stability_of_a_scalar_loop():
    assert strong_stability(LinearSystem(2.0, 0.5, 1), 3) == pytest.approx((3, 0.5), rel=0.02)


def test_a_controller_has_no_regret_against_its_own_policies():
    controller = PaperControl("Scream.Control", SYSTEM, Q, R, TUNED, K=K)
    loop, w, policies, paid = ClosedLoop(controller, x0=1), tone(100), [], []
    for row in w:
        policies.append(controller.policy)
        paid.append(loop.advance(row)[1])
    assert policy_costs(SYSTEM, K, policies, w, controller.cost, x0=1) == pytest.approx(paid)
    fixed = run(plain(SYSTEM, Q, R, K=K), w)
    regret = policy_regret(paid, SYSTEM, K, np.zeros((3, 2, 3)), w, [controller.cost] * 100)
    assert regret == pytest.approx(sum(paid) - fixed.sum())


def test_freezing_gaps_snapshots_and_resets():
    first, second = (PaperControl("Scream.Control", SYSTEM, Q, R, TUNED, K=K) for _ in range(2))
    run(first, tone(50))
    second.restore(first.snapshot())
    assert (run(first, tone(50)) == run(second, tone(50))).all()
    policy, first.frozen = first.policy, True
    run(first, tone(50))
    first.gap()
    assert first.step(np.ones(3)) == pytest.approx(-K.sum(axis=1))
    assert (first.policy == policy).all()
    first.reset()
    assert not first.policy.any()


@pytest.mark.parametrize(
    ("name", "mistake"),
    [
        ("name", lambda: PaperControl("GPC", SYSTEM, Q, R, TUNED)),
        ("K", lambda: strong_stability(SYSTEM, 0 * K)),
        ("horizon", lambda: PaperTuning(0, 1)),
        ("disturbance_bound", lambda: PaperTuning(10, np.nan)),
        ("taps", lambda: PaperTuning(10, 1, taps=10**6)),
        ("policies", lambda: policy_costs(SYSTEM, K, np.zeros((4, 1, 2, 3)), tone(5), [])),
        ("costs", lambda: policy_costs(SYSTEM, K, np.zeros((1, 2, 3)), tone(5), [])),
    ],
)
def test_mistakes_are_refused_by_name(name, mistake):
    with pytest.raises(ScreamError, match=f"^{name}"):
        mistake()
