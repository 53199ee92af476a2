"""A shaken cart-pole in PyBullet and its controller."""

from scream_ros.nodes.simulated.launching import demo_description


def generate_launch_description():
    return demo_description("pendulum")
