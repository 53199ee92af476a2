"""The disturbance as it matters to the cost, for the long memory to be fitted to."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.stateful import Stateful

SLOW = 0.8  # of its mean over a horizon is left out, since the quick learners follow that


class Guide(Stateful):
    """g = −Σ^½ Σ⁻¹Bᵀ λ, with λ' = P w + Ãᵀ λ.

    This is the clairvoyant's v* with time reversed. It is causal and has the same spectrum, so an
    error in forecasting g is as large as the regret that it causes.
    """

    state = ("_state",)

    def __init__(self, feedback: Feedback, steps: int, horizon: float) -> None:
        best, n = feedback.optimal(), feedback.system.states
        size, m = best.B.shape
        costate, mean, w = np.split(np.eye(size + m + steps * n), [size, size + m])
        weigh, rows = np.linalg.cholesky(best.Sigma).T @ best.preview(), []
        for each in np.split(w, steps):
            costate = best.P[:, :n] @ each + best.closed.T @ costate
            mean = mean + (weigh @ costate - mean) / horizon
            rows.append(weigh @ costate - SLOW * mean)
        self._map, self._state = np.vstack([costate, mean, *rows]), np.zeros(size + m)

    def following(self, w: Array) -> Array:
        """Return g for the next steps' w, both as rows."""
        result = self._map.dot(np.concatenate((self._state, w.ravel())))
        self._state = result[: len(self._state)]
        return result[len(self._state) :].reshape(len(w), -1)

    def restart(self) -> None:
        self._state = np.zeros_like(self._state)
