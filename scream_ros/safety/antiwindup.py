"""Bringing the robot back gently, when the actuator cannot do what the feedback asks."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import lqr
from scream_ros.safety.constants import FADE, SOFTER
from scream_ros.stateful import Stateful


class AntiWindup(Stateful):
    """Model-recovery anti-windup, for an actuator that is far behind its command.

    A rate limit lags a large command, and feedback that is stable for small motions then swings
    for ever. Saturated feedback swings a pole past the point of no return, to fetch its cart. So
    the state is split into z, the model's response to what was not delivered, and the rest. The
    feedback keeps the rest, and a soft gain brings z back:

        u = wanted + (K − K_soft) z,    z' = A z + B (delivered − wanted − K z).

    K_soft minimises ‖Kz‖²_R + SOFTER · ‖u‖²_R, so it is softer than whichever K is in use.

    Attributes:
        left: The steps that it still lasts. It fades out over the last horizon.
    """

    state = ("left", "_z")

    def __init__(self, feedback: Feedback, horizon: float) -> None:
        self._system, self._K, self._horizon = feedback.system, feedback.K, horizon
        Q, R = feedback.cost.Q, feedback.cost.R
        effort = self._K.T @ R @ self._K
        # A little of Q keeps the problem well posed where K is zero.
        self._relief = self._K - lqr(self._system, effort + 1e-9 * Q, SOFTER * R)[0]
        self.left = 0.0
        self._z: Array = np.zeros(self._system.states)

    def begin(self, z: Array) -> None:
        """Take over this part of the state, or go on for longer with the part that it has."""
        self._z = self._z if self.left else z
        self.left = (FADE + 1) * self._horizon

    def correction(self) -> Array:
        return min(self.left / self._horizon, 1.0) * self._relief.dot(self._z)

    def advance(self, missed: Array) -> None:
        """Let a step pass, in which the delivered command was the wanted one plus `missed`."""
        self._z = self._system.step(self._z, missed - self._K.dot(self._z))
        self.left = max(self.left - 1, 0.0)
