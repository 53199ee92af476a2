"""The usual remedies for disturbances, to compare against."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.compensation.compensator import Compensator
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned, entry
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import lqr
from scream_ros.models.period import Period
from scream_ros.models.system import LinearSystem


class _Remembering(Compensator):
    """Has one vector for its memory, stored under `name`. After a start it fades in over 1 s."""

    state: ClassVar[tuple[str, ...]] = ("_memory", "_share")
    name = ""

    def __init__(self, feedback: Feedback, bandwidth: float, size: int) -> None:
        super().__init__(feedback)
        if not 0 < bandwidth < np.inf:
            raise ScreamError(f"bandwidth: must be positive, got {bandwidth}")
        self._memory: Array = np.zeros(size)
        self._share = 1.0

    def start(self) -> None:
        self._share = 0.0 if self._memory.any() else 1.0

    def forget(self) -> None:
        self._memory = np.zeros_like(self._memory)

    def learned(self) -> Learned:
        return {self.name: self._memory.copy()}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self._memory = entry(learned, self.name, self._memory.shape)

    def _faded(self, memory: Array) -> Array:
        share, self._share = self._share, min(1.0, self._share + self.feedback.system.dt)
        return share * memory


class DisturbanceObserver(_Remembering):
    """Low-pass filters the recovered disturbance, and adds the best command for a constant one.

    Raising `bandwidth` (rad/s) follows the disturbance sooner, and passes more noise. `gain`
    scales the added command.
    """

    state = (*_Remembering.state, "_next", "_learning")
    name = "disturbance"

    def __init__(self, feedback: Feedback, bandwidth: float = 5.0, gain: float = 1.0) -> None:
        super().__init__(feedback, bandwidth, feedback.system.states)
        if not np.isfinite(gain):
            raise ScreamError(f"gain: must be finite, got {gain}")
        self._rate = -np.expm1(-bandwidth * feedback.system.dt)
        self._feedforward = gain * feedback.steady_feedforward()
        self._next, self._learning = self._memory, True

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        # The newest w counts at once, unless the last one was not learned from.
        fresh = self._memory if w is None else self._memory + self._rate * (w - self._memory)
        used, self._next, self._learning = fresh if self._learning else self._memory, fresh, False
        return self._feedforward.dot(self._faded(used))

    def update(self, period: Period) -> None:
        self._memory, self._learning = self._next, True


class IntegralAction(_Remembering):
    """LQR designed with the integral of each error that a constant command can remove.

    An error that lasts 1/`bandwidth` seconds weighs as much in the integral as it does in Q.
    The integral stops while the actuator does not deliver the command.
    """

    name = "integral"

    def __init__(self, feedback: Feedback, bandwidth: float = 1.0) -> None:
        system, cost = feedback.system, feedback.cost
        n, m = system.states, system.inputs
        rest = feedback.equilibria()[0] / np.sqrt(np.diag(cost.R))
        sizes, directions = np.linalg.eigh(rest.T @ cost.Q @ rest)
        movable = sizes > max(1e-9 * sizes[-1], 1e-12)
        errors = (rest @ directions[:, movable] / np.sqrt(sizes[movable])).T @ cost.Q
        k = len(errors)
        super().__init__(feedback, bandwidth, k)
        self._errors = bandwidth * system.dt * errors
        A = np.block([[system.A, np.zeros((n, k))], [self._errors, np.eye(k)]])
        extended = LinearSystem(A, np.vstack([system.B, np.zeros((k, m))]), system.dt)
        gain = lqr(extended, block_diag(cost.Q, np.eye(k)), cost.R)[0]
        self._from_error, self._from_integral = feedback.K - gain[:, :n], -gain[:, n:]

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        integral = self._faded(self._memory)
        return self._from_error.dot(x - setpoint) + self._from_integral.dot(integral)

    def update(self, period: Period) -> None:
        change = self._errors.dot(period.errors[0, : self.feedback.system.states])
        if period.delivered or change.dot(self._memory) < 0:
            self._memory = self._memory + change
