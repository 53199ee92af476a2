"""What an engineer would add to a reference by hand, tuned in hindsight for each axis."""

from collections.abc import Callable, Sequence

import numpy as np

from scream_ros.arrays import Array

Law = Callable[[Array, Array], Array]  # from the measurement and the reference to the command

# Which setting each round of the search tries, and by which factors.
LEAD_ROUNDS = (
    (0, (0.1, 0.7, 1.2, 1.45)), (1, (0.1, 0.4, 2, 3.5)), (2, (0.01, 4, 16)), (0, (0.9, 1.1)),
    (1, (0.75, 1.3)), (0, (0.96, 1.04)),
)  # fmt: skip
ILC_ROUNDS = ((0, (0.6, 0.8)), (2, (0.5, 2)), (1, (0.6, 0.8)), (0, (0.87, 1.15)), (2, (0.7, 1.4)))


def lead_and_integrator(dt: float, limit: float, settings: Array) -> Law:
    """v = lead · (filtered ṙ) + gain · ∫(r − y), within the limit and without wind-up."""
    lead, gain, smoothing = settings
    speed, integral = np.zeros((2, len(lead)))
    before: list[Array] = []

    def law(y: Array, r: Array) -> Array:
        speed[:] += ((r - (before.pop() if before else r)) / dt - speed) * dt / (dt + smoothing)
        before.append(r)
        integral[:] = np.minimum(np.maximum(integral + gain * dt * (r - y), -limit), limit)
        return r + np.minimum(np.maximum(lead * speed + integral, -limit), limit)

    return law


def iterative_learning(dt: float, limit: float, settings: Array, period: float) -> Law:
    """v(t) = Q [v(t − period) + gain · (r − y)(t − period + lead)], for a known period.

    Q is a zero-phase Gaussian filter, whose standard deviation is `width`.
    """
    lead, gain, width = settings
    cycle, axes = round(period / dt), np.arange(len(lead))
    offsets = np.arange(-25, 26)[:, None]
    Q = np.exp(-0.5 * (offsets * dt / width) ** 2)
    Q /= Q.sum(axis=0)
    played, errors = np.zeros((2, 2 * cycle, len(lead)))
    led, now = offsets + np.rint(lead / dt).astype(int), 0

    def law(y: Array, r: Array) -> Array:
        nonlocal now
        now += 1
        then = now - cycle
        past = played[(then + offsets) % (2 * cycle), axes]
        v = (Q * (past + gain * errors[(then + led) % (2 * cycle), axes])).sum(axis=0)
        played[now % (2 * cycle)] = v = np.minimum(np.maximum(v, -limit), limit)
        errors[now % (2 * cycle)] = r - y
        return r + v

    return law


def tuned(
    score: Callable[[Array], Array], start: Array, rounds: Sequence[tuple[int, Sequence[float]]]
) -> Array:
    """Return the least squared error of each axis that a search finds.

    `start` has a row for each setting. Each round multiplies one row by some factors, and every
    axis keeps its best. `score` gives each axis's mean squared error.
    """
    best, least = start, score(start)
    for row, factors in rounds:
        centre = best
        for factor in factors:
            trial = centre.copy()
            trial[row] *= factor
            errors = score(trial)
            best, least = np.where(errors < least, trial, best), np.fmin(errors, least)
    return np.asarray(least)
