"""Topics to plot, under the node's name. Each is built only while someone subscribes."""

from __future__ import annotations

from array import array
from typing import Any

from std_msgs.msg import Float64, Float64MultiArray

from scream_ros.arrays import Array
from scream_ros.control.controller import Controller
from scream_ros.runtime.pilot import Pilot

RATE = 25.0  # Hz, at most
COST_MEMORY = 5.0  # seconds


class Plots:
    def __init__(self, node: Any, pilot: Pilot) -> None:
        self._pilot, dt = pilot, pilot.robot.dt
        self._every, self._count = max(1, round(1 / (RATE * dt))), 0
        self._memory = max(1.0, COST_MEMORY / dt)
        self.cost = 0.0  # for each step, lately
        vectors = ["state", "disturbance", "learned", "weights"] + ["wear"] * bool(pilot.allocator)
        self.publishers = {
            name: node.create_publisher(
                Float64MultiArray if name in vectors else Float64, f"~/{name}", 10
            )
            for name in [*vectors, "cost", "fade", "saving"]
        }

    def note(self, u: Array, controller: Controller | None, saving: float | None = None) -> None:
        """Count a step, just after it, when the next sample is furthest away."""
        senses, robot = self._pilot.senses, self._pilot.robot
        error = senses.x if senses.setpoint is None else senses.x - senses.setpoint
        cost = float(error.dot(robot.Q).dot(error) + u.dot(robot.R).dot(u))
        self._count += 1
        self.cost += (cost - self.cost) / min(self._count, self._memory)
        if self._count % self._every:
            return
        wanted = [name for name, out in self.publishers.items() if out.get_subscription_count()]
        if not wanted:
            return
        values: dict[str, Any] = {"cost": self.cost, "saving": saving, "state": senses.x + robot.x0}
        if controller:
            values |= vars(controller.status())
        if self._pilot.allocator:
            values["wear"] = self._pilot.allocator.wear
        for name in wanted:
            publisher, value = self.publishers[name], values.get(name)
            if value is not None:
                data = float(value) if publisher.msg_type is Float64 else array("d", value.tolist())
                publisher.publish(publisher.msg_type(data=data))
