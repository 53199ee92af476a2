"""A robot played by the test itself, for the controller node to talk to."""

import time

import numpy as np
import yaml

from scream_ros.config.file import revised, robot_from_mapping
from scream_ros.runtime.fields import Reader, stamp_of
from scream_ros.runtime.writer import message_class

JOINTS = ["cart", "pole"]
CART_POLE = {
    "dt": 0.01,
    "state": {"joints": JOINTS},
    "model": {
        "continuous": True,
        "A": [[0, 0, 1, 0], [0, 0, 0, 1], [0, -1.962, 0, 0], [0, 23.544, 0, 0]],
        "B": [[0], [0], [1], [-2]],
    },
    "cost": {"Q": [100, 100, 1, 1], "R": [0.01]},
    "limits": {"u_max": [40]},
}
SAFE = 1.25  # not zero, and no number that feedback would hit
GUARDED = {"safety.command": [SAFE], "safety.envelope": [1, 0.5, None, None]}
# A busy machine must not look like a silent robot, and a test knows who else is in its domain.
PATIENT = {"safety.stale_after": 1000, "safety.listen_for": 0}
SIMULATED = 1e6  # seconds: a stamp below this is not of the wall clock
LEANING = np.array([0.01, 0.02, 0.0, 0.0])


def cart_pole(changes=None, need_model=True):
    return robot_from_mapping(revised(CART_POLE, changes or {}), need_model)


def tone(step, system, size=3.0):
    """The disturbance of a 1 Hz force on the first input."""
    return system.B[:, 0] * size * np.sin(2 * np.pi * step * system.dt)


class LiveRobot:
    """Starts the node on the file `base` with `changes`, and exchanges messages with it."""

    def __init__(
        self,
        ros,
        changes=None,
        namespace="",
        start=True,
        node="controller",
        base=CART_POLE,
        **parameters,
    ):
        from diagnostic_msgs.msg import DiagnosticArray
        from rclpy.qos import qos_profile_sensor_data

        self.ros, self.namespace, self.node = ros, namespace, node
        document = revised(base, {**PATIENT, **(changes or {})})
        self.robot = robot = robot_from_mapping(document, need_model=False)
        self.path = ros.folder / f"robot{len(ros.children)}.yaml"
        self.path.write_text(yaml.safe_dump(document))
        self.sources = [
            ros.publisher(
                message_class(source.type), self.name(source.topic), qos_profile_sensor_data
            )
            for source in robot.sources
        ]
        self.commands = ros.inbox(message_class(robot.command.type), self.name(robot.command.topic))
        self.reports = ros.inbox(DiagnosticArray, "/diagnostics")
        self.time, self.x, self.steps = 100.0, np.zeros(robot.states), 0
        self.child, self.restarted = None, False
        if start:
            self.start(**parameters)

    def name(self, relative):
        return f"{self.namespace}/{relative}"

    def start(self, **parameters):
        self.restarted = self.child is not None
        self.child = self.ros.start(
            "controller", namespace=self.namespace, node=self.node, config=self.path, **parameters
        )
        self.connect()

    def leave(self):
        """Make way for another robot on the same topics."""
        for publisher in self.sources:
            self.ros.node.destroy_publisher(publisher)

    def connect(self):
        """Wait for a report in which the node has found both ends of the test."""
        self.diagnosed(
            lambda status: (
                f"nothing publishes {self.name(self.robot.sources[0].topic)}" not in status.message
                and "nothing subscribes" not in status.message
            )
        )
        self.ros.until(lambda: all(source.get_subscription_count() for source in self.sources))

    def message(self, x, advance=None, names=JOINTS):
        """A JointState of positions and then velocities, stamped `advance` seconds on."""
        from sensor_msgs.msg import JointState

        x = [float(value) for value in x]
        return self.stamp(
            JointState(name=names, position=x[: len(names)], velocity=x[len(names) :]), advance
        )

    def stamp(self, message, advance=None):
        self.time += self.robot.dt if advance is None else advance
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(
            round(self.time * 1e9), 10**9
        )
        return message

    def send(self, message, source=0):
        self.sources[source].publish(message)

    def exchange(self, message, source=0):
        """Send a state, and return the first value of the command that answers it."""
        # Fast DDS often drops a best-effort publisher's first message to a restarted process.
        # A repeat does no harm: its stamp stands still, so it is no sample.
        repeat, self.restarted = self.restarted, False
        answer = self.ros.exchange(self.sources[source], message, self.commands, repeat)
        return float(Reader(self.robot.command).vector(answer)[0])

    def step(self, x=LEANING, advance=None):
        return self.exchange(self.message(x, advance))

    def run(self, steps, sense=lambda x: x, size=3.0):
        """Close the loop on the cart-pole under a tone, and return each step's cost."""
        true, costs = cart_pole(), []
        for _ in range(steps):
            self.before = self.x
            self.step(sense(self.x))
            u = self.robot.to_inputs(np.array(self.commands[-1].data))
            costs.append(self.x @ true.Q @ self.x + u @ true.R @ u)
            self.x = (
                true.system.A @ self.x + true.system.B @ u + tone(self.steps, true.system, size)
            )
            self.steps += 1
        return np.array(costs)

    def until_safe(self):
        self.ros.until(
            lambda: self.commands and self.commands[-1].data[0] == SAFE, "the safe command"
        )

    def until_guarded(self):
        """Wait until a watchdog hears the node, and the test hears the watchdog."""
        self.diagnosed(lambda status: values_of(status)["watchdog"] == "guarding")
        self.ros.until(
            lambda: self.ros.node.count_publishers(self.name(self.robot.command.topic)) >= 2
        )

    def diagnosed(self, wanted):
        """Wait for a new report whose message has this text, or which passes this test."""
        test = wanted if callable(wanted) else lambda status: wanted in status.message
        self.reports.clear()
        asked = time.time()
        name = f"scream_ros: {self.namespace}/{self.node}"

        def found():
            assert self.child.running, self.child.output
            statuses = [
                report.status[0]
                for report in self.reports
                if not SIMULATED < stamp_of(report) < asked
            ]
            return next((s for s in statuses if s.name == name and test(s)), None)

        return self.ros.until(found, f"the report {wanted}")

    def values(self):
        """The values of a report made after the node has dealt with all that we sent."""
        status = self.diagnosed(lambda status: values_of(status)["rate (Hz)"] == "0.0")
        return values_of(status)

    def ask(self, service):
        from std_srvs.srv import Trigger

        return self.ros.call(Trigger, self.name(f"{self.node}/{service}"))

    def transition(self, label="", id=0):
        from lifecycle_msgs.msg import Transition
        from lifecycle_msgs.srv import ChangeState

        transition = Transition(label=label, id=id)
        return self.ros.call(
            ChangeState, self.name("controller/change_state"), transition=transition
        ).success

    def set(self, name, value):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        change = Parameter(name, value=value).to_parameter_msg()
        return self.ros.call(
            SetParameters, self.name("controller/set_parameters"), parameters=[change]
        ).results[0]


def values_of(status):
    return {pair.key: pair.value for pair in status.values}
