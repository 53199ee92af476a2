"""The unary loss of a disturbance-action policy, and its gradient."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.rollout import Rollout
from scream_ros.stateful import Stateful


class TruncatedLoss(Stateful):
    """What a period would have cost, had one M been played from the start.

    The rollout's state is affine in M: the response to w alone, plus `sensitivity` · M, where
    sensitivity' = Ã · sensitivity + B ⊗ φ. So the work does not depend on the rollout's length.
    """

    state = ("_sensitivity",)

    def __init__(self, rollout: Rollout, inputs: int, taps: int) -> None:
        self.rollout, self.inputs, self.taps = rollout, inputs, taps
        end = rollout.end
        self._sensitivity = np.zeros((inputs * taps, rollout.size))
        self._decay = np.ascontiguousarray(rollout.from_start[:, end:])
        self._drive = rollout.from_v[:, end:].reshape(rollout.steps, inputs, -1).swapaxes(0, 1)
        self._to_start = np.ascontiguousarray(rollout.from_start[:, :end].T)
        self._to_v = np.ascontiguousarray(rollout.from_v[:, :end].T)

    def starts(self, policies: Array) -> Array:
        """Return what each flattened M adds to the state at the start of the period."""
        return policies.dot(self._sensitivity)

    def gradients(self, slopes: Array, history: Array) -> Array:
        """Return the loss's gradient by M, given its gradient by the path's [x, u].

        `history` holds the period's φ as rows.
        """
        by_v = slopes.dot(self._to_v).reshape(len(slopes), -1, self.inputs)
        direct = (by_v.swapaxes(1, 2) @ history).reshape(len(slopes), -1)
        return direct + slopes.dot(self._to_start).dot(self._sensitivity.T)

    def advance(self, history: Array) -> None:
        driven = (history.T @ self._drive).reshape(self._sensitivity.shape)
        self._sensitivity = self._sensitivity.dot(self._decay) + driven

    def restart(self) -> None:
        self._sensitivity = np.zeros_like(self._sensitivity)
