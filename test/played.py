"""The runtime without ROS: the test is its clock, its robot and its port."""

import math

import numpy as np
from live_robot import cart_pole, revised, robot_from_mapping, tone

from scream_ros.runtime import events
from scream_ros.runtime.design import Design
from scream_ros.runtime.machine import Runtime

SYSTEM = cart_pole().system
SERVO = {
    "dt": 0.01,
    "state": {"joints": ["hinge"]},
    "model": {"continuous": True, "A": [[0, 1], [-400, -40]], "B": [[0], [400]]},
    "cost": {"Q": [100, 0.01], "R": [10]},
    "limits": {"u_max": [3], "du_max": [0.5]},
    "safety": {"listen_for": 1, "command": "hold", "envelope": [2.5, None]},
    "setpoint": {"topic": "goal", "type": "std_msgs/Float64", "fields": ["data", None]},
}


def servo(changes=None):
    return robot_from_mapping(revised(SERVO, changes or {}))


def positions(x):
    return [x[0], x[1], math.nan, math.nan]


class Played:
    def __init__(self, robot, shadow=False, prepare=None, explore=False):
        """`prepare` is given the runtime before its first event."""
        self.robot, self.time = robot, 0.0
        self.sent, self.claims, self.stops, self.watchers = [], [], 0, []
        self.runtime = Runtime(Design.of(robot, explore), self, "played")
        self.controller = self.runtime.design.law.learner
        if prepare:
            prepare(self)
        self.post(events.Activate, shadow)
        self.wait(robot.safety.listen_for + 0.1)

    def command(self, values):
        self.sent.append(values)

    def claim(self, claim):
        self.claims.append(claim)

    def stop(self):
        self.stops += 1

    def post(self, kind, *fields):
        event, before = kind(self.time, *fields), len(self.sent)
        answer = self.runtime.handle(event)
        for watcher in self.watchers:
            watcher(event, self.sent[before:])
        return answer

    def wait(self, seconds):
        for _ in range(math.ceil(seconds / 0.02)):
            self.time += 0.02
            self.post(events.Tick)

    def step(self, *row, periods=1):
        """Return the answer to a sample, a period after the last; None if there is none."""
        self.time += self.robot.dt
        before = len(self.sent)
        self.post(events.Sample, self.time, [periods, *map(float, row)])
        return np.array(self.sent[-1]) if len(self.sent) > before else None

    def fly(self, steps, sense=list, push=tone, delay=0):
        """States, commands and the total cost of a closed loop on the cart-pole's model."""
        x, sent, states, commands = np.zeros(4), np.zeros(3), [], []
        for step in range(steps):
            command = self.step(*sense(x), periods=int(step > 0))
            sent = np.append(self.robot.to_inputs(command) - self.robot.u0, sent[:2])
            states.append(x)
            commands.append(command)
            x = SYSTEM.A @ x + SYSTEM.B @ [np.interp(delay, range(3), sent)] + push(step, SYSTEM)
        states, commands = np.array(states), np.array(commands)
        return states, commands, np.sum(states**2 * [100, 100, 1, 1]) + 0.01 * np.sum(commands**2)
