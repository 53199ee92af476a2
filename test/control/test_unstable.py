"""An unstable plant behind a limited actuator."""

import numpy as np
import pytest
from controllers import plain

from scream_ros import LinearSystem, ScreamControl
from scream_ros.bench.plants import arm, cartpole, vessel
from scream_ros.models.limits import Limits
from scream_ros.safety.unstable import UnstableModes

SPAN = 27
CART_POLE = cartpole()
SYSTEM = CART_POLE.plant.system


def modes_of(system, u_max, u_min=None):
    limits = Limits(system.inputs, system.dt, u_max, u_min, None)
    return UnstableModes(system, limits, SPAN), limits


def fly(kind, u_max, kick=0.0, load=0.0, steps=2500, authority=1.0):
    """Return the cart-pole's states and commands, and the reasons given, around a late kick."""
    controller = kind(SYSTEM, CART_POLE.Q, CART_POLE.R, u_max=u_max)
    controller.authority = authority
    x, rows, reasons = np.zeros(4), [], set()
    for t in range(steps):
        u = controller.step(x)
        rows.append([*x, *u])
        reasons.add(controller.status().reason)
        force = [kick / SYSTEM.dt * (t == 1500), load * min(t / 500, 1)]
        x = SYSTEM.A @ x + SYSTEM.B @ u + CART_POLE.plant.E @ force
        if abs(x[1]) > 1:
            break
    return np.array(rows), reasons


def test_a_poles_reach_is_the_angle_at_which_the_whole_force_balances_it():
    modes, limits = modes_of(SYSTEM, 5)
    angle = np.abs(modes.input_gains[0]) @ limits.half / abs(modes.coordinates[0, 1])
    assert angle == pytest.approx(5 / (1.2 * 9.81))


@pytest.mark.parametrize("seed", range(5))
def test_a_mode_comes_back_only_from_within_its_reach(seed):
    system = arm().plant.system
    modes, _ = modes_of(system, [4, 7])
    x = np.random.default_rng(seed).standard_normal(4)
    for coordinate, gain in zip(modes.coordinates, modes.input_gains, strict=True):
        for share in (0.99, 1.01):
            state = x * share * (np.abs(gain) @ [4, 7]) / (coordinate @ x)
            before = coordinate @ state
            for _ in range(20):
                state = system.A @ state - system.B @ (np.sign(gain) * [4, 7])
            assert (coordinate @ state < before) == (share < 1)


@pytest.mark.parametrize(
    ("system", "u_max", "count"),
    [
        (SYSTEM, 5, 1),
        (SYSTEM, None, 0),
        (arm().plant.system, 5, 2),
        (vessel().plant.system, 5, 0),
        (LinearSystem.from_continuous([[1, 5], [-5, 1]], [0, 1], 0.01), 5, 0),
        (LinearSystem.from_continuous([[2, 0], [0, 0.01]], [1, 1], 0.01), 5, 1),
    ],
    ids=["pole", "no limit", "arm", "vessel", "a growing swing", "a pole beside a drift"],
)
def test_which_modes_count(system, u_max, count):
    modes, _ = modes_of(system, u_max)
    assert len(modes.coordinates) == count


@pytest.mark.parametrize("seed", range(5))
def test_the_learned_term_alone_never_takes_a_mode_past_its_share(seed):
    """With the plant's own growth taken out, any pushing ends at the bound."""
    system, random = arm().plant.system, np.random.default_rng(seed)
    modes, _ = modes_of(system, 5)
    bounds, x, v = 0.4 * np.abs(modes.input_gains) @ [5, 5], np.zeros(4), random.normal(0, 20, 2)
    for _ in range(3000):
        x = x + system.B @ (modes.share(x + 1e-12 * system.B @ v, v) * v)
    assert np.abs(modes.coordinates @ x / bounds).max() == pytest.approx(1, abs=1e-3)
    assert modes.share(x, -v) == 1


@pytest.mark.parametrize("kick", [1.3, -1.3])
def test_it_holds_a_kick_that_drops_a_saturated_lqr(kick):
    assert len(fly(plain, 8, kick)[0]) < 2500
    rows, reasons = fly(ScreamControl, 8, kick)
    assert len(rows) == 2500 and np.abs(rows[-1, :4]).max() < 1e-3
    assert np.abs(rows[:, 4]).max() <= 8
    assert "recovering: the actuator is far behind its command" in reasons


@pytest.mark.parametrize("kick", [0.4, -0.4])
def test_a_steady_load_that_needs_a_deep_lean_is_not_fought(kick):
    under_feedback, _ = fly(plain, 4, kick, load=0.5)
    ours, _ = fly(ScreamControl, 4, kick, load=0.5)
    assert len(under_feedback) == len(ours) == 2500
    assert ours[-1, 1] == pytest.approx(under_feedback[-1, 1], rel=0.02)
    assert abs(ours[-1, 0]) < 1.05 * abs(under_feedback[-1, 0])


def test_without_authority_even_a_falling_pole_gets_plain_feedback():
    under_feedback, _ = fly(plain, 8, 1.3)
    assert np.array_equal(fly(ScreamControl, 8, 1.3, authority=0)[0], under_feedback)
