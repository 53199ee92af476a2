"""When a command takes effect: after a delay, and perhaps through an actuator's first-order lag.

Delays are searched in half steps: an even count is one lag, and an odd one the two lags that a
fraction of a step needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from scream_ros.arrays import Array
from scream_ros.identification.likelihood import FLOOR, VAGUE, maximise
from scream_ros.identification.regression import Regression, plain_fit
from scream_ros.identification.segments import Segment, between

# Smooth commands say little about timing, and a delay would be invented to fit a nonlinearity.
EVIDENCE = 0.02  # nats per sample: a delay must shrink the innovations by 2%
SLOWEST = 0.08  # s: the longest time constant that is sought in an actuator
MOST_SAMPLES = 20_000


class _Fit(NamedTuple):
    score: float  # in nats; lower is better
    theta: Array


def find_delay(whole: Regression) -> tuple[int, ...]:
    """The lags at which the commands act."""
    regression = Regression(_liveliest(whole.segments), whole.reach)
    best = 2 * min(range(regression.reach + 1), key=lambda lag: _black_box(regression, lag))
    fits = {best: _fit(regression, best)}
    while near := set(range(max(best - 2, 0), min(best + 2, 2 * regression.reach) + 1)) - {*fits}:
        for index in sorted(near):
            tries = _fit(regression, index), _fit(regression, index, fits[best].theta)
            fits[index] = min(tries, key=lambda fit: fit.score)
        best = min(fits, key=lambda index: fits[index].score)
    if best and not _fit(regression, 0).score - fits[best].score > EVIDENCE * regression.samples:
        best = 0
    return _lags(best)


def find_lagging(
    whole: Regression, lags: tuple[int, ...], dt: float
) -> list[tuple[tuple[int, ...], float]]:
    """Lags with an actuator's pole, that fit about as well as `lags` without one, or better."""
    regression = Regression(_liveliest(whole.segments), whole.reach)
    half_steps = lags[0] + lags[-1]
    direct, rivals = _fit(regression, half_steps).score, []
    poles = np.exp(-1 / np.geomspace(0.5, max(SLOWEST / dt, 4), 7))
    for start in range(max(half_steps - 3, 0), min(half_steps + 1, 2 * regression.reach) + 1):
        fits = [(_fit(regression, start, pole=pole), pole) for pole in poles]
        scores = np.array([np.inf if swapped(fit.theta, pole) else fit.score for fit, pole in fits])
        lowest = (scores == minimum_filter1d(scores, 3)) & (scores < direct + 20)
        rivals += [(scores[i], _lags(start), float(poles[i])) for i in np.flatnonzero(lowest)]
    return [rival[1:] for rival in sorted(rivals)[:3]]


def swapped(theta: Array, pole: float) -> bool:
    """Whether A has a faster pole than the actuator: then the fit has exchanged the two."""
    n = len(theta)
    return bool(np.abs(1 + np.linalg.eigvals(theta[:, :n])).min() < pole)


def _black_box(regression: Regression, lag: int) -> float:
    """The loss of a free linear predictor that sees the commands from `lag` steps back on."""
    n = regression.states
    gram, _ = regression.gram((lag,), min(4, regression.orders[-1]))
    gram = gram.reshape(gram.shape[0] * gram.shape[1], -1)
    precision = np.linalg.inv(gram + FLOOR * np.eye(len(gram)))
    return -float(np.linalg.slogdet(precision[:n, :n])[1])


def _fit(
    regression: Regression, half_steps: int, start: Array | None = None, pole: float = 0.0
) -> _Fit:
    n, samples = regression.states, regression.samples
    gram, units = regression.gram(_lags(half_steps), min(7, regression.orders[-1]), pole)
    theta = plain_fit(gram, n)
    if start is not None:  # a neighbour's A, lest another peak pass for another delay
        theta[:, :n] = start[:, :n] / units[:, :n]
    point = maximise(gram, theta, np.full(theta.size, VAGUE / samples), iterations=25)
    return _Fit(point.loss * samples + theta.size * np.log(samples), point.theta * units)


def _lags(half_steps: int) -> tuple[int, ...]:
    return tuple(range(half_steps // 2, (half_steps + 1) // 2 + 1))


def _liveliest(segments: Sequence[Segment]) -> Sequence[Segment]:
    """The stretch of a long log in which the commands change most: timing needs no more."""
    changes = np.cumsum(np.sum(np.diff(np.vstack([u for _, u in segments]), axis=0) ** 2, axis=1))
    if len(changes) <= MOST_SAMPLES:
        return segments
    start = int(np.argmax(changes[MOST_SAMPLES:] - changes[:-MOST_SAMPLES]))
    return between(segments, start, start + MOST_SAMPLES)
