"""Sensors that contradict each other, and the observer from Python."""

import numpy as np
import pytest
from controllers import plain

from scream_ros import LinearSystem, Observer, ScreamControl
from scream_ros.bench.plants import crane, hanging_arm, oscillator, quadrotor, stage
from scream_ros.safety.consistency import kinematics


@pytest.mark.parametrize(
    ("problem", "expected"), [(crane(), [0, 1]), (quadrotor(), [0, 1, 2]), (stage(), [0, 1])]
)
def test_no_force_contradicts_the_kinematics(problem, expected):
    positions, _, to_rates, _ = kinematics(
        plain(problem.plant.system, problem.Q, problem.R).feedback
    )
    assert positions.tolist() == expected
    accelerations = np.abs(problem.plant.E[len(expected) :]).max(axis=0)
    assert (np.abs(to_rates @ problem.plant.E) < 0.01 * accelerations).all()


def test_a_speed_behind_a_lagging_motor_is_no_position():
    system = LinearSystem.from_continuous([[0, 2], [0, -20]], [0, 20], 0.01)
    assert not kinematics(plain(system, [1, 0], [0.1]).feedback)[0].size


def true_cost(kind, problem, sense, force):
    plant, total = problem.plant, 0.0
    controller, reading = kind(plant.system, problem.Q, problem.R), np.zeros(len(plant.x))
    plant.reset(0.0)
    for t in plant.system.dt * np.arange(2500):
        reading = sense(t, plant.x, reading)
        u = controller.step(reading)
        total += controller.cost(plant.x, u)
        plant.advance(u, np.array([0, force * np.sin(4 * t)]))
    return total, controller


@pytest.mark.parametrize("problem", [oscillator(), crane(), hanging_arm()], ids=range(3))
@pytest.mark.parametrize("hertz", [0.5, 2])
def test_a_tone_in_one_position_sensor_is_not_chased(problem, hertz):
    def sense(t, x, before):
        return x + 0.01 * np.sin(2 * np.pi * hertz * t) * np.eye(len(x))[0]

    ours, controller = true_cost(ScreamControl, problem, sense, 0.01)
    assert ours < 1.05 * true_cost(plain, problem, sense, 0.01)[0]
    names = ["first", *"abcde"]
    assert "first and its velocity contradict each other" in controller.status(names).reason


def test_a_velocity_that_is_only_filtered_is_no_contradiction():
    def sense(t, x, before):
        return before + [1, 1, 0.4, 0.4] * (x - before)

    ours, controller = true_cost(ScreamControl, crane(), sense, 1)
    assert ours < 0.6 * true_cost(plain, crane(), sense, 1)[0]
    assert controller.status().reason == "learning"


def test_the_observer_finds_velocities_from_positions():
    problem = crane()
    system, x = problem.plant.system, np.array([0.1, 0, 0, 0.3])
    observer = Observer(system, problem.Q, problem.R, noise=[0, 0, np.inf, np.inf])
    for t in range(300):
        estimate = observer.estimate([x[0], x[1], np.nan, np.nan], periods=int(t > 0))
        u = np.array([np.sin(0.1 * t)])
        observer.advance(u)
        true, x = x, system.step(x, u)
    np.testing.assert_allclose(estimate, true, atol=1e-4)


def test_the_observer_takes_no_count_of_a_slow_encoder_for_a_kick():
    dt, count = 0.001, 1e-3
    mass = LinearSystem.from_continuous([[0, 1], [0, 0]], [0, 1], dt)
    observer, errors = Observer(mass, [1, 1], [1], noise=[1, np.inf]), []
    for t in dt * np.arange(6000):
        reading = count * round(0.3 * np.sin(t) / count)
        errors.append(observer.estimate([reading, np.nan])[1] - 0.3 * np.cos(t))
        observer.advance(np.zeros(1))
    assert np.abs(errors[1000:]).max() < 0.05 * count / dt
