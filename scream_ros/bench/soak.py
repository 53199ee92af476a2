"""Half an hour of the node in real time: its memory, cost and timing, every two minutes.

The disturbance repeats every two minutes, so the rows can be compared. This needs rclpy and Linux.
"""

import os
import tempfile
from pathlib import Path

import yaml
from tqdm import trange

from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options
from scream_ros.config.file import load_robot, revised, write_robot
from scream_ros.simulation.domain import private_environment
from scream_ros.simulation.share import find_file

TONES = {"amplitude": 0.3, "frequencies": [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1], "every": 15}
SCENARIO = {
    "forces": [
        {"kind": "tones", "at": "bob", **TONES},
        {"kind": "noise", "at": "cart", "deviation": 0.1},
    ],
    "hardware": {"delay": 0.015, "jitter": 0.002, "loss": 0.001},
}
DIAGNOSTICS = ("latency, median (ms)", "overruns", "gaps", "delay (s)", "fade")


def run(out: Path, options: Options) -> list[Result]:
    os.environ.update(private_environment())
    from scream_ros.nodes.timing.watch import watch

    blocks, seconds = (2, 2.0) if options.quick else (15, 120.0)
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        robot, scenario = Path(scratch, "robot.yaml"), Path(scratch, "scenario.yaml")
        pendulum = load_robot(find_file("pendulum", "config")).document
        write_robot(robot, revised(pendulum, {"controller.learned_state": "learned.npz"}))
        scenario.write_text(yaml.safe_dump(SCENARIO))
        with watch(robot, scenario, f"soak_{os.getpid()}") as running:
            for block in trange(1, blocks + 1, desc="soak"):
                ours, twin = running.costs_until(block * seconds)
                row = {"memory (MB)": running.megabytes(), "share of LQR's cost": ours / twin}
                row |= {key: float(running.diagnostics[key]) for key in DIAGNOSTICS}
                results += [Result(f"until {block * seconds:g} s", *cell) for cell in row.items()]
    return results
