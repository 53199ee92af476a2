"""What holds by construction under any limits, and limits that the controller was not told of."""

import numpy as np
import pytest
from controllers import plain

from scream_ros import ScreamControl
from scream_ros.bench.flawed import draw_flawed
from scream_ros.bench.plants import arm, cartpole, crane, hanging_arm, two_poles
from scream_ros.bench.robustness import flawed_shares
from scream_ros.compensation.tuning import Forecast, Tuning
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.errors import ScreamError
from scream_ros.safety.ramp_up import RampUp

NO_SEARCH = Tuning(estimate_delay=False)  # a found delay's compensation is outside the bounds


def tone(problem, hertz, size, steps, channel=-1):
    time = problem.plant.system.dt * np.arange(steps)
    return np.outer(size * np.sin(2 * np.pi * hertz * time), problem.plant.E[:, channel])


@pytest.mark.parametrize("seed", range(12))
def test_the_learned_term_keeps_its_share_of_any_limits(seed):
    random, problem = np.random.default_rng(seed), [crane(), hanging_arm()][seed % 2]
    system, m = problem.plant.system, problem.plant.system.inputs
    lower = random.choice([-np.inf, -20, -1, -0.1, 0, 0.05], m)
    upper, rate = random.choice([0.1, 1, 10, np.inf], m), random.choice([5, 50, np.inf], m)
    limits = {"u_min": lower, "u_max": upper, "du_max": rate}
    loop = ClosedLoop(ScreamControl(system, problem.Q, problem.R, tuning=NO_SEARCH, **limits))
    before = np.zeros(m)
    for w in tone(problem, 0.7, random.choice([0.05, 1]), 800) - 0.3 * system.B.sum(axis=1):
        u, v = loop.advance(w)[0], loop.controller.status().learned
        assert (lower <= u).all() and (u <= upper).all()
        assert (0.8 * np.minimum(lower, 0) <= v).all() and (v <= 0.8 * upper).all()
        assert (np.abs(v - before) <= 0.4 * rate * system.dt + 1e-12).all()
        before = v


@pytest.mark.parametrize("seed", range(6))
def test_without_authority_the_command_is_plain_feedback_under_any_limits(seed):
    random, problem = np.random.default_rng(seed), [cartpole(), arm()][seed % 2]
    limits = {"u_min": -random.uniform(0, 5), "u_max": random.uniform(1, 20), "du_max": 300}
    settings = problem.plant.system, problem.Q, problem.R
    ours, theirs = ScreamControl(*settings, **limits), plain(*settings, **limits)
    ours.authority = 0
    for x in np.cumsum(random.normal(0, 0.003, (400, 4)), axis=0):
        assert np.array_equal(ours.step(x), theirs.step(x))


@pytest.mark.parametrize("limits", [(-1, 20), (-1, 10), (0, 20), (0, np.inf)])
def test_a_load_on_the_open_side_of_uneven_limits_is_learned(limits):
    problem, costs = crane(), []
    w = tone(problem, 0.3, 0.3, 2000, 0) - 2 * problem.plant.system.B[:, 0]
    for kind in (ScreamControl, plain):
        options = {"u_min": limits[0], "u_max": limits[1]}
        loop = ClosedLoop(kind(problem.plant.system, problem.Q, problem.R, **options))
        costs.append(np.mean([loop.advance(each)[1] for each in w][1000:]))
    assert costs[0] < 0.7 * costs[1]


def swing(kind, slew, size=np.inf, reports=False):
    """The crane under a 0.45 Hz tone, behind an actuator with limits that it keeps to itself."""
    problem = crane()
    system, x, effort, rows = problem.plant.system, np.zeros(4), np.zeros(1), []
    controller = kind(system, problem.Q, problem.R)
    for w in tone(problem, 0.45, 1, 2000):
        u = controller.act(x, effort=effort if reports else None)
        effort = np.clip(np.clip(u, effort - slew, effort + slew), -size, size)
        rows.append([controller.cost(x, effort), *effort])
        x = system.step(x, effort) + w
    return *np.transpose(rows), controller


@pytest.mark.parametrize("reports", [False, True])
@pytest.mark.parametrize("factor", [1.2, 2.45])
def test_an_undeclared_rate_limit_is_found_before_the_loop_swings(factor, reports):
    cost, effort, _ = swing(plain, np.inf)
    slew = factor * np.abs(np.diff(effort)).max()
    assert swing(ScreamControl, slew, reports=reports)[0].sum() < 1.05 * cost.sum()


@pytest.mark.parametrize("reports", [False, True])
def test_an_undeclared_saturation_is_found(reports):
    effort = swing(plain, np.inf)[1]
    size = 0.7 * np.abs(effort).max()
    cost = swing(plain, np.inf, size)[0]
    ours, _, controller = swing(ScreamControl, np.inf, size, reports)
    assert ours.sum() < 1.05 * cost.sum() and controller.learned()["limits"].any()


def test_an_actuator_without_limits_is_given_none():
    assert not swing(ScreamControl, np.inf)[2].learned()["limits"].any()


@pytest.mark.parametrize("seed", range(10))
def test_v_never_takes_a_command_beyond_the_ramp_up_nor_holds_the_feedback_back(seed):
    random, ramp = np.random.default_rng(seed), RampUp(3)
    last = np.zeros(3)
    for before in random.normal(0, 1, (8, 3)):
        ramp.admit(last, last, before)
    ramp.widen(horizons=1)
    size, slew = ramp.bounds
    for feedback, proposed in random.normal(0, random.choice([0.1, 1, 10]), (200, 2, 3)):
        v = ramp.admit(proposed, last, feedback)
        assert (np.abs(feedback + v) <= np.maximum(size, np.abs(feedback)) + 1e-12).all()
        change, its_own = np.abs(feedback + v - before - last), np.abs(feedback - before)
        free = np.abs(feedback + v) < size - 1e-12  # the bound on size comes last
        assert (change <= np.maximum(slew, its_own) + 1e-12)[free & (v != 0)].all()
        inside = np.abs([feedback + proposed, feedback + proposed - before - last]) <= [size, slew]
        assert v[inside.all(axis=0)] == pytest.approx(proposed[inside.all(axis=0)])
        last, before = v, feedback


def test_the_ramp_up_widens_by_half_in_a_horizon_up_to_twice_the_command():
    ramp, sizes = RampUp(1), []
    for _ in range(4):
        ramp.admit(np.zeros(1), np.zeros(1), np.ones(1))
        ramp.widen(horizons=1)
        sizes.append(ramp.bounds[0, 0])
    assert sizes == pytest.approx([1, 1.5, 2, 2], rel=0.01)


@pytest.mark.parametrize(
    "setting",
    [
        {"rate": np.nan},
        {"radius": 0},
        {"steps": (np.inf,)},
        {"forecasters": (Forecast(-1, 1e-4, 4),)},
        {"plain_taps": 0, "slow_taps": ()},
    ],
)
def test_a_bad_tuning_is_refused_by_name(setting):
    with pytest.raises(ScreamError, match=f"^{next(iter(setting))}: "):
        Tuning(**setting)


@pytest.mark.parametrize("number", [10265, 11171], ids=["backlash", "lag"])
def test_a_limit_that_is_not_there_never_holds_an_arms_feedback_back(number):
    assert flawed_shares(draw_flawed(number, 20))[0].cost < 1.05


@pytest.mark.parametrize("number", [33191, 21077])
def test_a_rate_limit_is_found_on_an_arm_whose_joints_one_gust_shakes(number):
    assert flawed_shares(draw_flawed(number))[0].cost < 1.05


@pytest.mark.parametrize("number", [30172, 31492], ids=["saturation", "rate limit"])
def test_v_does_not_raise_its_own_bounds_on_a_cart_with_two_poles(number):
    assert flawed_shares(draw_flawed(number))[0].cost < 1.05


def test_a_snapshot_carries_the_limits_that_are_assumed_for_two_poles():
    problem = two_poles()
    first, second = (ScreamControl(problem.plant.system, problem.Q, problem.R) for _ in range(2))
    x = np.zeros(6)
    for w in tone(problem, 0.7, 1, 400):
        second.restore(first.snapshot())
        u = first.step(x)
        assert np.array_equal(u, second.step(x))
        x = problem.plant.system.step(x, u) + w


@pytest.mark.parametrize(
    ("number", "rule"),
    [(20772, "hidden limits"), (10095, "hard stops")],
)
def test_a_robot_that_is_lost_without_a_rule_is_held_with_it(number, rule):
    tunings = Tuning(), Tuning(without=(rule,))
    ours, without = flawed_shares(draw_flawed(number, 25), tunings)
    assert ours.cost < 1.05 and ours.peak < 1.5 and without.cost > 2


def test_anti_windup_ends_a_swing_that_plain_feedback_keeps_up():
    slew = 0.8 * np.abs(np.diff(swing(plain, np.inf)[1])).max()
    unlimited = swing(plain, np.inf)[0].sum()
    assert swing(ScreamControl, slew)[0].sum() < 2 * unlimited < swing(plain, slew)[0].sum()
