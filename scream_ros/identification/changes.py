"""Find the moments at which the disturbance changed its ways: a kick, a step, a new tone.

No fixed model of the disturbance foresees these, and a fit that has to explain them bends A
instead. Cutting the log there gives the disturbance's filters a fresh start.
"""

from collections.abc import Sequence

import numpy as np
from scipy.signal import find_peaks
from scipy.special import chdtri

from scream_ros.arrays import Array
from scream_ros.identification.likelihood import FLOOR
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import Segment, spread
from scream_ros.identification.whitening import filter_bank, settled_bank

APART = 150  # samples between cuts, at least
ORDER = 11  # of the filters that a surprise is matched against


def cut_at_changes(
    regression: Regression, lags: Sequence[int], pole: float, theta: Array, order: int
) -> list[Segment]:
    """The regression's runs, cut where the residual of Θ (in the log's units) is a surprise."""
    n = regression.states
    runs: list[Segment] = []
    for (x, u), rows in zip(regression.segments, regression.rows(lags, pole), strict=True):
        cuts: list[int] = []
        if len(rows) > max(3 * APART, 5 * n * order):
            residual = (rows[:, :n] - rows[:, n:] @ theta.T) / spread(rows[:, :n])
            news = _innovation(residual, order)
            # A state that follows its equation exactly, as a differenced one does, has no freedom.
            freedom = ORDER * max(news.var(axis=0).sum(), 1)
            threshold = chdtri(freedom, 0.01 / regression.samples)
            # The filters are orthonormal, so run backwards they give what a restart would gain.
            ahead = filter_bank(news[::-1], ORDER)[::-1, 1:]
            peaks, _ = find_peaks(np.sum(ahead**2, (1, 2)), height=threshold, distance=APART)
            cuts = list(peaks + regression.reach // 2)  # the samples lost then straddle the change
        runs += zip(np.split(x, cuts), np.split(u, cuts), strict=True)
    return runs


def _innovation(residual: Array, order: int) -> Array:
    """What the residual's past does not foretell, with unit covariance."""
    present, past = np.split(settled_bank(residual, order), [residual.shape[1]], axis=1)
    news = present - past @ np.linalg.lstsq(past, present, rcond=1e-6)[0]
    covariance = news.T @ news / len(news) + FLOOR * np.eye(news.shape[1])
    white: Array = np.linalg.solve(np.linalg.cholesky(covariance), news.T).T
    return white
