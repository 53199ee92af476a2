"""Where control starts from, what is stored between runs, and how an arm is stopped."""

import json
import signal

import numpy as np
import pytest
from live_robot import GUARDED, LEANING, LiveRobot, values_of
from played import SERVO

from scream_ros.config.file import load_robot
from scream_ros.simulation.share import find_file

std = pytest.importorskip("std_msgs.msg")
KEPT = {"controller.learned_state": "learned.npz"}


@pytest.mark.parametrize("changes", [{"limits.du_max": 200}, {"delay": 0.03}])
def test_a_restart_upright_and_at_rest_sends_nothing_of_the_last_run(ros, changes):
    robot = LiveRobot(ros, KEPT | changes)
    assert max(abs(robot.step([0, 0.15, 0, 0])) for _ in range(30)) > 20
    robot.child.ctrl_c()
    assert ros.finish(robot.child) == 0
    ros.until(lambda: robot.commands[-1].data[0] == 0)
    robot.start()
    assert [robot.step(np.zeros(4)) for _ in range(3)] == [0, 0, 0]
    assert "starts from the learned state" in robot.child.output


@pytest.mark.parametrize("told", [True, False])
def test_arming_a_servo_leaves_it_where_it_is(ros, told):
    robot = LiveRobot(ros, base=SERVO, shadow=True)
    if told:
        goal = ros.publisher(std.Float64, "goal")
        ros.until(lambda: goal.get_subscription_count() == 2)
        goal.publish(std.Float64(data=1.0))
    ros.until(lambda: robot.ask("arm").success)
    commands = [robot.exchange(robot.message([1, 0], names=["hinge"])) for _ in range(20)]
    np.testing.assert_allclose(commands, 1, atol=1e-9)


def test_wear_and_learning_outlive_edits_of_the_file(ros):
    def wear():
        return json.loads((ros.folder / "learned.wear.json").read_text())["wear"]

    def run(changes, steps, **parameters):
        robot = LiveRobot(ros, KEPT | changes, **parameters)
        robot.restarted = True
        robot.run(steps)
        robot.child.stop()
        robot.leave()
        return robot.child.output

    motors = {"sharing": {"actuators": ["a", "b"], "u_max": 30, "rates": [1, 3]}}
    run(motors, 100)
    worn, policy = wear(), (ros.folder / "learned.npz").read_bytes()
    swapped = {"sharing": {"actuators": ["b", "a"], "u_max": 30}}
    run(swapped, 1, algorithm="lqr")
    assert wear() == worn and (ros.folder / "learned.npz").read_bytes() == policy
    assert "another delay, and will be set aside" in run({"delay": 0.02}, 1)
    assert wear() == worn and [f.read_bytes() for f in ros.folder.glob("*aside*")] == [policy]
    assert "starts from the learned state" in run({**motors, "cost.R": 0.010001}, 50)
    assert all(wear()[name] > worn[name] > 0 for name in "ab")


def test_save_tells_the_truth_about_a_disk_without_room(ros):
    resource = pytest.importorskip("resource")
    robot = LiveRobot(ros, KEPT)
    robot.run(100)
    assert robot.ask("save").message == f"saved {ros.folder / 'learned.npz'}"
    stored = (ros.folder / "learned.npz").read_bytes()
    resource.prlimit(robot.child.pid, resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
    robot.run(10)
    answer = robot.ask("save")
    assert not answer.success and answer.message.endswith("learned.npz: File too large")
    robot.diagnosed("cannot save")
    assert (ros.folder / "learned.npz").read_bytes() == stored


def test_a_damaged_learned_state_is_refused_in_one_line(ros):
    robot = LiveRobot(ros, KEPT)
    robot.run(10)
    robot.child.stop()
    damaged = bytearray((ros.folder / "learned.npz").read_bytes())
    damaged[damaged.index(b"PK\1\2") + 10] ^= 1  # an unknown method of compression
    (ros.folder / "learned.npz").write_bytes(damaged)
    child = ros.start("controller", config=robot.path)
    assert ros.finish(child) == 1 and child.output.count("\n") == 1 and "damaged" in child.output
    assert (ros.folder / "learned.npz").read_bytes() == damaged


def test_parameters_pass_the_files_own_checks(ros, monkeypatch):
    pytest.importorskip("rosbags")
    monkeypatch.setenv("HOME", str(ros.folder / "home"))
    robot = LiveRobot(ros, {**GUARDED, "safety.envelope": 3}, record="~/run")
    assert robot.step(LEANING) != robot.step([0, 0, 0, 3.1]) == GUARDED["safety.command"][0]
    assert (ros.folder / "home" / "run").is_dir() and not (ros.folder / "~").exists()
    for parameter, cause in [
        ("stale_after", "must be longer than dt"),
        ("algorithm", "not one of"),
    ]:
        child = ros.start("controller", config=robot.path, **{parameter: 0.002})
        assert ros.finish(child) == 1 and cause in child.output and child.output.count("\n") == 1


class LiveArm(LiveRobot):
    """The shipped arm, 0.1 rad from its pose and with a load, and a driver that offers a stop."""

    def __init__(self, ros, changes):
        from std_srvs.srv import Trigger

        self.stops = []
        ros.node.create_service(Trigger, "halt", self.halt)
        changes = {
            "effort": None,
            "safety.stop_service": "halt",
            "setpoint.topic": "goal",
            **changes,
        }
        super().__init__(ros, changes, base=load_robot(find_file("arm", "config")).document)
        self.x = np.array([0.1, 0.1, 0.1, 0, 0, 0])
        self.diagnosed(lambda status: "nothing offers" not in status.message)

    def halt(self, request, response):
        self.stops.append(request)
        response.success = True
        return response

    def move(self, steps):
        """Return how far any joint moves."""
        robot, start, furthest = self.robot, self.x, 0
        for _ in range(steps):
            self.exchange(self.message(self.x + robot.x0, names=["waist", "shoulder", "elbow"]))
            u = np.array(self.commands[-1].data) - robot.u0 + [0, -2.5, -1.5]
            self.x = robot.system.A @ self.x + robot.system.B @ u
            furthest = max(furthest, np.abs(self.x - start)[:3].max())
        return furthest


def test_an_arm_is_braked_while_states_arrive_and_stopped_by_its_driver_at_the_end(ros):
    arm = LiveArm(ros, {"safety.envelope": [0.5, 0.5, 0.5, 1, 3, 3]})
    arm.move(400)
    arm.x = arm.x + np.array([0, 0, 0, 1.01, 0, 0])
    assert arm.move(300) < 0.05 and not arm.stops
    assert values_of(arm.diagnosed("braking: waist.velocity is"))["activity"] == "braking"
    holding = list(arm.commands[-1].data)
    arm.commands.clear()
    arm.child.ctrl_c()
    assert ros.finish(arm.child) == 0 and len(arm.stops) == 1
    assert list(ros.until(lambda: arm.commands)[0].data) == pytest.approx(holding, abs=0.02)


def test_the_watchdog_calls_the_robots_stop_too(ros):
    arm = LiveArm(ros, {"safety.watchdog_after": 1})
    ros.start("watchdog", config=arm.path)
    arm.until_guarded()
    arm.move(1)
    arm.child.signal(signal.SIGKILL)
    assert ros.until(lambda: arm.stops, "the robot's stop")
