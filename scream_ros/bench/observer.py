"""What encoders that give positions only cost the cart-pole, with and without the observer.

Each figure is a share of the cost of LQR with exact sensors.
"""

from itertools import product
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.config.description import Robot
from scream_ros.config.file import load_robot, revised, robot_from_mapping
from scream_ros.runtime.standalone import RobotController
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.share import find_file

CASES = (("tone-bob", 100), ("steps", 100), ("tone-bob", 1000))  # scenario and rate in Hz
ALGORITHMS = ("lqr", "scream")
SENSING = ("exact sensors", "differences", "observer")
ENCODERS = Hardware(quantum=[1e-4, 2 * np.pi / 4096, 0, 0], positions_only=True)


class Differencing(RobotController):
    """The peer: each velocity is the difference of two positions."""

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._positions = np.zeros(2)

    def act(self, x: Array) -> Array:  # type: ignore[override]
        velocities, self._positions = (x[:2] - self._positions) / self.robot.dt, x[:2].copy()
        return super().act(np.append(self._positions, velocities))


def _cost(job: tuple[tuple[str, int], str, str, int, float]) -> float:
    (scenario, rate), algorithm, sensing, seed, seconds = job
    changes = {"dt": 1 / rate, "safety": None, "controller.algorithm": algorithm}
    pendulum = load_robot(find_file("pendulum", "config"))
    robot, plant = (
        robot_from_mapping(revised(pendulum.document, changes)),
        CartPole().linear(1 / rate),
    )
    controller = (Differencing if sensing == "differences" else RobotController)(robot)
    rig = Rig(plant, None if sensing == "exact sensors" else ENCODERS)
    forces = load_scenario(scenario).sample(plant, round(seconds * rate), seed)
    outcome = simulate(rig, controller, forces, envelope=pendulum.safety.high)
    return np.inf if outcome.fell else float(outcome.cost(robot.Q, robot.R).sum())


def run(out: Path, options: Options) -> list[Result]:
    seconds = 1.0 if options.quick else 60.0
    jobs = list(product(CASES, ALGORITHMS, SENSING, range(options.seeds), [seconds]))
    shape = len(CASES), len(ALGORITHMS), len(SENSING), options.seeds
    costs = np.reshape(parallel(_cost, jobs, options, "observer"), shape)
    shares = (costs / costs[:, :1, :1]).reshape(-1, options.seeds)
    labels = product(CASES, ALGORITHMS, SENSING)
    return [
        Result.of(f"{scenario}, {rate} Hz, {algorithm}", sensing, seeds)
        for ((scenario, rate), algorithm, sensing), seeds in zip(labels, shares, strict=True)
    ]
