"""Fill in lost samples.

Cutting a log at every lost sample would leave runs too short to tell a slow disturbance from the
plant. So the lost values become unknowns of the fit: the model and they are estimated in turn.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_matrix, diags
from scipy.sparse.linalg import spsolve

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.estimator import estimate, rough_estimate
from scream_ros.identification.likelihood import FLOOR
from scream_ros.identification.segments import Segment, spread

ROUNDS = 2
TAIL = 30  # steps over which a lagging actuator is followed
ORDER = 12  # lags of the residual that a filled value must agree with


def estimate_across(segments: Sequence[Segment], dt: float) -> tuple[Estimate, list[Segment]]:
    """Estimate from segments that may hold NaN. Returns them filled as well."""
    filled = _filled(segments, dt, ROUNDS)
    return estimate(filled, dt), filled


def sketch_across(segments: Sequence[Segment], dt: float) -> tuple[Estimate, list[Segment]]:
    """The same, quickly and roughly."""
    filled = _filled(segments, dt, 1)
    return rough_estimate(filled, dt), filled


def _filled(segments: Sequence[Segment], dt: float, rounds: int) -> list[Segment]:
    filled = [(interpolated(x), interpolated(u)) for x, u in segments]
    if any(np.isnan(part).any() for segment in segments for part in segment):
        for _ in range(rounds):
            filled = bridge(segments, rough_estimate(filled, dt))
    return filled


def bridge(segments: Sequence[Segment], found: Estimate) -> list[Segment]:
    """The segments, with the values most likely under the estimate in place of NaN."""
    n = len(found.theta)
    filled = []
    for segment in segments:
        samples = np.hstack(segment)
        lost = np.isnan(samples)
        samples = interpolated(samples)
        if lost.any() and len(samples) > 20 * n + max(found.lags) + TAIL:
            for _ in range(3):
                samples[lost] += _correction(samples, lost, found)
        filled.append((samples[:, :n], samples[:, n:]))
    return filled


def interpolated(values: Array) -> Array:
    """With straight lines in place of NaN."""
    filled = values.copy()
    for column in filled.T:
        lost = np.isnan(column)
        column[lost] = np.interp(np.flatnonzero(lost), np.flatnonzero(~lost), column[~lost])
    return filled


def _correction(samples: Array, lost: np.ndarray, found: Estimate) -> Array:
    """The change of the lost values that minimises the innovations."""
    (count, width), n = samples.shape, len(found.theta)
    fading = (1 - found.pole) * found.pole ** np.arange(TAIL if found.pole else 1)
    taps = np.zeros((max(found.lags) + 1 + len(fading), n, width))  # e = Σ taps[k] samples[t - k]
    taps[0, :, :n], taps[1, :, :n] = np.eye(n), -found.matrices()[0]
    for lag, B in zip(found.lags, np.split(found.theta[:, n:], len(found.lags), 1), strict=True):
        taps[lag + 1 : lag + 1 + len(fading), :, n:] -= fading[:, None, None] * B
    taps /= spread(np.diff(samples[:, :n], axis=0))[:, None]
    residual = sum(samples[len(taps) - 1 - k : count - k] @ tap.T for k, tap in enumerate(taps))
    residual = residual - np.mean(residual, axis=0)

    order = min(ORDER, len(residual) // (15 * n))
    lagged = np.hstack([residual[order - k : len(residual) - k] for k in range(order + 1)])
    precision = np.linalg.inv(lagged.T @ lagged / len(lagged) + FLOOR * np.eye(lagged.shape[1]))
    whiten = np.linalg.solve(np.linalg.cholesky(precision[:n, :n]), precision[:n])
    effect = np.zeros((len(taps) + order, n, width))  # of a sample on the innovations after it
    for k, block in enumerate(np.split(whiten, order + 1, axis=1)):
        effect[k : k + len(taps)] += block @ taps

    times, columns = np.nonzero(lost)
    rows = (times - len(effect) + 1) * n + np.arange(len(effect) * n)[:, None]
    inside = (rows >= 0) & (rows < len(lagged) * n)
    slopes = effect.reshape(-1, width)[:, columns][inside]
    J = csc_matrix((slopes, (rows[inside], np.nonzero(inside)[1])), (len(lagged) * n, len(times)))
    normal = J.T @ J + diags(spread(samples)[columns] ** -2)
    change: Array = spsolve(normal.tocsc(), -J.T @ (lagged @ whiten.T).ravel())
    return change
