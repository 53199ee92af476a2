"""References for a robot to follow: a row for each time, and a column for each axis."""

import math

import numpy as np
from numpy.random import Generator

from scream_ros.arrays import Array


def through(times: Array, departures: Array, points: Array) -> Array:
    """Move from each point to the next with the least jerk, resting for a fifth of the time."""
    leg = np.searchsorted(departures, times, side="right") - 1
    progress = _least_jerk((times - departures[leg]) / np.diff(departures)[leg] / 0.8)
    return np.asarray(points[leg] + (points[leg + 1] - points[leg]) * progress)


def moves(times: Array, reach: Array, random: Generator) -> Array:
    """Moves of 1.5 to 3 s between points that never repeat, from zero."""
    legs = int(times[-1] / 1.5) + 2
    points = reach * random.uniform(-1, 1, (legs, len(reach)))
    points[0] = 0
    return through(times, np.cumsum([0, *random.uniform(1.5, 3, legs - 1)]), points)


def cycle(times: Array, reach: Array, random: Generator, period: float = 6.0) -> Array:
    """Pick and place: the same four moves again and again."""
    points = reach * random.uniform(-1, 1, (5, len(reach)))
    points[[0, 4]] = 0
    return through(times % period, np.linspace(0, period, 5), points)


def wander(times: Array, reach: Array, random: Generator, fastest: float = 0.3) -> Array:
    """A sum of eight sines of up to `fastest` Hz for each axis, which swells from zero."""
    rates = math.tau * fastest * random.uniform(0.1, 1, (8, len(reach)))
    phases = random.uniform(0, math.tau, rates.shape)
    waves = np.sin(times[:, None, None] * rates + phases).sum(axis=1) / 4
    return np.asarray(reach * waves * _swell(times))


def eight(times: Array, reach: Array, random: Generator, period: float = 8.0) -> Array:
    """A figure of eight in the first two axes. The others rise and fall once in each lap."""
    turns = np.ones(len(reach))
    turns[1] = 2
    phase = math.tau * (times[:, None] / period + random.uniform())
    return np.asarray(reach * np.sin(turns * phase) * _swell(times))


def joystick(times: Array, reach: Array, random: Generator, rate: float = 20.0) -> Array:
    """A wandering path that is sent `rate` times a second, and held in between."""
    return wander(np.floor(times * rate + 1e-6) / rate, reach, random)


def steps(times: Array, reach: Array, random: Generator) -> Array:
    """A jump to a new point, a tenth of the reach away at most, every 2.5 s."""
    points = 0.05 * reach * random.uniform(-1, 1, (int(times[-1] / 2.5) + 1, len(reach)))
    points[0] = 0
    return np.asarray(points[(times / 2.5).astype(int)])


def _swell(times: Array) -> Array:
    return _least_jerk(times / 3)


def _least_jerk(progress: Array) -> Array:
    """Return 10s³ − 15s⁴ + 6s⁵ as a column, and 1 beyond s = 1."""
    s = np.minimum(progress, 1)[:, None]
    return np.asarray(s**3 * (10 - 15 * s + 6 * s**2))
