"""Whether a log's position and velocity sensors agree."""

import numpy as np

from scream_ros.arrays import TINY
from scream_ros.config.exploring import unsensed
from scream_ros.replay.disturbance_log import DisturbanceLog
from scream_ros.runtime.contradiction import Contradiction

STRETCHES, STRETCH = 5, 6000  # of a long log, spread over it; steps


def contradicted_position(disturbances: DisturbanceLog, totals: dict[str, float]) -> str | None:
    """The name of a position whose velocity contradicts it enough to void a saving.

    `totals` are the controllers' costs. A saving is stated on the recorded run's and on LQR's.
    """
    log, robot = disturbances.log, disturbances.robot
    if unsensed(robot).any() or np.isnan(log.measured).any():
        return None  # an observer makes the velocities, so there is nothing to compare
    contradiction, cost = Contradiction(robot.make_controller("lqr").feedback), 0.0
    stretches = disturbances.blocks(STRETCH)
    for rows in stretches[:: -(-len(stretches) // STRETCHES)]:
        t = np.arange(rows.start, min(rows.stop, disturbances.steps - 1))
        t = t[~np.isin(t + 1, disturbances.gaps)]
        now, then = log.measured[t], log.measured[t + 1]
        # With declared noise, w is that of the observer's estimates, which hide the contradiction.
        hidden = then - log.x[t + 1] - (now - log.x[t]) @ robot.system.A.T
        contradiction.add(disturbances.w(rows)[t - rows.start] + hidden, then - now)
        cost += float(disturbances.costs[t].sum())
    smaller = min(totals["lqr"] / (totals["recorded"] + TINY), 1)
    position = contradiction.position_at_fault(smaller * cost)
    return None if position is None else robot.names[position]
