"""Tests for the forms of feedback that one fixed gain does not describe.

They take standardised states x (T, n) and commands u (T, m), the rows `now` to test, and the
index of one command.
"""

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import Array

Rows = NDArray[np.intp]


def weights(target: Array, causes: Array) -> Array:
    """The slopes of the affine function of `causes` that is nearest to `target`."""
    centred = causes - causes.mean(axis=0), target - target.mean(axis=0)
    slopes: Array = np.linalg.lstsq(*centred, rcond=1e-10)[0]
    return slopes


def left(target: Array, causes: Array) -> Array:
    """What that function leaves of `target`."""
    rest: Array = target - causes @ weights(target, causes)
    return rest - rest.mean(axis=0)


def history(values: Array, now: Rows, lags: range) -> Array:
    return np.column_stack([values[now - lag] for lag in lags])


def rounded(command: Array, rest: Array) -> bool:
    """Whether what a gain leaves of the command is only its rounding to the actuator's steps."""
    levels = np.unique(command)
    return len(levels) >= 5 and bool(np.abs(rest).max() < 0.75 * np.diff(levels).min())


def noise_only(x: Array, u: Array, now: Rows, index: int, delay: int, reach: int) -> bool:
    """Whether all that is not feedback is noise in the log, which never reached the plant.

    If the law acted on cleaner states than those logged, u + Kx is K times their noise: unlike a
    test signal, it is uncorrelated with u. And noise on a logged command has no effect on later
    states. Noise would bias K, so the past serves as its instrument.
    """
    command, seen = u[now, index], x[now - delay]
    if not command.var() > 1e-12:
        return False
    past = np.hstack([history(x, now - delay, range(1, 3)), history(u, now, range(1, 3))])
    rest = command - seen @ weights(command, seen - left(seen, past))
    fresh = left(rest, past).var()
    if fresh < 0.85 * rest.var():  # noise is white
        return False
    if abs(np.cov(command, rest)[0, 1]) < 0.5 * left(command, seen).var():
        return True
    later = history(x, now, range(-1, -reach - 2, -1 - x.shape[1] // 8))
    if len(now) < 5 * later.shape[1]:
        return False
    effect = 1 - left(rest, np.hstack([past, later])).var() / fresh
    return bool(effect * len(now) < 2 * later.shape[1])


def dynamic(x: Array, u: Array, now: Rows, index: int, reach: int) -> bool:
    """Whether the states drive the command through a filter, an integrator or a learner.

    A smooth test signal added to a fixed gain can be foretold too, but from its own past alone.
    """
    n, m, command = x.shape[1], u.shape[1], u[now, index]
    depth = min(reach + 3, len(now) // (5 * (n + m)), 300 // (n + m))
    if depth < 3:
        return False
    states, commands = history(x, now, range(depth)), history(u, now, range(1, depth))
    alone = left(command, commands).var()
    if not alone > 1e-7:
        return False
    if left(command, np.hstack([states, commands[:, : 2 * m]])).var() < 1e-5 * alone:
        return True
    causes = np.hstack([states, commands])
    slopes = weights(command, causes)
    unforeseen = np.var(command - causes @ slopes)
    added = u[:, index] - x @ slopes[:n]
    by_itself = left(added[now], history(added, now, range(1, depth))).var()
    return bool(unforeseen < 0.1 * alone and by_itself > 3 * unforeseen + 1e-5 * alone)


def scheduled(x: Array, u: Array, now: Rows, index: int, delay: int) -> bool:
    """Whether nearly every short stretch is pure feedback, under gains that differ."""
    size = max(100, 10 * x.shape[1])
    if len(now) < 5 * size:
        return False
    alone = left(u[now, index], history(u, now, range(1, 4))).var()
    windows = [(u[rows, index], x[rows - delay]) for rows in np.array_split(now, len(now) // size)]
    exact = [window for window in windows if left(*window).var() < 1e-3 * alone]
    if len(exact) < 0.85 * len(windows):
        return False
    # One gain fits them all if only the setpoint moves, and that does excite the plant.
    command, seen = (
        np.concatenate([part - part.mean(axis=0) for part in parts])
        for parts in zip(*exact, strict=True)
    )
    return bool(left(command, seen).var() > 1e-2 * alone)
