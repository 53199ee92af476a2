"""The same defaults on plants that are nothing like a cart-pole."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bench import plants
from scream_ros.bench.cases import FAMILIES, HOPS
from scream_ros.bench.charts import bars
from scream_ros.bench.disturbances import NAMES
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import Trial, total
from scream_ros.simulation.rig import Hardware
from scream_ros.simulation.scenario import Force, Scenario
from scream_ros.simulation.signals import Noise, Tones

ALGORITHMS = ("lqr", "scream", "clairvoyant")


def tones(problem: plants.Problem, at: str, amplitude: float, pace: float) -> Trial:
    """Return the cart-pole's eight hopping tones, played `pace` times as fast, over 3% noise."""
    signal = Tones(amplitude, np.multiply(HOPS, pace).tolist(), 15 / pace)
    scenario = Scenario([Force(signal, at), Force(Noise(amplitude / 30), at)])
    return Trial(problem, scenario, round(120 / pace / problem.plant.system.dt))


def noisy_tone_bob(dt: float) -> Trial:
    """Return the cart-pole's tones on the bob, seen through noisy sensors."""
    forces = [Force(Tones(0.3, HOPS), "bob"), Force(Noise(0.1), "cart")]
    scenario = Scenario(forces, Hardware(noise=FAMILIES["cart-pole"].noise))
    return Trial(plants.cartpole(dt), scenario, round(120 / dt))


def trials(options: Options) -> dict[str, Trial]:
    shaken = {
        "vessel, 20 Hz": (plants.vessel(), "bow", 50.0, 0.25),
        "quadrotor, 50 Hz": (plants.quadrotor(), "wind", 1.0, 1.0),
        "seven-joint arm, 100 Hz": (plants.arm(7), "tip", 0.3, 1.0),
        "four masses, 200 Hz": (plants.masses(), "second", 3.0, 2.0),
        "stage, 1 kHz": (plants.stage(), "payload", 3.0, 10.0),
    }
    for name, (file, *_, dt) in plants.SLICOT.items():
        if path := options.public(f"plants/{file}", name):
            shaken[name] = (plants.slicot(name, path.parent), "input0", 1.0, 0.01 / dt)
    found = {}
    for name, (problem, at, amplitude, pace) in shaken.items():
        found[f"{name}: tones"] = trial = tones(problem, at, amplitude, pace)
        found[f"{name}: white"] = replace(trial, scenario=Scenario([Force(Noise(amplitude), at)]))
    found["cart-pole, 100 Hz, sensor noise: tone-bob"] = noisy_tone_bob(0.01)
    found["cart-pole, 1 kHz, sensor noise: tone-bob"] = noisy_tone_bob(0.001)
    return {k: replace(t, steps=300) for k, t in found.items()} if options.quick else found


def run(out: Path, options: Options) -> list[Result]:
    found = trials(options)
    jobs = [
        replace(trial.under(algorithm), seed=seed)
        for trial in found.values()
        for algorithm in ALGORITHMS
        for seed in range(options.seeds)
    ]
    costs = np.reshape(parallel(total, jobs, options, "plants"), (len(found), len(ALGORITHMS), -1))
    results = []
    for name, (lqr, scream, limit) in zip(found, costs, strict=True):
        results += [
            Result.of(name, NAMES["scream"], scream / lqr),
            Result.of(name, NAMES["clairvoyant"], limit / lqr),
            Result.of(name, "share of removable cost taken", (lqr - scream) / (lqr - limit)),
        ]
    bars([r for r in results if r.algorithm in NAMES.values()], out / "generality.png")
    return results
