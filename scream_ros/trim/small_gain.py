"""The domain of the feedback: filters that the model's error cannot make unstable."""

import numpy as np

from scream_ros.arrays import TINY, Array
from scream_ros.models.filter_bank import bank_spectra
from scream_ros.stateful import Stateful
from scream_ros.trim.features import TAPS, poles
from scream_ros.trim.response import FREQUENCIES, Response, frequencies

MARGIN = 0.1  # of |G|
CHANGE = 0.2  # of the plant inside the robot's own loop, such as its load
JITTER = 0.7  # steps by which the delay may differ
AIM = 0.85  # the loop gain that the multipliers steer for
LOWEST, HIGHEST = 0.1, 1e6  # of a multiplier


def uncertainty(response: Response, error: Array, dt: float) -> Array:
    """Return |Δ| = the fit's error + |G| (MARGIN + CHANGE |1 − G| + JITTER ω) at the `frequencies`.

    A loop G = L / (1 + L) changes by G (1 − G) ΔL / L.
    """
    omega = frequencies(dt)
    G = response._replace(delay=0).at(omega)
    return np.asarray(error + np.abs(G) * (MARGIN + CHANGE * np.abs(1 - G) + JITTER * omega))


class SmallGain(Stateful):
    """If the true response is G + Δ, then d holds Δv, and v = Q d closes a loop through QΔ.

    That loop is stable if |Q| |Δ| ≤ 1 at every frequency. This is convex in θ, so it holds for
    every mixture of learners too.

    Each frequency has a Lagrange multiplier, which rises while the gain there is above AIM over
    the wanted margin.
    """

    state = ("multipliers",)

    def __init__(self, axes: int, dt: float, learners: int) -> None:
        self._spectra = bank_spectra(poles(dt), frequencies(dt))[1:]
        squares = self._spectra[:, None] * self._spectra.conj()
        self._squares = squares.real.reshape(-1, FREQUENCIES).T / FREQUENCIES
        self.uncertainty = np.zeros((axes, FREQUENCIES))
        self.multipliers = np.ones((learners, axes, FREQUENCIES))

    def forget(self, axis: int) -> None:
        self.multipliers[:, axis] = 1

    def gains(self, taps: Array) -> Array:
        """Return |Q| |Δ| at each frequency."""
        return np.asarray(np.abs(taps @ self._spectra) * self.uncertainty)

    def penalty(self, learner: int) -> Array:
        """Return the matrix P for which θᵀPθ is the mean of multiplier · |QΔ|²."""
        weights = self.multipliers[learner] * self.uncertainty**2
        return np.asarray(weights @ self._squares).reshape(-1, TAPS, TAPS)

    def share(self, learner: int, taps: Array, step: Array, counts: Array, margin: float) -> Array:
        """Return how much of a step stays inside, as a column, and move the multipliers."""
        before, after = self.gains(np.array([taps, taps + step]))
        factors = np.minimum(np.maximum(margin * after / AIM, 0.7), 3) ** (2 * counts[:, None])
        moved = self.multipliers[learner] * factors
        self.multipliers[learner] = np.minimum(np.maximum(moved, LOWEST), HIGHEST)
        room = np.maximum(1 - before, 0)
        shares = np.where(after > np.maximum(before, 1), room / (np.abs(after - before) + TINY), 1)
        return np.asarray(shares.min(axis=1, keepdims=True))
