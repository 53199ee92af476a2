"""Trim on robots that follow a reference, beside tuned peers, and on servos with a surprise."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from scream_ros.arrays import Array
from scream_ros.bench import trim_peers as peers
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trim_surprises import SURPRISES, Outcome, survive
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.simulation import references
from scream_ros.simulation.iiwa import HOME, Iiwa
from scream_ros.simulation.servos import Base, Belt, Follower, Quadrotor

END = 80.0  # seconds, of which the second half is scored
CYCLE = 6.0  # seconds
FIRST_SEED, FIRST_CASE = 50, 4500  # the defaults were chosen on lower numbers
CASES, BATCH = 500, 25
OURS, LEAD, ILC = "ScreamTrim", "Lead and integrator", "Iterative learning"


class Robot(NamedTuple):
    make: Callable[[int], Follower]  # from a seed
    reach: tuple[float, ...]
    limit: float
    amplitude: float
    averaged: int = 1


ARM = Robot(lambda seed: Iiwa(HOME), (0.6,) * 7, 0.25, 0.004)
BELT = Robot(lambda seed: Belt([0], seed), (0.2,), 0.05, 0.001)
QUADROTOR = Robot(lambda seed: Quadrotor([0, 0, 1], seed), (1.5, 0.75, 0.3), 2.0, 0.05)
BASE = Robot(lambda seed: Base([0, 0], seed), (0.5, 1.0), 0.5, 0.03, Base.averaged)
SCENARIOS = {
    "arm, moves": (ARM, references.moves),
    "arm, pick and place": (ARM, references.cycle),
    "arm, joystick": (ARM, references.joystick),
    "belt, moves": (BELT, references.moves),
    "belt, steps": (BELT, references.steps),
    "quadrotor, figure of eight": (QUADROTOR, references.eight),
    "quadrotor, wandering": (QUADROTOR, references.wander),
    "base, speeds": (BASE, references.joystick),
}


def follow(robot: Robot, seed: int, path: Array, law: peers.Law) -> Array:
    """Return each axis's mean squared true error over the second half of the path."""
    with closing(robot.make(seed)) as plant:
        errors = np.empty_like(path)
        for step, r in enumerate(plant.true + path):
            errors[step] = plant.true - r
            plant.advance(law(plant.measure(), r))
    return np.asarray(np.mean(errors[len(path) // 2 :] ** 2, axis=0))


def compare(job: tuple[str, int, bool]) -> dict[str, float]:
    """Return each algorithm's RMS error as a share of the untrimmed robot's."""
    name, seed, quick = job
    robot, shape = SCENARIOS[name]
    with closing(robot.make(seed)) as plant:
        axes, dt = plant.axes, plant.dt
    path = shape(np.arange(0, END, dt), np.array(robot.reach), np.random.default_rng(seed))
    trim = ScreamTrim(
        axes, dt, limit=robot.limit, amplitude=robot.amplitude, averaged=robot.averaged, seed=seed
    )
    plain = follow(robot, seed, path, lambda y, r: r)
    errors = {OURS: follow(robot, seed, path, trim.step)}
    # The search starts from the lag that would explain all of the untrimmed error.
    lag = np.minimum(np.sqrt(plain / np.mean(np.diff(path, axis=0) ** 2, axis=0)) * dt, 1.0)
    rounds = 1 if quick else None
    errors[LEAD] = peers.tuned(
        lambda s: follow(robot, seed, path, peers.lead_and_integrator(dt, robot.limit, s)),
        np.array([0.8 * lag, 0.2 / lag, np.full(axes, 0.01)]),
        peers.LEAD_ROUNDS[:rounds],
    )
    if shape is references.cycle:
        errors[ILC] = peers.tuned(
            lambda s: follow(
                robot, seed, path, peers.iterative_learning(dt, robot.limit, s, CYCLE)
            ),
            np.array([lag, np.ones(axes), np.full(axes, 0.02)]),
            peers.ILC_ROUNDS[:rounds],
        )
    return {key: float(np.sqrt(error.sum() / plain.sum())) for key, error in errors.items()}


def run(out: Path, options: Options) -> list[Result]:
    seeds = range(FIRST_SEED, FIRST_SEED + (1 if options.quick else options.seeds))
    names = [name for name in SCENARIOS if not options.quick or name.startswith("base")]
    jobs = [(name, seed, options.quick) for name in names for seed in seeds]
    shares = iter(parallel(compare, jobs, options, "robots"))
    results = []
    for name in names:
        runs = [next(shares) for _ in seeds]
        results += [Result.of(name, key, [each[key] for each in runs]) for key in runs[0]]
    _plot(results, out / "trim.png")
    cases = range(FIRST_CASE, FIRST_CASE + (len(SURPRISES) if options.quick else CASES))
    batches = [cases[start : start + BATCH] for start in range(0, len(cases), BATCH)]
    outcomes = [
        each for batch in parallel(survive, batches, options, "surprises") for each in batch
    ]
    for surprise in SURPRISES:
        results += _summary(surprise, [each for each in outcomes if each.surprise == surprise])
    return results + _summary("any surprise", outcomes)


def _summary(name: str, outcomes: list[Outcome]) -> list[Result]:
    rms, peak, pushing = np.array([each[1:] for each in outcomes]).T
    figures = {
        "robots": len(rms),
        "median RMS": np.median(rms),
        "worst RMS": rms.max(),
        "RMS above 1.05": (rms > 1.05).sum(),
        "worst peak": peak.max(),
        "peak above 1.5": (peak > 1.5).sum(),
        "still pushing": (pushing > 0.1).sum(),
    }
    return [Result(name, key, float(value)) for key, value in figures.items()]


def _plot(results: list[Result], path: Path) -> None:
    names = list(dict.fromkeys(result.scenario for result in results))
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for algorithm, style in ((LEAD, "C7s"), (ILC, "C0^"), (OURS, "C3o")):
        rows = [result for result in results if result.algorithm == algorithm]
        axes.plot(
            [r.mean for r in rows], [names.index(r.scenario) for r in rows], style, label=algorithm
        )
    axes.set_yticks(range(len(names)), names)
    axes.set(xscale="log", xlabel="RMS error as a share of the untrimmed robot's")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center", bbox_to_anchor=(0.4, 1), ncol=3, frameon=False)
    figure.savefig(path, dpi=80)
