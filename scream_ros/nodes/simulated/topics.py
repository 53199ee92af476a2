"""The topics of a simulated robot: what its hardware's drivers would publish and obey."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from scream_ros.arrays import Array
from scream_ros.config.channels import ANGLES, Channel, Frame
from scream_ros.config.description import Robot
from scream_ros.config.trajectory import TRAJECTORY, streamed
from scream_ros.errors import ScreamError
from scream_ros.runtime.attitude import along_heading, to_world
from scream_ros.runtime.fields import Reader, getter, heading
from scream_ros.runtime.reference_reader import ReferenceReader
from scream_ros.runtime.writer import Writer, check_readable, message_class
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

DISCOVERY_SECONDS = 5.0  # Fast DDS often takes 2 s to show a publisher, and announces every 3 s


def refuse_other_robots(node: Node, robot: Robot, own: int = 0) -> None:
    """Raise if a state topic has more than our `own` publishers: it may be a real robot's."""
    for source in robot.sources:
        topic = node.resolve_topic_name(source.topic)
        if node.count_publishers(topic) > own:
            raise ScreamError(
                f"another node already publishes {topic}, and it may be a real robot: "
                "unset ROS_DOMAIN_ID, or choose another domain or a namespace"
            )


def look_for_other_robots(node: Node, robot: Robot) -> None:
    """Give discovery its time, before anything is published."""
    for _ in range(50):
        time.sleep(DISCOVERY_SECONDS / 50)
        refuse_other_robots(node, robot)


class Sensor:
    """Publishes chosen entries of a vector in one message, as the channel's reader takes them."""

    def __init__(self, node: Node, channel: Channel, slots: dict[str, int]) -> None:
        self._channel, kind = channel, message_class(channel.type)
        self._angles: dict[str, dict[str, int]] = defaultdict(dict)
        self._slots = dict(slots)
        for path in slots:
            owner, _, name = path.rpartition(".")
            if owner and name in ANGLES and hasattr(getter(owner)(kind()), "w"):
                self._angles[owner][name] = self._slots.pop(path)
        self._writer = Writer(replace(channel, fields=tuple(self._slots)))
        self.stamped = self._writer.stamped
        self.publisher = node.create_publisher(kind, channel.topic, 10)

    def publish(self, values: list[float], stamp: Any) -> None:
        message = self._writer.write([values[slot] for slot in self._slots.values()])
        for owner, slots in self._angles.items():
            turn, mount = getter(owner)(message), (*self._channel.mounts.get(owner, (0, 0)), 0)
            angles = [values[slots[a]] - m if a in slots else 0 for a, m in zip(ANGLES, mount)]
            tilt, mounted = Rotation.from_euler("xyz", [np.nan_to_num(angles), mount])
            turn.x, turn.y, turn.z, turn.w = (tilt * mounted).as_quat().tolist()
        if self.stamped:
            message.header.stamp = stamp
        frame = self._channel.frame
        self.publisher.publish(_as_odometry(deepcopy(message), frame) if frame else message)


def _as_odometry(message: Any, frame: Frame) -> Any:
    """Turn what was written in the robot file's frame into the message's own frames."""
    position, turn = message.pose.pose.position, message.pose.pose.orientation
    if frame.name == "body":
        point = position.x, position.y
        position.x, position.y = along_heading(point, frame.origin, -heading(message))
    elif frame.name == "world":
        linear, back = (
            message.twist.twist.linear,
            type(turn)(x=turn.x, y=turn.y, z=turn.z, w=-turn.w),
        )
        linear.x, linear.y, linear.z = to_world(back, linear)
    return message


def _slots(world: World | TrackingWorld) -> dict[tuple[str, str], dict[str, int]]:
    """By topic and type: where each field's value stands among states, efforts and wear rates."""
    robot, hardware = world.robot, world.scenario.hardware
    channels = (*robot.sources, robot.effort, robot.sharing.channel if robot.sharing else None)
    fields = [(channel, path) for channel in channels if channel for path in channel.fields]
    unmeasured = range(robot.states // 2, robot.states) if hardware.positions_only else ()
    topics: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for slot, (channel, path) in enumerate(fields):
        if path and not (slot in unmeasured and channel.joint(path)):  # JointState stays empty
            topics[channel.topic, channel.type][path] = slot
    return topics


def _planner(node: Node, robot: Robot) -> Sensor:
    """Streams a reference: in a JointTrajectory, as one point that is due at the next state."""
    assert robot.setpoint and robot.trim
    channel = robot.setpoint
    if channel.type == TRAJECTORY:
        named = replace(channel, constants={"joint_names": list(robot.trim.joints)})
        channel = streamed(named, robot.dt)
    return Sensor(node, channel, {str(path): slot for slot, path in enumerate(channel.fields)})


class Topics:
    """Every topic of the robot file, from the robot's side. The last command stays in force.

    A scenario's reference goes out on the setpoint topic, before the state that it is meant for.
    """

    def __init__(
        self, node: Node, world: World | TrackingWorld, on_command: Callable[[], None]
    ) -> None:
        self._node, self._world, robot = node, world, world.robot
        self._planner: Sensor | None = None
        self._clock = 0.0  # of the last reading
        self.command: Array | None = None
        self.commands: str = node.resolve_topic_name(robot.command.topic)
        self._on_command = on_command
        check_readable(robot.command)
        self._reader = Reader(robot.command)
        kind = message_class(robot.command.type)
        node.create_subscription(kind, robot.command.topic, self._obey, 1)
        if setpoint := robot.setpoint:
            kind = message_class(setpoint.type)
            if isinstance(world, World):
                aim = partial(self._aim, world, Reader(setpoint))
            else:
                aim = partial(self._follow, world, ReferenceReader(robot))
            node.create_subscription(kind, setpoint.topic, aim, qos_profile_sensor_data)
            self._planner = _planner(node, robot) if world.scenario.reference else None
        self._rates = robot.sharing.rates.tolist() if robot.sharing else []
        # The first source completes a sample, so it goes out last.
        channels = {(each.topic, each.type): each for _, each in reversed(robot.channels)}
        self._sensors = [
            Sensor(node, channels[key], slots) for key, slots in reversed(_slots(world).items())
        ]
        self.stamped = self._sensors[-1].stamped

    def publish(self, nanoseconds: int) -> None:
        """Publish the present reading, stamped with the time at which it was taken."""
        world, self._clock = self._world, nanoseconds / 1e9
        efforts = world.efforts.tolist() if world.robot.effort else []
        values = [*world.reading.tolist(), *efforts, *self._rates]
        stamp = Time(nanoseconds=nanoseconds - round(1e9 * world.age)).to_msg()
        if self._planner and isinstance(world, TrackingWorld):
            self._planner.publish(world.reference.tolist(), stamp)
        for sensor in self._sensors:
            sensor.publish(values, stamp)

    def give_way(self) -> str | None:
        """Leave the setpoint topic to another node that publishes it, and return its name once."""
        if not (self._planner and isinstance(self._world, TrackingWorld)):
            return None
        topic: str = self._planner.publisher.topic_name
        if self._node.count_publishers(topic) < 2:
            return None
        self._planner = self._world.plan = None
        return topic

    def _obey(self, message: Any) -> None:
        command = self._reader.vector(message)
        if np.isfinite(command).all():
            self.command = command
            self._on_command()

    def _aim(self, world: World, reader: Reader, message: Any) -> None:
        world.aim(reader.vector(message))

    def _follow(self, world: TrackingWorld, reader: ReferenceReader, message: Any) -> None:
        if self._planner:  # it is our own
            return
        with suppress(ScreamError):  # the controller ignores it too, and says why
            if hasattr(message, "points"):
                world.aim(reader.trajectory(message, world.time, self._clock))
            else:
                world.aim(reader.values(message, world.time, world.time))
