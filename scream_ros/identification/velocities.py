"""Velocities that a log lacks, or holds only through a driver's filter.

With d_t = (q_t − q_{t−1}) / dt and the means x̄_t = (x_t + x_{t−1}) / 2, the trapezoid rule gives
d = v̄. So the means, with d in place of v̄, obey the plant's own equation half a step late:

    x̄_{t+1} = A x̄_t + B (u_t + u_{t−1}) / 2

Fitting that finds A and B from the positions alone. The noise of d is strongly correlated, and
the estimator's model of the disturbance takes that up.
"""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.segments import Segment, pieces, sample, unbroken

Pair = tuple[int, int]  # the indices of a position and of its velocity
MIDPOINT_DELAY = 0.5  # steps
STRIDES = (4, 16, 64)  # steps over which a position's change is taken; longer for a noisy one


def velocity_lags(segments: Sequence[Segment], dt: float) -> dict[Pair, float]:
    """Find which states are the velocities of which, and by how many steps each one lags.

    A reading v that lags by τ has q' = v + τ v'. That is fitted for every two states, and they are
    a pair if it fits with a slope of 1. The lag returned is the least that the log leaves possible.
    """
    found: dict[Pair, float] = {}
    for stride in STRIDES:
        runs = [x for x, _ in pieces(unbroken(sample(segments)), stride)]
        if sum(len(x) - stride for x in runs) < 10 * stride:
            break
        change = np.vstack([x[stride:] - x[:-stride] for x in runs]) / stride
        areas = (np.cumsum(x, axis=0) - x / 2 for x in runs)
        mean = np.vstack([area[stride:] - area[:-stride] for area in areas]) / stride
        change, mean = change - change.mean(axis=0), mean - mean.mean(axis=0)
        fits = []
        for velocity in range(change.shape[1]):
            causes = np.column_stack([mean[:, velocity], change[:, velocity]])
            slopes = np.linalg.lstsq(causes, change / dt, rcond=None)[0]
            left = (change / dt - causes @ slopes).var(axis=0)
            share = left / ((change / dt).var(axis=0) + 1e-300)
            doubt = 2 * np.sqrt(left * stride / (np.sum(causes[:, 1] ** 2) + 1e-300))
            fitting = (share < 0.3) & (np.abs(slopes[0] - 1) < 0.2) & (slopes[1] + doubt > -1)
            lags = slopes[1] - doubt
            fits += [(share[q], q, velocity, lags[q]) for q in np.flatnonzero(fitting).tolist()]
        for _, position, velocity, lag in sorted(fits):
            if position != velocity and all(q != position and v != velocity for q, v in found):
                found[position, velocity] = float(lag)
    return dict(sorted(found.items()))


def differenced(segments: Sequence[Segment], pairs: Sequence[Pair], dt: float) -> list[Segment]:
    """The log as a controller sees it that takes these velocities from differences."""
    return _transformed(segments, pairs, dt, 0.0)


def midpoints(segments: Sequence[Segment], pairs: Sequence[Pair], dt: float) -> list[Segment]:
    """The states half a step before each sample, with these velocities from differences."""
    return _transformed(segments, pairs, dt, MIDPOINT_DELAY)


def _transformed(
    segments: Sequence[Segment], pairs: Sequence[Pair], dt: float, back: float
) -> list[Segment]:
    """Velocities beyond the log's own columns are added to it."""
    if not pairs:
        return list(segments)
    positions, velocities = np.transpose(pairs)

    def states(x: Array) -> Array:
        new = x[1:] - back * np.diff(x, axis=0) if back else x[1:]
        new = np.pad(new, ((0, 0), (0, max(velocities.max() + 1 - x.shape[1], 0))))
        new[:, velocities] = np.diff(x[:, positions], axis=0) / dt
        return new

    return [(states(x), u[1:]) for x, u in segments if len(x) > 1]
