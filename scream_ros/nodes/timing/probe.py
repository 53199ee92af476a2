"""Time a node in another process, from a state's publication to its command's arrival."""

import math
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole

PATIENCE = 60.0  # seconds


class ShakenPendulum:
    """What a probe plays, so that the controller has its real work to do."""

    joints, inputs = ("slider_to_cart", "cart_to_pole"), 1

    def __init__(self, dt: float) -> None:
        self.dt, self._plant = dt, CartPole().linear(dt)
        self._forces = load_scenario("tone-bob").stream(self._plant)

    def reference(self) -> Array | None:
        return None

    def state(self) -> Array:
        return self._plant.x.reshape(2, 2)

    def advance(self, command: Array) -> None:
        self._plant.advance(command, next(self._forces))
        if not abs(self._plant.x[1]) < 0.8:
            raise ScreamError("the benchmark's pendulum fell, so its timings mean nothing")


class MovingArm:
    """The same for trim: seven joints that follow their commands with a lag of 50 ms."""

    joints, inputs = tuple(f"joint_{number}" for number in range(1, 8)), 7

    def __init__(self, dt: float) -> None:
        self.dt, self._time, self._state = dt, 0.0, np.zeros((2, self.inputs))

    def reference(self) -> Array | None:
        return 0.5 * np.sin(np.linspace(1, 2, self.inputs) * self._time)

    def state(self) -> Array:
        return self._state

    def advance(self, command: Array) -> None:
        moved = -math.expm1(-self.dt / 0.05) * (command - self._state[0])
        self._state = np.array([self._state[0] + moved, moved / self.dt])
        self._time += self.dt


class Probe:
    def __init__(self, node: Node, robot: ShakenPendulum | MovingArm, closed_loop: bool) -> None:
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._states = node.create_publisher(JointState, "joint_states", 10)
        node.create_subscription(Float64MultiArray, "commands", self._note, 10)
        self._references = node.create_publisher(Float64MultiArray, "reference", 10)
        self._message = JointState(name=list(robot.joints))
        self._robot, self._closed_loop = robot, closed_loop
        self._stamp, self._period = 0, round(1e9 * robot.dt)
        self._command, self._arrival = np.zeros(1), np.inf

    def refer(self) -> None:
        """Publish trim's next reference. A planner does so at a time of its own."""
        if (reference := self._robot.reference()) is not None:
            self._references.publish(Float64MultiArray(data=reference.tolist()))

    def round_trip(self, patience: float = 1.0) -> float:
        """Return the seconds that the next state took to be answered; infinity if it was not."""
        self._stamp += self._period
        self._message.header.stamp = Time(nanoseconds=self._stamp).to_msg()
        self._message.position, self._message.velocity = self._robot.state().tolist()
        self._arrival, sent = np.inf, time.perf_counter()
        self._states.publish(self._message)
        while self._arrival == np.inf and time.perf_counter() < sent + patience:
            self._executor.spin_once(timeout_sec=patience)
        if self._closed_loop and self._arrival < np.inf:
            self._robot.advance(self._command)
        return self._arrival - sent

    def _note(self, message: Float64MultiArray) -> None:
        self._arrival = time.perf_counter()
        self._command = np.array(message.data)


@contextmanager
def probe(
    config: Path | None, robot: ShakenPendulum | MovingArm, namespace: str
) -> Iterator[Probe]:
    """Start the controller on `config`, or without one the empty node, and wait for its answer."""
    program = (
        ["scream_ros", "controller"]
        if config
        else ["scream_ros.nodes.timing.echo", str(robot.inputs)]
    )
    words = ["--ros-args", "-r", f"__ns:=/{namespace}", "--log-level", "error"]
    if config:  # a pause of ours must not draw a safe command, which would pass for an answer
        words += [
            "-p",
            f"config:={config}",
            "-p",
            f"stale_after:={PATIENCE}",
            "-p",
            "listen_for:=0",
        ]
    with ExitStack() as cleanup:
        child = cleanup.enter_context(subprocess.Popen([sys.executable, "-m", *program, *words]))
        cleanup.callback(child.terminate)
        context = rclpy.Context()
        context.init(args=[])
        cleanup.callback(context.shutdown)
        node = rclpy.create_node(
            "probe", context=context, namespace=namespace, start_parameter_services=False
        )
        cleanup.callback(node.destroy_node)
        ready, deadline = Probe(node, robot, closed_loop=bool(config)), time.monotonic() + PATIENCE
        while ready.round_trip() == np.inf:
            ready.refer()
            if child.poll() is not None or time.monotonic() > deadline:
                raise ScreamError(f"{' '.join(program)} did not answer over DDS")
        yield ready
