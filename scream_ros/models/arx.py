"""A model of outputs of high order, which needs no search and takes in whatever disturbs them.

    y_t = A(z) y_t + B(z) u_t + ε_t

A and B are sums of recent samples and of slow filters, and the innovation ε is white.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from scream_ros.arrays import TINY, Array
from scream_ros.models.filter_bank import bank_outputs

SLOW_FILTERS = 6
LOCAL = 0.2  # s over which a stretch's fit is judged


class Arx:
    """Stretches that fit far worse than most, as when a servo saturates, count for less.

    Args:
        u, y: A row for each input, of which there may be none, and for each output.
        valid: False at each sample that does not follow the one before it.
        dt: The period in seconds.
        lags: How many recent samples A and B have.
        direct: Whether u also acts within its own sample.
    """

    def __init__(
        self,
        u: Array,
        y: Array,
        valid: Array,
        dt: float,
        lags: tuple[int, int],
        direct: bool = False,
    ) -> None:
        slow = np.exp(-1 / np.geomspace(3, max(2 / dt, 10), SLOW_FILTERS))
        self._y_poles, self._u_poles = (np.pad(slow, (each, 0)) for each in lags)
        self._first, self._y, self._dt, samples = int(not direct), y, dt, len(valid)
        # The last rows stand for what the filters would have held of the time before the record.
        self._transients = slow[:, None] ** np.arange(samples)
        past = bank_outputs(self._y_poles, y)[1:], bank_outputs(self._u_poles, u)[self._first :]
        self._X = np.vstack([*(each.reshape(-1, samples) for each in past), self._transients])
        self.usable = uniform_filter1d(1.0 - valid, 8, origin=3, mode="constant", cval=1) < 0.01
        self._following: Array = self.usable * 1.0

    def refit(self) -> Array:
        """Return ε of the weighted least squares, and weigh the rows anew for the next round."""
        X, y, usable, self._weights = self._X, self._y, self.usable, self._following
        moments = (X * self._weights) @ X.T
        self._moments = moments + np.diag(1e-12 * moments.diagonal() + TINY)
        self._theta = np.linalg.solve(self._moments, X @ (self._weights * y).T).T
        innovations: Array = (y - self._theta @ X) * usable
        squares = innovations**2
        self._variances = squares @ self._weights / max(usable.sum() - len(X), 1) + TINY
        local = uniform_filter1d(1 / self._variances @ squares, max(round(LOCAL / self._dt), 5))
        usual = np.quantile(local, 0.75) + TINY
        self._following = usable * usual / np.maximum(local, usual)
        return innovations

    def unexplained(self, signals: Array) -> Array:
        """Return what the model's regressors leave of other signals."""
        slopes = np.linalg.solve(self._moments, self._X @ (self._weights * signals).T).T
        left: Array = (signals - slopes @ self._X) * self.usable
        return left

    def whitened(self, signals: Array) -> Array:
        """Return (1 − A) of each of the signals, in a model of one output."""
        past = bank_outputs(self._y_poles, signals)[1:]
        return signals - np.tensordot(self._theta[0, : len(past)], past, 1)
