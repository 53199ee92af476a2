"""What the ARX model of one axis says of its frequency response, and of the test signal."""

import math

import numpy as np

from scream_ros.arrays import TINY, Array
from scream_ros.models.arx import Arx
from scream_ros.models.filter_bank import bank_spectra
from scream_ros.trim.response import LONGEST_DELAY


class AxisArx(Arx):
    """One command and one output, with enough lags for any delay that trim allows."""

    def __init__(self, u: Array, y: Array, valid: Array, dt: float, direct: bool) -> None:
        lags = math.ceil(LONGEST_DELAY / dt) + 2
        super().__init__(u[None], y[None], valid, dt, (min(lags, 10), lags), direct)

    def response(self, omega: Array) -> tuple[Array, Array]:
        """Return G = B / (1 − A) at each frequency, and its standard deviation."""
        of_y = bank_spectra(self._y_poles, omega)[1:]
        of_u = bank_spectra(self._u_poles, omega)[self._first :]
        theta, used = self._theta[0], len(of_y) + len(of_u)
        denominator = 1 - theta[: len(of_y)] @ of_y
        G = theta[len(of_y) : used] @ of_u / denominator
        slope = np.vstack((of_y * G, of_u)) / denominator
        covariance = self._variances[0] * np.linalg.inv(self._moments)[:used, :used]
        variance = np.abs((slope.conj() * (covariance @ slope)).sum(axis=0))
        return G, np.sqrt(variance)

    def regress(self, y: Array, expected: Array, followed: Array) -> tuple[float, float]:
        """Regress y on G · test and G · r, whitened. Return the first slope and its t statistic.

        G · r comes with two of its differences, so that a small error in G does not pass for noise.
        """
        y, expected, followed = self.whitened(np.array([y, expected, followed]))
        root = np.sqrt(self._weights)[:, None]
        changes = [np.diff(followed, n, prepend=[0] * n) for n in range(3)]
        others = root * np.column_stack([*changes, *self._transients])
        pair = root * np.column_stack([y, expected])
        y, expected = (pair - others @ np.linalg.lstsq(others, pair, rcond=None)[0]).T
        power = expected @ expected + TINY
        slope = float(y @ expected / power)
        return slope, slope * math.sqrt(power / (np.mean((y - slope * expected) ** 2) + TINY))
