import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from live_robot import GUARDED, cart_pole, tone
from scipy.linalg import solve_discrete_are

from scream_ros.config.file import load_robot
from scream_ros.control.kalman import _gain
from scream_ros.errors import ScreamError
from scream_ros.runtime.learned import restore_learned, save_learned, under
from scream_ros.runtime.observer import Observer
from scream_ros.runtime.pilot import Pilot
from scream_ros.runtime.senses import OutsideEnvelope, Senses
from scream_ros.runtime.shadow import Shadow

LQR = {"controller.algorithm": "lqr"}
SYSTEM = cart_pole().system


def positions(x):
    return [x[0], x[1], math.nan, math.nan]


def fly(pilot, steps, sense=list, push=tone, delay=0):
    """States, commands and the total cost of a closed loop on the model."""
    x, sent, states, commands = np.zeros(4), np.zeros(3), [], []
    for step in range(steps):
        command = pilot.step([float(step > 0), *sense(x)])
        sent = np.append(pilot.robot.to_inputs(command) - pilot.robot.u0, sent[:2])
        u = [np.interp(delay, range(3), sent)]
        states.append(x)
        commands.append(command)
        x = SYSTEM.A @ x + SYSTEM.B @ u + push(step, SYSTEM)
    states, commands = np.array(states), np.array(commands)
    return states, commands, np.sum(states**2 * [100, 100, 1, 1]) + 0.01 * np.sum(commands**2)


def test_the_pilot_adds_nothing_to_its_controller():
    states, commands, _ = fly(Pilot(cart_pole()), 200)
    controller = cart_pole().make_controller()
    np.testing.assert_array_equal(commands, [controller.step(x) for x in states])


def test_the_operating_point_and_whole_turns_change_nothing():
    changes = {
        "operating_point": {"state": [2, math.pi, 0, 0], "command": [5]},
        "state.wrap": "pole",
    }

    def sense(x):
        return [x[0] + 2, math.remainder(x[1] + math.pi, math.tau), x[2], x[3]]

    plain, shifted = (
        fly(Pilot(cart_pole(LQR)), 200),
        fly(Pilot(cart_pole(LQR | changes)), 200, sense),
    )
    np.testing.assert_allclose(shifted[1], plain[1] + 5, atol=1e-9)


def test_a_setpoint_is_reached_the_short_way_round():
    robot = cart_pole({"state.wrap": "cart", "setpoint.topic": "goal"})
    senses = Senses(robot)
    senses.read([0, 3.0, 0, 0, 0, -3.0, 0, 0, 0])
    assert senses.setpoint[0] == pytest.approx(math.tau - 3)


@pytest.mark.parametrize("algorithm", ["scream", "lqr", "observer"])
def test_a_restored_pilot_continues_bit_for_bit(algorithm):
    sharing = {"actuators": ["a", "b"], "u_max": 30, "rates": [1, 2]}
    robot = cart_pole({"controller.algorithm": algorithm, "delay": 0.015, "sharing": sharing})
    first, second = Pilot(robot), Pilot(robot)
    states = fly(first, 150, positions)[0]
    second.warm_up()
    second.restore(first.snapshot())
    for x in states[::-1]:
        np.testing.assert_array_equal(
            first.step([1, *positions(x)]), second.step([1, *positions(x)])
        )


def test_resuming_keeps_the_rate_limit_from_the_safe_command():
    pilot = Pilot(cart_pole({"limits.du_max": [100], "operating_point.command": [2]}))
    for _ in range(20):
        pilot.step([1, 0, 0.1, 0, 0])
    pilot.apply("resume", [-5.0])
    assert pilot.step([0, 0, 0.1, 0, 0]) == pytest.approx(-4)


def test_a_running_pilot_does_not_grow():
    pilot, sizes = Pilot(cart_pole()), []
    for _ in range(2):
        fly(pilot, 1500, positions)
        sizes.append(len(pickle.dumps(pilot)))
    assert sizes[1] - sizes[0] < 1000


def test_the_envelope_names_the_state():
    with pytest.raises(
        OutsideEnvelope, match=r"pole.position is -0.6, outside the envelope \[-0.5, 0.5"
    ):
        Pilot(cart_pole(GUARDED)).step([0, 0, -0.6, 0, 0])


def test_the_filters_gain_matches_scipy():
    C, W, V = np.eye(4)[:2], np.diag([1e-6, 1e-6, 1, 2]), np.array([1.0, 0.1])
    P = solve_discrete_are(SYSTEM.A.T, C.T, W, np.diag(V))
    expected = P @ C.T @ np.linalg.inv(C @ P @ C.T + np.diag(V))
    np.testing.assert_allclose(_gain(SYSTEM.A, C, W, V), expected, rtol=1e-7)


def test_a_lasting_force_does_not_bias_the_velocities():
    pilot = Pilot(cart_pole(LQR))
    states = fly(pilot, 1000, positions, lambda step, system: 3 * system.B[:, 0])[0]
    np.testing.assert_allclose(pilot.senses.x, states[-1], atol=1e-4)


def test_coarse_encoders_cost_far_less_than_their_differences_would():
    def encoders(x):
        return positions(np.round(x / 1.5e-3) * 1.5e-3)

    def push(step, system):
        return 2 * system.B[:, 0] * (1 if step % 1000 < 500 else -1)

    filtered, differenced = Pilot(cart_pole(LQR)), Pilot(cart_pole(LQR))
    differenced.senses.observer = Observer(cart_pole({"model": None}, need_model=False))
    assert fly(filtered, 2000, encoders, push)[2] < 0.5 * fly(differenced, 2000, encoders, push)[2]


def test_declared_noise_is_filtered():
    noise, errors = np.array([1e-4, 3e-4, 0.05, 0.1]), []
    random, pilot = np.random.default_rng(0), Pilot(cart_pole({**LQR, "state.noise": noise}))
    x = np.zeros(4)
    for step in range(600):
        u = pilot.step([float(step > 0), *(x + noise * random.normal(size=4))])
        errors.append(pilot.senses.x - x)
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
    metric = fly(Pilot(cart_pole(LQR)), 200, positions)[1]
    scaled = fly(Pilot(cart_pole(LQR | changes)), 200, lambda x: positions(x * scale))[1]
    np.testing.assert_allclose(scaled, metric, atol=1e-5)


def test_states_without_a_sensor_are_estimated_or_refused():
    def robot(*fields):
        state = {"type": "std_msgs/Float64MultiArray", "fields": fields}
        return cart_pole({**LQR, "state": None, **{f"state.{key}": state[key] for key in state}})

    exact = fly(Pilot(cart_pole(LQR)), 500)[2]
    assert fly(Pilot(robot("data.0", "data.1", None, None)), 500, positions)[2] < 1.1 * exact
    with pytest.raises(ScreamError, match="state: cannot be estimated"):
        Pilot(robot(None, "data.1", None, None))


def test_velocities_that_positions_do_not_reveal_are_no_obstacle():
    changes = {"model": None, "model.A": 1.01 * np.eye(4), "model.B": np.eye(4), "cost.R": 1}
    pilot = Pilot(cart_pole({**LQR, **changes, "limits.u_max": 9}))
    np.testing.assert_allclose(pilot.step([0, 1, 1, 1, 1]), -pilot.controller.K.sum(axis=1))


def test_the_shadow_predicts_what_a_live_run_costs():
    robot = cart_pole()
    states, commands, theirs = fly(Pilot(cart_pole(LQR)), 800)
    shadow = Shadow(Senses(robot), robot.make_controller())
    for step, x in enumerate(states):
        shadow.watch([float(step > 0), *x], commands[step - 1] if step else None)
    assert shadow.theirs == pytest.approx(theirs, rel=0.01)
    assert shadow.ours == pytest.approx(fly(Pilot(robot), 800)[2], rel=0.02)
    assert shadow.verdict().startswith("if the model is right, we would have saved")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.B": [0, 0, 1.01, -2]}, "another model.B"),
        ({"cost.R": [0.02]}, "another cost.R"),
        ({"delay": 0.01}, "another delay"),
    ],
)
def test_a_learned_state_for_another_robot_is_refused(tmp_path, changes, message):
    robot, other = cart_pole(), cart_pole(changes)
    save_learned(tmp_path / "state", robot, robot.make_controller())
    with pytest.raises(ScreamError, match=message):
        restore_learned(tmp_path / "state", other, other.make_controller())


@pytest.mark.parametrize("keep", [0, 10, 2000, -30])
def test_a_cut_learned_state_is_refused(tmp_path, keep):
    robot, path = cart_pole(), tmp_path / "state"
    save_learned(path, robot, robot.make_controller())
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ScreamError, match="is damaged"):
        restore_learned(path, robot, robot.make_controller())


def test_a_version_1_learned_state_loses_nothing_that_was_learned():
    robot = load_robot(Path(__file__).parents[1] / "samples" / "robot-1.yaml")
    with np.load(robot.learned_state) as archive:
        stored = under("learned.", archive)
    stored["supervisor.stiction.share"] = np.array(0.125)  # half of the term was taken away
    controller = robot.make_controller()
    controller.restore(stored)
    now = controller.snapshot()
    for key, value in stored.items():
        if not key.startswith("supervisor.stiction"):
            assert np.array_equal(now[key.replace("visor.peak", "visor.allowance.peak")], value)
    assert controller.supervisor.stiction.ceiling == pytest.approx(0.5)


@pytest.mark.parametrize("version", [1, 2])
def test_a_learned_state_of_each_released_version_still_helps(version):
    robot = load_robot(Path(__file__).parents[1] / "samples" / "robot-1.yaml")
    restored, fresh = Pilot(robot), Pilot(robot)
    sample = robot.learned_state.with_name(f"learned-{version}.npz")
    restore_learned(sample, robot, restored.controller)
    assert fly(restored, 400, delay=1.5)[2] < 0.95 * fly(fresh, 400, delay=1.5)[2]
