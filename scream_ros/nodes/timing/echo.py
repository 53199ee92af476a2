"""The yardstick of the latency benchmark: a node that answers each state and computes nothing."""

import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray


def main() -> None:
    """The one argument is the number of values in a command."""
    rclpy.init()
    node = rclpy.create_node("echo")
    commands, zero = (
        node.create_publisher(Float64MultiArray, "commands", 10),
        Float64MultiArray(data=[0.0] * int(sys.argv[1])),
    )
    node.create_subscription(
        JointState, "joint_states", lambda state: commands.publish(zero), qos_profile_sensor_data
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
