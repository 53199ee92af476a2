"""Learners that fit the disturbance by least squares, and act on their forecast of it."""

import numpy as np
from scipy.linalg.lapack import dposv

from scream_ros.arrays import Array
from scream_ros.control.feedback import Feedback
from scream_ros.control.lqr import power_sum
from scream_ros.control.policy import Taps
from scream_ros.stateful import Stateful

TINY = 1e-120


class Forecasters(Stateful):
    """Each fits c_t ≈ Θ φ_t over its own memory, and plays the clairvoyant's command for the
    future that this fit predicts:

        M = −Σ⁻¹Bᵀ Σ_k (Ãᵀ)^k P L⁺ Θ (shift + inject Θ)^k.
    """

    state = ("decisions", "_moments", "_epochs")

    def __init__(self, feedback: Feedback, taps: Taps, settings: Array, epoch: float) -> None:
        count, p = len(settings), taps.size
        self.taps = taps
        self._keep = np.exp(-epoch / settings[:, 0])[:, None, None]
        self._ridge = settings[:, 1]
        self._period = np.maximum(1, (settings[:, 0] / epoch / 24).astype(int)).clip(1, 8).tolist()
        self._closed = np.ascontiguousarray(feedback.closed.T)
        self._value = feedback.P[:, : feedback.system.states] @ taps.back
        self._preview = feedback.preview()
        self._identity = np.eye(p)
        self._moments = np.zeros((count, p + taps.channels, p))
        self._epochs = 0
        self.decisions = np.zeros((count, feedback.system.inputs * p))

    def update(self, history: Array, following: Array) -> None:
        """Take an epoch's φ, and the c that followed each."""
        self._moments *= self._keep
        self._moments += np.hstack((history, following)).T.dot(history)
        self._epochs += 1
        for i, period in enumerate(self._period):
            if (self._epochs + i) % period == 0:
                self.decisions[i] = self._policy(self._moments[i], self._ridge[i]).ravel()

    def _policy(self, moments: Array, ridge: float) -> Array:
        p, r = self.taps.size, self.taps.channels
        power = moments[:r, :r].trace() + TINY
        fit = dposv(moments[:p] + ridge * power * self._identity, moments[p:].T)[1].T
        future = self.taps.shift + self.taps.inject.dot(fit)
        with np.errstate(all="ignore"):
            M = self._preview.dot(
                power_sum(self._closed, self._value.dot(fit), future, self.taps.doublings)
            )
        return M if np.abs(M).max() < 1e50 else np.zeros_like(M)
