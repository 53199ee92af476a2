"""How control begins, and how a robot is held when it ends."""

import pickle

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, SAFE, cart_pole
from played import SYSTEM, Played, positions, servo

from scream_ros.config.file import load_robot, revised, robot_from_mapping
from scream_ros.runtime import events
from scream_ros.runtime.modes import Mode
from scream_ros.simulation.share import find_file

LQR = {"controller.algorithm": "lqr"}
NO_SETPOINT = [np.nan, np.nan]


def test_the_runtime_adds_nothing_to_its_controller():
    states, commands, _ = Played(cart_pole()).fly(200)
    controller = cart_pole().make_controller()
    np.testing.assert_array_equal(commands, [controller.step(x) for x in states])


def test_a_running_runtime_does_not_grow():
    played, sizes = Played(cart_pole()), []
    for _ in range(2):
        played.fly(1500, positions)
        sizes.append(len(pickle.dumps(played.runtime.commands)))
    assert sizes[1] - sizes[0] < 1000


def test_the_envelope_names_the_state():
    played = Played(cart_pole(GUARDED))
    assert played.step(0, -0.6, 0, 0) == SAFE
    assert "pole.position is -0.6, outside the envelope [-0.5, 0.5]" in played.runtime.reason


def test_the_shadow_predicts_what_a_live_run_costs():
    states, commands, theirs = Played(cart_pole(LQR)).fly(800)
    shadow = Played(cart_pole(), shadow=True)
    for x, command in zip(states, commands):
        assert shadow.step(*x) is None
        shadow.post(events.OtherCommand, command.tolist())
    comparison = shadow.runtime.comparison
    assert comparison.theirs == pytest.approx(theirs, rel=0.01)
    assert comparison.ours == pytest.approx(Played(cart_pole()).fly(800)[2], rel=0.02)
    assert comparison.verdict().startswith("if the model is right, we would have saved")


@pytest.mark.parametrize("algorithm", ["scream", "lqr", "integral", "observer"])
@pytest.mark.parametrize("changes", [{"limits.du_max": 200}, {"delay": 0.03}])
def test_a_start_owes_nothing_to_the_run_before(algorithm, changes):
    played = Played(cart_pole({**changes, "controller.algorithm": algorithm}))
    played.fly(300, push=lambda step, system: system.B[:, 0], delay=2 * ("delay" in changes))
    for _ in range(30):
        played.step(0, 0.15, 0, 0)
    played.post(events.Deactivate)
    played.post(events.Activate, False)
    assert played.step(0, 0, 0, 0) == 0


@pytest.mark.parametrize("changes", [{}, {"delay": 0.03}, {"limits.du_max": None}])
@pytest.mark.parametrize("setpoint", [[1, np.nan], NO_SETPOINT])
@pytest.mark.parametrize("velocity", [0, np.nan])
def test_a_servo_stays_where_it_is(changes, setpoint, velocity):
    played = Played(servo(changes))
    commands = [played.step(1, velocity, *setpoint) for _ in range(50)]
    np.testing.assert_allclose(commands, 1, atol=1e-6)


def test_a_base_that_has_had_no_setpoint_slows_down_from_its_speed():
    modelled = {
        "trim": None,
        "exploration": None,
        "model": {"continuous": True, "A": -4 * np.eye(2), "B": 4 * np.eye(2)},
        "cost": {"Q": 10, "R": 1},
        "limits.du_max": 1,
    }
    base = load_robot(find_file("base", "config")).document
    played = Played(robot_from_mapping(revised(base, modelled)))
    assert played.step(0.5, 0, *NO_SETPOINT) == pytest.approx([0.48, 0])
    assert played.runtime.design.estimator.last.setpoint.tolist() == [0, 0]


def test_a_measured_effort_is_the_command_in_force():
    played = Played(cart_pole({"effort.joints": ["cart"], "limits.du_max": 100}))
    assert played.step(0, 0, 0, 0, 7) == pytest.approx(6)


def test_resuming_keeps_the_rate_limit_from_the_safe_command():
    played = Played(cart_pole({**GUARDED, "limits.du_max": [100]}))
    for _ in range(20):
        played.step(0, 0.1, 0, 0)
    played.wait(1.5)
    assert played.step(0, 0.1, 0, 0) == pytest.approx(SAFE + 1)


def test_one_stray_command_costs_a_few_periods_and_not_the_robot():
    played = Played(cart_pole(GUARDED))
    played.step(*LEANING)
    played.post(events.OtherCommand, [3.0])
    answered = [played.step(*LEANING) is not None for _ in range(5)]
    assert answered[:2] == [False, False] and answered[3:] == [True, True]


@pytest.mark.parametrize("period", [0.01, 0.1, 1.0])
def test_a_controller_that_keeps_publishing_gets_the_robot(period):
    played = Played(cart_pole(GUARDED))
    played.step(*LEANING)
    for step in range(600):
        if step % round(period / 0.01) == 0:
            played.post(events.OtherCommand, [3.0])
        assert played.step(*LEANING) is None or step <= period / 0.01
    assert played.runtime.mode is Mode.SHADOW and played.claims[-1].safe is None


class Arm:
    """The shipped arm, away from its pose and with a load that its model does not know of."""

    def __init__(self, changes, pose, load):
        document = revised(load_robot(find_file("arm", "config")).document, {"effort": None})
        more = {"enable.topic": "go", "setpoint.topic": "goal", **changes}
        self.played = Played(robot_from_mapping(revised(document, more)))
        self.robot, self.load = self.played.robot, np.array([0, -2.5, -1.5]) * load
        self.x = self.goal = np.array([pose] * 3 + [0] * 3)
        self.played.post(events.Enable, True)
        self.run(3)

    def run(self, seconds, seen=True):
        """Return how far any joint moves."""
        robot, start, furthest = self.robot, self.x, 0
        for _ in range(round(seconds / robot.dt)):
            if seen:
                self.played.step(*(self.x + robot.x0), *(self.goal + robot.x0))
            else:
                self.played.time += robot.dt
                self.played.post(events.Tick)
            u = self.played.sent[-1] - robot.u0 + self.load
            self.x = robot.system.A @ self.x + robot.system.B @ u
            furthest = max(furthest, np.abs(self.x - start)[:3].max())
        return furthest


@pytest.mark.parametrize("command", ["hold", [0, -8.959, -2.866], None])
@pytest.mark.parametrize(("pose", "load"), [(0.1, 0), (0, 1), (-0.2, 1)])
def test_a_stop_holds_an_arm_where_it_is(command, pose, load):
    changes = {"safety.command": command, "safety.brake": command == "hold" or None}
    arm = Arm(changes, pose, load)
    arm.played.post(events.Enable, False)
    assert arm.run(5) < 0.002 and arm.played.runtime.mode is Mode.BRAKING


def test_a_constant_holding_command_would_not():
    arm = Arm({"safety.command": [0, -8.959, -2.866], "safety.brake": False}, 0.1, 1)
    arm.played.post(events.Enable, False)
    assert arm.run(1) > 0.3


def test_the_brake_stops_an_arm_that_leaves_its_envelope():
    arm = Arm({}, 0, 1)
    arm.x = arm.x + np.array([0, 0, 0, 0, 3.5, 0])
    assert arm.run(2) < 0.3 and np.abs(arm.x[3:]).max() < 1e-3
    assert "outside the envelope" in arm.played.runtime.reason


def test_a_brake_that_makes_things_worse_gives_up_and_calls_the_robots_stop():
    arm = Arm({"safety.stop_service": "halt"}, 0, 0)
    robot, x = arm.robot, np.full(6, 0.01)
    for _ in range(100):  # the motors are wired backwards
        u = arm.played.step(*(x + robot.x0), *robot.x0) - robot.u0
        x = robot.system.A @ x - robot.system.B @ u
    assert "braking did not hold" in arm.played.runtime.reason
    assert not u.any() and arm.played.stops == 1


def test_without_states_an_arm_gets_the_torque_for_its_pose_and_load_and_its_own_stop():
    arm = Arm({"safety.stop_service": "halt"}, 0.1, 1)
    assert arm.played.stops == 0 and arm.run(1, seen=False) < 0.01
    assert arm.played.stops == 1 and arm.played.claims[-1].safe == arm.played.sent[-1]
    arm.run(0.1)
    assert "latched until reset" in arm.played.runtime.reason


def test_an_emergency_stop_that_holds_the_arm_winds_no_brake_up():
    arm = Arm({}, 0.1, 1)
    arm.played.post(events.Enable, False)
    held = arm.x + arm.robot.x0 + np.array([0.01, 0, 0, 0, 0, 0])
    arm.run(0.01)
    commands = [arm.played.step(*held, *arm.robot.x0) for _ in range(500)]
    np.testing.assert_allclose(commands[-1], commands[0])


def test_a_robot_without_a_holding_command_gets_its_safe_command():
    played = Played(cart_pole({"enable.topic": "go"}))
    assert played.step(*(SYSTEM.A @ LEANING)) == 0
