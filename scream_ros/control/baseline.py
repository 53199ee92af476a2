"""The feedback that every controller builds on, and falls back to."""

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix
from scream_ros.models.costs import design_cost
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import Limits
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem


class Baseline:
    """u = −K (x̂ − r) + the command that holds r, with x̂ predicted for when u will act.

    Args:
        system: The plant's model.
        Q, R: The cost xᵀQx + uᵀRu, as matrices or diagonals.
        K: A stabilising gain, in place of the LQR gain for Q and R.
        u_max, u_min: Bounds on each input. `u_min` is −`u_max` unless given.
        du_max: Bound on each input's change per second.
        delay: Steps from a command to its effect, possibly fractional.
    """

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        K: ArrayLike | None = None,
        u_max: ArrayLike | None = None,
        u_min: ArrayLike | None = None,
        du_max: ArrayLike | None = None,
        delay: float = 0,
    ) -> None:
        n, m = system.states, system.inputs
        cost = design_cost(Q, R, n, m)
        gain = lqr(system, Q, R)[0] if K is None else matrix("K", K, (m, n))
        self.limits = Limits(m, system.dt, u_max, u_min, du_max)
        self.feedback = Feedback(system, cost, gain, delay)
        self.holding = self.feedback.holding()
        self._from_setpoint = gain + self.holding
        self._from_state, self._from_queue = np.hsplit(-self.feedback.gain, [n])
        self._from_state = np.ascontiguousarray(self._from_state)

    def command(self, x: Array, setpoint: Array | None, sent: Array) -> Array:
        """`sent` holds the last commands as rows, newest first."""
        u = self._from_state.dot(x)
        if self.feedback.queued:
            u += self._from_queue.dot(sent[: self.feedback.queued].ravel())
        if setpoint is not None:
            u += self._from_setpoint.dot(setpoint)
        return u
