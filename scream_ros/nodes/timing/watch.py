"""Run the controller and a simulated cart-pole in real time, and watch them from outside."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from scream_ros.errors import ScreamError


class Watch:
    """`diagnostics` holds the controller's latest values, by their keys."""

    def __init__(self, node: Node, children: dict[str, "subprocess.Popen[bytes]"]) -> None:
        self._children, self._namespace = children, node.get_namespace()
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._truth = [0.0] * 3  # the time, our total cost and the LQR twin's
        self.diagnostics: dict[str, str] = {}
        node.create_subscription(Float64MultiArray, "simulator/truth", self._note_truth, 1)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._note_diagnostics, 10)

    def costs_until(self, time: float) -> tuple[float, float]:
        """Wait for that simulated time; return our cost and the twin's since the last call."""
        before = self._truth
        while self._truth[0] < time:
            for name, child in self._children.items():
                if child.poll() is not None:
                    raise ScreamError(f"the {name} ended after {self._truth[0]:.0f} s")
            self._executor.spin_once(timeout_sec=1)
        return self._truth[1] - before[1], self._truth[2] - before[2]

    def megabytes(self) -> float:
        """The controller's resident memory."""
        status = Path(f"/proc/{self._children['controller'].pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1e3

    def _note_truth(self, message: Float64MultiArray) -> None:
        self._truth = list(message.data[:3])

    def _note_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if self._namespace.strip("/") in status.name:
                self.diagnostics.update({pair.key: pair.value for pair in status.values})


@contextmanager
def watch(config: Path, scenario: Path, namespace: str) -> Iterator[Watch]:
    ros = ["--ros-args", "-r", f"__ns:=/{namespace}", "--log-level", "warn"]
    plant = [f"--config={config}", f"--scenario={scenario}", "--plant=cartpole", "--alone"]
    arguments = {"simulator": [*plant, *ros], "controller": [*ros, "-p", f"config:={config}"]}
    with ExitStack() as cleanup:
        children = {}
        for name, words in arguments.items():
            command = [sys.executable, "-m", "scream_ros", name, *words]
            children[name] = cleanup.enter_context(subprocess.Popen(command))
            cleanup.callback(children[name].terminate)
        context = rclpy.Context()
        context.init(args=[])
        cleanup.callback(context.shutdown)
        node = rclpy.create_node("watch", context=context, namespace=namespace)
        cleanup.callback(node.destroy_node)
        yield Watch(node, children)
