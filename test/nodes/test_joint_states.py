"""The quick reading of JointState, against rclpy's."""

import numpy as np
import pytest

serialization = pytest.importorskip("rclpy.serialization")


def test_any_stream_of_messages_reads_as_rclpy_reads_it():
    from sensor_msgs.msg import JointState

    from scream_ros.nodes.joint_states import JointStates

    random, reader, quick = np.random.default_rng(0), JointStates(), 0
    for _ in range(300):
        names = [
            "é" * random.integers(2) + "j" * random.integers(9) for _ in range(random.integers(4))
        ]
        frame, counts = "f" * random.integers(6), random.choice([0, len(names), 1], 3)
        for turn in range(4):  # the third has the same size, with its numbers in other arrays
            arrays = [random.normal(size=n).tolist() for n in np.roll(counts, turn // 2)]
            sent = JointState(name=names, position=arrays[0], velocity=arrays[1], effort=arrays[2])
            sent.header.frame_id, sent.header.stamp.sec = frame, int(random.integers(-9, 10**9))
            sent.header.stamp.nanosec = int(random.integers(10**9))
            read = reader.read(serialization.serialize_message(sent))
            assert [list(read.position), list(read.velocity), list(read.effort)] == arrays
            stamp = read.header.stamp
            assert (stamp.sec, stamp.nanosec) == (sent.header.stamp.sec, sent.header.stamp.nanosec)
            assert list(read.name) == names
            quick += not isinstance(read, JointState)
    assert quick > 400
