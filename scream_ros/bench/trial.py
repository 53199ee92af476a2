"""One controller on one plant under one scenario, as a share of LQR's cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scream_ros.bench.informed import INFORMED, informed
from scream_ros.bench.plants import Problem
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.algorithms import make_controller
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.rig import Rig
from scream_ros.simulation.scenario import Scenario

FALLEN = 1e6  # a state beyond this ends the run, at an infinite cost


@dataclass(frozen=True)
class Trial:
    """`algorithm` is a name in `ALGORITHMS` or `INFORMED`, or "clairvoyant", given `settings`."""

    problem: Problem
    scenario: Scenario
    steps: int
    seed: int = 0
    algorithm: str = "scream"
    settings: Mapping[str, Any] = field(default_factory=dict)
    bullet: bool = False  # the cart-pole in PyBullet, in place of the linear plant

    def under(self, algorithm: str, **settings: Any) -> "Trial":
        return replace(self, algorithm=algorithm, settings=settings)

    def costs(self) -> np.ndarray:
        """Return the cost of every step."""
        problem, plant = self.problem, self.problem.plant
        forces = self.scenario.sample(plant, self.steps, self.seed)
        if self.algorithm == "clairvoyant":
            return clairvoyant(plant.system, problem.Q, problem.R, forces @ plant.E.T)[2]
        options = {"Q": problem.Q, "R": problem.R, **problem.options, **self.settings}
        make = informed if self.algorithm in INFORMED else make_controller
        controller = make(self.algorithm, plant.system, **options)
        if self.bullet:
            from scream_ros.simulation.bullet import BulletCartPole

            plant = BulletCartPole(CartPole(), plant.system.dt)
        try:
            plant.reset(0.0)
            run = simulate(
                Rig(plant, self.scenario.hardware, self.seed), controller, forces, FALLEN
            )
        finally:
            plant.close()
        return np.full(self.steps, np.inf) if run.fell else run.cost(problem.Q, problem.R)


def total(trial: Trial) -> float:
    return float(trial.costs().sum())


def tuned(
    choices: Mapping[tuple[str, str], list[Trial]], cost: Callable[[Trial], float], options: Options
) -> dict[tuple[str, str], Trial]:
    """Return the cheapest trial of each group, on its own seed."""
    groups = {key: group[:: 4 if options.quick else 1] for key, group in choices.items()}
    contested = [each for group in groups.values() if len(group) > 1 for each in group]
    costs = iter(parallel(cost, contested, options, "tuning the peers"))
    return {
        key: group[int(np.argmin([next(costs) for _ in group]))] if len(group) > 1 else group[0]
        for key, group in groups.items()
    }
