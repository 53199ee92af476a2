"""A position servo, and the processes that want to command it, on a simulated network.

Each process has the node's own parts, and queues that fill while it hangs.
"""

from collections import deque
from contextlib import suppress
from types import SimpleNamespace as Message

import numpy as np

from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.arrival import Arrivals
from scream_ros.runtime.design import Design
from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.sampler import Sampler
from scream_ros.runtime.watchdog import Watchdog
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store

DEPTH = 10


class Process:
    def __init__(self, network, name):
        self.network, self.name, self.since = network, name, network.time
        self.hung = False
        self.states, self.references, self.commands, self.beats = (
            deque(maxlen=DEPTH) for _ in range(4)
        )


class Controller(Process):
    def __init__(self, network, name, shadow, path):
        super().__init__(network, name)
        robot = network.robot
        self.runtime, self.store = Runtime(Design.of(robot), self, name), Store(path)
        self.store.restore_policy(robot, self.runtime.design.law.learner)
        self.sampler, self.arrivals = Sampler(robot), Arrivals(robot.safety.stale_after)
        self.measured = -np.inf  # when the robot was in the last state that the runtime got
        self.reference = None  # the last that it got: when it was sent, and its value
        self.leaving = False
        self.post(events.Activate, shadow)

    def post(self, kind, *fields):
        with suppress(ScreamError):
            self.runtime.handle(kind(self.network.time, *fields))

    def command(self, values):
        self.network.publish(self, values[0])

    def claim(self, claim):
        self.network.beat(self, claim)

    def run(self):
        network, now = self.network, self.network.time
        while self.commands:
            self.post(events.OtherCommand, [self.commands.popleft()])
        self.post(events.Enable, network.enabled)
        while self.references:
            sent, value = self.reference = self.references.popleft()
            self.post(events.Reference, sent, [value])
        while self.states:
            message, measured, sent = self.states.popleft()
            # The worst case: the middleware hung with us, and has only now received it.
            arrived = self.arrivals.date(now, now, sent, now)
            if row := self.sampler.state(0, message, arrived):
                self.measured = measured
                self.post(events.Sample, arrived, row)
            elif self.sampler.bad > 1:
                self.post(events.BadState, self.sampler.fault)
        while self.beats:
            beat = self.beats.popleft()
            self.post(type(beat), *beat[1:])
        self.post(events.OtherPublishers, [p.name for p in network.controllers if p is not self])
        self.post(events.Tick)
        if self.leaving and not self.runtime.owes_stop:
            self.store.save(Policy.of(network.robot, self.runtime.design.law.learner), {})
            network.controllers.remove(self)


class Guardian(Process):
    def __init__(self, network, name):
        super().__init__(network, name)
        self.watchdog, self.listening, self.sending = Watchdog(network.robot, name), False, None

    def run(self):
        network, watchdog, now = self.network, self.watchdog, self.network.time
        for value in self.commands:
            if self.listening and not (watchdog.tripped and value == self.sending):
                watchdog.on_command(now, [value])
        for beat in self.beats:
            if isinstance(beat, events.Claim):
                watchdog.on_claim(beat._replace(time=now))
        self.commands.clear()
        self.beats.clear()
        if safe := watchdog.tick(now):
            self.sending = safe[0]
            network.publish(self, safe[0])
        self.listening = watchdog.listens(now)
        network.beat(self, watchdog.guard(now))


class Network:
    """`watch` is shown each command before the servo gets it."""

    def __init__(self, robot, watch, system=None):
        self.system = system or robot.system
        self.planner = None  # gives the reference at a time, while there is one
        self.robot, self.watch, self.time = robot, watch, 1000.0
        self.controllers, self.guardians = [], []
        self.x, self.target = np.array([1.0, 0.0]), 1.0
        self.history = []  # the time and the sender of each command
        self.stamp_offset = self.clock_offset = 0.0
        self.sensor, self.enabled, self.foreign = "good", True, False

    @property
    def processes(self):
        return self.controllers + self.guardians

    def publish(self, sender, value):
        self.watch(sender, value)
        self.target = value
        self.history.append((self.time, sender))
        for process in self.processes:
            if process is not sender:
                process.commands.append(value)

    def beat(self, sender, beat):
        for process in self.processes:
            if process is not sender:
                process.beats.append(beat)

    def step(self):
        system = self.system
        self.time += system.dt
        self.x = system.A @ self.x + system.B[:, 0] * (self.target + 0.02 * np.sin(9 * self.time))
        if self.foreign:
            self.publish("foreign", 0.5 + 0.1 * np.sin(self.time))
        for controller in self.controllers if self.planner else ():
            controller.references.append((self.time, self.planner(self.time)))
        if self.sensor != "silent":
            seconds, part = divmod(self.time + self.stamp_offset, 1)
            message = Message(
                header=Message(stamp=Message(sec=seconds, nanosec=1e9 * part)),
                name=["hinge"],
                position=[{"good": self.x[0], "nan": np.nan, "wild": 9.0}[self.sensor]],
                velocity=[self.x[1]],
            )
            for controller in self.controllers:
                controller.states.append((message, self.time, self.time + self.clock_offset))
        for process in self.processes:
            if not process.hung:
                process.run()
