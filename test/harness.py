"""Test nodes over real DDS: a domain of the test's own, child processes, and lock-step waits.

Nothing here sleeps for a fixed time. Every wait is for a condition, with a deadline so long
that only a fault reaches it.
"""

import fcntl
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

DOMAINS = range(60, 101)
PATIENCE = 90.0  # seconds


@contextmanager
def free_domain():
    """Hold a ROS domain that no other test on this machine is using."""
    for domain in random.sample(DOMAINS, len(DOMAINS)):
        path = Path(tempfile.gettempdir()) / f"scream_ros_{os.getuid()}_domain_{domain}.lock"
        with path.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield domain
            return
    raise RuntimeError("every test domain is in use")


class Child:
    """A process in a group of its own, with its standard output and error in one file."""

    def __init__(self, command, log, env=None):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=log.parent,
                env={**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})},
                start_new_session=True,
            )
        self.pid = self.process.pid

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def running(self):
        return self.process.poll() is None

    def signal(self, number):
        """Signal this process alone."""
        self.process.send_signal(number)

    def ctrl_c(self):
        """Interrupt the whole group, as a terminal does."""
        os.killpg(self.pid, signal.SIGINT)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        """End the process politely, so that DDS frees its shared memory, and then for sure."""
        self.signal(signal.SIGCONT)
        self.signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.kill()


class Ros:
    """The test's own node, and the processes that it talks to."""

    def __init__(self, folder):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        self.folder = folder
        self.children = []
        context = rclpy.Context()
        context.init(args=[])
        self.node = rclpy.create_node("test", context=context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._cleanup = ExitStack()
        for step in (context.try_shutdown, self.node.destroy_node, self._executor.shutdown):
            self._cleanup.callback(step)

    def close(self):
        self._cleanup.close()

    def run(self, *command, env=None):
        """Start any program; it is ended with the test, and its output shown on failure."""
        child = Child(command, self.folder / f"child{len(self.children)}.log", env)
        self.children.append(child)
        self._cleanup.callback(lambda: print(f"--- {command}\n{child.output}"))
        self._cleanup.callback(child.stop)
        return child

    def start(self, *words, namespace=None, node=None, **parameters):
        """Start `scream-ros WORDS`, with keywords as ROS parameters."""
        if "record" in parameters or "replay" in words:
            pytest.importorskip("rosbags", reason="needs the `replay` extra")
        ros_args = [
            word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")
        ]
        ros_args += ["-r", f"__ns:={namespace}"] if namespace else []
        ros_args += ["-r", f"__node:={node}"] if node else []
        ros_args = ["--ros-args", *ros_args] if ros_args else []
        return self.run(sys.executable, "-m", "scream_ros", *words, *ros_args)

    def until(self, condition, what="the condition", timeout=PATIENCE):
        """Handle messages until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def spin(self, seconds):
        """Handle messages for a while: only to show that something does not happen."""
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline, timeout=seconds + PATIENCE)

    def finish(self, child, timeout=PATIENCE):
        """Handle messages until the child exits, and return its exit status."""
        self.until(lambda: not child.running, "the process to exit", timeout)
        return child.process.returncode

    def logged(self, child, text):
        """Wait until the child has printed `text`."""
        self.until(lambda: text in child.output or not child.running, repr(text))
        assert text in child.output

    def publisher(self, kind, topic, qos=100):
        return self.node.create_publisher(kind, topic, qos)

    def inbox(self, kind, topic, qos=1000):
        """Subscribe, and return the list that messages are appended to."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def exchange(self, publisher, message, inbox, repeat=False):
        """Take one lock-step: publish, and return the next message to reach the inbox.

        With `repeat`, the message goes out again every second until then.
        """
        before = len(inbox)
        with ExitStack() as cleanup:
            publisher.publish(message)
            if repeat:
                timer = self.node.create_timer(1.0, lambda: publisher.publish(message))
                cleanup.callback(self.node.destroy_timer, timer)
            self.until(lambda: len(inbox) > before, f"an answer on {publisher.topic_name}")
        return inbox[before]

    def call(self, kind, name, **request):
        """Call a service, and return its response."""
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready, f"the service {name}")
        future = client.call_async(kind.Request(**request))
        self.until(future.done, f"an answer from {name}")
        self.node.destroy_client(client)
        return future.result()
