"""Whether position and velocity sensors contradict each other enough to void a predicted saving.

Replay and shadow mode take all of w for a force. A sensor's error then looks like a disturbance
that could be cancelled, though cancelling it would move the real robot.
"""

from __future__ import annotations

import numpy as np

from scream_ros.arrays import TINY, Array
from scream_ros.models.feedback import Feedback
from scream_ros.safety.consistency import kinematics

LONGEST_LAG = 3.0  # steps, of a velocity's filter that is excused
MOST_SHARE = 0.1  # of the robot's cost


class Contradiction:
    """Runs the feedback loop on the part of w that no force could have made, and sums its cost.

    That part is ρ = a position's rate − its velocity as read, less τ · acceleration for a filter.
    """

    def __init__(self, feedback: Feedback) -> None:
        self._positions, self._velocities, self._to_rates, from_rates = kinematics(feedback)
        self._closed, size = feedback.closed, len(feedback.closed)
        self._entry = np.eye(size, len(from_rates)) @ from_rates
        pick, cost = np.eye(len(from_rates), size), feedback.cost
        self._weight = pick.T @ cost.Q @ pick + feedback.gain.T @ cost.R @ feedback.gain
        self._responses = np.zeros((size, len(self._positions)))  # to each pair's ρ
        self._moments = np.zeros((2, len(self._positions)))  # Σ ρ a and Σ a²
        self._costs = np.zeros(len(self._positions))

    def add(self, w: Array, change: Array) -> None:
        """Take rows of w, and of the change in the state over the same steps."""
        rho, a = w @ self._to_rates.T, change[:, self._velocities]
        self._moments += [(rho * a).sum(axis=0), (a * a).sum(axis=0)]
        lag = np.clip(self._moments[0] / (self._moments[1] + TINY), -0.5, LONGEST_LAG)
        for rates in rho - lag * a:
            self._responses = self._closed @ self._responses + self._entry * rates
            self._costs += (self._responses * (self._weight @ self._responses)).sum(axis=0)

    def position_at_fault(self, cost: float) -> int | None:
        """The worst position's index, if the contradiction is much of the `cost` of those steps."""
        if not self._costs.sum() > MOST_SHARE * cost:
            return None
        return int(self._positions[self._costs.argmax()])
