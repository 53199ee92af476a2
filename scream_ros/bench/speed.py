"""How long a step takes, and whether that or the memory grows over a long run."""

import resource
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import trange

from scream_ros.arrays import Array
from scream_ros.bench.charts import OURS
from scream_ros.bench.generality import tones
from scream_ros.bench.plants import Problem, arm, cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options
from scream_ros.control.scream_control import ScreamControl
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.learning import Ball, Scream
from scream_ros.learning import Problem as OnlineProblem

SMALL, LARGE = "4 states, 1 input", "14 states, 7 inputs"
TRIM = "trim, 7 axes"
BLOCK = 10_000  # steps


def blocks(problem: Problem, at: str) -> Iterator[Array]:
    """Run under hopping tones for ever; yield the µs of each step's `act`, and of the whole."""
    plant = problem.plant
    controller = ScreamControl(plant.system, problem.Q, problem.R, **problem.options)
    forces = tones(problem, at, 0.3, 1.0).scenario.stream(plant)
    while True:
        times = np.empty((BLOCK, 2))
        for row in times:
            start = time.perf_counter()
            u = controller.act(plant.x)
            acted = time.perf_counter()
            controller.learn()
            row[:] = acted - start, time.perf_counter() - start
            plant.advance(u, next(forces))
        yield 1e6 * times


def trim_blocks(axes: int = 7, dt: float = 0.01) -> Iterator[Array]:
    """The same for trim on lagging axes, once it has explored."""
    trim, y = ScreamTrim(axes, dt, limit=0.2, amplitude=0.004), np.zeros(axes)
    rates, random, steps = dt * np.linspace(1, 2, axes), np.random.default_rng(0), count()

    def timed_step() -> tuple[float, float]:
        measured, reference = y + random.normal(0, 1e-5, axes), 0.5 * np.sin(rates * next(steps))
        start = time.perf_counter()
        command = trim.act(measured, reference)
        acted = time.perf_counter()
        trim.learn()
        ended = time.perf_counter()
        y[:] += 0.15 * (command - y)
        return acted - start, ended - start

    for _ in range(round(30 / dt)):
        timed_step()
    while True:
        yield 1e6 * np.array([timed_step() for _ in range(BLOCK)])


def scream_round(rounds: int) -> float:
    """Return the mean µs of a round of Scream in ten dimensions."""
    learner = Scream(OnlineProblem(Ball(10), horizon=rounds, gradient_bound=10, switching=1))
    gradients = np.random.default_rng(0).standard_normal((rounds, 10))
    start = time.perf_counter()
    for gradient in gradients:
        learner.update(gradient)
    return 1e6 * (time.perf_counter() - start) / rounds


def run(out: Path, options: Options) -> list[Result]:
    runs = {SMALL: blocks(cartpole(), "bob"), LARGE: blocks(arm(7), "tip"), TRIM: trim_blocks()}
    turns = [[next(each) for each in runs.values()] for _ in range(1 if options.quick else 10)]
    times = dict(zip(runs, np.concatenate(turns, axis=1), strict=True))
    results = []
    for name, (act, step) in ((name, each.T) for name, each in times.items()):
        figures = {
            "act, median": np.median(act),
            "whole step, mean": step.mean(),
            "whole step, 99.9th percentile": np.quantile(step, 0.999),
        }
        results += [Result(f"{name} (µs)", key, float(value)) for key, value in figures.items()]
    ratio = times[LARGE][:, 1].mean() / times[SMALL][:, 1].mean()
    results.append(Result("whole step, large plant over small", OURS, float(ratio)))
    results.append(Result("a round of Scream, d = 10 (µs)", OURS, scream_round(50_000)))
    results += _long_run(runs[SMALL], 2 if options.quick else 1000, out)
    if not find_spec("rclpy"):
        print("DDS: left out, as rclpy is not installed", file=sys.stderr)
        return results
    from scream_ros.bench.latency import measure

    return results + measure(options)


def _long_run(run: Iterator[Array], length: int, out: Path) -> list[Result]:
    """Return the step time and the peak memory in the first and the last tenth of a run."""
    track = np.array([(next(run)[:, 1].mean(), _memory()) for _ in trange(length, desc="long run")])
    figure = Figure(figsize=(8, 4), layout="constrained")
    results, tenth = [], max(length // 10, 1)
    titles = ("mean step (µs)", "peak memory (MB)")
    for axes, title, values in zip(figure.subplots(2, sharex=True), titles, track.T, strict=True):
        axes.plot(BLOCK * np.arange(1, length + 1), values)
        axes.set(ylabel=title, ylim=(0, 1.3 * values.max()))
        name = f"{title} over {BLOCK * length:,} steps"
        results.append(Result(name, "first tenth", float(np.median(values[:tenth]))))
        results.append(Result(name, "last tenth", float(np.median(values[-tenth:]))))
    figure.supxlabel("steps")
    figure.savefig(out / "speed.png", dpi=80)
    return results


def _memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
