"""The time of each row of a CSV log, in whatever unit its logger counted."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.tables import Table

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
EPOCH = (1e9, 4e9)  # seconds since 1970: the years 2001 to 2096
SLOWEST = 0.9  # s. Rows that are further apart could as well be counted in a smaller unit


def row_times(
    table: Table, name: str | None, unit: str | None, dt: float | None, signals: list[str]
) -> Array:
    """Seconds from the first row. `dt` is the period that the user gave, and `signals` the data."""
    name = name or table.time_name()
    if name is None:
        return _evenly(table, dt, signals)
    time = table.column(name)
    known = time[np.isfinite(time)]
    if np.ptp(known) == 0 if known.size else True:
        raise ScreamError("the time column does not advance")
    seconds = UNITS[unit] if unit else table.time_unit(name)
    if seconds is None:
        # Where each topic has rows of its own, the rows are closer than the samples.
        sampled = np.unique(time[np.isfinite(time + table.column(signals[0]))])
        seconds = _evident_unit(name, sampled if len(sampled) > 1 else np.unique(known), dt)
    return (time - known[0]) * seconds


def _evident_unit(name: str, times: Array, dt: float | None) -> float:
    step = float(np.median(np.diff(times)))
    for seconds in UNITS.values():
        if EPOCH[0] < np.median(times) * seconds < EPOCH[1] and step * seconds < 100:
            return seconds
    if step < SLOWEST:
        return 1.0
    for seconds in UNITS.values():
        if dt and dt / 100 < step * seconds < 1.5 * dt and (step != 1 or seconds / dt > 0.9):
            return seconds
    raise ScreamError(
        f"the unit of {name!r} is in doubt, as it advances by {step:g} a row: "
        f"give it with --time-unit {'|'.join(UNITS)}"
    )


def _evenly(table: Table, dt: float | None, signals: list[str]) -> Array:
    names = ", ".join(table.names)
    if dt is None or not 0 < dt < np.inf:
        raise ScreamError(
            f"{table.path} has no time among {names}: name its column with --time, "
            "or give the seconds between rows with --dt"
        )
    for name, steps in zip(table.names, np.diff(table.values, axis=0).T, strict=True):
        rising = name not in signals and steps.size and (steps > 0).mean() > 0.99
        if rising and not (np.allclose(steps, 1) or np.allclose(steps, dt)):
            raise ScreamError(f"{name!r} looks like the time: name it with --time, or leave it out")
    return dt * np.arange(len(table.values), dtype=float)
