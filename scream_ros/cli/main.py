"""Entry point: picks the subcommand, and turns expected failures into one line."""

import argparse
import os
import sys
from importlib import import_module

from scream_ros.errors import ScreamError

COMMANDS = {
    "demo": "run a simulated robot and the controller",
    "check": "validate a robot file; print its poles and delay margin",
    "inspect": "list a bag's topics and fields; propose a robot file",
    "replay": "work out from a bag what the controller would have saved",
    "example": "write a simulated bag and its robot file, to try replay on",
    "identify": "estimate a model from a bag or a CSV log",
    "model": "write a robot file from a URDF",
    "bench": "run a benchmark",
    "controller": "the controller node",
    "watchdog": "the node that sends the safe command if the controller dies",
    "simulator": "a simulated robot as a node",
}
NODES = ("controller", "watchdog", "simulator")


def main(argv: list[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    # On matrices this small, BLAS threads only stall the loop.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        return args.run(args) or 0
    except KeyboardInterrupt:
        return 130
    except ScreamError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        message = (
            f"this command needs the Python module '{error.name}': source ROS if it is part of "
            "that, or else see docs/install.md; with pip, the [all] extra brings everything"
        )
    print("scream-ros:", " ".join(message.split()), file=sys.stderr)
    return 1


def parse(argv: list[str]) -> argparse.Namespace:
    """Read a command line. Only its own subcommand is imported, which keeps the start quick."""
    parser = argparse.ArgumentParser(
        prog="scream-ros", description="A controller that learns to cancel disturbances."
    )
    subparsers = parser.add_subparsers(dest="subcommand", metavar="COMMAND", required=True)
    commands = {name: subparsers.add_parser(name, help=text) for name, text in COMMANDS.items()}
    if not argv or argv[0] not in COMMANDS:
        parser.parse_args(argv[:1] or ["--help"])  # prints help or the valid choices, and exits
    module = import_module(f"scream_ros.cli.{argv[0]}")
    commands[argv[0]].description = module.__doc__
    module.add_arguments(commands[argv[0]])
    end = argv.index("--ros-args") if argv[0] in NODES and "--ros-args" in argv else len(argv)
    args = parser.parse_args(argv[:end])
    args.ros_args, args.run = argv[end:], module.run
    return args


if __name__ == "__main__":
    sys.exit(main())
