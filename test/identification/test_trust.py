"""What is accepted is safe and as good as it says; what lacks a state is fitted or named."""

import numpy as np
import pytest
from identification_logs import DT, PLANT, SYSTEM, K, Q, R, error, record
from scipy.signal import lfilter

from scream_ros.bench.identification_calibration import judge
from scream_ros.bench.identification_logs import DrawnLog, draw_log, servos
from scream_ros.identification.pipeline import identify
from scream_ros.models.loop import Loop
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.file import load_scenario

ONE_SIDE_OF_A_FLEXIBLE_JOINT = {"sensors": "a joint missing", "feedback": "plain"}


def open_loop(system, u, seed=0):
    x = np.zeros((len(u), system.states))
    for t in range(len(u) - 1):
        x[t + 1] = system.step(x[t], u[t])
    return x + 1e-3 * x.std(axis=0) * np.random.default_rng(seed).standard_normal(x.shape)


def signs(steps, inputs=1):
    return np.repeat(np.random.default_rng(0).choice([-1.0, 1.0], (steps // 5, inputs)), 5, axis=0)


def test_a_loop_with_dead_time_and_lag_matches_a_literal_simulation():
    gain, x, effort, u = np.hstack([K, [[0.1]]]), np.zeros(4), 0.0, np.zeros(43)
    literal = []
    for t in range(40):
        u[t] = (t == 0) - gain[0] @ [*x, u[t - 1]]
        effort = 0.4 * effort + 0.6 * (0.7 * u[t - 1] + 0.3 * u[t - 2])
        literal.append(x := SYSTEM.step(x, np.array([effort])))
    response = Loop.of(SYSTEM.A, SYSTEM.B, gain, 1.3, 0.4).response(40)[:, :4, 0]
    assert response == pytest.approx(np.array(literal), abs=1e-12)


@pytest.mark.parametrize("seed", range(2))
def test_under_gusts_the_file_keeps_the_gain_of_the_log(seed):
    y, u = record(lambda t, y, u, random: -K @ y[t] + random.choice([-1, 1]), "gust", seed=seed)
    result = identify([(y, u)], DT)
    assert "keeping the gain that held the robot" in result.message
    assert pytest.approx(K, rel=0.15) == result.model.K
    outcome = judge(DrawnLog("", "", "", "", (), SYSTEM, 2, 0, [0, 1, 2, 3], y, u), result)
    assert not outcome.lost
    assert outcome.error < outcome.stated


@pytest.mark.parametrize("smoothing", [0, 0.7])
def test_velocities_from_a_driver_that_differences_and_filters_are_set_aside(smoothing):
    y, u = record(steps=1400)
    y[:, 2:] = lfilter(np.array([1, -1]) * (1 - smoothing) / DT, [1, -smoothing], y[:, :2], axis=0)
    model = identify([(y, u)], DT, Q, R).model
    assert model.estimated == ((0, 2), (1, 3))
    assert model.delay < 0.1
    assert error(model.system) < 0.1


def test_a_simulator_that_moves_positions_by_the_new_velocity_keeps_its_velocities():
    euler = LinearSystem([[1 - 1e-2, DT * 0.98], [-1, 0.98]], [[DT], [1]], DT)
    u = signs(800)
    result = identify([(open_loop(euler, u), u)], DT)
    assert (result.accepted, result.model.estimated) == (True, ())
    assert pytest.approx(euler.A, abs=2e-3) == result.model.system.A


def test_position_servos_get_their_missing_order_or_are_refused():
    three = servos().plant.system
    truth = LinearSystem(three.A[::3, ::3], three.B[::3, :1], DT)
    u = lfilter(
        [1e-3], np.poly([0.95] * 3), np.random.default_rng(0).normal(size=(1500, 1)), axis=0
    )
    log = [(open_loop(truth, u)[:, :1], u)]
    result = identify(log, DT)
    assert result.accepted
    assert error(result.model.system, truth, np.zeros((1, 2))) < 0.05
    assert "needs the velocity of state 1" in identify(log, DT, [1], [1]).message


def test_a_gust_does_not_take_the_place_of_a_joints_velocity():
    log = draw_log(116, feedback="chattering", signal="signs", sensors="positions")  # two poles
    result = identify([(log.y, log.u)], log.truth.dt)
    assert result.model.system.states == 6
    assert not judge(log, result).lost


def test_a_joint_that_the_state_leaves_out_is_named():
    stiffness = np.array([[-230, 200], [70, -70.0]])
    A = np.block([[np.zeros((2, 2)), np.eye(2)], [stiffness, -np.eye(2)]])
    u = signs(1500)
    x = open_loop(LinearSystem.from_continuous(A, [[0], [0], [10], [0]], DT), u)
    result = identify([(x[:, ::2], u)], DT)
    assert not result.accepted
    assert "too few states" in result.message


def test_dry_friction_is_not_taken_for_damping():
    spring = LinearSystem.from_continuous([[0, 1], [-40, -1]], [[0], [10]], DT)
    u, x = signs(1500), np.zeros((1500, 2))
    for t in range(1499):
        x[t + 1] = spring.step(x[t], u[t] - 0.08 * np.sign(x[t, 1]))
    result = identify([(x + 1e-4 * np.random.default_rng(0).normal(size=x.shape), u)], DT)
    assert result.accepted
    assert (1 - result.model.system.A[1, 1]) == pytest.approx(1 - spring.A[1, 1], rel=0.05)


def test_a_few_steps_that_leave_room_for_a_hidden_joint_get_no_new_gain():
    log = draw_log(34, signal="steps", **ONE_SIDE_OF_A_FLEXIBLE_JOINT)
    assert not judge(log, identify([(log.y, log.u)], log.truth.dt)).lost


def test_a_chirp_that_leaves_every_plant_of_higher_order_open_is_refused():
    log = draw_log(174, signal="chirp", **ONE_SIDE_OF_A_FLEXIBLE_JOINT)
    assert "too smooth to rule out a mode" in identify([(log.y, log.u)], log.truth.dt).message


def test_a_long_log_under_hopping_tones_is_not_said_to_lack_a_state():
    random, x, rows = np.random.default_rng(0), np.zeros(4), []
    for force in load_scenario("tone-bob").sample(PLANT, 40_000):
        u = -K @ x + random.choice([-4.0, 4.0])
        rows.append([*x, *u])
        x = SYSTEM.step(x, u) + PLANT.E @ force
    result = identify([np.hsplit(np.array(rows), [4])], DT, Q, R)
    assert result.accepted and result.validation.misfit == 0
