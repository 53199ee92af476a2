"""Write a simulated bag of a shaken cart-pole under LQR, and its robot file, to try replay on."""

import argparse
import shlex
import shutil
from pathlib import Path

from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.replay.example import write_example
from scream_ros.simulation.share import find_file

LONGEST = 86_400  # seconds
STRONGEST = 20  # newtons


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder, for bag/ and robot.yaml")
    parser.add_argument("--duration", type=float, default=120, metavar="S", help="default: 120")
    parser.add_argument(
        "--dither",
        type=float,
        default=1.0,
        metavar="N",
        help="a random ± force added to LQR's, by which a model can be checked (default: 1)",
    )


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.duration <= LONGEST:
        raise ScreamError(f"--duration: expected 1 to {LONGEST} s, got {args.duration:g}")
    if not 0 <= args.dither <= STRONGEST:
        raise ScreamError(f"--dither: expected 0 to {STRONGEST} N, got {args.dither:g}")
    bag, config, out = (args.folder / name for name in ("bag", "robot.yaml", "report"))
    if bag.exists() or config.exists():
        raise ScreamError(f"{args.folder} already holds a bag or a robot.yaml: choose a new folder")
    shipped = find_file("pendulum", "config")
    write_example(bag, load_robot(shipped), args.duration, args.dither)
    shutil.copyfile(shipped, config)
    command = shlex.join(map(str, ["scream-ros", "replay", bag, "--config", config, "--out", out]))
    print(f"Wrote {bag} and {config}. Next:\n  {command}")
