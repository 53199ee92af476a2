"""The runtime's four promises, under any order of starts, stops, faults, hangs and clock jumps."""

from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from network import Controller, Guardian, Network
from played import servo
from trimmed_robot import trimmed

from scream_ros.runtime import events
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.trim_law import RobotTrim
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store

DT, SAFE, SLEW = 0.02, 0.25, 0.5 * 0.02
STALE_AFTER, WATCHDOG_AFTER = 0.1, 0.5
ROBOTS = {
    name: servo({"dt": DT, "safety.command": command, "enable.topic": "go", "delay": delay})
    for name, command, delay in [("holds", "hold", 0), ("delayed", [SAFE], 0.03)]
}
FOLLOWING = (Mode.RUNNING, Mode.PASSING)
STEPS = st.sampled_from([0, 1, 3, 7, 30, 60, 130])
WHICH = st.integers(0, 2)
some_controller = precondition(lambda self: self.network.controllers)


class Promises(RuleBasedStateMachine):
    @initialize(
        robot=st.sampled_from(list(ROBOTS)),
        guardians=st.integers(0, 2),
        running=st.sampled_from([True, True, False]),
    )
    def begin(self, robot, guardians, running):
        self.folder, self.names = TemporaryDirectory(), (f"p{i}" for i in count())
        self.network = self.make_network(robot)
        self.abandoned = None  # since when a guarded commander has been dead or hanging
        for _ in range(guardians):
            self.start_watchdog(0)
        if running:
            self.start(False, 130)

    def make_network(self, robot):
        return Network(ROBOTS[robot], self.check)

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    def check(self, sender, value):
        network, self.abandoned = self.network, None
        if sender == "foreign":
            return
        safety = network.robot.safety
        safe = network.target if safety.repeats_last else safety.command[0]
        if isinstance(sender, Controller) and sender.runtime.mode in FOLLOWING:
            if sender.runtime.mode is Mode.RUNNING:
                assert network.time - sender.measured <= STALE_AFTER + 2 * DT, "from an old state"
            self.check_answer(sender, value)
        else:
            assert value == safe, "neither from a state nor safe"
        for time, other in network.history[-8:]:
            both_watchdogs = isinstance(other, Guardian) and isinstance(sender, Guardian)
            was_safe = isinstance(other, Guardian) or value == safe
            recent = network.time - time < (0.5 if was_safe and other != "foreign" else 2.5) * DT
            assert other is sender or both_watchdogs or not recent, "two commanders"

    def check_answer(self, sender, value):
        network = self.network
        at_rest = not network.history or network.time - network.history[-1][0] > 0.9
        near = abs(value - network.target) <= SLEW + 1e-9
        assert near or (at_rest and abs(value - network.x[0]) <= 0.04), "a jump"

    def advance(self, steps):
        network = self.network
        for _ in range(steps):
            network.step()
            if self.abandoned is not None:
                assert network.time - self.abandoned < WATCHDOG_AFTER + 0.2, "nobody stepped in"
            ages = [network.time - guardian.since for guardian in network.guardians]
            for controller in network.controllers:
                if controller.runtime.mode in FOLLOWING and not controller.hung:
                    if min(max(ages, default=0), network.time - self.unguarded_since) > 3 * DT:
                        assert controller.runtime.guarded
                    if not ages and network.time - self.unguarded_since > 1.1:
                        assert not controller.runtime.guarded

    unguarded_since = 0.0

    def pick(self, which):
        return self.network.controllers[which % len(self.network.controllers)]

    def abandon(self, controller):
        network = self.network
        guarded = any(network.time - guardian.since > 3 * DT for guardian in network.guardians)
        if guarded and not controller.hung and controller.runtime.mode in FOLLOWING:
            self.abandoned = network.time

    @precondition(lambda self: len(self.network.controllers) < 3)
    @rule(shadow=st.booleans(), steps=STEPS)
    def start(self, shadow, steps):
        path = Path(self.folder.name, "learned.npz")
        self.network.controllers.append(Controller(self.network, next(self.names), shadow, path))
        self.advance(steps)

    @some_controller
    @rule(which=WHICH, steps=STEPS)
    def stop(self, which, steps):
        controller = self.pick(which)
        self.wake(controller)
        controller.leaving = True
        controller.post(events.Deactivate)
        self.advance(steps)

    @some_controller
    @rule(which=WHICH, steps=STEPS)
    def kill(self, which, steps):
        self.abandon(self.pick(which))
        self.network.controllers.remove(self.pick(which))
        self.advance(steps)

    @some_controller
    @rule(which=WHICH, steps=STEPS)
    def hang_or_wake(self, which, steps):
        controller = self.pick(which)
        if controller.hung:
            self.wake(controller)
        else:
            self.abandon(controller)
            controller.hung = True
        self.advance(steps)

    @some_controller
    @rule(which=WHICH, steps=STEPS)
    def hang_while_the_states_end(self, which, steps):
        """Its queue then holds nothing but old states."""
        self.wake(self.pick(which))
        if self.network.controllers:
            self.hang_or_wake(which, 10)
        self.break_the_sensor("silent", steps, lasts=True)
        if self.network.controllers:
            self.hang_or_wake(which, 4)
        self.break_the_sensor("good", 30, lasts=True)

    def wake(self, controller):
        if controller.hung:
            controller.hung, self.abandoned = False, None
            self.unguarded_since = self.network.time  # it reads the heartbeats that waited
            controller.run()

    @some_controller
    @rule(
        which=WHICH,
        request=st.sampled_from(
            [events.Arm, events.TakeOver, events.Disarm, events.Reset, events.Forget]
        ),
        steps=STEPS,
    )
    def ask(self, which, request, steps):
        if not self.pick(which).hung:
            self.pick(which).post(request)
        self.advance(steps)

    @precondition(lambda self: len(self.network.guardians) < 2)
    @rule(steps=STEPS)
    def start_watchdog(self, steps):
        self.network.guardians.append(Guardian(self.network, next(self.names)))
        self.advance(steps)

    @precondition(lambda self: self.network.guardians)
    @rule(steps=STEPS)
    def kill_watchdogs(self, steps):
        self.network.guardians.clear()
        self.unguarded_since, self.abandoned = self.network.time, None
        self.advance(steps)

    @rule(
        sensor=st.sampled_from(["good", "silent", "nan", "wild"]), steps=STEPS, lasts=st.booleans()
    )
    def break_the_sensor(self, sensor, steps, lasts):
        self.network.sensor = sensor
        self.advance(steps)
        self.network.sensor = sensor if lasts and sensor != "wild" else "good"

    @rule(steps=STEPS)
    def switch_enable(self, steps):
        self.network.enabled ^= True
        self.advance(steps)

    @rule(steps=STEPS)
    def switch_foreign_controller(self, steps):
        self.network.foreign ^= True
        self.advance(steps)

    @rule(jump=st.sampled_from([-500, -0.3, 0.3, 500]), steps=STEPS)
    def jump_the_stamps(self, jump, steps):
        self.network.stamp_offset = jump
        self.advance(steps)

    @precondition(lambda self: not any(process.hung for process in self.network.processes))
    @rule(jump=st.sampled_from([-50, 50]), steps=STEPS)
    def jump_the_senders_clock(self, jump, steps):
        self.network.clock_offset = jump
        self.advance(steps + 10)

    @rule(place=st.sampled_from([-1.5, 0.3, 2.0]), which=WHICH)
    def move_it_by_hand_between_runs(self, place, which):
        network = self.network
        network.foreign = False
        for controller in list(network.controllers):
            self.wake(controller)
            controller.post(events.Disarm)
        self.advance(130)
        if not network.history or network.time - network.history[-1][0] > 1.1:
            network.x, network.target = np.array([place, 0.0]), place
            self.advance(5)
        if network.controllers:
            self.ask(which, events.Arm, 30)


LIMIT, FADE, REFERENCE_STALE_AFTER = 0.2, 0.5, 0.5
ONE_AXIS = {
    "dt": DT,
    "state.joints": None,
    "state.type": "sensor_msgs/JointState",
    "state.fields": ["position.0"],
    "trim.limit": LIMIT,
    "limits.u_max": 1.3,
    "enable.topic": "go",
    "safety.listen_for": 1,
    "safety.envelope": 2.5,
    "setpoint.stale_after": REFERENCE_STALE_AFTER,
}
TRIMMED = {"holds": trimmed(ONE_AXIS), "delayed": trimmed(ONE_AXIS | {"safety.command": SAFE})}


def sway(time):
    return 0.8 + 0.6 * np.sin(2 * time)


@cache
def learned_trim():
    """A policy with a correction that is large enough to matter."""
    trim, system, x = RobotTrim(TRIMMED["holds"]), ROBOTS["holds"].system, np.array([0.8, 0])
    for step in range(2000):
        x = system.A @ x + system.B @ trim.step(x[:1], [sway(step * DT) - 0.2])
    assert trim.status().fade == 1
    return Policy.of(trim.robot, trim)


class TrimPromises(Promises):
    """A command comes from a fresh reference, and the correction goes without a jump."""

    def make_network(self, robot):
        Store(Path(self.folder.name, "learned.npz")).save(learned_trim(), {})
        network = Network(TRIMMED[robot], self.check, ROBOTS["holds"].system)
        network.planner, self.last, self.passing_since = sway, (None, 0, 0), 0
        return network

    def check_answer(self, sender, value):
        network, mode = self.network, sender.runtime.mode
        sent, reference = sender.reference
        assert network.time - sent <= REFERENCE_STALE_AFTER + 1e-9, "from an old reference"
        v, (who, before, was) = value - reference, self.last
        assert abs(v) <= LIMIT + 1e-12 and value <= max(1.3, reference) + 1e-12, "out of bounds"
        assert sender.runtime.engaged or mode is Mode.PASSING, "trims although it is not armed"
        unbroken = who is sender and network.history[-1][1] is sender
        if mode is Mode.PASSING:
            if not (unbroken and was is mode and network.time - network.history[-1][0] < 2 * DT):
                self.passing_since = network.time
            elif network.time - self.passing_since > FADE + 2 * DT:
                assert value == reference, "not passed through unchanged"
            if unbroken and reference < 1.3 - LIMIT:
                assert abs(v - before) <= LIMIT * 2.5 * DT / FADE, "a jump"
        self.last = sender, v, mode

    def check(self, sender, value):
        if not (isinstance(sender, Controller) and sender.runtime.mode in FOLLOWING):
            self.last = None, 0, 0
        super().check(sender, value)

    @rule(steps=STEPS)
    def switch_planner(self, steps):
        self.network.planner = None if self.network.planner else sway
        self.advance(steps)

    @precondition(lambda self: len(self.network.controllers) == 1)
    @rule(sensor=st.sampled_from(["good", "silent", "nan", "wild"]))
    def the_reference_gets_through_whatever_the_sensor_does(self, sensor):
        network, controller = self.network, self.pick(0)
        self.wake(controller)
        network.planner, network.sensor = sway, sensor
        network.foreign, network.enabled = False, True
        self.advance(130)
        if controller.runtime.mode.armed:
            assert network.history[-1] == (network.time, controller)
            assert controller.runtime.mode in FOLLOWING
        network.sensor = "good"


SETTINGS = settings(
    stateful_step_count=25,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a failure takes many minutes
    suppress_health_check=list(HealthCheck),
)
TestPromises, TestTrimPromises = Promises.TestCase, TrimPromises.TestCase
TestPromises.settings = settings(SETTINGS, max_examples=100)
TestTrimPromises.settings = settings(SETTINGS, max_examples=20)
