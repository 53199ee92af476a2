"""How the saving would change if the true plant were not the model."""

from dataclasses import dataclass, replace

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.models.system import LinearSystem
from scream_ros.replay.counterfactual import Rollout
from scream_ros.replay.disturbance_log import DisturbanceLog
from scream_ros.replay.progress import progress

ERROR = 0.3
LONGEST = 12_000  # steps


@dataclass(frozen=True)
class Variant:
    """Costs on one wrong plant, over the costliest stretch of the log."""

    plant: str
    cost: dict[str, float]
    lost: list[str]  # the controllers that lose this plant


def wrong_plants(system: LinearSystem) -> dict[str, LinearSystem]:
    """Plants whose accelerations are 30% off the model's, by what is wrong with each.

    The plant's own forces and its inputs are scaled as wholes, and then the equations of every
    other axis alone, as a wrong mass or length would. A velocity still moves its position exactly.
    """
    identity = np.eye(system.states)
    integrates = system.integrates(0.05)
    exact = identity + system.dt * integrates
    driven = ~integrates.any(axis=1)
    axis = np.cumsum(driven) - 1
    axis[~driven] = axis[integrates[~driven].argmax(axis=1)]

    def scaled(own: Array | float, inputs: Array | float) -> LinearSystem:
        return LinearSystem(exact + own * (system.A - exact), inputs * system.B, system.dt)

    factors = (1 - ERROR, 1 + ERROR)
    plants = {f"forces × {a:g}, inputs × {b:g}": scaled(a, b) for a in factors for b in factors}
    for parity, name in enumerate(("odd", "even") if driven.sum() > 1 else ()):
        for factor in factors:
            rows = np.where(axis % 2 == parity, factor, 1)[:, None]
            plants[f"{name} axes × {factor:g}"] = scaled(rows, rows)
    return plants


def variants(disturbances: DisturbanceLog) -> list[Variant]:
    """Suppose the plant is 30% off: recover its disturbances, and run the model's controllers."""
    length = min(disturbances.steps, LONGEST)
    total = np.append(0, np.cumsum(disturbances.costs))
    start = int(np.argmax(total[length:] - total[:-length]))
    rows, robot = slice(start, start + length), disturbances.robot
    found = []
    plants = wrong_plants(robot.system)
    for fault, plant in progress("wrong models", len(plants), plants.items()):
        block = DisturbanceLog(disturbances.log, robot, plant).block(rows)
        block = replace(block, restarts=block.restarts | {0})
        traces = {
            name: Rollout(ClosedLoop(robot.make_controller(name), plant=plant)).run(block)
            for name in ("lqr", "scream")
        }
        traces["recorded"] = disturbances.recorded(rows)
        cost = {name: float(trace.cost.sum()) for name, trace in traces.items()}
        found.append(Variant(fault, cost, [n for n, t in traces.items() if t.falls]))
    return found
