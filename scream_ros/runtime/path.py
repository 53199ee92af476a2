"""A joint trajectory as a function of time, interpolated as joint_trajectory_controller does."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PPoly

from scream_ros.arrays import Array
from scream_ros.runtime.events import Trajectory


class Path:
    """Leads from `origin` at time zero through a trajectory's points, and rests at the last.

    `origin` holds each axis's position, velocity and acceleration, as rows. An axis that the
    trajectory does not name stays there. The axes in `wrap` reach the first point the short way.
    """

    def __init__(self, trajectory: Trajectory, origin: Array, wrap: NDArray[np.intp]) -> None:
        times, axes = trajectory.start + np.array(trajectory.times), list(trajectory.axes)
        points = np.zeros((3, len(times), origin.shape[1]))
        points[0] = origin[0]
        given = trajectory.positions, trajectory.velocities, trajectory.accelerations
        for derivative, rows in zip(points, given):
            derivative[:, axes] = [row or [math.nan] * len(axes) for row in rows]
        if times[0] > 0:
            origin = origin.copy()
            origin[0, wrap] += math.tau * np.rint((points[0, 0] - origin[0])[wrap] / math.tau)
            times, points = np.append(0.0, times), np.hstack([origin[:, None], points])
        rest = np.zeros((6, 1, origin.shape[1]))
        rest[-1, 0] = points[0, -1]
        self.end = float(times[-1])
        coefficients = np.hstack([_segments(times, *points), rest])
        self._spline = PPoly(coefficients, np.append(times, self.end + 1))

    def at(self, times: Array | Sequence[float]) -> Array:
        """The positions at these times, as rows."""
        return np.asarray(self._spline(times))

    def motion(self, time: float) -> Array:
        """Position, velocity and acceleration, as rows."""
        return np.array([self._spline(time, order) for order in range(3)])


def _segments(times: Array, p: Array, v: Array, a: Array) -> Array:
    """The coefficients of t⁵ … t⁰ between each two points. A derivative not given is NaN.

    A segment is linear, cubic where both ends have velocities, and quintic where they have
    accelerations too. With its length T, the mean speed s = (p₁ − p₀) / T and τ = t / T:

        cubic    p₀ + v₀ t + (3s − 2v₀ − v₁) T τ² + (v₀ + v₁ − 2s) T τ³
        quintic  cubic + T² τ² (1 − τ)² (d₀ (1 − τ) + d₁ τ) / 2,

    where d is the given acceleration less the cubic's, at each end. With v = s, a cubic is linear.
    """
    T = np.diff(times)[:, None]
    s = np.diff(p, axis=0) / T
    linear = np.isnan(v[:-1] + v[1:]).any(axis=1, keepdims=True)
    quintic = ~(linear | np.isnan(a[:-1] + a[1:]).any(axis=1, keepdims=True))
    e0, e1 = np.where(linear, 0, v[:-1] - s), np.where(linear, 0, v[1:] - s)
    c2, c3 = -(2 * e0 + e1) / T, (e0 + e1) / T**2
    d0 = np.where(quintic, a[:-1] - 2 * c2, 0)
    d1 = np.where(quintic, a[1:] - 2 * c2 - 6 * c3 * T, 0)
    return np.array(
        [
            (d1 - d0) / (2 * T**3),
            (3 * d0 - 2 * d1) / (2 * T**2),
            c3 + (d1 - 3 * d0) / (2 * T),
            c2 + d0 / 2,
            s + e0,
            p[:-1],
        ]
    )
