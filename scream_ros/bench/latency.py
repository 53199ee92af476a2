"""The speed benchmark's rows over DDS: the round trip, and the highest rate that is held."""

import math
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options
from scream_ros.config.file import load_robot, revised, write_robot
from scream_ros.simulation.domain import private_environment
from scream_ros.simulation.share import find_file

NAMES = ("Scream.Control", "empty node")
RATES = (2000, 1500, 1000, 750, 500, 250, 100)  # Hz
MOST_MISSED = 0.001
PAUSE = 0.002  # seconds between two round trips, in which the controller learns
WARM_UP = 200  # round trips
EXPLORED = 3000  # round trips, after which trim is at its steady work


def measure(options: Options) -> list[Result]:
    """Time the controller and an empty rclpy node side by side; this needs rclpy."""
    from scream_ros.nodes.timing.probe import MovingArm, ShakenPendulum, probe

    os.environ.update(private_environment())
    space, pendulum = f"bench_{os.getpid()}", find_file("pendulum", "config")
    trips, seconds = (300, 1.0) if options.quick else (10_000, 60.0)
    results = round_trips("round trip over DDS", pendulum, ShakenPendulum, WARM_UP, trips)
    with tempfile.TemporaryDirectory() as scratch:
        arm, warm_up = write_arm(Path(scratch)), WARM_UP if options.quick else EXPLORED
        results += round_trips("round trip of trim, 7 joints", arm, MovingArm, warm_up, trips)

    def highest_rate(config: Path | None) -> float:
        for rate in tqdm(RATES, "rates"):
            if config:
                write_robot(config, revised(load_robot(pendulum).document, {"dt": 1 / rate}))
            with probe(config, ShakenPendulum(1 / rate), f"{space}/at_{rate}") as node:
                if holds(node.round_trip, rate, seconds):
                    return rate
        return 0

    with tempfile.TemporaryDirectory() as scratch:
        rates = highest_rate(Path(scratch) / "robot.yaml"), highest_rate(None)
    title = f"highest rate held for {seconds:g} s (Hz)"
    return results + [Result(title, name, rate) for name, rate in zip(NAMES, rates)]


def write_arm(folder: Path) -> Path:
    """The robot file for `MovingArm`."""
    from scream_ros.nodes.timing.probe import MovingArm

    settings = {
        "dt": 0.01,
        "state.joints": MovingArm.joints,
        "setpoint.stale_after": math.inf,  # as for the state: a pause of ours is no fault
        "trim.limit": 0.1,
        "exploration.amplitude": 0.004,
    }
    write_robot(folder / "arm.yaml", revised({}, settings))
    return folder / "arm.yaml"


def round_trips(title: str, config: Path, robot: Any, warm_up: int, trips: int) -> list[Result]:
    """Take turns between the controller on `config` and the empty node, each with a `robot`."""
    from scream_ros.nodes.timing.probe import probe

    space, times = f"bench_{os.getpid()}", np.empty((warm_up + trips, 2))
    with (
        probe(config, robot(0.01), f"{space}/ours") as ours,
        probe(None, robot(0.01), f"{space}/empty") as empty,
    ):
        for row in tqdm(times, "round trips", mininterval=1):
            for which, node in enumerate((ours, empty)):
                node.refer()
                time.sleep(PAUSE)
                row[which] = min(node.round_trip(), 1.0)
    results = []
    for name, share in (("median", 0.5), ("99.9th percentile", 0.999)):
        results += _row(f"{title}, {name} (µs)", *1e6 * np.quantile(times[warm_up:], share, axis=0))
    return results


def holds(round_trip: Callable[[], float], rate: float, seconds: float) -> bool:
    """Say whether enough periods end with their state answered; a stall misses all it spans."""
    for _ in range(WARM_UP):
        round_trip()
    periods, period, missed, start = round(rate * seconds), 0, 0, time.perf_counter()
    while period < periods and missed < MOST_MISSED * periods:
        time.sleep(max(0.0, start + period / rate - time.perf_counter()))
        sent = time.perf_counter()
        answered = max(period, math.floor((sent + min(round_trip(), 1.0) - start) * rate))
        missed, period = missed + answered - period, answered + 1
    return missed < MOST_MISSED * periods


def _row(scenario: str, ours: float, empty: float) -> list[Result]:
    values = zip((*NAMES, "ratio"), (ours, empty, ours / empty))
    return [Result(scenario, name, float(value)) for name, value in values]
