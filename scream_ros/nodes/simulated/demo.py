"""Make a demo ready to start: check its options, and that no other robot is listening."""

import os
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from scream_ros.config.description import Robot
from scream_ros.simulation.demos import DEMOS, complete, node_arguments
from scream_ros.simulation.domain import private_environment, require_confinable
from scream_ros.simulation.options import Options
from scream_ros.simulation.world import make_world

NO_PYBULLET = ". PyBullet is not installed, so the built-in plant `{}` runs, without a window."


def prepare(demo: str, options: Options, scratch: Path) -> tuple[str, dict[str, list[str]]]:
    """Set the environment that the nodes inherit; return a greeting and their command lines."""
    asked, options = options, complete(demo, options)
    if options.plant == "pybullet" and not asked.plant and not find_spec("pybullet"):
        options = replace(options, plant="cartpole")
    shared = bool(os.environ.get("ROS_DOMAIN_ID"))
    os.environ.update(private_environment())
    import rclpy  # only now, since it loads the middleware that the environment names

    require_confinable(rclpy.get_rmw_implementation_identifier())  # the only one installed, perhaps
    with closing(make_world(options)) as world:
        processes = node_arguments(options, world, scratch)
    if shared:  # the controller arms itself, so this must be known before it starts
        _refuse_company(world.robot, options.namespace.strip("/"))
    where = f"on this machine only, ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']}"
    stands_in = options.plant != (asked.plant or DEMOS[demo].plant)
    note = NO_PYBULLET.format(options.plant) if stands_in else ""
    return f"{demo} under {options.scenario}, {where}{note}", processes


def _refuse_company(robot: Robot, namespace: str) -> None:
    import rclpy

    from scream_ros.nodes.simulated.topics import look_for_other_robots

    context = rclpy.Context()
    context.init(args=[], initialize_logging=False)
    node = rclpy.create_node("_demo", context=context, namespace=namespace, enable_rosout=False)
    try:
        look_for_other_robots(node, robot)
    finally:
        node.destroy_node()
        context.shutdown()
