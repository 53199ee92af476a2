"""The default estimator: prediction error, with a model of the disturbance.

    x_{t+1} = A x_t + B u_{t-delay} + offset + e_t

Under feedback a correlated e_t is correlated with x_t and u_t too, which biases least squares.
Fitting the correlation of e along with A and B removes the bias, and needs neither the gain nor
the probe: only the states and the commands sent.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.changes import cut_at_changes
from scream_ros.identification.estimate import Estimate, from_peak
from scream_ros.identification.likelihood import VAGUE, Point, maximise, shrink
from scream_ros.identification.regression import ORDERS, Regression, plain_fit
from scream_ros.identification.segments import Segment, longest_delay
from scream_ros.identification.timing import find_delay, find_lagging, swapped

NEARLY, SAME = 35.0, 1.0  # nats between two peaks that are rivals, and between two fits of one
LAG_EVIDENCE = 8.0  # nats by which an actuator's lag must improve the score


def estimate(segments: Sequence[Segment], dt: float) -> Estimate:
    """Fit A, B and the delay. Nothing is validated here: see `pipeline.identify`."""
    regression = Regression(segments, longest_delay(segments, dt))
    lags = find_delay(regression)
    # Left out, an actuator's lag is imitated by one of the plant's own modes, which is then lost.
    # The imitation can fit as well as the truth, but it is not as sparse.
    timings = [(lags, 0.0), *find_lagging(regression, lags, dt)]
    rivals = _ranked([_fit(regression, *timing) for timing in timings])
    for _ in range(2):
        found = rivals[0]
        runs = cut_at_changes(regression, found.lags, found.pole, found.theta, found.order)
        cut = Regression(runs, regression.reach)
        if len(runs) == len(regression.segments) or cut.samples < 0.7 * regression.samples:
            break
        regression = cut
        rivals = _ranked([_fit(cut, rival.lags, rival.pole, rival.theta) for rival in rivals[:3]])
    found = rivals[0]
    return replace(found, delay=round(found.delay + found.pole / (1 - found.pole), 2))


def rough_estimate(segments: Sequence[Segment], dt: float) -> Estimate:
    """A quicker one, which looks for neither an actuator's lag nor changes in the disturbance."""
    regression = Regression(segments, longest_delay(segments, dt))
    return _fit(regression, find_delay(regression), 0.0)[1]


def _ranked(fits: list[tuple[float, Estimate]]) -> list[Estimate]:
    """The best first."""

    def rank(fit: tuple[float, Estimate]) -> tuple[bool, float]:
        score, found = fit
        if not found.pole:
            return False, score
        return swapped(found.theta, found.pole), score + LAG_EVIDENCE

    return [found for _, found in sorted(fits, key=rank)]


def _fit(
    regression: Regression, lags: tuple[int, ...], pole: float, guess: Array | None = None
) -> tuple[float, Estimate]:
    """The best estimate over the sizes of filter bank, after its score. Lower is better."""
    n, samples = regression.states, regression.samples
    vague = np.full(n * (n + regression.inputs * len(lags)), VAGUE / samples)
    fits: list[tuple[float, int, float, Point, Array]] = []

    @lru_cache(len(ORDERS) + 1)
    def moments(order: int, pole: float) -> tuple[Array, Array]:
        return regression.gram(lags, order, pole)

    def attempt(order: int, pole: float, start: Array | None, cautious: bool = False) -> None:
        gram, units = moments(order, pole)
        theta = plain_fit(gram, n) if start is None else start / units
        if cautious:
            theta = _cautious(gram, theta, samples)
        point, score = shrink(gram, maximise(gram, theta, vague), samples)
        # Akaike's criterion, which errs on the side of many filters: too few leave a bias.
        score += n * regression.unknowns(order)
        if not any(fit[1:3] == (order, pole) and abs(fit[0] - score) < SAME for fit in fits):
            fits.append((score, order, pole, point, units))
            fits.sort(key=lambda fit: fit[0])

    def best() -> Array:
        return fits[0][3].theta * fits[0][4]

    # The likelihood has several peaks, as a tone can pass for one of the plant's own modes.
    *smaller, largest = regression.orders
    attempt(largest, pole, None)
    if guess is not None:
        attempt(largest, pole, guess)
    attempt(largest, pole, None, cautious=True)
    for order in reversed(smaller):
        attempt(order, pole, best())
        if fits[0][1] > 2 * order:
            break
    if plainer := [fit for fit in fits if fit[1] < fits[0][1]]:
        # Fewer filters cannot take one of the plant's modes for the disturbance.
        attempt(fits[0][1], pole, plainer[0][3].theta * plainer[0][4])
    if fits[0][1] < largest:
        attempt(fits[0][1], pole, None, cautious=True)
    for step in (0.3, 0.2, 0.1, 0.05, 0.03, 0.015) if pole else ():
        _, order, pole, *_ = fits[0]
        for power in (1 - step, 1 + step):
            attempt(order, pole**power, best(), cautious=step > 0.04)
    score, order, pole, point, units = fits[0]
    found = replace(from_peak(point, units, lags, order, samples), pole=pole)
    # The scatter about one peak understates the doubt if others fit nearly as well.
    others = [fit[3].theta * fit[4] for fit in fits[1:4] if fit[0] < score + NEARLY]
    for index, theta in enumerate(others):
        found.draws[index :: 2 * len(others)] += theta - found.theta
    if pole and len(lags) == 2 and found.delay in lags:  # the second lag only undoes the pole
        A, B = found.matrices()
        return _fit(regression, (round(found.delay),), pole, np.hstack([A - np.eye(n), B]))
    return score, found


def _cautious(gram: Array, plain: Array, samples: int) -> Array:
    """A start that blames the disturbance first: A is held near I, and let go by degrees."""
    dynamics = np.zeros_like(plain)
    dynamics[:, : len(plain)] = 1
    theta = plain * (1 - dynamics)
    for width in (0.01, 0.03, 0.1, 0.3):
        penalty = (dynamics.ravel() / width**2 + VAGUE) / samples
        theta = maximise(gram, theta, penalty, iterations=10).theta
    return theta
