"""The cart-pole's cart follows a setpoint that moves."""

from functools import partial

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench.charts import OURS
from scream_ros.bench.plants import cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.control.algorithms import make_controller
from scream_ros.control.closed_loop import ClosedLoop

PREVIEW = 150  # steps
ENTRIES = {"LQR": ("lqr", 0), OURS: ("scream", 0), f"{OURS}, preview": ("scream", PREVIEW)}


def wandering(t: Array, random: np.random.Generator) -> Array:
    """Eight sines of 0.1 m, at random rates from 0.3 to 2 rad/s."""
    rates, phases = random.uniform([0.3, 0], [2, 2 * np.pi], (8, 2)).T
    return np.asarray(0.1 * (np.sin(np.outer(t, rates) + phases) - np.sin(phases)).sum(axis=1))


def shuttling(t: Array, random: np.random.Generator) -> Array:
    """Half a metre there and back, each way in 2 s of minimum jerk, in a cycle of 6 to 10 s."""
    period = random.uniform(6, 10)
    s = np.clip([t % period / 2, (t % period - period / 2) / 2], 0, 1)
    there, back = s**3 * (10 - 15 * s + 6 * s**2)
    return np.asarray(0.5 * (there - back))


PATHS = {"setpoint wanders": wandering, "setpoint shuttles": shuttling}


def error(job: tuple[str, str, int], steps: int) -> float:
    """Return the RMS error of the cart's position in the run's second half."""
    (path, entry, seed), problem = job, cartpole()
    system, random, (name, preview) = (
        problem.plant.system,
        np.random.default_rng(seed),
        ENTRIES[entry],
    )
    setpoints = np.zeros((steps + PREVIEW, system.states))
    setpoints[:, 0] = PATHS[path](system.dt * np.arange(len(setpoints), dtype=np.float64), random)
    loop = ClosedLoop(make_controller(name, system, Q=problem.Q, R=problem.R, **problem.options))
    errors = np.empty(steps)
    for t, force in enumerate(0.1 * random.standard_normal((steps, 1))):
        errors[t] = loop.x[0] - setpoints[t, 0]
        loop.advance(system.B.dot(force), setpoints[t], setpoints[t + 1 : t + 1 + preview])
    return float(np.sqrt(np.mean(errors[steps // 2 :] ** 2)))


def run(options: Options) -> list[Result]:
    jobs = [(path, entry, s) for path in PATHS for entry in ENTRIES for s in range(options.seeds)]
    job = partial(error, steps=800 if options.quick else 12_000)
    errors = np.reshape(parallel(job, jobs, options, "setpoints"), (len(PATHS), len(ENTRIES), -1))
    return [
        Result.of(f"{path}: RMS error", entry, each / rows[0])
        for path, rows in zip(PATHS, errors, strict=True)
        for entry, each in zip(ENTRIES, rows, strict=True)
    ]
