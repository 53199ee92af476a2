"""Run the controller node on a robot file. Its settings are ROS parameters."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --ros-args -p config:=FILE [-p NAME:=VALUE ...]"


def run(args: argparse.Namespace) -> None:
    from scream_ros.nodes.controller import ControllerNode
    from scream_ros.nodes.process import run_node
    from scream_ros.nodes.spinner import Spinner

    run_node(ControllerNode, args.ros_args, Spinner)
