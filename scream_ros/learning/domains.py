"""Convex sets that decisions are kept in.

Decisions are flat vectors. `project` takes any stack of them, shape (..., size).
"""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, numbers, vector
from scream_ros.errors import ScreamError


class Domain(Protocol):
    size: int
    diameter: float

    def project(self, points: Array) -> Array:
        """Return the nearest points of the set, in the Euclidean norm."""


class Ball:
    """Vectors of `size` entries with a Euclidean norm of at most `radius`."""

    def __init__(self, size: int, radius: float = 1.0) -> None:
        if not (size >= 1 and 0 < radius < np.inf):
            raise ScreamError(f"ball: size and radius must be positive, got {size} and {radius}")
        self.size, self.radius, self.diameter = size, radius, 2 * radius
        self._mean = np.full((size, 1), radius**-2.0)

    def project(self, points: Array) -> Array:
        return points / np.sqrt(np.maximum((points * points).dot(self._mean), 1.0))


class Box:
    """Vectors with each entry between its `lower` and `upper` bound."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        self.lower = numbers("lower", lower).ravel()
        self.size = self.lower.size
        self.upper = vector("upper", upper, self.size)
        if not (self.size and (self.lower < self.upper).all()):
            raise ScreamError("box: every lower bound must be below its upper bound")
        self.diameter = float(np.linalg.norm(self.upper - self.lower))

    def project(self, points: Array) -> Array:
        return np.minimum(np.maximum(points, self.lower), self.upper)


class OperatorNormBalls:
    """Flattened stacks of `rows` x `columns` blocks, block i of operator norm up to radii[i]."""

    def __init__(self, radii: ArrayLike, rows: int, columns: int) -> None:
        self.radii = numbers("radii", radii).ravel()
        if not (self.radii.size and (self.radii > 0).all() and min(rows, columns) >= 1):
            raise ScreamError("radii: the radii and the blocks' sizes must be positive")
        self.shape = (self.radii.size, rows, columns)
        self.size = self.radii.size * rows * columns
        self.diameter = 2 * float(np.sqrt(min(rows, columns)) * np.linalg.norm(self.radii))

    def project(self, points: Array) -> Array:
        blocks = points.reshape(-1, *self.shape)
        frobenius = np.sqrt((blocks * blocks).sum(axis=(2, 3)))
        if (frobenius <= self.radii).all():  # it bounds the operator norm
            return points
        if min(self.shape[1:]) == 1:  # and equals it for a single row or column
            shrink = self.radii / np.maximum(frobenius, self.radii)
            return (blocks * shrink[:, :, None, None]).reshape(points.shape)
        U, s, Vt = np.linalg.svd(blocks, full_matrices=False)
        s = np.minimum(s, self.radii[:, None])
        return ((U * s[:, :, None, :]) @ Vt).reshape(points.shape)
