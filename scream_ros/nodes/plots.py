"""Topics to plot, under the node's name. Each is built only while someone subscribes."""

from __future__ import annotations

from array import array
from typing import Any

from std_msgs.msg import Float64, Float64MultiArray

from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.modes import Mode

RATE = 25.0  # Hz, at most
COST_MEMORY = 5.0  # seconds
_OF_TRIM = ("disturbance", "weights", "fade")


class Plots:
    def __init__(self, node: Any, runtime: Runtime) -> None:
        self._runtime, dt = runtime, runtime.design.robot.dt
        self._every, self._count = max(1, round(1 / (RATE * dt))), 0
        self._memory = max(1.0, COST_MEMORY / dt)
        self.cost = 0.0  # for each step, lately
        vectors = ["state", "disturbance", "learned", "weights"] + ["wear"] * bool(
            runtime.commands.actuators.allocator
        )
        vectors += ["reference", "error"] * bool(runtime.trim)
        self.publishers = {
            name: node.create_publisher(
                Float64MultiArray if name in vectors else Float64, f"~/{name}", 10
            )
            for name in [*vectors, "cost", "fade", "saving"]
        }

    def note(self) -> None:
        """Count a step, just after it, when the next sample is furthest away."""
        runtime = self._runtime
        robot, estimator, law, _ = runtime.design
        error, cost = runtime.error_and_cost()
        self._count += 1
        self.cost += (cost - self.cost) / min(self._count, self._memory)
        if self._count % self._every:
            return
        wanted = [name for name, out in self.publishers.items() if out.get_subscription_count()]
        if not wanted:
            return
        setpoint = runtime.trim.reference.values if runtime.trim else None
        x = estimator.last.x if setpoint is None else setpoint + error
        values: dict[str, Any] = {"cost": self.cost, "state": x + robot.x0}
        if runtime.comparison:
            values["saving"] = runtime.comparison.saving
        if controller := (runtime.comparison or law).controller:
            values |= vars(controller.status())
        if law.trim:
            values |= {
                "reference": setpoint,
                "error": error,
                "learned": runtime.commands.u,
                "fade": 0,
            }
            if runtime.mode is Mode.RUNNING:
                status = law.trim.status()
                values |= {name: getattr(status, name) for name in _OF_TRIM}
        if runtime.commands.actuators.allocator:
            values["wear"] = runtime.commands.actuators.allocator.wear
        for name in wanted:
            publisher, value = self.publishers[name], values.get(name)
            if value is not None:
                data = float(value) if publisher.msg_type is Float64 else array("d", value.tolist())
                publisher.publish(publisher.msg_type(data=data))
