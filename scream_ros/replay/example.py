"""A simulated bag of the cart-pole, for trying replay without a robot or ROS."""

from contextlib import closing
from pathlib import Path

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bags.definitions import standard_types
from scream_ros.bags.writer import BagWriter
from scream_ros.config.channels import ARRAY, JOINT_STATE
from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.models.lqr import lqr
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole

START = 1_767_225_600 * 10**9  # the log's first time; the stamps count from one period
LATENCY = 700_000  # nanoseconds from a state to its command


def write_example(folder: Path, robot: Robot, seconds: float, dither: float) -> None:
    """Record the cart-pole under LQR plus a random ±`dither`, while tones shake its bob."""
    plant, steps = CartPole().linear(robot.dt), round(seconds / robot.dt)
    K, _ = lqr(plant.system, robot.Q, robot.R)
    random = np.random.default_rng(0)
    with closing(BagWriter(folder)) as bag:
        for t, force in zip(range(steps), load_scenario("tone-bob").stream(plant, 0)):
            u = -K @ plant.x + np.copysign(dither, random.random() - 0.5)
            write_step(bag, robot, t, plant.x, u)
            plant.advance(u, force)
    if bag.fault:
        raise ScreamError(f"{folder}: {bag.fault}")


def write_step(bag: BagWriter, robot: Robot, t: int, x: Array, u: Array) -> None:
    """Write one state and its command, for a robot with the default messages."""
    store, stamp = standard_types(), round((t + 1) * robot.dt * 1e9)
    new, half = store.types, len(x) // 2
    joints = [name.removesuffix(".position") for name in robot.names[:half]]
    header = new["std_msgs/msg/Header"](
        new["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9)), ""
    )
    state = new[JOINT_STATE](header, joints, x[:half], x[half:], np.zeros(0))
    command = new[ARRAY](new["std_msgs/msg/MultiArrayLayout"]([], 0), u)
    for channel, message, late in (robot.sources[0], state, 0), (robot.command, command, LATENCY):
        data = bytes(store.serialize_cdr(message, channel.type))
        bag.write(channel.topic, channel.type, data, START + stamp + late)
