"""A Kalman observer that finds its own bandwidth."""

from contextlib import suppress

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.models.lqr import spectral_radius
from scream_ros.models.system import LinearSystem

LEVELS = 10  # filters, each expecting a tenth of the disturbance's variance of the one before
MEMORY = 100  # steps over which their predictions are compared
SLACK, FLOOR = 1 / 3, 0.1  # encoder counts: of a prediction's error, and the least that it scores
_LEAK = 1e-4  # keeps a disturbance that no sensor sees from growing without bound
_EXACT = 1e-6  # an exact sensor's variance, beside the noisiest one's
_WALK = 0.3  # at most: the random walk's variance in a step, beside the white noise's


class KalmanBank:
    """Steady-state Kalman filters, of which the best recent predictor gives the estimate.

    Each assumes x' = A x + B u + E (d + white noise), where d is a random walk: a filter that
    trusted the model would answer a lasting force with a wrong velocity. They differ in how large
    they take the disturbance to be beside the sensors' noise, which nobody knows beforehand.

    A slow encoder repeats its reading. A filter that does the same predicts it best, and then takes
    each count for a kick. So SLACK of a count, the reading's least change so far, is forgiven.

    Args:
        system: The plant's model.
        E: The directions in which disturbances move the state, as columns.
        noise: Each sensor's deviation; infinite where there is none. Only ratios matter, and if
            all are zero the sensors count as equally good on the scale of `size`.
        size: A typical size of each state, which frees the result of units.
    """

    def __init__(self, system: LinearSystem, E: Array, noise: Array, size: Array) -> None:
        n, k = E.shape
        self._n, self._measured = n, np.flatnonzero(np.isfinite(noise))
        variance = (noise / size)[self._measured] ** 2
        V = np.maximum(variance / variance.max(), _EXACT) if variance.any() else variance + 1
        A, E = system.A * size / size[:, None], E / size[:, None]
        E = E / np.linalg.norm(E, axis=0)
        F = np.block([[A, E], [np.zeros((k, n)), (1 - _LEAK) * np.eye(k)]])
        C = np.eye(n + k)[self._measured]
        # Level 1: within two steps, the disturbance moves each sensor by about its noise.
        reach = np.sum(((E + A @ E)[self._measured] / 2) ** 2, axis=1) / V
        unit = 1 / reach[reach > 1e-12 * reach.max()].min() if reach.any() else 1.0
        units = np.concatenate([size, np.ones(k)])
        gains = []
        for level in 10.0 ** (1 - np.arange(LEVELS)):
            walk = _WALK * min(1.0, level**0.5)
            W = level * unit * block_diag(E @ E.T, walk * np.eye(k))
            W[:n, :n] += 1e-9 * level * np.eye(n)
            gains.append(units[:, None] * _gain(F, C, W, V) / size[self._measured])
        self._gains = np.array(gains)
        self._dynamics = (F * units[:, None] / units).T
        self._input = np.vstack([system.B, np.zeros((k, system.inputs))])
        self._rounding = 1e-12 * size[self._measured]
        self._priors = np.zeros((LEVELS, n + k))
        self._errors = np.zeros((LEVELS, len(V)))
        self.start(np.zeros(n))

    def start(self, x: Array) -> None:
        """Begin again from this guess, with the quickest filter."""
        self._priors = np.zeros_like(self._priors)
        self._priors[:, : self._n] = x
        self._errors, self._best = np.zeros_like(self._errors), 0
        self._readings = np.full(len(self._measured), np.nan)
        self._take_counts(np.full(len(self._measured), np.inf))

    def estimate(self, y: Array) -> Array:
        """Return the state, given a reading of each; unmeasured ones may be NaN."""
        prior = self._priors[self._best, : self._n]
        return prior + self._gains[self._best, : self._n].dot((y - prior)[self._measured])

    def advance(self, y: Array | None, u: Array) -> None:
        """Move on one step, under the input that acts in it. `y` is None if it was lost."""
        estimates = self._priors
        if y is not None:
            readings = y[self._measured]
            surprise = readings - estimates[:, self._measured]
            estimates = estimates + (self._gains @ surprise[:, :, None])[:, :, 0]
            self._score(readings, surprise)
        self._priors = estimates.dot(self._dynamics) + self._input.dot(u)

    def _score(self, readings: Array, surprise: Array) -> None:
        moved, self._readings = np.abs(readings - self._readings), readings
        if (finer := (moved > self._rounding) & (moved < self._counts)).any():
            self._take_counts(np.where(finer, moved, self._counts))
        missed = np.maximum(np.abs(surprise) - self._slack, 0)
        self._errors = self._errors + (missed**2 + self._floor - self._errors) / MEMORY
        self._best = int(np.log(self._errors).sum(axis=1).argmin())

    def _take_counts(self, counts: Array) -> None:
        self._counts, known = counts, np.nan_to_num(counts, posinf=0)
        self._slack, self._floor = SLACK * known, (FLOOR * known + self._rounding) ** 2


def _gain(F: Array, C: Array, W: Array, V: Array) -> Array:
    """Solve the filter's Riccati equation by doubling, which bears a wide range of variances."""
    A, G, P = F.T, C.T / V @ C, W
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        for _ in range(24):
            step = np.linalg.solve(np.eye(len(A)) + G @ P, np.hstack([A, G]))
            moved, seen = np.hsplit(step, 2)
            A, G, P = A @ moved, G + A @ seen @ A.T, P + A.T @ P @ moved
            if not 1e-9 < np.abs(A).max() < 1e100:
                break
        L = np.asarray(np.linalg.solve(C @ P @ C.T + np.diag(V), C @ P).T, dtype=float)
        if spectral_radius(F - F @ L @ C) < 1:
            return L
    raise ScreamError("state: cannot be estimated: no sensor sees a drifting or unstable mode")
