"""Where samples were lost, and what held between those that were not."""

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array
from scream_ros.identification.laws import left
from scream_ros.identification.segments import SAMPLE


def after_gaps(clock: Array, period: float, dt: float) -> NDArray[np.intp]:
    """The rows that follow lost samples. A late sample that its neighbours make up for is none."""
    rows = np.flatnonzero(np.diff(clock) > max(1.5 * period, 0.75 * dt)) + 1
    before, after = np.maximum(rows - 3, 0), np.minimum(rows + 2, len(clock) - 1)
    return rows[clock[after] - clock[before] > (after - before + 0.5) * period]


def grid(start: float, end: float, sent: Array, dt: float) -> Array:
    """Times `dt` apart, from a command if one is near, so as to keep in step with them."""
    following = sent[min(int(np.searchsorted(sent, start)), len(sent) - 1)]
    start = following if start <= following < start + dt else start
    return np.minimum(start + dt * np.arange((end - start) / dt + 1e-3), end)


def in_force(sent: Array, values: Array, start: Array, end: Array, x: Array) -> Array:
    """The command of each interval, where commands hold until the next; x is at the starts.

    It is their mean, unless the robot is so quick that the next state shows only the last one.
    """
    margin = 1e-3 * (end - start)
    first = np.maximum(np.searchsorted(sent, start + margin) - 1, 0)
    last = np.maximum(np.searchsorted(sent, end - margin) - 1, 0)
    u = values[first]
    mixed = first != last
    if mixed.any():
        latest = values[last]
        first, last, start, end = first[mixed], last[mixed], start[mixed, None], end[mixed, None]
        area = np.cumsum(np.vstack([0 * values[0], values[:-1] * np.diff(sent)[:, None]]), axis=0)
        until_end = area[last] + values[last] * (end - sent[last, None])
        until_start = area[first] + values[first] * (start - sent[first, None])
        u[mixed] = (until_end - until_start) / (end - start)
        if (_unexplained(x, latest) < 0.25 * _unexplained(x, u)).all():
            return latest
    return u


def _unexplained(x: Array, u: Array) -> Array:
    """For each state that moves, the variance that a linear step from x and u leaves."""
    x, u = x[:SAMPLE], u[:SAMPLE]
    x = x[:, np.ptp(x, axis=0) > 0]
    variance: Array = left(x[1:], np.hstack([x, u])[:-1]).var(axis=0) + 1e-12 * x.var(axis=0)
    return variance if variance.size else np.ones(1)
