"""A PyBullet arm under position servos, trimmed, that draws a figure beside its untrimmed twin."""

from scream_ros.nodes.simulated.launching import demo_description


def generate_launch_description():
    return demo_description("trim")
