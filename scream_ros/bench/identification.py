"""How good the identified models are, and what the controller makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench import identification_calibration, identification_rates
from scream_ros.bench.cases import DT, FAMILIES, HOPS
from scream_ros.bench.plants import Problem, arm, cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.algorithms import make_controller
from scream_ros.control.controller import Controller
from scream_ros.estimation.observer import Differences
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.handover import Handover
from scream_ros.identification.least_squares import least_squares
from scream_ros.identification.response import impulse_response
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem
from scream_ros.simulation.bullet import BulletCartPole
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Gust, Noise, Tones

AMPLITUDE = 4.0  # N or N m: a tenth of the limit
EXPLORING = 3300  # steps until the verdict
WRONG = {"cart-pole": (1.2, 0.8, 1.2), "arm": (1.2, 1.2, 1.1, 0.9)}  # the model behind the gain
PROBLEMS: dict[str, Callable[..., Problem]] = {"cart-pole": cartpole, "arm": arm}


@dataclass
class ExploreThenControl:
    """What the node does with an explorer, without the messages."""

    explorer: Explorer
    problem: Problem
    controller: Controller | None = None

    def act(self, x: Array) -> Array:
        model = self.explorer.model
        if model is None:
            self.u = self.explorer.act(x)
            return self.u
        if self.controller is None:
            self.controller = scream(self.problem, model.system, K=model.K, delay=model.delay)
            self.handover = Handover(self.u, DT)
        self.u = self.handover.blend(model.u0 + self.controller.act(x - model.x0))
        self.applied = self.u - model.u0
        return self.u

    def learn(self) -> None:
        if self.controller is None:
            self.explorer.learn()
        else:
            self.controller.learn(self.applied)


def scream(problem: Problem, system: LinearSystem, **options: object) -> Controller:
    return make_controller("scream", system, Q=problem.Q, R=problem.R, **problem.options, **options)


def trial(job: tuple[str, str, int, int]) -> dict[str, float]:
    """Explore under a gain designed for a wrong model, hand over, and run for `after` steps."""
    name, disturbance, seed, after = job
    family, problem = FAMILIES[name], PROBLEMS[name]()
    truth, Q, R = problem.plant.system, problem.Q, problem.R
    if name == "cart-pole":
        problem = replace(problem, plant=BulletCartPole())
    K = lqr(PROBLEMS[name](scale=WRONG[name]).plant.system, Q, R)[0]
    forces = _forces(name, disturbance, problem, EXPLORING + after, seed)
    hardware, envelope = Hardware(noise=family.noise, u_max=40.0), np.array(family.envelope)

    explorer = Explorer(
        DT, Q, R, AMPLITUDE, K, seed=seed, u_max=40, x_max=envelope, background=False
    )
    run = simulate(
        Rig(problem.plant, hardware, seed), ExploreThenControl(explorer, problem), forces, envelope
    )
    problem.plant.reset(run.x[min(EXPLORING, len(run.x) - 1)])
    informed = simulate(
        Rig(problem.plant, hardware, seed), scream(problem, truth), forces[EXPLORING:], envelope
    )
    problem.plant.close()
    A, B = least_squares(explorer.segments()).matrices()
    model = explorer.result.model if explorer.result else None
    return {
        "error": _error(model.system, truth, K) if model else np.inf,
        "least squares": _error(LinearSystem(A, B, DT), truth, K),
        "cost": run.cost(Q, R)[EXPLORING:].sum() / informed.cost(Q, R).sum(),
        "accepted": explorer.phase == "accepted",
        "fell": run.fell,
    }


def encoder_trial(job: tuple[str, int]) -> dict[str, float]:
    """Explore the cart-pole as the node does when it has only encoders."""
    (disturbance, seed), family, problem = job, FAMILIES["cart-pole"], cartpole()
    truth, Q, R = problem.plant.system, problem.Q, problem.R
    K = lqr(cartpole(scale=WRONG["cart-pole"]).plant.system, Q, R)[0]
    problem, pairs = replace(problem, plant=BulletCartPole()), [(0, 2), (1, 3)]
    explorer = Explorer(DT, Q, R, AMPLITUDE, K, seed=seed, u_max=40, pairs=pairs, background=False)
    rig = Rig(
        problem.plant, Hardware(quantum=family.quantum, positions_only=True, u_max=40.0), seed
    )
    differences = Differences(DT, np.zeros(4), pairs)
    for force in _forces("cart-pole", disturbance, problem, EXPLORING, seed):
        readings = rig.measure()
        rig.advance(explorer.act(differences.estimate(readings.tolist())), force)
        explorer.learn(readings=readings)
    problem.plant.close()
    model = explorer.result.model if explorer.result else None
    error = _error(model.system, truth, K) if model else np.inf
    return {"error": error, "accepted": explorer.phase == "accepted"}


def _forces(name: str, disturbance: str, problem: Problem, steps: int, seed: int) -> Array:
    family = FAMILIES[name]
    signal = (
        Gust(family.push / 3, 2.0)
        if disturbance == "gusts"
        else Tones(family.push, np.roll(HOPS, seed).tolist())
    )
    scenario = Scenario([Force(signal, family.load), Force(Noise(0.1), family.motor)])
    return scenario.sample(problem.plant, steps, seed)


def _error(system: LinearSystem, truth: LinearSystem, K: Array) -> float:
    true, found = (impulse_response(s.A, s.B, K, 300) for s in (truth, system))
    return float(np.linalg.norm(found - true) / np.linalg.norm(true))


def encoders(options: Options) -> list[Result]:
    results = []
    for disturbance in ("gusts", "tones"):
        scenario = f"cart-pole with encoders only, {disturbance}"
        jobs = [(disturbance, seed) for seed in range(options.seeds)]
        trials = parallel(encoder_trial, jobs, options, scenario)
        errors = [each["error"] for each in trials]
        summary = {
            "median error": np.median(errors),
            "worst error": max(errors),
            "accepted": sum(each["accepted"] for each in trials),
        }
        results += [Result(scenario, key, float(value)) for key, value in summary.items()]
    return results


def run(out: Path, options: Options) -> list[Result]:
    results = identification_calibration.run(options) + exploring(options) + encoders(options)
    return results + identification_rates.run(out, options)


def exploring(options: Options) -> list[Result]:
    results = []
    after = 1000 if options.quick else 9000
    for name, disturbance in product(PROBLEMS, ("gusts", "tones")):
        scenario = f"{name}, {disturbance}"
        jobs = [(name, disturbance, seed, after) for seed in range(options.seeds)]
        trials = parallel(trial, jobs, options, scenario)
        figures = {key: [each[key] for each in trials] for key in trials[0]}
        summary = {
            "median error": np.median(figures["error"]),
            "worst error": max(figures["error"]),
            "least squares, median": np.median(figures["least squares"]),
            "median cost": np.median(figures["cost"]),
            "worst cost": max(figures["cost"]),
            "accepted": sum(figures["accepted"]),
            "falls": sum(figures["fell"]),
        }
        results += [Result(scenario, key, float(value)) for key, value in summary.items()]
    return results
