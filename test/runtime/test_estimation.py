"""From a sample to the state that a controller sees."""

import math

import numpy as np
import pytest
from live_robot import cart_pole, tone
from played import SYSTEM, Played, positions
from scipy.linalg import solve_discrete_are

from scream_ros.errors import ScreamError
from scream_ros.estimation.kalman import _gain
from scream_ros.runtime.estimator import Estimator

LQR = {"controller.algorithm": "lqr"}


def test_the_operating_point_and_whole_turns_change_nothing():
    changes = {
        "operating_point": {"state": [2, math.pi, 0, 0], "command": [5]},
        "state.wrap": "pole",
    }

    def sense(x):
        return [x[0] + 2, math.remainder(x[1] + math.pi, math.tau), x[2], x[3]]

    plain, shifted = (
        Played(cart_pole(LQR)).fly(200),
        Played(cart_pole(LQR | changes)).fly(200, sense),
    )
    np.testing.assert_allclose(shifted[1], plain[1] + 5, atol=1e-9)


def test_a_setpoint_is_reached_the_short_way_round():
    estimator = Estimator(cart_pole({"state.wrap": "cart", "setpoint.topic": "goal"}))
    estimate = estimator.read([0, 3.0, 0, 0, 0, -3.0, 0, 0, 0])
    assert estimate.setpoint[0] == pytest.approx(math.tau - 3)


def test_the_filters_gain_matches_scipy():
    C, W, V = np.eye(4)[:2], np.diag([1e-6, 1e-6, 1, 2]), np.array([1.0, 0.1])
    P = solve_discrete_are(SYSTEM.A.T, C.T, W, np.diag(V))
    expected = P @ C.T @ np.linalg.inv(C @ P @ C.T + np.diag(V))
    np.testing.assert_allclose(_gain(SYSTEM.A, C, W, V), expected, rtol=1e-7)


def test_a_lasting_force_does_not_bias_the_velocities():
    played = Played(cart_pole(LQR))
    states = played.fly(1000, positions, lambda step, system: 3 * system.B[:, 0])[0]
    np.testing.assert_allclose(played.runtime.design.estimator.last.x, states[-1], atol=1e-4)


def test_coarse_encoders_cost_far_less_than_their_differences_would():
    def encoders(x):
        return positions(np.round(x / 1.5e-3) * 1.5e-3)

    def push(step, system):
        return 2 * system.B[:, 0] * (1 if step % 1000 < 500 else -1)

    filtered, differenced = Played(cart_pole(LQR)), Played(cart_pole(LQR))
    differenced.runtime.design.estimator.observer = cart_pole(
        {"model": None}, need_model=False
    ).make_observer()
    assert filtered.fly(2000, encoders, push)[2] < 0.5 * differenced.fly(2000, encoders, push)[2]


def test_declared_noise_is_filtered():
    noise, errors = np.array([1e-4, 3e-4, 0.05, 0.1]), []
    random, played = np.random.default_rng(0), Played(cart_pole({**LQR, "state.noise": noise}))
    x = np.zeros(4)
    for step in range(600):
        u = played.step(*(x + noise * random.normal(size=4)))
        errors.append(played.runtime.design.estimator.last.x - x)
        x = SYSTEM.A @ x + SYSTEM.B @ u + tone(step, SYSTEM)
    assert (np.std(errors, axis=0)[2:] < 0.3 * noise[2:]).all()


def test_the_estimate_does_not_depend_on_units():
    scale = np.array([1e3, 180 / math.pi] * 2)
    changes = {
        "model": None,
        "model.A": SYSTEM.A * scale[:, None] / scale,
        "model.B": SYSTEM.B * scale[:, None],
        "cost.Q": [100, 100, 1, 1] / scale**2,
    }
    metric = Played(cart_pole(LQR)).fly(200, positions)[1]
    scaled = Played(cart_pole(LQR | changes)).fly(200, lambda x: positions(x * scale))[1]
    np.testing.assert_allclose(scaled, metric, atol=1e-5)


def test_states_without_a_sensor_are_estimated_or_refused():
    def robot(*fields):
        state = {"type": "std_msgs/Float64MultiArray", "fields": fields}
        return cart_pole({**LQR, "state": None, **{f"state.{key}": state[key] for key in state}})

    exact = Played(cart_pole(LQR)).fly(500)[2]
    assert Played(robot("data.0", "data.1", None, None)).fly(500, positions)[2] < 1.1 * exact
    with pytest.raises(ScreamError, match="state: cannot be estimated"):
        Played(robot(None, "data.1", None, None))


def test_velocities_that_positions_do_not_reveal_are_no_obstacle():
    changes = {"model": None, "model.A": 1.01 * np.eye(4), "model.B": np.eye(4), "cost.R": 1}
    played = Played(cart_pole({**LQR, **changes, "limits.u_max": 9}))
    np.testing.assert_allclose(played.step(1, 1, 1, 1), -played.controller.K.sum(axis=1))
