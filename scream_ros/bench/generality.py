"""The same defaults on plants that are nothing like a cart-pole."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bench import plants
from scream_ros.bench.cases import FAMILIES, HOPS
from scream_ros.bench.charts import bars
from scream_ros.bench.cycles import TAKEN
from scream_ros.bench.disturbances import NAMES
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import Trial, total
from scream_ros.models.lqr import lqr
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import LinearPlant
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


def arm_with_encoders() -> Trial:
    """Return the seven-joint arm, read through 17-bit encoders and 1 mrad/s of noise.

    Its second and fifth joints are shaken by the hopping tones, in opposite orders.
    """
    arm = plants.arm(7)
    forces = [Force(Tones(1.0, HOPS), "input1"), Force(Tones(1.0, HOPS[::-1]), "input4")]
    sensors = Hardware(noise=[0] * 7 + [1e-3] * 7, quantum=[2 * np.pi / 2**17] * 7 + [0] * 7)
    problem = replace(arm, plant=LinearPlant(arm.plant.system))
    return Trial(problem, Scenario(forces, sensors), 12_000)


def soft_tone_bob() -> Trial:
    """Return the cart-pole's tones on the bob, under the gain for a hundred times its R."""
    problem = plants.cartpole()
    options = {**problem.options, "K": lqr(problem.plant.system, problem.Q, 100 * problem.R)[0]}
    return Trial(replace(problem, options=options), load_scenario("tone-bob"), 12_000)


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
    found["cart-pole, a softer K: tone-bob"] = soft_tone_bob()
    found["seven-joint arm, encoders: tones"] = arm_with_encoders()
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
    for name, (plain, scream, limit) in zip(found, costs, strict=True):
        results += [
            Result.of(name, NAMES["scream"], scream / plain),
            Result.of(name, NAMES["clairvoyant"], limit / plain),
            Result.of(name, TAKEN, (plain - scream) / (plain - limit)),
        ]
    bars([r for r in results if r.algorithm in NAMES.values()], out / "generality.png")
    return results
