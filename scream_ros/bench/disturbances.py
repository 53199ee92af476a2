"""Untuned Scream.Control against peers that are tuned in hindsight for each scenario."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.bench import cycles, setpoints
from scream_ros.bench.charts import bars
from scream_ros.bench.plants import cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import Trial, total, tuned
from scream_ros.bench.users_robot import users_trials
from scream_ros.compensation.tuning import OGD
from scream_ros.simulation.file import BENCHMARKS, load_scenario
from scream_ros.simulation.signals import Gust

RECORDS = {"quake": "disturbances/elcentro_1940.csv", "waves": "disturbances/pacwave_buoy_FLT.csv"}
NAMES = {
    "lqr": "LQR",
    "integral": "LQR + integral",
    "observer": "Observer",
    "ogd": "OGD.Control",
    "ader": "Ader.Control",
    "scream": "Scream.Control",
    "clairvoyant": "Clairvoyant",
}


def cartpole_trials(options: Options) -> dict[str, Trial]:
    """Return the cart-pole under each scenario whose data is at hand."""
    trials = {}
    for name in BENCHMARKS:
        csv = options.public(RECORDS[name], name) if name in RECORDS else None
        if csv or name not in RECORDS:
            steps = 600 if options.quick else 12_000
            trials[name] = Trial(cartpole(), load_scenario(name, csv), steps)
    return trials


def tunings(dt: float) -> dict[str, list[dict[str, Any]]]:
    """Return what each peer may choose from. Bandwidths are given per step."""
    return {
        "integral": [{"bandwidth": rate / dt} for rate in (1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3)],
        "observer": [
            {"bandwidth": rate / dt, "gain": gain}
            for rate in (0.001, 0.03, 0.1, 0.3, 1, 10)
            for gain in (0.1, 0.4, 0.7, 0.85, 1.0)
        ],
        "ogd": [{"tuning": replace(OGD, steps=(2.0**k,))} for k in (-12, -8, -6, -5, -4, -3, -2)],
    }


def run(out: Path, options: Options) -> list[Result]:
    trials = users_trials(options) if options.config else cartpole_trials(options)
    entries = _tuned(trials, options)
    plants = {"": False}
    if not options.config and find_spec("pybullet"):
        plants[" (PyBullet)"] = True
    elif not options.config:
        print("PyBullet: left out, as it is not installed", file=sys.stderr)
    jobs = {
        (name + suffix, algorithm, seed): replace(trial, seed=seed, bullet=bullet)
        for suffix, bullet in plants.items()
        for (name, algorithm), trial in entries.items()
        for seed in range(options.seeds)
        if not (bullet and algorithm == "clairvoyant")
    }
    costs = dict(zip(jobs, parallel(total, list(jobs.values()), options, "runs"), strict=True))
    shares: dict[tuple[str, str], list[float]] = {}
    for (name, algorithm, seed), cost in costs.items():
        shares.setdefault((name, NAMES[algorithm]), []).append(cost / costs[name, "lqr", seed])
    results = [Result.of(*key, values) for key, values in shares.items()]
    bars([r for r in results if r.scenario in trials], out / "disturbances.png")
    if options.config:
        return results
    observers = tunings(cartpole().plant.system.dt)["observer"]
    results.append(over_causal_optimum(trials["gust"], options))
    return results + cycles.run(out, options, observers) + setpoints.run(options)


def over_causal_optimum(trial: Trial, options: Options) -> Result:
    """Compare with the best controller that knows the gust's spectrum, but not its future."""
    plant, (force, _) = trial.problem.plant, trial.scenario.forces
    assert isinstance(force.signal, Gust)
    kept = np.exp(-plant.system.dt / force.signal.time_constant) * (
        np.array(plant.channels) == force.at
    )
    best = trial.under("causal", told={"Phi": (plant.E * kept) @ np.linalg.pinv(plant.E)})
    jobs = [replace(each, seed=seed) for each in (trial, best) for seed in range(options.seeds)]
    ours, theirs = np.reshape(parallel(total, jobs, options, "causal optimum"), (2, -1))
    return Result.of("gust, over the causal optimum", NAMES["scream"], ours / theirs)


def _tuned(trials: dict[str, Trial], options: Options) -> dict[tuple[str, str], Trial]:
    """Return every algorithm's trial of every scenario, the peers' at their best on seed 0."""
    choices = {
        (name, algorithm): [
            trial.under(algorithm, **each)
            for each in tunings(trial.problem.plant.system.dt).get(algorithm, [{}])
        ]
        for name, trial in trials.items()
        for algorithm in NAMES
    }
    return tuned(choices, total, options)
