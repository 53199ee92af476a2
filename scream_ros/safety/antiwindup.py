"""Ending the swing that a rate limit can lock a loop into."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import rate_limited
from scream_ros.models.lqr import lqr, spectral_radius
from scream_ros.stateful import Stateful

BEHIND = 0.25  # horizons that the actuator may trail the command by
SOFTER = 300  # times R: the cost of effort that the swing is then brought back under


class AntiWindup(Stateful):
    """Model-recovery anti-windup, for a rate limit that was found while running.

    A rate limit lags a large command, and feedback that is stable for small motions then swings
    for ever. Once the actuator is far behind, the state is split into z, the model's response to
    what was not delivered, and the rest. The feedback keeps the rest, and a soft gain takes z:

        u = limited(wanted + K z − K_soft z),    z' = A z + B (u − wanted − K z).

    Attributes:
        applies: False for an unstable plant, which a soft gain could drop. Also false with several
            inputs: their coupling can pass for a limit, and keeping to a false one is harmful.
        sent: The last command, as the limit lets it through.
    """

    state = ("sent", "active", "_z")

    def __init__(self, feedback: Feedback, horizon: float) -> None:
        system, cost = feedback.system, feedback.cost
        self._system, self._K, self._behind = system, feedback.K, BEHIND * horizon
        self.applies = system.inputs == 1 and spectral_radius(system.A) < 1 + 1e-6
        self._soft = lqr(system, cost.Q, SOFTER * cost.R)[0] if self.applies else feedback.K
        self.restart(np.zeros(system.inputs))

    def restart(self, sent: Array) -> None:
        self.sent, self.active = sent, False
        self._z: Array = np.zeros(self._system.states)

    def command(self, wanted: Array, lower: Array, upper: Array, change: Array) -> Array:
        """Return what to send to actuators with these limits of size, and of change in a step."""
        behind = (np.abs(wanted - self.sent) > self._behind * change).any()
        self.active = self.active or (self.applies and bool(behind))
        linear = wanted + self._K.dot(self._z)
        u = np.minimum(np.maximum(linear - self._soft.dot(self._z), lower), upper)
        self.sent = rate_limited(u, self.sent, change)
        if not self.active:
            return wanted
        self._z = self._system.step(self._z, self.sent - linear)
        if (np.abs(self._K * self._z).sum(axis=1) + np.abs(wanted - self.sent) < change).all():
            self.restart(self.sent)
        return self.sent
