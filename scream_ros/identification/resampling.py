"""Put a log's rows on an even grid, with NaN for the samples that were lost."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.segments import Segment, spread

UNEVEN = 0.03  # the deviation of the intervals, as a share of dt, from which it matters


def on_grid(time: Array, x: Array, u: Array, follows: np.ndarray, dt: float) -> Segment:
    """`follows[t]` says that nothing was lost between rows t and t + 1; u[t] holds between them.

    Uneven stamps either tell when the plant was really sampled, or only when a steady loop's
    messages arrived. Interpolating mends the first, and would spoil the second.
    """
    changes = np.nan_to_num(np.diff(x, axis=0)[follows])
    if not _really_uneven(np.diff(time)[follows] / dt - 1, changes):
        steps = np.where(follows, 1, np.maximum(np.rint(np.diff(time) / dt), 1))
        rows = np.append(0, np.cumsum(steps)).astype(int)
        states, commands = (np.full((rows[-1] + 1, part.shape[1]), np.nan) for part in (x, u))
        states[rows], commands[rows] = x, u
        return states, commands

    grid = np.arange(time[0], time[-1], dt)

    def at_grid(values: Array) -> Array:
        return np.column_stack([np.interp(grid, time, column) for column in values.T])

    def mean(values: Array) -> Array:
        area = np.cumsum(np.vstack([0 * values[:1], values * np.diff(time)[:, None]]), axis=0)
        return np.diff(at_grid(area), axis=0) / dt

    states, commands = at_grid(x)[:-1], mean(u[:-1])
    commands[mean(1.0 * ~follows[:, None])[:, 0] > 1e-6] = np.nan
    states[~follows[np.searchsorted(time, grid[:-1], "right") - 1]] = np.nan
    return states, commands


def _really_uneven(excess: Array, changes: Array) -> bool:
    """Whether the states moved further in the longer intervals."""
    if len(excess) < 20 or not excess.std() > UNEVEN:
        return False
    usual = (changes[:-2] + changes[2:]) / 2
    surprise = changes[1:-1] - usual
    expected = usual * (excess[1:-1] - (excess[:-2] + excess[2:]) / 2)[:, None]
    weights = spread(surprise) ** -2
    return bool(np.sum(weights * expected * surprise) > 0.5 * np.sum(weights * expected**2))
