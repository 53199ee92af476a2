"""A fitted regression, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.likelihood import VAGUE, Point
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import Segment
from scream_ros.models.loop import Loop

DRAWS = 200


@dataclass(frozen=True)
class Estimate:
    """Θ = [A - I, B at each of `lags`] in the log's units; two lags make a fractional delay."""

    theta: Array
    lags: tuple[int, ...]
    delay: float
    order: int  # of the filter bank
    draws: Array  # (count, *theta.shape): values of Θ that the data cannot rule out
    pole: float = 0.0  # of the actuator's own lag. `delay` includes that lag's mean

    def matrices(self, theta: Array | None = None) -> tuple[Array, Array]:
        """A and B, of the estimate or of a stack of other values of Θ."""
        theta = self.theta if theta is None else theta
        n = len(self.theta)
        B = theta[..., n:].reshape(*theta.shape[:-1], len(self.lags), -1).sum(axis=-2)
        return np.eye(n) + theta[..., :n], B

    def loop(self, gain: Array, theta: Array | None = None) -> Loop:
        """The estimate, or another value of Θ with its timing, under a gain."""
        dead_time = max(self.delay - self.pole / (1 - self.pole), 0)
        return Loop.of(*self.matrices(theta), gain, dead_time, self.pole)

    def rows(self, segments: Sequence[Segment]) -> list[Array]:
        """Each run as the regression's rows, with this estimate's timing."""
        return list(Regression(segments, max(self.lags)).rows(self.lags, self.pole))

    def residual(self, rows: Array) -> Array:
        """e_t + offset, for such rows."""
        return rows[:, : len(self.theta)] - rows[:, len(self.theta) :] @ self.theta.T


def from_peak(
    point: Point, units: Array, lags: tuple[int, ...], order: int, samples: int
) -> Estimate:
    """The estimate at a peak of the likelihood, for commands that act without a pole."""
    n = len(units)
    # The spread is the likelihood's own, without the sparse prior: a zero is not a certainty.
    precision, axes = np.linalg.eigh(point.information * samples)
    noise = np.random.default_rng(0).standard_normal((DRAWS, units.size))
    errors = (noise / np.sqrt(np.maximum(precision, VAGUE))) @ axes.T
    delay = float(lags[0])
    if len(lags) == 2:
        early, late = np.split(point.theta[:, n:], 2, axis=1)
        # The rates, which the command moves at once, show the split; positions lag behind.
        weights = np.sum((early + late) ** 2, axis=1, keepdims=True)
        total = np.sum(weights * (early + late) ** 2) + 1e-300
        delay += float(np.clip(np.sum(weights * late * (early + late)) / total, 0, 1))
    draws = (point.theta + errors.reshape(-1, *units.shape)) * units
    return Estimate(point.theta * units, lags, delay, order, draws)
