"""A simulated robot, on the topics and message types of its robot file."""

import argparse
import os
from contextlib import closing

from scream_ros.errors import ScreamError
from scream_ros.simulation.options import SIMULATOR_OPTIONS, Options, add_options
from scream_ros.simulation.world import make_world


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, SIMULATOR_OPTIONS)
    parser.set_defaults(duration=0.0)
    parser.add_argument("--label", default="controller", help="our robot's name in plot and window")
    parser.add_argument("--alone", action="store_true", help="skip the 5 s look for other robots")
    parser.add_argument("--window", action="store_true", help="only show a running simulator")


def run(args: argparse.Namespace) -> None:
    from scream_ros.nodes.process import run_node
    from scream_ros.nodes.simulated.simulator import SimulatorNode

    options = Options.of(vars(args))
    if not options.config:
        raise ScreamError("the simulator needs a robot file: --config FILE")
    with closing(make_world(options)) as world:
        if args.window:
            from scream_ros.nodes.simulated.window import WindowNode

            os.nice(10)
            run_node(lambda: WindowNode(world, args.label), args.ros_args)
        else:
            run_node(lambda: SimulatorNode(world, options, args.label, args.alone), args.ros_args)
