"""Whether the savings that replay predicts, and that a trial measures, are the true ones."""

from collections import Counter
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench.cases import FAMILIES
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.config.description import Robot
from scream_ros.config.file import load_robot
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.replay.check import check_model
from scream_ros.replay.clocks import Stream
from scream_ros.replay.counterfactual import Rollout
from scream_ros.replay.disturbance_log import DisturbanceLog
from scream_ros.replay.pairing import Log, pair
from scream_ros.runtime.trial import Trial, saving_of, settling_time
from scream_ros.simulation.bullet import BulletCartPole
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import Policy, Run, simulate
from scream_ros.simulation.plants import CartPole, LinearPlant
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.share import find_file

SCENARIOS = ("tone-cart", "tone-bob", "sweep", "steps", "gust", "white")
TRIED = ("tone-bob", "gust")
TRIALS_PER_SEED = 4
PLANTS = {
    "the model": CartPole(),
    "cart 30% heavier": CartPole(cart_mass=1.3),
    "pole 30% longer": CartPole(length=0.65),
}
VERDICTS = ("confirmed", "unverifiable", "contradicted")


@dataclass
class Dithered:
    """LQR, and a random ±2 N."""

    K: Array
    random: np.random.Generator

    def act(self, x: Array) -> Array:
        return -self.K @ x + self.random.choice([-2.0, 2.0])

    def learn(self) -> None:
        """It learns nothing."""


def prediction_error(job: tuple[str, int]) -> float:
    """The relative error of Scream.Control's cost, as predicted from a run of LQR in PyBullet."""
    (scenario, steps), robot = job, _robot()
    recorded, live = (
        _run(BulletCartPole(CartPole(), robot.dt), robot.make_controller(name), scenario, steps)
        for name in ("lqr", "scream")
    )
    block = DisturbanceLog(_log(recorded, robot), robot).block(slice(0, steps))
    predicted = Rollout(ClosedLoop(robot.make_controller("scream"))).run(block).cost
    return float(predicted.sum() / live.cost(robot.Q, robot.R).sum() - 1)


def model_verdict(job: tuple[str, str]) -> str:
    """The model check's, on 30 s of a plant under LQR with dither and sensor noise."""
    (plant, scenario), robot = job, _robot()
    policy = Dithered(robot.make_controller("lqr").K, np.random.default_rng(0))
    run = _run(PLANTS[plant].linear(), policy, scenario, 3000, FAMILIES["cart-pole"].noise)
    return check_model(_log(run, robot), robot).verdict


def tried_saving(job: tuple[str, int]) -> tuple[float, float, float, float]:
    """The true saving, from runs that are never switched, and a trial's with its interval."""
    (scenario, seed), robot, plant = job, _robot(), CartPole().linear()
    loop = ClosedLoop(robot.make_controller("scream"))
    trial = Trial(robot.dt, settling_time(loop.controller.feedback), 1.0, seed)
    learning, steps = 2000, round(trial.seconds_left / robot.dt)
    w = load_scenario(scenario).sample(plant, learning + steps, seed) @ plant.E.T
    for push in w[:learning]:
        loop.advance(push)
    on, off = deepcopy(loop), ClosedLoop(robot.make_controller("lqr"))
    off.restart(loop.x)
    costs = [sum(each.advance(push)[1] for push in w[learning:]) for each in (on, off)]
    controller: Controller = loop.controller
    for push in w[learning:]:
        error = loop.x
        trial.count(error, loop.advance(push)[1])
        controller.authority = trial.authority
    saving = saving_of(trial.pairs)
    assert saving
    return 1 - costs[0] / costs[1], saving.share, saving.low, saving.high


def accuracy(options: Options) -> list[Result]:
    jobs = [(scenario, 600 if options.quick else 6000) for scenario in SCENARIOS]
    errors = parallel(prediction_error, jobs, options, "predictions")
    return [Result(name, "error of the predicted cost", e) for name, e in zip(SCENARIOS, errors)]


def checks(options: Options) -> list[Result]:
    results = []
    for plant in PLANTS:
        jobs = [(plant, scenario) for scenario in SCENARIOS[: 1 if options.quick else None]]
        counts = Counter(parallel(model_verdict, jobs, options, plant))
        results += [Result(f"true plant: {plant}", name, counts[name]) for name in VERDICTS]
    return results


def trials(options: Options) -> list[Result]:
    results = []
    for scenario in TRIED:
        count = 1 if options.quick else TRIALS_PER_SEED * options.seeds
        jobs = [(scenario, seed) for seed in range(count)]
        true, found, low, high = np.transpose(parallel(tried_saving, jobs, options, scenario))
        figures = {
            "trials": count,
            "covered": np.sum((low <= true) & (true <= high)),
            "true saving": true.mean(),
            "measured": found.mean(),
            "median width": np.median(high - low),
        }
        results += [Result(f"trial: {scenario}", key, float(v)) for key, v in figures.items()]
    return results


def run(out: Path, options: Options) -> list[Result]:
    return accuracy(options) + checks(options) + trials(options)


def _robot() -> Robot:
    return load_robot(find_file("pendulum", "config"))


def _run(
    plant: LinearPlant, policy: Policy, scenario: str, steps: int, noise: tuple[float, ...] = (0.0,)
) -> Run:
    forces = load_scenario(scenario).sample(plant, steps, 0)
    with closing(plant):
        return simulate(Rig(plant, Hardware(noise=noise)), policy, forces)


def _log(run: Run, robot: Robot) -> Log:
    times = robot.dt * np.arange(len(run.y), dtype=float)
    return pair(Stream(times, run.y), Stream(times, run.u), robot.dt)
