"""Logs as the estimators take them: runs of evenly spaced samples with no gap inside."""

from collections.abc import Iterator, Sequence

import numpy as np

from scream_ros.arrays import Array

# (x, u), of shapes (T, n) and (T, m). u[t] is the command issued on seeing x[t].
# `pipeline.identify` also takes NaN for what was lost of a few samples in a row.
Segment = tuple[Array, Array]

LONGEST_BRIDGE = 10  # lost samples in a row
SAMPLE = 100_000  # samples that are enough for any test of a long log


def length(segments: Sequence[Segment]) -> int:
    return sum(len(x) for x, _ in segments)


def between(segments: Sequence[Segment], start: int, stop: int) -> list[Segment]:
    """Samples `start` to `stop`, counted through all the segments."""
    found = []
    for x, u in segments:
        part = slice(max(start, 0), max(stop, 0))
        if len(x[part]):
            found.append((x[part], u[part]))
        start, stop = start - len(x), stop - len(x)
    return found


def sample(segments: Sequence[Segment], most: int = SAMPLE) -> Sequence[Segment]:
    """The log, or ten stretches spread over it if it has over `most` samples."""
    total = length(segments)
    if total <= most:
        return segments
    starts = (total * tenth // 10 for tenth in range(10))
    return [run for at in starts for run in between(segments, at, at + most // 10)]


def unbroken(segments: Sequence[Segment]) -> list[Segment]:
    """The stretches in which nothing was lost."""
    found = []
    for x, u in segments:
        whole = np.isfinite(x).all(axis=1) & np.isfinite(u).all(axis=1)
        edges = np.flatnonzero(np.diff(whole, prepend=False, append=False)).reshape(-1, 2)
        found += [(x[start:stop], u[start:stop]) for start, stop in edges]
    return found


def pieces(segments: Sequence[Segment], least: int, most: int = 20_000) -> Iterator[Segment]:
    """The segments with over `least` samples; long ones are cut up, to bound the memory used."""
    for x, u in segments:
        if len(x) > least:
            count = -(-len(x) // most)
            yield from zip(np.array_split(x, count), np.array_split(u, count), strict=True)


def longest_delay(segments: Sequence[Segment], dt: float) -> int:
    """How many steps of delay to look for: 0.2 s, but 10 to 50 steps, and what the runs allow."""
    typical = sum(len(x) ** 2 for x, _ in segments) / max(length(segments), 1)
    return int(min(max(0.2 / dt, 10), 50, typical / 6))


def spread(values: Array) -> Array:
    """Each column's standard deviation, or 1 where it has none: something to divide by."""
    deviation: Array = values.std(axis=0)
    return np.where(deviation > 1e-12 * np.abs(values).max(axis=0), deviation, 1.0)
