"""Putting a log's streams on one clock: that of the states' stamps, with its jumps taken out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from scream_ros.arrays import Array

JUMP = 5.0  # seconds: stamps that gain this much on the log have jumped. A jump is drawn this wide


@dataclass(frozen=True)
class Stream:
    """Rows of values, when each was logged, and their stamps (zero for none), in seconds."""

    arrival: Array
    values: Array
    stamp: Array | None = None

    def where(self, keep: NDArray[np.bool_]) -> "Stream":
        if keep.all():
            return self
        stamp = None if self.stamp is None else self.stamp[keep]
        return Stream(self.arrival[keep], self.values[keep], stamp)


def without_jumps(times: Array, arrival: Array | None = None) -> tuple[Array, NDArray[np.intp]]:
    """Return the times laid end to end, and the rows that follow a jump."""
    steps = np.diff(times)
    jumped = steps < 0
    if arrival is not None:
        jumped |= steps > np.diff(arrival) + JUMP
    rows = np.flatnonzero(jumped) + 1
    if not rows.size:
        return times, rows
    shift = np.zeros(len(times))
    shift[rows] = JUMP - steps[jumped]
    return times + np.cumsum(shift), rows


def usual_period(times: Array) -> float:
    """The mean interval between samples, leaving out the gaps."""
    steps = np.diff(times)
    usual = steps <= 1.6 * np.median(steps)
    if usual.mean() < 0.75:  # the samples come in bursts
        usual = steps <= 3 * np.quantile(steps, 0.9)
    return float(steps[usual].mean())


def command_times(commands: Stream, states: Stream, clock: Array, jumps: NDArray[np.intp]) -> Array:
    """When each command came into force, on `clock`, which holds the states' times.

    The states tie log time to their own, so wall time in the log and simulated time in the headers
    agree however the simulator's pace varies. A command's own stamp counts if it is on that clock.
    """
    pace = usual_period(clock) / (usual_period(states.arrival) or np.inf)
    times = np.interp(commands.arrival, states.arrival, clock)
    row = np.maximum(np.searchsorted(states.arrival, commands.arrival, "right") - 1, 0)
    outside = np.isin(row, [*(jumps - 1), len(clock) - 1]) | (commands.arrival < states.arrival[0])
    since = commands.arrival[outside] - states.arrival[row[outside]]
    times[outside] = clock[row[outside]] + np.minimum(pace * since, JUMP)
    if commands.stamp is not None and states.stamp is not None:
        own = clock[row] + (commands.stamp - states.stamp[row])
        stamped = (commands.stamp != 0) & (np.abs(own - times) < 1)
        if stamped.mean() > 0.9:
            times[stamped] = own[stamped]
    return np.maximum.accumulate(_answered(times, clock, real_time=abs(pace - 1) < 0.05))


def _answered(times: Array, clock: Array, real_time: bool) -> Array:
    """Move each command back to the state that it answers, if the commands follow the states.

    That is the node's convention: u[t] answers x[t], and the time until it acts is the robot's
    `delay`. A recorder logs the two with a latency that varies, and at times in the wrong order;
    a running median removes that. Commands that keep no step with the states are left alone.
    """
    inside = (clock[0] <= times) & (times <= clock[-1])
    if inside.sum() < 3:
        return times
    period = usual_period(clock)
    every = usual_period(times[inside]) / period
    if not (every > 0.5 and abs(every - round(every)) < 0.1):
        return times
    beat = round(every) * period * np.arange(len(times))
    steady = beat + median_filter(times - beat, size=9, mode="nearest")
    some = steady[inside][:: 1 + len(times) // 100_000]
    phase = np.exp(2j * np.pi * np.interp(some, clock, np.arange(len(clock)))).mean()
    if not abs(phase) > 0.5:
        return times
    # A command logged just before a state was overtaken by it, or acts in that state's period.
    # In lock-step, though, the next state follows the command at once.
    early = 0.25 if real_time else 0.05
    steady -= period * ((np.angle(phase) / (2 * np.pi) + early) % 1 - early)
    nearest = clock[np.searchsorted((clock[1:] + clock[:-1]) / 2, steady)]
    return np.where(np.abs(nearest - steady) < 0.75 * period, nearest, steady)
