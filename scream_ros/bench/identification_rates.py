"""The paper's rates for an unknown plant: an error of 1/√T₀, and a regret of T^(2/3)."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from scream_ros.arrays import Array
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.algorithms import make_controller
from scream_ros.control.clairvoyant import response
from scream_ros.identification.moments import moment_estimate
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.system import LinearSystem

PLANT = LinearSystem([[0.7, 0.4], [-0.3, 0.6]], [[0.2], [1.0]], 1.0)
COST = QuadraticCost([1.0, 1.0], [1.0])
K = np.array([[0.0, 0.2]])  # the gain that exploration runs under


def disturbance(steps: int, random: np.random.Generator) -> Array:
    """A tone and bounded noise."""
    tone = np.sin(0.3 * np.arange(steps)[:, None] + random.uniform(0, 2 * np.pi, 2))
    return 0.3 * tone + random.uniform(-0.2, 0.2, (steps, 2))


def explore(w: Array, random: np.random.Generator) -> tuple[LinearSystem, float, Array]:
    """The moment estimate from a run under `w`, that run's cost, and its last state."""
    probe = random.choice([-1.0, 1.0], (len(w), 1))
    x = response(PLANT.A - PLANT.B @ K, w + probe @ PLANT.B.T, np.zeros(2))
    cost = COST.each(x[:-1], probe - x[:-1] @ K.T).sum()
    return moment_estimate(x, probe, K, PLANT.dt), float(cost), x[-1]


def control(model: LinearSystem, w: Array, x: Array) -> float:
    """The cost of Scream.Control, built on `model`, on the true plant."""
    controller, total = make_controller("scream", model, Q=COST.Q, R=COST.R), 0.0
    for push in w:
        u = controller.step(x)
        total += COST(x, u)
        x = PLANT.A @ x + PLANT.B @ u + push
    return total


def error(job: tuple[int, int]) -> float:
    random = np.random.default_rng(job)
    model = explore(disturbance(job[0], random), random)[0]
    return float(np.linalg.norm(np.hstack([model.A - PLANT.A, model.B - PLANT.B])))


def regret(job: tuple[int, int]) -> float:
    """Against the best fixed policy in hindsight, which knows the plant."""
    random = np.random.default_rng(job)
    w, exploring = disturbance(job[0], random), round(job[0] ** (2 / 3))
    model, cost, x = explore(w[:exploring], random)
    return cost + control(model, w[exploring:], x) - best_fixed_cost(w)


def best_fixed_cost(w: Array, taps: int = 10) -> float:
    """Of u = -K x + Σ M_i w_{t-i}. States and commands are affine in M: least squares finds it."""

    def costly(v: Array, pushes: Array) -> Array:
        x = response(PLANT.A - PLANT.B @ K, pushes + v @ PLANT.B.T, np.zeros(2))[:-1]
        return np.hstack([x, v - x @ K.T]).ravel()

    past = np.hstack([np.vstack([0 * w[:lag], w[:-lag]]) for lag in range(1, taps + 1)])
    effects = np.column_stack([costly(tap[:, None], 0 * w) for tap in past.T])
    free = costly(np.zeros((len(w), 1)), w)
    return float(np.linalg.lstsq(effects, free, rcond=None)[1][0])


def run(out: Path, options: Options) -> list[Result]:
    lengths = 1000 * 2 ** np.arange(3 if options.quick else 6)
    figure, results = Figure((9, 3.5), layout="constrained"), []
    for panel, measure, name, theory in zip(
        np.ravel(figure.subplots(1, 2)),
        (error, regret),
        ("moment estimator's error against T₀", "whole scheme's regret against T"),
        (-1 / 2, 2 / 3),
    ):
        jobs = [(int(steps), seed) for steps in lengths for seed in range(options.seeds)]
        means = np.reshape(parallel(measure, jobs, options, name), (len(lengths), -1)).mean(axis=1)
        slope = np.polyfit(np.log(lengths), np.log(means), 1)[0]
        panel.loglog(lengths, means, "o-", label=f"measured, slope {slope:.2f}")
        line = means[0] * (lengths / lengths[0]) ** theory
        panel.loglog(lengths, line, "k:", label=f"slope {theory:.2f}")
        panel.set(title=name, xlabel="steps")
        panel.legend()
        results += [Result(name, "fitted slope", float(slope)), Result(name, "theory", theory)]
    figure.savefig(out / "rates.png", dpi=100)
    return results
