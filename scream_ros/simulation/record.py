"""A force read from a CSV file, such as an earthquake or a wave record."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.simulation.signals import require_positive, times
from scream_ros.tables import read_table

DEGREES = {"linear": 1, "cubic": 3}


class Record:
    """One column against time, interpolated and looped.

    Args:
        file: The CSV file.
        column: The column that holds the force; of two columns, by default the second.
        time: The column that holds the time; by default the one called so.
        scale: Newtons per unit of the column.
        deviation: If given, the scale is chosen to give the whole record this deviation.
        interpolation: `linear` or `cubic`.
    """

    def __init__(
        self,
        file: str | Path,
        column: str | None = None,
        time: str | None = None,
        scale: float = 1.0,
        deviation: float | None = None,
        interpolation: str = "linear",
    ) -> None:
        if interpolation not in DEGREES:
            raise ScreamError(f"interpolation: {interpolation!r} is not one of linear, cubic")
        degree = DEGREES[interpolation]
        table = read_table(file)
        if column is None and len(table.names) != 2:
            raise ScreamError(f"column: name one of {', '.join(table.names)} in {file}")
        t, values = table.time(time), table.column(column or table.names[-1])
        if np.array_equal(t, values):
            raise ScreamError(f"column: name the one that holds the force in {file}")
        present = np.isfinite(t) & np.isfinite(values)
        t, values = t[present], values[present]
        if len(t) <= degree:
            raise ScreamError(f"{file}: needs at least {degree + 1} rows with a time and a force")
        if not np.all(np.diff(t) > 0):
            raise ScreamError(f"{file}: time does not increase after {t[np.argmin(np.diff(t))]}")
        if deviation is not None:
            require_positive(**{f"{file}: the column's deviation": float(values.std())})
            scale = deviation / values.std()
        self._length = t[-1] - t[0]
        self._curve = make_interp_spline(t - t[0], scale * values, k=degree)

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        return (self._curve(t % self._length) for t in times(dt))
