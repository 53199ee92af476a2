"""Run the node free against the simulator, and print its memory and cost every two minutes.

The disturbance repeats every two minutes, so the rows can be compared. Linux only.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import Float64MultiArray

from scream_ros.config.file import load_robot, revised, write_robot
from scream_ros.simulation.domain import private_environment
from scream_ros.simulation.share import find_file

BLOCK = 120.0  # seconds
HARDWARE = {"delay": 0.015, "jitter": 0.002, "loss": 0.001}
SHOWN = ["latency, median (ms)", "overruns", "gaps", "delay (s)", "fade", "mode"]
TONES = {"amplitude": 0.3, "frequencies": [0.5, 1.7, 0.9, 1.3, 0.4, 2.0, 0.7, 1.1], "every": 15}
FORCES = [
    {"kind": "tones", "at": "bob", **TONES},
    {"kind": "noise", "at": "cart", "deviation": 0.1},
]


def start(cleanup, *words):
    command = [sys.executable, "-m", "scream_ros", *map(str, words)]
    child = cleanup.enter_context(subprocess.Popen(command))
    cleanup.callback(child.terminate)
    return child


def megabytes(child):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1]) / 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes = parser.parse_args().minutes
    os.environ.update(private_environment())
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        robot, scenario = Path(folder, "robot.yaml"), Path(folder, "scenario.yaml")
        pendulum = load_robot(find_file("pendulum", "config")).document
        write_robot(robot, revised(pendulum, {"controller.learned_state": "learned.npz"}))
        scenario.write_text(yaml.safe_dump({"forces": FORCES, "hardware": HARDWARE}))
        quiet = ["--ros-args", "--log-level", "warn"]
        simulator = start(
            cleanup,
            "simulator",
            "--config",
            robot,
            "--plant",
            "cartpole",
            "--scenario",
            scenario,
            *quiet,
        )
        controller = start(cleanup, "controller", *quiet, "-p", f"config:={robot}")

        rclpy.init()
        node, truth, report = rclpy.create_node("soak"), [0.0] * 3, {}

        def note_truth(message):
            truth[:] = message.data[:3]  # time, our total cost, the LQR twin's

        def note_report(message):
            report.update({pair.key: pair.value for pair in message.status[0].values})

        node.create_subscription(Float64MultiArray, "simulator/truth", note_truth, 1)
        node.create_subscription(DiagnosticArray, "/diagnostics", note_report, 1)
        print("minute", "memory (MB)", "cost", "share of LQR's", *SHOWN, sep=" | ")
        for block in range(1, round(60 * minutes / BLOCK) + 1):
            before = truth[:]
            while truth[0] < block * BLOCK:
                if simulator.poll() is not None or controller.poll() is not None:
                    sys.exit("a node has ended")
                rclpy.spin_once(node, timeout_sec=1)
            ours, twin = truth[1] - before[1], truth[2] - before[2]
            row = [
                f"{truth[0] / 60:.0f}",
                f"{megabytes(controller):.1f}",
                f"{ours:.4g}",
                f"{ours / twin:.3f}",
            ]
            print(*row, *(report[key] for key in SHOWN), sep=" | ", flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        main()
