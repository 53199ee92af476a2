"""A simulated robot that follows a reference, beside a twin that is sent the reference as it is."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from scream_ros.arrays import Array, vector
from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.reference import Reference
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.scenario import Scenario
from scream_ros.simulation.servos import Base, Belt, Follower, Quadrotor, Servo

FOLLOWERS = ("servos", "iiwa", "base", "belt", "quadrotor")


class Gauge(NamedTuple):
    """One kind of error: the distance between `read` of the robot and `read` of its reference."""

    name: str
    unit: str
    read: Callable[[Array], Array]


class Servos(Follower):
    """Any number of joints that do not feel each other, with lag, sag and friction."""

    def __init__(self, start: Array, dt: float) -> None:
        bandwidth = min(25.0, 0.25 / dt)
        self._joints = [Servo(q, dt, 0, bandwidth, damping=0.8) for q in start]
        super().__init__(start, dt, delay=3, resolution=self._joints[0].resolution)
        for joint in self._joints:
            joint.weight, joint.friction = 0.01 * bandwidth**2, 0.002 * bandwidth**2

    def _move(self, command: Array, h: float) -> None:
        for joint, angle in zip(self._joints, command[:, None]):
            joint.advance(angle)
        self.true = np.concatenate([joint.true for joint in self._joints])


def make_follower(kind: str, robot: Robot, scenario: Scenario, seed: int) -> Follower:
    """Build one of FOLLOWERS in the scenario's initial pose, if it is the robot of this file."""
    axes = {"iiwa": 7, "base": 2, "belt": 1, "quadrotor": 3}.get(kind, robot.states)
    if (robot.states, len(robot.command.fields)) != (axes, axes):
        raise ScreamError(
            f"the plant `{kind}` needs a state and a command of {axes} values each, but "
            f"{robot.path} describes {robot.states} and {len(robot.command.fields)}"
        )
    start = (
        np.zeros(axes) if scenario.initial is None else vector("initial", scenario.initial, axes)
    )
    plant: Follower
    if kind == "servos":
        plant = Servos(start, robot.dt)
    elif kind == "base":
        plant = Base(start, seed, scenario.base)
    elif kind != "iiwa":
        plant = {"belt": Belt, "quadrotor": Quadrotor}[kind](start, seed)
    elif not find_spec("pybullet"):
        raise ScreamError("PyBullet is missing: pip install pybullet, or take the plant `servos`")
    else:
        from scream_ros.simulation.iiwa import HOME, Iiwa

        plant = Iiwa(HOME + start)
    if not math.isclose(plant.dt, robot.dt):
        raise ScreamError(f"dt: the plant `{kind}` has a period of {plant.dt} s, not {robot.dt}")
    return plant


def _gauges(plant: Follower) -> list[Gauge]:
    if isinstance(plant, Base):
        return [
            Gauge("speed", "mm/s", lambda x: 1e3 * x[:1]),
            Gauge("turn rate", "mrad/s", lambda x: 1e3 * x[1:]),
        ]
    if isinstance(plant, Belt | Quadrotor):
        return [Gauge("position", "mm", lambda x: 1e3 * x)]
    joints = Gauge("joints", "mrad", lambda q: 1e3 * q / math.sqrt(len(q)))  # RMS over them
    hand = getattr(plant, "hand", None)
    return [Gauge("hand", "mm", lambda q: 1e3 * hand(q)), joints] if hand else [joints]


class TrackingWorld:
    """Two plants under the same disturbances: ours waits for commands from outside.

    Both are judged by how far they truly are from the reference, whatever their sensors say.

    Attributes:
        plan: The scenario's reference for each step; None while the reference comes from outside.
        errors: A row for ours and one for the twin, with each gauge's error at present.
        costs: The integrals of their squares over time.
    """

    age = 0.0  # of a reading

    def __init__(self, robot: Robot, scenario: Scenario, kind: str, seed: int) -> None:
        if scenario.forces or replace(scenario.hardware, loss=0.0) != Hardware():
            raise ScreamError(
                f"scenario: the plant `{kind}` has its own disturbances and flaws, so it takes no "
                "forces, and of hardware only loss"
            )
        assert robot.trim
        self._speeds = robot.trim.speeds
        self.robot, self.scenario, self.kind, self.seed = robot, scenario, kind, seed
        self.plants = [make_follower(kind, robot, scenario, seed) for _ in range(2)]
        self.plan = scenario.reference.rows(self.plants[0], seed) if scenario.reference else None
        self.gauges = _gauges(self.plants[0])
        self.steps, self._outside = 0, Reference(robot, preview_steps=0)
        self.reference = self.plants[0].true.copy()
        self.errors, self.costs = np.zeros((2, 2, len(self.gauges)))
        self.efforts: Array = np.full(robot.inputs, np.nan)  # no sensor measures them
        self.left_envelope: float | None = None  # when ours first did
        self._read()

    @property
    def time(self) -> float:
        return self.steps * self.robot.dt

    @property
    def diverged(self) -> bool:
        return not (abs(self.plants[0].true) < 1e9).all()

    def truth(self) -> Array:
        """Return the time, the two first gauges' costs, the two true states and the reference."""
        states = (plant.true for plant in self.plants)
        return np.concatenate(([self.time], self.costs[:, 0], *states, self.reference))

    def aim(self, event: events.Reference | events.Trajectory) -> None:
        """Take a reference from outside, as the node does. It counts from the next reading."""
        if isinstance(event, events.Trajectory):
            self._outside.play(event, self.reference)
        else:
            self._outside.take(event)

    def advance(self, command: Array) -> None:
        """Run one period with this command to ours, and take the next reading."""
        robot, (ours, twin) = self.robot, self.plants
        for column, gauge in enumerate(self.gauges):
            wanted = gauge.read(self.reference)
            self.errors[:, column] = [math.dist(gauge.read(p.true), wanted) for p in self.plants]
        self.costs += robot.dt * self.errors**2
        ours.advance(command)
        twin.advance(self.reference)
        self.steps += 1
        self.reference = self._next_reference()
        x = robot.deviation(ours.true)
        if self.left_envelope is None and not all(
            (robot.safety.low <= x) & (x <= robot.safety.high)
        ):
            self.left_envelope = self.time
        self._read()

    def close(self) -> None:
        for plant in self.plants:
            plant.close()

    def _next_reference(self) -> Array:
        """While none comes from outside, a speed is zero and a position is held."""
        if self.plan is not None:
            return np.asarray(self.plan[self.steps % len(self.plan)])
        if self._outside.lacking(self.time):
            return self.reference * (not self._speeds)
        self._outside.step(self.time, 1, self.time)
        self._outside.prepare()
        return self._outside.values

    def _read(self) -> None:
        self.reading, _ = (plant.measure() for plant in self.plants)  # both draw the same noise
