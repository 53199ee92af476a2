"""A model of one output of high order, which needs no search and takes in whatever disturbs it."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from scream_ros.arrays import TINY, Array
from scream_ros.models.filter_bank import bank_outputs, bank_spectra
from scream_ros.trim.response import LONGEST_DELAY


class Arx:
    """y = A(z) y + B(z) u + white noise, with A and B sums of recent samples and of slow filters.

    Stretches that fit far worse than most, as when a servo saturates, count for less. With
    `direct`, u also acts within its own row.
    """

    def __init__(self, u: Array, y: Array, valid: Array, dt: float, direct: bool) -> None:
        slow = np.exp(-1 / np.geomspace(3, max(2 / dt, 10), 6))
        lags, self._first = math.ceil(LONGEST_DELAY / dt) + 2, int(not direct)
        self._u_poles, self._y_poles = (np.pad(slow, (each, 0)) for each in (lags, min(lags, 10)))
        # The last rows stand for what the filters would have held of the time before the record.
        self._transients = slow[:, None] ** np.arange(len(y))
        past = bank_outputs(self._y_poles, y)[1:], bank_outputs(self._u_poles, u)[self._first :]
        self._X, self._y, self._dt = np.vstack((*past, self._transients)), y, dt
        self._usable = uniform_filter1d(1.0 - valid, 8, origin=3, mode="constant", cval=1) < 0.01
        self._following: Array = self._usable * 1.0

    def refit(self) -> None:
        """Solve the weighted least squares, and weigh the rows anew for the next round."""
        X, y, usable, self._weights = self._X, self._y, self._usable, self._following
        moments = (X * self._weights) @ X.T
        ridge = np.diag(1e-12 * moments.diagonal() + TINY)
        self._inverse = np.linalg.inv(moments + ridge)
        self._theta = np.linalg.solve(moments + ridge, X @ (self._weights * y))
        squares = (y - self._theta @ X) ** 2 * usable
        self._variance = squares @ self._weights / max(usable.sum() - len(X), 1) + TINY
        local = uniform_filter1d(squares, max(round(0.2 / self._dt), 5))
        usual = np.quantile(local, 0.75) + TINY
        self._following = usable * usual / np.maximum(local, usual)

    def response(self, omega: Array) -> tuple[Array, Array]:
        """Return G = B / (1 − A) at each frequency, and its standard deviation."""
        of_y = bank_spectra(self._y_poles, omega)[1:]
        of_u = bank_spectra(self._u_poles, omega)[self._first :]
        denominator = 1 - self._theta[: len(of_y)] @ of_y
        used = len(of_y) + len(of_u)
        G = self._theta[len(of_y) : used] @ of_u / denominator
        slope = np.vstack((of_y * G, of_u)) / denominator
        variance = self._variance * np.abs(
            (slope.conj() * (self._inverse[:used, :used] @ slope)).sum(axis=0)
        )
        return G, np.sqrt(variance)

    def regress(self, y: Array, expected: Array, followed: Array) -> tuple[float, float]:
        """Regress y on G · test and G · r, whitened. Return the first slope and its t statistic.

        G · r comes with two of its differences, so that a small error in G does not pass for noise.
        """
        A = self._theta[: len(self._y_poles)]
        y, expected, followed = (
            each - A @ bank_outputs(self._y_poles, each)[1:] for each in (y, expected, followed)
        )
        root = np.sqrt(self._weights)[:, None]
        changes = [np.diff(followed, n, prepend=[0] * n) for n in range(3)]
        others = root * np.column_stack([*changes, *self._transients])
        pair = root * np.column_stack([y, expected])
        y, expected = (pair - others @ np.linalg.lstsq(others, pair, rcond=None)[0]).T
        power = expected @ expected + TINY
        slope = float(y @ expected / power)
        return slope, slope * math.sqrt(power / (np.mean((y - slope * expected) ** 2) + TINY))
