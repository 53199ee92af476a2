"""A simulated robot in the units of its robot file, beside a twin that plain LQR controls."""

import math
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from scream_ros.arrays import Array, vector
from scream_ros.config.description import Robot
from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.options import Options
from scream_ros.simulation.plants import LinearPlant
from scream_ros.simulation.rig import Rig
from scream_ros.simulation.scenario import Scenario
from scream_ros.simulation.share import find_file
from scream_ros.simulation.tracking import FOLLOWERS, TrackingWorld

PLANTS = ("linear", "cartpole", "pybullet")


def make_world(options: Options) -> "World | TrackingWorld":
    """Build the simulation that the options ask for. A robot file alone implies a plant."""
    path, kind = find_file(options.config, "config"), options.plant
    robot = load_robot(path, need_model=False)
    kind = kind or ("linear" if not robot.trim else "base" if robot.trim.speeds else "servos")
    choices, what = (FOLLOWERS, "trim") if robot.trim else (PLANTS, "a robot file without trim")
    if kind not in choices:
        raise ScreamError(f"plant: {kind!r} is not one of {', '.join(choices)}, which suit {what}")
    if kind == "linear":
        robot = load_robot(path)
    scenario = load_scenario(options.scenario, options.csv) if options.scenario else Scenario()
    seed = int(options.seed or scenario.seed)
    return (TrackingWorld if robot.trim else World)(robot, scenario, kind, seed)


def make_plant(kind: str, robot: Robot, scenario: Scenario) -> LinearPlant:
    """Build one of PLANTS, in the scenario's initial state."""
    if kind == "linear":
        plant = LinearPlant(robot.system)
    elif (robot.states, robot.inputs) != (4, 1):
        raise ScreamError(
            f"the cart-pole has 4 states and 1 input, but {robot.path} describes "
            f"{robot.states} and {robot.inputs}; simulate that with the plant `linear`"
        )
    elif kind == "cartpole":
        plant = scenario.cartpole.linear(robot.dt)
    elif not find_spec("pybullet"):
        raise ScreamError("PyBullet is missing: pip install pybullet, or take the plant `cartpole`")
    else:
        from scream_ros.simulation.bullet import BulletCartPole

        plant = BulletCartPole(scenario.cartpole, robot.dt)
    if scenario.initial is not None:
        plant.reset(vector("initial", scenario.initial, robot.states))
    return plant


class World:
    """Two rigs under the same forces and sensor noise: ours waits for commands from outside.

    The twin knows the robot file's model, or the plant's own if the file has none.
    """

    def __init__(self, robot: Robot, scenario: Scenario, kind: str, seed: int) -> None:
        if scenario.reference:
            raise ScreamError(f"scenario: a reference is for the plants {', '.join(FOLLOWERS)}")
        self.rig, self.twin = (
            Rig(make_plant(kind, robot, scenario), scenario.hardware, seed) for _ in range(2)
        )
        if robot.model is None:
            robot = replace(robot, model=self.rig.plant.system)
        self.robot, self.scenario, self.kind, self.seed = robot, scenario, kind, seed
        self._lqr, self._observer = robot.make_controller("lqr"), robot.make_observer()
        self._forces = scenario.stream(self.rig.plant, seed)
        self._unmeasured = [
            i
            for i, path in enumerate(p for source in robot.sources for p in source.fields)
            if not path
        ]
        self.steps = 0
        self._setpoint: Array = np.zeros(robot.states)  # from the operating point
        self._setpoint_time = 0.0
        self.force: Array = np.zeros(len(self.rig.plant.channels))  # in the last period
        self.costs: Array = np.zeros(2)  # ours and the twin's, so far
        self.load: Array = np.zeros(len(robot.command.fields))  # each actuator's ∫|effort| dt
        self.efforts: Array = np.full(len(self.load), np.nan)  # each one's, in the last period
        self.left_envelope: float | None = None  # when ours first did
        self.reading = self._read()

    @property
    def time(self) -> float:
        return self.steps * self.robot.dt

    @property
    def diverged(self) -> bool:
        return not (abs(self.rig.plant.x) < 1e9).all()

    @property
    def age(self) -> float:
        """Seconds since the reading was taken."""
        return self.rig.age

    def truth(self) -> Array:
        """Return the time, the two costs, the two true states and the forces."""
        states = self.rig.plant.x, self.twin.plant.x
        return np.concatenate(([self.time], self.costs, *states, self.force))

    def aim(self, state: Array) -> None:
        """Set the state that the twin holds and both are judged by; NaN leaves an entry be."""
        wanted = self.robot.deviation(state)
        self._setpoint = np.where(np.isfinite(wanted), wanted, self._setpoint)
        self._setpoint_time = self.time

    def advance(self, actuators: Array) -> None:
        """Run one period with these values on our actuators, and take the next reading."""
        robot = self.robot
        if self.time - self._setpoint_time > robot.setpoint_stale_after:
            self._setpoint = np.zeros(robot.states)
        if robot.sharing:
            actuators = np.clip(actuators, -robot.sharing.u_max, robot.sharing.u_max)
        self.load += robot.dt * abs(actuators)
        self.force = next(self._forces)
        commands = robot.to_inputs(actuators) - robot.u0, self._twin_command()
        for which, (rig, u) in enumerate(zip((self.rig, self.twin), commands)):
            error = robot.deviation(robot.x0 + rig.plant.x - self._setpoint)
            rig.advance(u, self.force)
            self.costs[which] += error @ robot.Q @ error + rig.effort @ robot.R @ rig.effort
        self.steps += 1
        self.efforts = actuators if robot.sharing else robot.u0 + self.rig.effort
        x = self.rig.plant.x
        if self.left_envelope is None and not all(
            (robot.safety.low <= x) & (x <= robot.safety.high)
        ):
            self.left_envelope = self.time
        self.reading = self._read()

    def close(self) -> None:
        self.rig.plant.close()
        self.twin.plant.close()

    def _read(self) -> Array:
        state = self.robot.x0 + self.rig.measure()
        for angle in self.robot.wrap:
            state[angle] = math.remainder(state[angle], math.tau)
        return state

    def _twin_command(self) -> Array:
        if not (abs(self.twin.plant.x) < 1e9).all():
            self.twin.plant.reset(np.sign(self.twin.plant.x) * 1e9)  # lost; keep its cost finite
        y = self.twin.measure()
        y[self._unmeasured] = np.nan
        y = self.robot.deviation(self.robot.x0 + y)
        x = self._observer.estimate(y.tolist(), min(self.steps, 1))
        u = self._lqr.step(x, self._setpoint)
        self._observer.advance(u)
        return u
