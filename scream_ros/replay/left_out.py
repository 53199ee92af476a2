"""Whether a log's feedback used one of the signals that its state leaves out."""

from collections.abc import Iterable

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.overlooked import overlooked
from scream_ros.replay.clocks import Stream, usual_period

MOST_SIGNALS, MOST_ROWS = 200, 10_000  # that are searched; the rows are the log's middle ones
Signal = tuple[str, Array, Array]  # a name, times and values


def refuse_if_used(signals: Iterable[Signal], states: Stream, commands: Stream) -> None:
    """Refuse a log whose commands follow one of these signals: its gain could drop that joint."""
    middle = max(len(states.arrival) - MOST_ROWS, 0) // 2
    times, x = (each[middle:][:MOST_ROWS] for each in (states.arrival, states.values))
    names: list[str] = []
    others = []
    for name, time, values in signals:
        known = np.isfinite(values) & np.isfinite(time)
        if known.sum() > 2 and len(names) < MOST_SIGNALS:
            names.append(name)
            others.append(np.interp(times, time[known], values[known]))
    if not (others and len(commands.arrival) and len(times) > 2):
        return
    answers = np.searchsorted(commands.arrival, times + usual_period(times) / 2, "right") - 1
    sent = commands.values[np.maximum(answers, 0)]
    x, sent = (each[:, np.isfinite(each).all(axis=0)] for each in (x, sent))
    if found := overlooked(x, sent, np.transpose(others)):
        listed = ", ".join(dict.fromkeys(repr(names[column]) for column in found))
        raise ScreamError(
            f"too few states: the commands also follow {listed}; add that to the state, or give "
            "--complete if the logged controller used no other sensor"
        )
