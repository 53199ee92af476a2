"""How the saving would change if the true plant were not the model."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.control.system import LinearSystem
from scream_ros.replay.counterfactual import Rider
from scream_ros.replay.course import Course
from scream_ros.replay.progress import progress

ERROR = 0.3
LONGEST = 20_000  # steps


@dataclass(frozen=True)
class Variant:
    """Costs on one wrong plant, over the costliest stretch of the log."""

    dynamics: float
    gain: float
    cost: dict[str, float]
    lost: list[str]  # the controllers that lose this plant


def scaled(system: LinearSystem, dynamics: float, gain: float) -> LinearSystem:
    """Scale the plant's own forces and its inputs. A velocity still moves its position exactly."""
    identity = np.eye(system.states)
    integrates = (np.abs(system.A / system.dt - 1) < 0.05) & (identity == 0)
    exact = identity + system.dt * integrates
    return LinearSystem(exact + dynamics * (system.A - exact), gain * system.B, system.dt)


class _Mismatched(ClosedLoop):
    """The closed loop of a controller whose model is not the plant."""

    def __init__(self, controller: Controller, plant: LinearSystem, gain: float) -> None:
        super().__init__(controller)
        self._acting = gain * self._acting
        self._error = plant.A - controller.system.A

    def advance(self, w: Array, setpoint: Array | None = None) -> tuple[Array, float]:
        return super().advance(w + self._error.dot(self.x), setpoint)


def variants(course: Course) -> list[Variant]:
    """Suppose the plant is 30% off: recover its disturbances, and run the model's controllers."""
    length = min(course.steps, LONGEST)
    total = np.append(0, np.cumsum(course.costs))
    start = int(np.argmax(total[length:] - total[:-length]))
    rows, robot = slice(start, start + length), course.robot
    found = []
    for dynamics, gain in progress("wrong models", 4, product([1 - ERROR, 1 + ERROR], repeat=2)):
        plant = scaled(robot.system, dynamics, gain)
        block = Course(course.log, robot, plant).block(rows)
        block = replace(block, restarts=block.restarts | {0})
        traces = {
            name: Rider(_Mismatched(robot.make_controller(name), plant, gain)).run(block)
            for name in ("lqr", "scream")
        }
        traces["recorded"] = course.recorded(rows)
        cost = {name: float(trace.cost.sum()) for name, trace in traces.items()}
        found.append(Variant(dynamics, gain, cost, [n for n, t in traces.items() if t.falls]))
    return found
