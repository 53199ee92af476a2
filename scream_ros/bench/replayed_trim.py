"""How near replay's figure for trim comes to the error that trim leaves on the simulated robot."""

import csv
from contextlib import closing
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.config.description import Robot
from scream_ros.config.file import robot_from_mapping
from scream_ros.replay.trim_log import TrimLog
from scream_ros.replay.trim_prediction import predict
from scream_ros.replay.trim_verdict import DOUBT
from scream_ros.runtime.trim_law import RobotTrim
from scream_ros.simulation import references
from scream_ros.simulation.servos import Base, Belt, Follower, Quadrotor, Servo
from scream_ros.trim.exploration import DURATION

SECONDS = 70
ROBOTS = {  # its smooth reference, that one's reach, the limit and the amplitude
    "arm": ("moves", 0.6, 0.25, 0.004),
    "belt": ("moves", 0.2, 0.05, 0.001),
    "quadrotor": ("eight", 1.0, 1.0, 0.1),
    "base": ("wander", 0.5, 0.4, 0.03),
    "drawn servos": ("moves", 0.6, 0.25, 0.004),
}
SERVOS = 4  # drawn for each seed
RECORDINGS = {"no trim": 0.0, "a test signal": DURATION}  # seconds under trim
Job = tuple[str, str, int]  # the robot, the kind of reference and the seed


def make_plant(name: str, seed: int) -> Follower:
    if name == "arm":
        from scream_ros.simulation.iiwa import Iiwa

        return Iiwa()
    if name != "drawn servos":
        kind, axes = {"belt": (Belt, 1), "quadrotor": (Quadrotor, 3), "base": (Base, 2)}[name]
        plant: Follower = kind(np.zeros(axes), seed)
        return plant
    random = np.random.default_rng([seed, 7])
    bandwidth, delay = random.uniform(8, 40), int(random.integers(0, 10))
    servo = Servo([0], 0.01, delay, bandwidth, damping=random.uniform(0.2, 1.1))
    servo.friction, servo.weight, servo.tone = bandwidth**2 * random.uniform(0, [3e-3, 0.02, 5e-3])
    servo.pitch = random.uniform(2, 15)
    return servo


def record(job: Job, trimmed_for: float, signal: int) -> tuple[TrimLog, Robot]:
    """Run the robot with trim for so many seconds, and then without. `signal` seeds its test."""
    name, kind, seed = job
    smooth, reach, limit, amplitude = ROBOTS[name]
    with closing(make_plant(name, seed)) as plant:
        robot = robot_from_mapping(
            {
                "dt": plant.dt,
                "state": {"joints": [f"axis_{index}" for index in range(plant.axes)]},
                "trim": {"limit": limit, "averaged": getattr(plant, "averaged", 1)},
                "exploration": {"amplitude": amplitude, "seed": signal},
            }
        )
        times, trim = np.arange(0, SECONDS, plant.dt), RobotTrim(robot)
        draw = getattr(references, smooth if kind == "smooth" else kind)
        r = plant.true + draw(times, np.full(plant.axes, reach), np.random.default_rng([seed, 8]))
        y, u = np.empty((2, *r.shape))
        for t, time in enumerate(times):
            y[t] = plant.measure()
            u[t] = trim.step(y[t], r[t]) if time < trimmed_for else r[t]
            plant.advance(u[t])
    return TrimLog(times, y, r, u, times > 0, not trimmed_for, []), robot


def compare(job: Job) -> list[list[object]]:
    """For each recording and axis: the true errors without trim and with it, and the prediction."""
    trimmed, robot = record(job, SECONDS, signal=0)
    logs = {name: record(job, seconds, signal=1)[0] for name, seconds in RECORDINGS.items()}
    rows: list[list[object]] = []
    for recording, log in logs.items():
        found = predict(log, robot)
        true = [found.recorded + run.y - log.y for run in (logs["no trim"], trimmed)]
        errors = np.sqrt(np.mean(np.square([*true, found.trimmed])[:, found.scored], axis=1))
        rows += [[*job, recording, axis, *each] for axis, each in enumerate(errors.T.tolist())]
    return rows


def run(out: Path, options: Options) -> list[Result]:
    names = [name for name in ROBOTS if name != "arm" or find_spec("pybullet")]
    jobs = [
        (name, kind, seed)
        for name, kind in product(names, ("smooth", "joystick", "steps"))
        for seed in range(options.seeds * (SERVOS if name == "drawn servos" else 1))
    ]
    jobs = [("base", "smooth", 0)] if options.quick else jobs
    rows = [row for each in parallel(compare, jobs, options, "runs") for row in each]
    with (out / "axes.csv").open("w", newline="") as file:
        names = ["robot", "reference", "seed", "recording", "axis", "untrimmed", "true", "replay"]
        csv.writer(file).writerows([names, *rows])
    results = []
    for kind, recording in dict.fromkeys((row[1], row[3]) for row in rows):
        errors = np.array([row[5:] for row in rows if (row[1], row[3]) == (kind, recording)], float)
        _, true, predicted = errors[np.isfinite(errors[:, 2])].T
        figures: dict[str, float] = {"axes": len(errors), "with a figure": len(true)}
        if len(true):
            ratios = np.quantile(true / predicted, [0, 0.5, 1])
            figures |= dict(zip(("true ÷ replay: least", "median", "most"), ratios))
            figures[f"over {DOUBT}"] = np.sum(true > DOUBT * predicted)
        results += [Result(f"{kind}, {recording}", n, float(x)) for n, x in figures.items()]
    return results
