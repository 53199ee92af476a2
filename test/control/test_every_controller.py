"""What holds for every algorithm that the node can run."""

import io

import numpy as np
import pytest

from scream_ros import LinearSystem, ScreamError
from scream_ros.bench.plants import cartpole
from scream_ros.control.algorithms import ALGORITHMS, make_controller
from scream_ros.control.closed_loop import ClosedLoop

PROBLEM = cartpole()
SYSTEM, CART = PROBLEM.plant.system, PROBLEM.plant.E[:, 0]
TONE = np.outer(3 * np.sin(0.05 * np.arange(1500)), CART)


@pytest.fixture(params=ALGORITHMS)
def make(request):
    def make(system=SYSTEM, Q=PROBLEM.Q, R=PROBLEM.R, **options):
        return make_controller(request.param, system, Q=Q, R=R, **options)

    return make


@pytest.mark.parametrize("delay", [0, 1.5])
def test_the_disturbance_is_recovered_through_saturation(make, delay):
    loop = ClosedLoop(make(u_max=2.5, delay=delay))
    commands, recovered = [], []
    for w in TONE[:50]:
        commands.append(loop.advance(w)[0])
        recovered.append(loop.controller.status().disturbance)
    assert np.abs(commands).max() == 2.5
    np.testing.assert_allclose(recovered[1:], TONE[:49], atol=1e-12)


def test_missing_force_is_not_a_disturbance(make):
    controller, x = make(), np.full(4, 0.01)
    for step in range(20):  # told after the step, and then measured at the next
        u = controller.act(x, effort=[0.0] if step > 10 else None)
        controller.learn(applied=0 * u if step < 10 else None)
        assert np.abs(controller.status().disturbance).max() < 1e-12
        x = SYSTEM.A @ x


def test_nothing_is_recovered_across_a_gap(make):
    loop = ClosedLoop(make())
    loop.advance(np.zeros(4))
    loop.restart([0.1, 0, 0, 0])
    u = loop.advance(np.zeros(4))[0]
    assert not loop.controller.status().disturbance.any()
    assert np.sign(u) == np.sign(-loop.controller.K[0, 0])


@pytest.mark.parametrize("seed", range(3))
def test_commands_are_finite_and_within_limits_whatever_the_states(make, seed):
    random, previous = np.random.default_rng(seed), 0.0
    controller = make(u_max=5, u_min=-2, du_max=100)
    for scale in np.repeat(10.0 ** random.integers(-200, 40, size=30), 20):
        u = controller.step(scale * random.normal(size=4)).item()
        assert -2 <= u <= 5 and abs(u - previous) <= 1 + 1e-12
        previous = u


@pytest.mark.parametrize("x", [[0, np.nan, 0, 0], [np.inf, 0, 0, 0], [1e200] * 4, [1, 2]])
def test_a_bad_state_is_refused_and_leaves_no_trace(make, x):
    controller = make()
    controller.step(np.zeros(4))
    with pytest.raises(ScreamError, match=r"^x: "):
        controller.step(x)
    assert not controller.step(np.zeros(4)).any()


def test_a_setpoint_is_reached_and_is_no_disturbance(make):
    base = LinearSystem([[0.9]], [[0.1]], 0.01)  # a speed that needs a command to hold it
    loop = ClosedLoop(make(base, [1], [0.1]))
    for setpoint in np.repeat([[0.0], [1.0], [-2.0]], 1000, axis=0):
        u = loop.advance(np.zeros(1), setpoint)[0]
        assert abs(loop.controller.status().disturbance.item()) < 1e-12
    assert (loop.x.item(), u.item()) == pytest.approx((-2, -2), rel=1e-3)


def test_a_restored_controller_continues_bit_for_bit(make):
    first = ClosedLoop(make(u_max=40))
    for w in TONE[:301]:
        first.advance(w)
    file = io.BytesIO()
    np.savez(file, **first.controller.snapshot())
    second = make(u_max=40)
    second.restore(dict(np.load(io.BytesIO(file.getvalue()))))
    for w in TONE[301:600]:
        assert second.step(first.x) == first.advance(w)[0]


def test_a_snapshot_of_another_plant_changes_nothing(make):
    controller = make()
    before = controller.snapshot()
    with pytest.raises(ScreamError, match=r"^learned state: "):
        controller.restore(make(LinearSystem([[0.9]], [[0.1]], 0.01), [1], [1]).snapshot())
    np.testing.assert_equal(controller.snapshot(), before)


def test_with_no_authority_it_is_lqr(make):
    loop = ClosedLoop(make())
    loop.controller.authority = 0
    for w in TONE[:300]:
        expected = -loop.controller.K @ loop.x
        assert loop.advance(w)[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"lqr", "paper"}))
def test_a_constant_load_is_cancelled_until_a_reset(name):
    offsets = []
    for algorithm in ("lqr", name):
        loop = ClosedLoop(make_controller(algorithm, SYSTEM, Q=PROBLEM.Q, R=PROBLEM.R))
        for _ in range(4000):
            loop.advance(2 * CART)
        offsets.append(abs(loop.x[0]))
    assert offsets[1] < 0.1 * offsets[0]
    loop.controller.reset()
    assert not loop.controller.step(np.zeros(4)).any()


def test_an_unknown_algorithm_lists_the_known():
    with pytest.raises(ScreamError, match=r"^algorithm: expected one of scream, "):
        make_controller("pid", SYSTEM)
