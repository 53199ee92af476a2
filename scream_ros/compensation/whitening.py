"""Steps and sizes of M, measured against the disturbance itself."""

import numpy as np

from scream_ros.arrays import TINY, Array, paired
from scream_ros.stateful import Stateful

RIDGE = 0.01  # of C's mean eigenvalue
REFRESH = 16  # periods


class Whitening(Stateful):
    """The norm ‖Σ^½ M C^½‖_F, where C is the covariance of φ over about `memory` steps.

    Its square is the mean of vᵀΣv, so it is in units of cost whatever the plant's are.
    """

    state = ("C", "_inverse", "_inverted", "_age", "_peak")

    def __init__(self, Sigma: Array, size: int, steps: int, memory: float) -> None:
        self.Sigma, self._unweigh = Sigma, np.linalg.inv(Sigma)
        self.keep, self.weight = float(np.exp(-steps / memory)), 1 / memory
        self._steps = steps
        self.C, self._inverse = np.zeros((2, size, size))
        self._inverted, self._age, self._peak = 0.0, 0, 0.0

    def observe(self, moments: Array, descending: bool = True) -> None:
        """Take a period's Σ φφᵀ. Only while `descending` will `direction` be asked for."""
        self.C = self.keep * self.C + self.weight * moments
        self._age += 1
        if not descending:
            return
        trace = sum(self.C.diagonal().tolist())
        if self._age >= REFRESH or trace > 2 * self._inverted:  # a stale inverse misleads
            ridge = (RIDGE * trace / len(self.C) + TINY) * np.eye(len(self.C))
            self._inverse = np.asarray(np.linalg.inv(self.C + ridge))
            self._inverted, self._age = trace, 0
        leverage = float(np.vdot(moments, self._inverse)) / self._steps
        self._peak = max(leverage, self.keep**6 * self._peak, 1.0)

    def direction(self, gradients: Array) -> Array:
        """Return Σ⁻¹ g C⁻¹ over the recent peak of φᵀC⁻¹φ, for each flattened gradient."""
        return _between(self._unweigh / self._peak, gradients, self._inverse)

    def norms(self, policies: Array) -> Array:
        """Return the norm of each flattened M."""
        weighed = _between(self.Sigma, policies, self.C)
        return np.sqrt(np.abs(paired(weighed, policies)))


def _between(left: Array, policies: Array, right: Array) -> Array:
    """Return left · M · right for each flattened M."""
    blocks = policies.reshape(-1, len(right)).dot(right)
    if left.size == 1:  # the usual single input needs no stacked product, which is slow
        return left.item() * blocks
    return (left @ blocks.reshape(len(policies), -1, len(right))).reshape(policies.shape)
