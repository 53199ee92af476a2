"""From timed states and commands to rows (x, u) that are `dt` apart, split at gaps and jumps."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.resampling import on_grid
from scream_ros.replay.clocks import Stream, command_times, usual_period, without_jumps
from scream_ros.replay.resampling import after_gaps, grid, in_force

MOST_VALUES = 100_000_000  # rows × (states + inputs)
LONGEST_BRIDGE = 10  # steps


@dataclass(frozen=True)
class Log:
    """u[t] is the command sent in answer to x[t], or the mean of those in force until x[t+1]."""

    dt: float
    time: Array  # seconds from the first row; stretches between jumps are laid end to end
    arrival: Array  # the log time of each row
    x: Array
    u: Array
    segments: list[slice]  # the stretches in which each row follows the last
    runs: list[slice]  # segments joined wherever only a few samples were lost
    notes: list[str] = field(default_factory=list)  # what was dropped or assumed, and why
    readings: Array | None = None  # where x comes from an observer; NaN for what was not measured
    setpoint: Array | None = None
    effort: Array | None = None  # measured over the period that follows each row

    @property
    def measured(self) -> Array:
        return self.x if self.readings is None else self.readings

    def pairs(self) -> list[tuple[Array, Array]]:
        """The readings and commands of each segment."""
        return [(self.measured[rows], self.u[rows]) for rows in self.segments]

    def even_runs(self) -> list[tuple[Array, Array]]:
        """The same for each run, on an even grid, with NaN for each sample that was lost."""
        follows = np.ones(len(self.time), bool)
        follows[[rows.stop - 1 for rows in self.segments]] = False
        return [
            on_grid(self.time[run], self.measured[run], self.u[run], follows[run][:-1], self.dt)
            for run in self.runs
        ]


def pair(
    states: Stream, commands: Stream, dt: float, angles: ArrayLike = (), partial: bool = False
) -> Log:
    """Pair each state with its command.

    `angles` are the columns that wrap at ±π. Rows that are not finite are dropped, unless
    `partial` lets the states have unknown entries.
    """
    notes: list[str] = []
    states = _advancing(states if partial else _finite(states, "state", notes), notes)
    commands = _finite(commands, "command", notes)
    assert states.stamp is not None
    clock, jumps = without_jumps(states.stamp, states.arrival)
    sent = command_times(commands, states, clock, jumps)
    period = usual_period(clock)
    gaps = np.setdiff1d(after_gaps(clock, period, dt), jumps)
    turned = np.abs(np.diff(states.values[:, np.array(angles, np.intp)], axis=0)) > np.pi
    turns = np.flatnonzero(turned.any(axis=1)) + 1
    first = int(np.searchsorted(clock, sent[0] - 1e-4 * dt))
    width = states.values.shape[1] + commands.values.shape[1]
    if not len(clock) * period / dt * width < MOST_VALUES:
        raise ScreamError(f"at dt = {dt:g} s the log has over {MOST_VALUES:,} values: use a part")

    edges = np.unique(np.concatenate([[first, len(clock)], jumps, gaps, turns]))
    edges = edges[edges >= first]
    as_they_are = abs(period / dt - 1) < 0.03
    pieces = [
        clock[start:stop] if as_they_are else grid(clock[start], clock[stop - 1], sent, dt)
        for start, stop in pairwise(edges)
    ]
    pieces = [piece for piece in pieces if len(piece) > 1]
    if not pieces:
        raise ScreamError(f"the log has no two states {dt:g} s apart with a command in force")
    time = np.concatenate(pieces)
    starts = np.cumsum([0, *map(len, pieces)])
    until = np.append(time[1:], 0)
    until[starts[1:] - 1] = time[starts[1:] - 1] + dt
    x = np.empty((len(time), states.values.shape[1]))
    for column, values in zip(x.T, states.values.T):
        column[:] = np.interp(time, clock, values)
    u = in_force(sent, commands.values, time, until, x)

    inner = starts[1:-1]
    apart = time[inner] - time[inner - 1] > LONGEST_BRIDGE * dt
    apart |= np.diff(np.searchsorted(clock[jumps], time[starts[:-1]], "right")) > 0
    lost = (clock[gaps] - clock[gaps - 1] - period).sum()
    held = clock[-1] - sent[-1]
    remarks = [
        (first, f"{first} states before the first command were dropped."),
        (gaps.size, f"Gaps in the states: {gaps.size}, {lost:.3g} s in all. No step spans one."),
        (jumps.size, f"Jumps in the states' time: {jumps.size}. No step spans one."),
        (turns.size, f"Passages of an angle through ±π: {turns.size}. No step spans one."),
        (not as_they_are, f"States at {1 / period:.4g} Hz were resampled to {1 / dt:.4g} Hz."),
        (period > 1.5 * dt, "The states are slower than dt, so most rows are interpolated."),
        (held > max(1, 10 * dt), f"The last command is taken to hold for the last {held:.3g} s."),
    ]
    notes += [text for applies, text in remarks if applies]
    arrival = np.interp(time, clock, states.arrival)
    runs = _slices([0, *inner[apart], len(time)])
    return Log(dt, time - time[0], arrival, x, u, _slices(starts), runs, notes)


def _finite(stream: Stream, what: str, notes: list[str]) -> Stream:
    finite = (np.abs(stream.values) < 1e30).all(axis=1) & np.isfinite(stream.arrival)
    if not finite.any():
        raise ScreamError(f"the log has no {what} whose values are all finite")
    if not finite.all():
        notes.append(f"{(~finite).sum()} {what}s were dropped because they are not finite.")
    stream = stream.where(finite)
    return replace(stream, arrival=without_jumps(stream.arrival)[0])


def _advancing(states: Stream, notes: list[str]) -> Stream:
    """The states with a usable time in `stamp`, each time once."""
    stamp = states.stamp
    if stamp is None or not np.count_nonzero(np.diff(stamp) > 0) > 0.4 * len(stamp):
        if stamp is not None:
            notes.append("The states have no stamps that advance, so log times are used.")
        stamp = states.arrival
    new = np.append(True, np.diff(stamp) != 0)
    if new.sum() < 3:
        raise ScreamError("the log has fewer than three usable states")
    if not new.all():
        notes.append(f"{(~new).sum()} states were dropped because they repeat a time.")
    return replace(states, stamp=stamp).where(new)


def _slices(edges: ArrayLike) -> list[slice]:
    bounds = np.asarray(edges).tolist()
    return list(map(slice, bounds, bounds[1:]))
