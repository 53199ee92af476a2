"""A replay's series, thinned to what a page can hold. Every peak survives the thinning."""

import math
from collections import defaultdict

import numpy as np
from scipy.signal import welch

from scream_ros.arrays import Array
from scream_ros.models.lqr import lqr
from scream_ros.replay.disturbance_log import BLOCK, DisturbanceLog, Trace

DRAWN = ("recorded", "lqr", "scream")  # whose states and commands are plotted
MOST_STATES, MOST_INPUTS = 12, 6
MOST_VALUES, MOST_POINTS = 550_000, 16_000  # in the page, and in one line
MOST_SILENCES = 100
COLUMNS, BANDS = 300, 120  # of the spectrogram


class Overview:
    """Collects series block by block: as they are, or the two extremes of each `bucket` rows."""

    def __init__(self, disturbances: DisturbanceLog) -> None:
        self.disturbances = disturbances
        robot, some = disturbances.robot, slice(None, None, 1 + disturbances.steps // BLOCK)
        self.states = _costliest(disturbances.log.x[some], robot.Q, MOST_STATES)
        self.inputs = _costliest(disturbances.log.u[some], robot.R, MOST_INPUTS)
        lines = 4 * len(self.states) + 3 * len(self.inputs) + 13
        points = min(MOST_POINTS, MOST_VALUES // lines)
        self.bucket = (
            1 if disturbances.steps <= points else math.ceil(2 * disturbances.steps / points)
        )
        self.totals: dict[str, float] = defaultdict(float)
        self.falls: dict[str, int] = defaultdict(int)
        self.saturated: dict[str, int] = defaultdict(int)  # steps
        self.outside: dict[str, int] = defaultdict(int)  # steps outside the envelope
        self.squares: dict[str, Array] = defaultdict(lambda: np.zeros(robot.states))  # of errors
        self._series: dict[str, list[Array]] = defaultdict(list)
        self._statuses: list[Array] = []

    def blocks(self) -> list[slice]:
        return self.disturbances.blocks(self.bucket * math.ceil(BLOCK / self.bucket))

    def add(self, rows: slice, traces: dict[str, Trace]) -> None:
        robot, log = self.disturbances.robot, self.disturbances.log
        t = np.arange(rows.start, rows.stop)
        t += np.isin(t, self.disturbances.restarts)  # a run's first row has no interval of its own
        columns = {"time": log.time[rows]}
        columns |= {
            f"w{i}": w for i, w in enumerate(self.disturbances.seen(rows).T) if i in self.states
        }
        for name, times in (("stamps", log.time), ("log", log.arrival)):
            columns[f"interval.{name}"] = times[t] - times[t - 1]
        for name, trace in traces.items():
            u = trace.u + robot.u0
            room = np.minimum(robot.u_max - u, u - robot.u_min)
            saturated = (room <= 1e-9 * np.abs(u)).any(axis=1)
            outside = (trace.x < robot.safety.low) | (trace.x > robot.safety.high)
            columns[f"{name}.cost"] = self.totals[name] + np.cumsum(trace.cost)
            self.totals[name] += float(trace.cost.sum())
            self.squares[name] += np.sum((trace.x - self.disturbances.wanted(rows)) ** 2, axis=0)
            self.falls[name] += trace.falls
            self.saturated[name] += int(saturated.sum())
            self.outside[name] += int(outside.any(axis=1).sum())
            if name in DRAWN:
                columns |= {f"{name}.x{i}": trace.x[:, i] + robot.x0[i] for i in self.states}
                columns |= {f"{name}.u{j}": u[:, j] for j in self.inputs}
                columns[f"{name}.saturated"] = saturated.astype(float)
            if trace.status is not None:
                when = log.time[rows][trace.status[:, 0].astype(int)]
                self._statuses.append(np.column_stack([when, trace.status[:, 1:]]))
        for key, values in columns.items():
            self._series[key].append(extremes(values, self.bucket))

    def series(self) -> dict[str, Array]:
        """Lines that share the entry `time`."""
        return {key: np.concatenate(parts) for key, parts in self._series.items()}

    def silences(self) -> list[list[float]]:
        """When each of the longest gaps starts and ends."""
        time, after = self.disturbances.log.time, self.disturbances.restarts[1:]
        longest = after[np.argsort(time[after - 1] - time[after])[:MOST_SILENCES]]
        return np.column_stack([time[longest - 1], time[longest]]).tolist()

    def statuses(self) -> Array:
        """Rows of time, Scream.Control's fade and its learners' weights."""
        return np.concatenate(self._statuses)


def extremes(values: Array, bucket: int) -> Array:
    """The least and the greatest of each bucket, in the order in which they came."""
    if bucket == 1:
        return values.copy()
    table = np.pad(values, (0, -len(values) % bucket), "edge").reshape(-1, bucket)
    picks = np.sort(np.column_stack([table.argmin(axis=1), table.argmax(axis=1)]), axis=1)
    return np.take_along_axis(table, picks, axis=1).ravel()


def spectrogram(disturbances: DisturbanceLog) -> tuple[Array, Array, Array]:
    """Times, frequencies, and the density of wᵀPw in dB: each state weighs by what it costs."""
    steps, dt = disturbances.steps, disturbances.log.dt
    window = min(steps, int(np.clip(steps / 12, 64, max(2048, 8 / dt))))
    span = max(window, steps // COLUMNS)
    starts = np.unique(np.linspace(0, steps - span, COLUMNS).astype(int))
    sizes, directions = np.linalg.eigh(
        lqr(disturbances.plant, disturbances.cost.Q, disturbances.cost.R)[1]
    )
    root = directions * np.sqrt(np.maximum(sizes, 0))
    frequencies = np.fft.rfftfreq(window, dt)
    bands = np.unique(np.geomspace(1, len(frequencies) - 1, BANDS).astype(int))
    widths = np.diff(bands, append=len(frequencies))
    columns = []
    for start in starts:
        density = welch(
            disturbances.seen(slice(start, start + span)) @ root, 1 / dt, nperseg=window, axis=0
        )[1]
        columns.append(np.add.reduceat(density.sum(axis=1), bands) / widths)
    power = np.transpose(columns)
    decibels = 10 * np.log10(np.maximum(power, max(1e-6 * power.max(), 1e-300)))
    return (
        disturbances.log.time[starts + span // 2],
        np.add.reduceat(frequencies, bands) / widths,
        decibels,
    )


def _costliest(values: Array, weights: Array, most: int) -> list[int]:
    shares = np.diag(weights) * (values**2).sum(axis=0)
    return sorted(np.argsort(-shares, kind="stable")[:most].tolist())
