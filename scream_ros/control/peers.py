"""The usual remedies for disturbances, to compare against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.control.controller import Controller
from scream_ros.control.costs import Cost
from scream_ros.control.learned import Learned, entry
from scream_ros.control.lqr import lqr
from scream_ros.control.system import LinearSystem
from scream_ros.errors import ScreamError


class DisturbanceObserver(Controller):
    """Low-pass filters the recovered disturbance, and adds the best command for a constant one.

    Raising `bandwidth` (rad/s) follows the disturbance sooner, and passes more noise. `gain`
    scales the added command.
    """

    state = (*Controller.state, "_estimate")

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        bandwidth: float = 5.0,
        gain: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(system, Q, R, **options)
        if not bandwidth > 0:
            raise ScreamError(f"bandwidth: must be positive, got {bandwidth}")
        self._rate = -np.expm1(-bandwidth * system.dt)
        self._feedforward = gain * self.feedback.steady_feedforward()
        self._estimate: Array = np.zeros(system.states)

    def _propose(self) -> Array:
        if self._recovered and not self.frozen:
            self._estimate = self._estimate + self._rate * (self._w - self._estimate)
        return self._started * self._feedforward.dot(self._estimate)

    def learned(self) -> Learned:
        return {"disturbance": self._estimate.copy()}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self._estimate = entry(learned, "disturbance", self._estimate.shape)

    def _forget(self) -> None:
        self._estimate = np.zeros(self.system.states)


class IntegralLQR(Controller):
    """LQR designed with the integral of each error that a constant command can remove.

    An error that lasts 1/`bandwidth` seconds weighs as much in the integral as it does in Q.
    The integral stops while the actuator does not deliver the command.
    """

    state = (*Controller.state, "_integral")

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        bandwidth: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(system, Q, R, **options)
        if not bandwidth > 0:
            raise ScreamError(f"bandwidth: must be positive, got {bandwidth}")
        n, m = system.states, system.inputs
        rest = self.feedback.equilibria()[0] / np.sqrt(np.diag(self.cost.R))
        sizes, directions = np.linalg.eigh(rest.T @ self.cost.Q @ rest)
        movable = sizes > max(1e-9 * sizes[-1], 1e-12)
        errors = (rest @ directions[:, movable] / np.sqrt(sizes[movable])).T @ self.cost.Q
        self._errors = bandwidth * system.dt * errors
        k = len(errors)
        A = np.block([[system.A, np.zeros((n, k))], [self._errors, np.eye(k)]])
        extended = LinearSystem(A, np.vstack([system.B, np.zeros((k, m))]), system.dt)
        gain = lqr(extended, block_diag(self.cost.Q, np.eye(k)), self.cost.R)[0]
        self._from_error, self._from_integral = self.K - gain[:, :n], -gain[:, n:]
        self._integral: Array = np.zeros(k)

    def _propose(self) -> Array:
        error = self._x - self._setpoint
        return self._from_error.dot(error) + self._started * self._from_integral.dot(self._integral)

    def learned(self) -> Learned:
        return {"integral": self._integral.copy()}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self._integral = entry(learned, "integral", self._integral.shape)

    def _update(self, cost: Cost) -> None:
        delivered = self._sent[: self.system.inputs].tolist() == self._wanted.tolist()
        change = self._errors.dot(self._x - self._setpoint)
        if not self.frozen and (delivered or change.dot(self._integral) < 0):
            self._integral = self._integral + change

    def _forget(self) -> None:
        self._integral = np.zeros(len(self._errors))
