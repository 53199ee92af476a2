"""Gradient learners that measure steps and sizes against the disturbance itself."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.forecast import TINY
from scream_ros.stateful import Stateful

MEMORY = 500
RIDGE = 0.01
REFRESH = 8


class Whitening(Stateful):
    """The metric ‖Σ^½ M C^½‖_F, where C is the recent covariance of φ."""

    state = ("C", "_inverse", "_inverted", "_age", "_peak")

    def __init__(self, Sigma: Array, size: int, steps: int) -> None:
        self.Sigma, self._unweigh = Sigma, np.linalg.inv(Sigma)
        self._keep = (1 - 1 / MEMORY) ** steps
        self.C, self._inverse = np.zeros((2, size, size))
        self._inverted, self._age, self._peak = 0.0, 0, 0.0

    def observe(self, history: Array) -> None:
        self.C = self._keep * self.C + history.T.dot(history / MEMORY)
        trace = self.C.trace()
        self._age += 1
        if self._age >= REFRESH or trace > 2 * self._inverted:
            ridge = (RIDGE * trace / len(self.C) + TINY) * np.eye(len(self.C))
            self._inverse = np.linalg.inv(self.C + ridge)
            self._inverted, self._age = float(trace), 0
        leverage = (history.dot(self._inverse) * history).sum(axis=1).max()
        self._peak = max(float(leverage), self._keep * self._peak, 1.0)

    def direction(self, gradients: Array) -> Array:
        """Return Σ⁻¹ g C⁻¹ over the recent peak of φᵀC⁻¹φ, for each flattened gradient."""
        blocks = gradients.reshape(-1, len(self.C)).dot(self._inverse)
        blocks = (self._unweigh / self._peak) @ blocks.reshape(len(gradients), -1, len(self.C))
        return blocks.reshape(gradients.shape)

    def norms(self, policies: Array) -> Array:
        M = policies.reshape(len(policies), -1, len(self.C))
        squares = ((self.Sigma @ M) * M.dot(self.C)).sum(axis=(1, 2))
        return np.sqrt(np.abs(squares))
