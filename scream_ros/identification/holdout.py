"""Which part of a log is fitted, and which is held back to validate the fit."""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.laws import left
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import (
    Segment,
    between,
    length,
    longest_delay,
    spread,
    unbroken,
)

HELD_BACK = 0.2
MOST_LOST = 0.3
SHORTEST_RUN = 40  # samples
IDLE = 0.05  # of the mean activity


def fewest_samples(states: int, inputs: int) -> int:
    """A length of log that can always be fitted and validated, if not always well enough."""
    return max(600, 20 * (states + inputs))


def split(segments: Sequence[Segment]) -> tuple[list[Segment], list[Segment]]:
    """The parts to fit and to hold back, without the idle time that a log begins and ends with."""
    activity = _activity(segments)
    surplus = np.append(0, np.cumsum(activity - IDLE * activity.mean()))
    stop = int(surplus.argmax())
    start = int(surplus[: stop + 1].argmin())
    events = activity.sum() ** 2 / (activity @ activity + 1e-300)
    interval = round((stop - start) / max(events, 1))  # in which the last one takes effect
    start, stop = max(start - 2 * SHORTEST_RUN, 0), min(stop + interval + 1, len(activity))
    cut = round(stop - HELD_BACK * (stop - start))
    fitted, held = (
        [run for run in part if length(unbroken([run])) >= SHORTEST_RUN]
        for part in (between(segments, start, cut), between(segments, cut, stop))
    )
    return fitted, held


def shortcoming(
    segments: Sequence[Segment], fitted: list[Segment], held: list[Segment], dt: float
) -> str:
    """Why these parts of a log cannot give a validated model, or the empty string."""
    x = np.vstack([x for x, _ in unbroken(segments)])
    still = np.ptp(x, axis=0) == 0
    if still.any():
        return f"state {still.argmax() + 1} never changes; check its sensor, or leave it out"
    lost = 1 - len(x) / length(segments)
    if lost > MOST_LOST:
        return f"{lost:.0%} of the samples were lost (limit {MOST_LOST:.0%}); raise dt"
    n, m = x.shape[1], segments[0][1].shape[1]
    reach = longest_delay(fitted, dt)
    longest = max((len(x) for x, _ in held), default=0)
    if not (
        fitted
        and longest >= 1.5 * reach + SHORTEST_RUN
        and Regression(fitted, reach).samples >= 10 * (n + m)
    ):
        return (
            f"too few samples in a row to fit and validate a model ({len(x)} in {len(segments)} "
            f"runs, where {fewest_samples(n, m)} in one will do, with the test signal on); record "
            "for longer, without gaps"
        )
    settled = [(x[SHORTEST_RUN // 2 :], u[SHORTEST_RUN // 2 :]) for x, u in held]
    moved, before = (_motion(part) for part in (settled, fitted))
    resting = ~(moved > IDLE * before)
    if resting.any():
        which = int(resting.argmax())
        name = f"state {which + 1}" if which < n else f"command {which - n + 1}"
        return (
            f"{name} is at rest in the last fifth of the log, which is held back to validate the "
            "model; keep the test signal on all commands to the end"
        )
    return ""


def _activity(segments: Sequence[Segment]) -> Array:
    """At each sample, the squared change in the commands that the change of state leaves."""
    changes = [np.diff(np.hstack(run), axis=0, prepend=np.nan) for run in segments]
    rows, m = np.vstack(changes), segments[0][1].shape[1]
    known = np.isfinite(rows).all(axis=1)
    activity = np.zeros(len(rows))
    if not known.any():
        return activity
    rows = rows[known] / spread(rows[known])
    activity[known] = np.sum(left(rows[:, -m:], rows[:, :-m]) ** 2, axis=1)
    return np.minimum(activity, np.sort(activity)[-5:][0])  # a jolt or two must not decide


def _motion(segments: Sequence[Segment]) -> Array:
    """The root mean square change in a step, of each state and each command."""
    changes = np.vstack([np.diff(np.hstack(run), axis=0) for run in segments])
    motion: Array = np.sqrt(np.nanmean(changes**2, axis=0))
    return motion
