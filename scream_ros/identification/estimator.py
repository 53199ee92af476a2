"""The default estimator: prediction error, with a model of the disturbance.

    x_{t+1} = A x_t + B u_{t-delay} + offset + e_t

Under feedback a correlated e_t is correlated with x_t and u_t too, which biases least squares.
Fitting the correlation of e along with A and B removes the bias, and needs neither the gain nor
the probe: only the states and the commands sent.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.changes import cut_at_changes
from scream_ros.identification.likelihood import Point, evaluate, maximise, shrink
from scream_ros.identification.regression import Regression, plain_fit
from scream_ros.identification.segments import Segment, longest_delay

VAGUE = 0.01  # the precision of a prior that only keeps undetermined entries finite


@dataclass(frozen=True)
class Estimate:
    """Θ = [A - I, B at each of `lags`] in the log's units; two lags make a fractional delay."""

    theta: Array
    lags: tuple[int, ...]
    delay: float
    order: int  # of the filter bank
    draws: Array  # (count, *theta.shape): values of Θ that the data cannot rule out

    def matrices(self, theta: Array | None = None) -> tuple[Array, Array]:
        """A and B, of the estimate or of a stack of other values of Θ."""
        theta = self.theta if theta is None else theta
        n = len(self.theta)
        B = theta[..., n:].reshape(*theta.shape[:-1], len(self.lags), -1).sum(axis=-2)
        return np.eye(n) + theta[..., :n], B

    def residual(self, rows: Array) -> Array:
        """e_t + offset, for rows of a `Regression` with these lags."""
        return rows[:, : len(self.theta)] - rows[:, len(self.theta) :] @ self.theta.T


def estimate(segments: Sequence[Segment], dt: float) -> Estimate:
    """Fit A, B and the delay. Nothing is validated here: see `pipeline.identify`."""
    regression = Regression(segments, longest_delay(segments, dt))
    found = _fit(regression, _find_lags(regression), None)
    for _ in range(2):
        runs = cut_at_changes(regression, found.lags, found.theta, found.order)
        cut = Regression(runs, regression.reach)
        if len(runs) == len(regression.segments) or cut.samples < 0.7 * regression.samples:
            break
        regression, found = cut, _fit(cut, found.lags, found.theta)
    return found


def _fit(regression: Regression, lags: tuple[int, ...], guess: Array | None) -> Estimate:
    """The best Θ, over the sizes of filter bank."""
    n, samples = regression.states, regression.samples
    fits: list[tuple[float, int, Point]] = []  # the best last
    for order in reversed(regression.orders):
        gram, units = regression.gram(lags, order)
        if fits:
            starts = [fits[-1][2].theta]
        else:  # the likelihood has several peaks, as a tone can pass for a mode of the plant
            plain = plain_fit(gram, n)
            starts = [plain if guess is None else guess / units, _cautious(gram, plain, samples)]
        for start in starts:
            peak = maximise(gram, start, np.full(units.size, VAGUE / samples))
            point, score = shrink(gram, peak, samples)
            # Akaike's criterion, which errs on the side of many filters: too few leave a bias.
            fits.append((score + n * regression.unknowns(order), order, point))
        fits.sort(key=lambda fit: -fit[0])
    _, order, point = fits[-1]
    return _finish(point, units, lags, order, samples)


def _find_lags(regression: Regression) -> tuple[int, ...]:
    """Scan whole delays by least squares, then climb in half steps on the full likelihood."""
    n, samples = regression.states, regression.samples

    def rough(lag: int) -> float:
        gram, _ = regression.gram((lag,), 1)
        return evaluate(gram, plain_fit(gram, n)).loss

    def lags(half_steps: int) -> tuple[int, ...]:
        return tuple(range(half_steps // 2, (half_steps + 1) // 2 + 1))

    def score(half_steps: int, start: Array | None) -> tuple[float, Array]:
        gram, _ = regression.gram(lags(half_steps), min(7, regression.orders[-1]))
        theta = plain_fit(gram, n)
        if start is not None:  # stay on one peak, so that only the delay is compared
            theta[:, :n] = start[:, :n]
        point = maximise(gram, theta, np.full(theta.size, VAGUE / samples), iterations=25)
        return point.loss * samples + theta.size * np.log(samples), point.theta

    best = 2 * min(range(regression.reach + 1), key=rough)
    scores = {best: score(best, None)}
    while near := set(range(max(best - 2, 0), min(best + 2, 2 * regression.reach) + 1)) - {*scores}:
        scores.update({index: score(index, scores[best][1]) for index in sorted(near)})
        best = min(scores, key=lambda index: scores[index][0])
    return lags(best)


def _cautious(gram: Array, plain: Array, samples: int) -> Array:
    """A start that blames the disturbance first: A is held near I, and let go by degrees."""
    dynamics = np.zeros_like(plain)
    dynamics[:, : len(plain)] = 1
    theta = plain * (1 - dynamics)
    for width in (0.01, 0.03, 0.1, 0.3):
        penalty = (dynamics.ravel() / width**2 + VAGUE) / samples
        theta = maximise(gram, theta, penalty, iterations=10).theta
    return theta


def _finish(
    point: Point, units: Array, lags: tuple[int, ...], order: int, samples: int
) -> Estimate:
    n = len(units)
    # The spread is the likelihood's own, without the sparse prior: a zero is not a certainty.
    precision, axes = np.linalg.eigh(point.information * samples)
    noise = np.random.default_rng(0).standard_normal((60, units.size))
    errors = (noise / np.sqrt(np.maximum(precision, VAGUE))) @ axes.T
    delay = float(lags[0])
    if len(lags) == 2:
        early, late = np.split(point.theta[:, n:], 2, axis=1)
        # The rates, which the command moves at once, show the split; positions lag behind.
        weights = np.sum((early + late) ** 2, axis=1, keepdims=True)
        total = np.sum(weights * (early + late) ** 2) + 1e-300
        delay += float(np.clip(np.sum(weights * late * (early + late)) / total, 0, 1))
    draws = (point.theta + errors.reshape(-1, *units.shape)) * units
    return Estimate(point.theta * units, lags, round(delay, 2), order, draws)
