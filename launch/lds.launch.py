"""A shaken linear plant (any robot file's, with config:=FILE) and its controller."""

from scream_ros.nodes.simulated.launching import demo_description


def generate_launch_description():
    return demo_description("lds")
