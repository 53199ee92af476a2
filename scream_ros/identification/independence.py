"""Is the part of a command that one gain does not explain independent of the robot?

A test signal is. What a nonlinear, dynamic or changing law leaves is not, nor is noise in the log.
The functions take standardised states x (T, n) and commands u (T, m), and the rows `now` to test.
"""

import numpy as np
from scipy.spatial import cKDTree

from scream_ros.arrays import Array
from scream_ros.identification.laws import Rows, history, left, weights

MOST_ROWS = 4000
NEIGHBOURS = 12  # are searched for one that is not a neighbour in time
APART = 20  # samples
DEPTH = 13  # samples of its own past that a smooth signal is predicted from
MOST_DIMENSIONS = 8  # in more, no two rows of a log are alike


def repeated_share(surprise: Array, situations: Array) -> float:
    """The share of the surprises that comes again when the robot is in a like situation.

    If s = f(situation) + r, with r independent, the correlation of s between nearest neighbours
    tends to var f / var s, whatever the form of f.
    """
    axes, sizes, _ = np.linalg.svd(situations - situations.mean(axis=0), full_matrices=False)
    points = axes[:, sizes > 1e-6 * sizes[0]][:, :MOST_DIMENSIONS]
    points = points + 1e-8 * np.random.default_rng(0).random(points.shape)  # ties go by chance
    rows = np.arange(0, len(points), 1 + len(points) // MOST_ROWS)
    near = cKDTree(points).query(points[rows], NEIGHBOURS, eps=0.5)[1]
    distant = np.abs(near - rows[:, None]) > APART
    nearest = near[np.arange(len(rows)), distant.argmax(axis=1)]
    own, other = (surprise[each[distant.any(axis=1)]] for each in (rows, nearest))
    return float(own @ other / (np.linalg.norm(own) * np.linalg.norm(other) + 1e-300))


def local_share(surprise: Array, causes: Array) -> float:
    """The share that a linear law explains if it may differ in each short stretch of the log.

    Each stretch's law is fitted to every other row, and judged on the rest.
    """
    count = len(surprise) // max(100, 16 * causes.shape[1])
    if count < 2:
        return 0.0
    foreseen = np.zeros(len(surprise))
    for rows in np.array_split(np.arange(len(surprise)), count):
        centred = causes[rows] - causes[rows].mean(axis=0)
        for half in (0, 1):
            slopes = weights(surprise[rows[half::2]], centred[half::2])
            foreseen[rows[1 - half :: 2]] = centred[1 - half :: 2] @ slopes
    return float(
        (foreseen @ surprise) ** 2 / (foreseen @ foreseen * (surprise @ surprise) + 1e-300)
    )


def follows_itself(x: Array, u: Array, now: Rows, index: int, unforeseen: float) -> bool:
    """Whether u + K x follows from its own past as well as u does from everything, for some K.

    `unforeseen` is the variance that everything leaves of u.
    """
    depth = min(DEPTH, len(now) // 20)
    alone = left(u[now, index], history(u[:, index], now, range(1, depth))).var()
    if not (alone > 1e-7 and unforeseen < 0.1 * alone):  # the states add nothing: K = 0 will do
        return True
    law = np.hstack([history(x, now, range(depth)), history(u, now, range(1, 3))])
    if left(u[now, index], law).var() < 1e-5 * alone:  # the rest is an integral or a slow filter
        return False
    _, news = _signal(x, u, index, [now], depth)
    return bool(news[0] < 3 * unforeseen + 1e-5 * alone)


def sweeps(x: Array, u: Array, now: Rows, index: int) -> bool:
    """Whether u + K x is a pure tone or two in many short stretches, as a chirp is, for some K."""
    stretches = np.array_split(now, max(len(now) // 60, 1))
    size, news = _signal(x, u, index, stretches, 5)
    return bool(np.mean((size > 1e-3) & (news < 1e-6 * size)) > 1 / 3)


def _signal(
    x: Array, u: Array, index: int, stretches: list[Rows], depth: int
) -> tuple[Array, Array]:
    """For each stretch, the variance of r = u + K x, and of what r's own past leaves of it.

    The gain and r's autoregressions are fitted in turn (Cochrane and Orcutt's method).
    """
    now, both = np.concatenate(stretches), np.column_stack([u[:, index], x])
    causes = np.hstack([history(x, now, range(depth)), history(u[:, index], now, range(1, depth))])
    slopes = weights(both[now, 0], causes)[: x.shape[1]]
    for _ in range(4):
        signal, filtered = both[:, 0] - x @ slopes, []
        for rows in stretches:
            own = weights(signal[rows], history(signal, rows, range(1, depth)))
            new = both[rows] - sum(a * both[rows - lag] for lag, a in enumerate(own, 1))
            filtered.append(new - new.mean(axis=0))
        news = np.array([np.var(new[:, 0] - new[:, 1:] @ slopes) for new in filtered])
        weighed = np.vstack([new / np.sqrt(each + 1e-14) for new, each in zip(filtered, news)])
        slopes = weights(weighed[:, 0], weighed[:, 1:])
    return np.array([signal[rows].var() for rows in stretches]), news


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
