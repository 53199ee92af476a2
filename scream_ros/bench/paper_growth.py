"""How regret grows with the horizon T and the path length P_T, under the paper's tuning."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize

from scream_ros.arrays import Array
from scream_ros.bench.paper_online import DOMAIN, G, regression
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.paper import PaperControl
from scream_ros.control.regret import policy_costs, policy_regret
from scream_ros.control.stability import PaperTuning, strong_stability
from scream_ros.learning import (
    Loss,
    Problem,
    Scream,
    dynamic_regret,
    path_length,
    play,
)
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.system import LinearSystem

HORIZONS = (1000, 4000, 16000, 64000)
STAGES = (1, 4, 16)

# A plant so mild that the worst-case constants still let the controller learn within T.
PLANT, K, COST, TAPS = LinearSystem(0.5, 1, 1), np.array([[0.25]]), QuadraticCost(1, 1), 3
TONES = (0.2, 2.9)  # radians a step; stages take turns


Run = tuple[Problem, float, float]  # with the path length and the regret


@dataclass(frozen=True)
class Distance:
    """G ‖w − target‖. Unlike a squared error, it is as steep as the tuning assumes."""

    target: Array

    def __call__(self, *decisions: Array) -> float:
        return G * math.dist(decisions[-1].tolist(), self.target.tolist())

    def gradient(self, decision: Array) -> Array:
        return (decision - self.target) * (G * G / max(self(decision), 1e-300))


def _online(squared: bool, T: int, stages: int, seed: int) -> Run:
    errors, targets = regression(T, stages, seed)
    losses: Sequence[Loss] = errors if squared else list(map(Distance, targets))
    problem = Problem(DOMAIN, T, G, switching=G)
    decisions = play(Scream(problem), losses)
    return problem, path_length(targets), dynamic_regret(losses, decisions, targets, switching=G)


@cache
def _best_policy(tone: float) -> Array:
    """Return the M of the paper's domain that costs least under a steady tone."""
    w = np.sin(tone * np.arange(300))
    kappa, gamma = strong_stability(PLANT, K)
    radii = kappa**3 * (1 - gamma) ** np.arange(1, TAPS + 1)
    found = minimize(
        lambda M: policy_costs(PLANT, K, M.reshape(-1, 1, 1), w, COST).mean(),
        np.zeros(TAPS),
        bounds=np.column_stack([-radii, radii]),
    )
    return found.x.reshape(-1, 1, 1)


def _control(T: int, stages: int, seed: int) -> Run:
    turn = np.arange(T) * stages // T % 2
    start = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    w = np.sin(start + np.cumsum(np.take(TONES, turn)))[:, None]
    policies = np.array([_best_policy(tone) for tone in TONES])[turn]
    tuning = PaperTuning(T, disturbance_bound=1, taps=TAPS)
    controller = PaperControl("Scream.Control", PLANT, COST.Q, COST.R, tuning, K=K)
    loop = ClosedLoop(controller)
    paid = [loop.advance(row)[1] for row in w]
    return (
        controller.problem,
        path_length(policies),
        policy_regret(paid, PLANT, K, policies, w, COST),
    )


SUBJECTS: dict[str, Callable[[int, int, int], Run]] = {
    "Scream, distance": partial(_online, False),
    "Scream, squared error": partial(_online, True),
    "Scream.Control": _control,
}


def _point(job: tuple[str, int, int, int]) -> tuple[float, float]:
    """Return √(T (1 + P_T)), and the regret in the problem's own unit, D √(λG + G²)."""
    subject, seed, stages, T = job
    problem, path, regret = SUBJECTS[subject](T, stages, seed)
    bound = problem.gradient_bound
    unit = problem.domain.diameter * math.sqrt((problem.switching + bound) * bound)
    return math.sqrt(T * (1 + path)), regret / unit


def _slope(points: Array) -> float:
    x, y = np.log(points).reshape(-1, 2).T
    return float(np.polyfit(x, y, 1)[0])


def growth(out: Path, options: Options) -> list[Result]:
    """Fit the slope of log regret against log √(T (1 + P_T)): 1 for the theorem's bound."""
    horizons = (100, 200) if options.quick else HORIZONS
    jobs = list(product(SUBJECTS, range(options.seeds), STAGES, horizons))
    shape = (len(SUBJECTS), options.seeds, len(STAGES), len(horizons), 2)
    points = np.reshape(parallel(_point, jobs, options, "growth"), shape)

    results = []
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    grid = figure.subplots(1, len(SUBJECTS), sharex=True, sharey=True)
    for subject, runs, axes in zip(SUBJECTS, points, grid, strict=True):
        figures = {
            "slope": [_slope(run) for run in runs],
            "slope without jumps": [_slope(run[0]) for run in runs],
            "largest ratio": [(run[..., 1] / run[..., 0]).max() for run in runs],
        }
        results += [Result.of(f"growth: {name}", subject, each) for name, each in figures.items()]
        for stages, curve in zip(STAGES, runs.mean(axis=0), strict=True):
            axes.loglog(*curve.T, "o-", label=f"{stages - 1} jumps")
        ends = [points[..., 0].min(), points[..., 0].max()]
        axes.loglog(ends, ends, "k:", label="ratio 1")
        title = f"{subject}: slope {np.mean(figures['slope']):.2f}"
        axes.set(title=title, xlabel=r"$\sqrt{T(1+P_T)}$")
    grid[0].set_ylabel(r"regret / $D\sqrt{\lambda G+G^2}$")
    grid[0].legend()
    figure.savefig(out / "paper_growth.png", dpi=80)
    return results
