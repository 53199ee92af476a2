"""Run a simulated robot and the controller as separate ROS nodes, beside a twin without it."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scream_ros.simulation.demos import DEMOS, REQUIRED
from scream_ros.simulation.options import OPTIONS, Options, add_options

GRACE = 60.0  # seconds for a node to finish its plot or its recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("demo", choices=DEMOS, help="the robot")
    parser.add_argument("--headless", dest="gui", action="store_false", help="show no window")
    add_options(parser, [name for name in OPTIONS if name != "gui"])


def run(args: argparse.Namespace) -> int:
    from scream_ros.nodes.simulated.demo import prepare

    os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{name}] {message}")
    with tempfile.TemporaryDirectory(prefix="scream_ros_") as scratch:
        greeting, processes = prepare(args.demo, Options.of(vars(args)), Path(scratch))
        print(greeting, flush=True)
        return _supervise(processes)


def _supervise(commands: dict[str, list[str]]) -> int:
    """Run the nodes until a required one ends or a signal comes; then end them all."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: stops.append(number))
    children: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for name, words in commands.items():
            children[name] = subprocess.Popen([sys.executable, "-m", "scream_ros", *words])
        while not stops and all(children[name].poll() is None for name in REQUIRED):
            time.sleep(0.02)
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            try:
                child.wait(GRACE)
            except subprocess.TimeoutExpired:
                child.kill()
    # A node that was still starting when the signal came has not failed.
    clean = (0, -signal.SIGTERM, -signal.SIGINT, 128 + signal.SIGINT)
    failed = {
        name: children[name].wait() for name in REQUIRED if children[name].wait() not in clean
    }
    for name, status in failed.items():
        print(f"scream-ros: the {name} ended with status {status}", file=sys.stderr)
    return int(bool(failed))
