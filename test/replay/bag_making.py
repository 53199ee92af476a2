"""Bags for tests, written by the `rosbags` library and not by the code under test."""

import numpy as np
import pytest

pytest.importorskip("rosbags")

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.LATEST)
JOINTS = ["slider_to_cart", "cart_to_pole"]
WALL = 1_760_000_000 * 10**9


def make(kind, *values):
    return STORE.types[kind.replace("/", "/msg/")](*values)


def header(nanoseconds):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(nanoseconds, 10**9)), "")


def joint_state(stamp, position, velocity=(), names=JOINTS, effort=()):
    arrays = (np.array(values, float) for values in (position, velocity, effort))
    return make("sensor_msgs/JointState", header(stamp), list(names), *arrays)


def floats(values):
    layout = make("std_msgs/MultiArrayLayout", [], 0)
    return make("std_msgs/Float64MultiArray", layout, np.array(values, float))


def rows(x, u, dt=0.01, names=JOINTS, prefix=""):
    """(topic, log time, message): stamps in simulated time, commands logged 1 ms after states."""
    for t, (state, command) in enumerate(zip(x, u)):
        stamp = round((t + 1) * dt * 1e9)
        yield f"{prefix}/joint_states", WALL + stamp, joint_state(stamp, *np.split(state, 2), names)
        yield f"{prefix}/commands", WALL + stamp + 10**6, floats(command)


def write(path, messages, storage="mcap", compression=None, store=STORE):
    if storage == "ros1":
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(
            path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections = {}
    with writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            serialize = store.serialize_ros1 if storage == "ros1" else store.serialize_cdr
            writer.write(connections[topic], time, serialize(message, kind))
    return path
