"""Send the robot file's safe command when the controller hangs or is killed."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --ros-args -p config:=FILE"


def run(args: argparse.Namespace) -> None:
    from scream_ros.nodes.process import run_node
    from scream_ros.nodes.watchdog import WatchdogNode

    run_node(WatchdogNode, args.ros_args)
