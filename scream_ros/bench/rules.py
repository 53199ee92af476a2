"""What each rule of the supervisor buys, on a robot that is known to need it.

Each guards against something rare, which a sample of a few hundred robots would miss.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scream_ros.bench.cases import draw
from scream_ros.bench.flawed import draw_flawed
from scream_ros.bench.plants import cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.robustness import cost, flawed_shares
from scream_ros.bench.runner import Options, parallel
from scream_ros.compensation.tuning import DEFAULT, Tuning
from scream_ros.control.algorithms import make_controller
from scream_ros.control.controller import Controller
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.rig import Rig
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Tones


def wrong_model(number: int, seconds: float, tunings: Sequence[Tuning]) -> list[float]:
    case = draw(number, seconds)
    plain = cost(case, "lqr")
    return [cost(case, "scream", tuning=tuning) / plain for tuning in tunings]


def flawed(number: int, seconds: float, tunings: Sequence[Tuning]) -> list[float]:
    return [each.cost for each in flawed_shares(draw_flawed(number, seconds), tunings)]


def wrong_policy(factor: float, seconds: float, tunings: Sequence[Tuning]) -> list[float]:
    """The cart-pole's policy for a tone is multiplied by `factor`, and frozen."""
    problem = cartpole()
    plant, make = problem.plant, partial(make_controller, Q=problem.Q, R=problem.R)
    tone = Scenario([Force(Tones(0.3, [0.4]), "bob")])

    def spent(controller: Controller) -> float:
        plant.reset(0.0)
        run = simulate(Rig(plant), controller, tone.sample(plant, round(seconds / plant.system.dt)))
        return float(np.sum(run.cost(problem.Q, problem.R)))

    spent(teacher := make("scream", plant.system))
    learned, plain, shares = teacher.learned(), spent(make("lqr", plant.system)), []
    for tuning in tunings:
        controller = make("scream", plant.system, tuning=tuning)
        controller.adopt({**learned, "policies": factor * learned["policies"]})
        controller.frozen = True
        shares.append(spent(controller) / plain)
    return shares


NEEDED_BY: dict[str, Callable[[float, Sequence[Tuning]], list[float]]] = {
    "energy": partial(wrong_policy, 30),
    "slew": partial(wrong_model, 691),
    "ramp-up": partial(flawed, 20619),
    "unstable modes": partial(wrong_model, 1144),
    "excursion": partial(wrong_policy, 3),
    "headroom": partial(wrong_model, 1053),
    "consistency": partial(flawed, 10189),
    "stiction": partial(wrong_model, 572),
    "hard stops": partial(flawed, 10095),
    "lockout": partial(wrong_policy, -1),
    "hidden limits": partial(flawed, 20772),
    "anti-windup": partial(flawed, 20046),
}


def with_and_without(rule: str, seconds: float = 40.0) -> list[float]:
    """Return the cost as a share of LQR's, with the rule and without it."""
    return NEEDED_BY[rule](seconds, (DEFAULT, replace(DEFAULT, without=(rule,))))


def run(options: Options) -> list[Result]:
    job = partial(with_and_without, seconds=2.0 if options.quick else 40.0)
    return [
        Result(f"the rule '{rule}'", variant, share)
        for rule, shares in zip(NEEDED_BY, parallel(job, list(NEEDED_BY), options, "rules"))
        for variant, share in zip(("with the rule", "without it"), shares)
    ]
