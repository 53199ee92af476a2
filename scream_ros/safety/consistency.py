"""Noticing that a position sensor and its velocity sensor contradict each other."""

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import TINY, Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.rollout import Rollout
from scream_ros.safety.constants import LAG, NEGLIGIBLE, TRACE
from scream_ros.stateful import Stateful


def kinematics(feedback: Feedback) -> tuple[NDArray[np.intp], NDArray[np.intp], Array, Array]:
    """Return the positions, their velocities, the rows of Γ⁻¹ for them, and the columns of Γ.

    Over a step, a constant rate d gives w = Γ d with Γ ≈ dt (I + A) / 2. A position is a state
    whose rate is its velocity and nothing else, so a force leaves its entry of Γ⁻¹ w at zero.
    """
    system = feedback.system
    n, Gamma = system.states, system.dt * (np.eye(system.states) + system.A) / 2
    worth = np.diag(feedback.P)[:n]
    size = np.where(worth > 0, worth, worth.max()) ** -0.5
    inverse = size[:, None] * np.linalg.pinv(Gamma * size / size[:, None]) / size
    rates = inverse @ np.hstack([system.A - np.eye(n), system.B])
    typical = np.abs(rates) * np.concatenate((size, np.diag(feedback.Sigma) ** -0.5))
    velocity, largest = typical[:, :n].argmax(axis=1), typical[:, :n].max(axis=1)
    integrals = (typical.sum(axis=1) < (1 + NEGLIGIBLE / 2) * largest) & (velocity != range(n))
    integrals &= np.abs(rates[range(n), velocity] - 1) < NEGLIGIBLE / 2
    integrals[velocity[integrals]] = False  # a force can act on a velocity, whatever else does
    return np.flatnonzero(integrals), velocity[integrals], inverse[integrals], Gamma[:, integrals]


class Consistency(Stateful):
    """Measures the cost C of the loop's response to the part of w that no force could have made.

    That part is ρ = the position's rate − the velocity read. Nothing tells which sensor is wrong,
    so a learned term that calms the readings may move the real robot to follow an error. A velocity
    that is only filtered is harmless, and has ρ = τ · acceleration: that much is left out.
    An input keeps the share 2 − √(C / (TRACE · plain cost)) of its v, counting the part of C that
    comes from the positions which it moves.

    Attributes:
        cost: The recent mean of C.
    """

    state = ("cost", "_response", "_velocities", "_moments")

    def __init__(self, feedback: Feedback, horizon: float, moves: Array) -> None:
        """`moves` has a 1 for each state and each input that moves it."""
        self._positions, self._indices, self._to_rates, self._from_rates = kinematics(feedback)
        self.possible, self._longest = bool(self._positions.size), LAG * horizon
        self._worth = np.diag(feedback.P)[self._positions]
        self._moves = moves[self._positions]
        self.cost, self._velocities = 0.0, np.zeros(self._positions.size)
        self._moments = np.zeros((3, self._positions.size))  # of ρa, a² and (ρ − τa)²

    def restart(self, rollout: Rollout) -> None:
        # The mean over a period leaves out a position sensor's white noise.
        held = rollout.from_w.reshape(rollout.steps, len(self._from_rates), -1).sum(axis=0)
        self._rollout, self._from_mean = rollout, self._from_rates.T @ held
        self._response: Array = np.zeros(rollout.size)

    @property
    def state_at_fault(self) -> int:
        """The position that disagrees most with its velocity."""
        return int(self._positions[np.argmax(self._worth * self._moments[2])])

    def agreement(self, plain: float) -> Array | float:
        """Return the share of each input's v that is allowed, given plain feedback's cost."""
        excess = self.cost / (TRACE * plain + TINY)
        if excess <= 1:
            return 1.0
        blame = self._worth * self._moments[2]
        return np.clip(2 - np.sqrt(excess * blame.dot(self._moves) / (blame.sum() + TINY)), 0, 1)

    def update(self, w: Array, x: Array, weights: Array, share: float) -> None:
        """Take a period's w and last x, the cost's weights, and its share of the memory."""
        rollout, moments, velocities = self._rollout, self._moments, x[self._indices]
        rho = self._to_rates.dot(w.sum(axis=0)) / rollout.steps
        change = (velocities - self._velocities) / rollout.steps
        moments[:2] += (np.array([rho, change]) * change - moments[:2]) * share
        rho -= np.minimum(np.maximum(moments[0] / (moments[1] + TINY), 0), self._longest) * change
        moments[2] += (rho * rho - moments[2]) * share
        path = self._response.dot(rollout.from_start) + rho.dot(self._from_mean)
        steps, self._response = path[: rollout.end].reshape(rollout.steps, -1), path[rollout.end :]
        self.cost += (float(np.vdot(steps.dot(weights), steps)) - self.cost) * share
        self._velocities = velocities
