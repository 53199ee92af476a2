"""Joints that friction holds, and free ones that only look still."""

from dataclasses import replace

import numpy as np
import pytest
from controllers import plain

from scream_ros import LinearSystem, ScreamControl
from scream_ros.bench.cases import FAMILIES
from scream_ros.bench.generality import tones
from scream_ros.bench.plants import Problem, arm, cartpole, quadrotor
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.safety.contact import positions
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import LinearPlant
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Noise, Tones

SLIDES = LinearSystem.from_continuous(np.eye(4, k=2), np.eye(4, 2, -2), 0.01)
GANTRY = Problem(LinearPlant(SLIDES), np.diag([100.0, 100, 1, 1]), 0.01 * np.eye(2))
ABSORBED = [Force(Tones(1.0, [0.7]), "tip"), Force(Tones(3.0, [0.3]), "tip", 0, 1)]


def compare(problem, forces, hardware, steps=3000, tuning=DEFAULT):
    """Return Scream.Control's cost of every step, LQR's, and the controller."""
    plant, costs = problem.plant, []
    ours = ScreamControl(plant.system, problem.Q, problem.R, tuning=tuning)
    for controller in (ours, plain(plant.system, problem.Q, problem.R)):
        plant.reset(0.0)
        run = simulate(Rig(plant, hardware), controller, Scenario(forces).sample(plant, steps))
        costs.append(run.cost(problem.Q, problem.R))
    return *costs, ours


@pytest.mark.parametrize(
    ("problem", "expected"), [(cartpole(), [0]), (arm(3), [0, 1, 2]), (quadrotor(), [0, 1])]
)
@pytest.mark.parametrize("seed", range(3))
def test_positions_are_found_in_any_units(problem, expected, seed):
    system = problem.plant.system
    units = 10 ** np.random.default_rng(seed).uniform(-2, 2, system.states)
    scaled = LinearSystem(system.A * units[:, None] / units, system.B * units[:, None], system.dt)
    controller = plain(scaled, problem.Q / units / units[:, None], problem.R)
    assert np.flatnonzero(positions(controller.feedback)).tolist() == expected


@pytest.mark.parametrize("noise", [0.0, FAMILIES["arm"].noise], ids=["clean", "noisy"])
def test_a_joint_held_by_friction_is_left_alone(noise):
    hardware = Hardware(friction=1.5, noise=noise)
    ours, lqr, controller = compare(arm(), ABSORBED, hardware)
    assert ours.sum() < 1.05 * lqr.sum()
    assert "friction" in controller.status().reason


def test_without_the_supervisor_a_held_joint_is_fought():
    tuning = replace(DEFAULT, supervised=False)
    unsupervised, lqr, _ = compare(arm(), ABSORBED, Hardware(friction=1.5), tuning=tuning)
    assert unsupervised.sum() > 1.05 * lqr.sum()


def test_learning_returns_when_a_held_robot_is_shaken_loose():
    forces = [*ABSORBED, Force(Tones(20.0, [1.5]), "tip", 15)]
    ours, lqr, _ = compare(arm(), forces, Hardware(friction=1.5), steps=3500)
    assert ours[:1500].sum() < 1.05 * lqr[:1500].sum()
    assert ours[-500:].sum() < 0.5 * lqr[-500:].sum()


@pytest.mark.parametrize(
    "hardware",
    [Hardware(noise=[1e-4, 1e-4, 3e-3, 3e-3]), Hardware(quantum=[5e-5, 5e-5, 5e-3, 5e-3])],
    ids=["noise", "encoders"],
)
def test_a_calmed_axis_and_an_idle_one_are_not_taken_for_held(hardware):
    forces = [Force(Tones(3.0, [0.6]), "input0"), Force(Noise(0.1), "input0")]
    ours, lqr, _ = compare(GANTRY, forces, hardware)
    assert ours.sum() < 0.5 * lqr.sum()


def test_a_state_that_never_moves_does_not_keep_the_learned_term_down():
    system = LinearSystem.from_continuous([[0, 1, 0], [0, 0, 0], [0, 0, -1]], [0, 1, 0], 0.01)
    plant, controller = LinearPlant(system), ScreamControl(system, [100, 1, 1], [0.01])
    controller.adopt(controller.learned() | {"trust": 0.5})
    forces = Scenario([Force(Tones(3.0, [0.6]), "input0"), Force(Noise(0.3), "input0")])
    assert not simulate(Rig(plant), controller, forces.sample(plant, 4000)).x[:, 2].any()
    assert controller.status().fade > 0.85


@pytest.mark.parametrize(
    ("problem", "at", "size"),
    [(arm(7), "tip", 0.3), (quadrotor(), "wind", 1.0)],
    ids=["arm", "rotor"],
)
def test_a_frictionless_robot_that_is_calmed_is_never_taken_for_held(problem, at, size):
    plant, controller = problem.plant, ScreamControl(problem.plant.system, problem.Q, problem.R)
    plant.reset(0.0)
    for force in tones(problem, at, size, 1).scenario.sample(plant, 4000):
        plant.advance(controller.step(plant.x), force)
        assert "friction" not in controller.status().reason


def slide(obstruct, steps=1500):
    """Shake both axes of the gantry, and return the controller and its learned terms."""
    controller, x, learned = ScreamControl(SLIDES, GANTRY.Q, GANTRY.R), np.zeros(4), []
    noise = np.random.default_rng(0).normal(0, 0.1, (steps, 2))
    for t in range(steps):
        x = obstruct(x, SLIDES.step(x, controller.step(x) + 3 * np.sin(0.04 * t) + noise[t]))
        learned.append(controller.status().learned)
    return controller, np.array(learned)


def against_a_stop(before, x):
    return np.array([x[0], 0.002, x[2], min(x[3], 0)]) if x[1] > 0.002 else x


def seized(before, x):
    return np.array([x[0], 0.002, x[2], 0])


@pytest.mark.parametrize(
    ("obstruct", "said"), [(against_a_stop, "hard stop"), (seized, "friction")]
)
def test_only_the_input_of_an_obstructed_joint_stops_learning(obstruct, said):
    controller, learned = slide(obstruct)
    free, obstructed = np.abs(learned[-300:]).max(axis=0)
    assert free > 2.5 and obstructed < 0.5
    reason = controller.status(["x", "y", "x speed", "y speed"]).reason
    assert said in reason and "(y" in reason
