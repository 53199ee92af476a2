"""The plant's model."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import expm

from scream_ros.arrays import Array, matrix
from scream_ros.errors import ScreamError

MAX_STATES = 200
MAX_INPUTS = 32


class LinearSystem:
    """x' = A x + B u + w, in steps of `dt` seconds."""

    def __init__(self, A: ArrayLike, B: ArrayLike, dt: float) -> None:
        self.states = len(matrix("A", A))
        self.A = matrix("A", A, (self.states, self.states))
        self.B = matrix("B", B, (self.states, None))
        self.inputs = self.B.shape[1]
        if not 0 < dt < np.inf:
            raise ScreamError(f"dt: expected a positive number of seconds, got {dt}")
        self.dt = float(dt)
        if self.states > MAX_STATES or self.inputs > MAX_INPUTS:
            raise ScreamError(
                f"model: {self.states} states and {self.inputs} inputs are beyond the limit of "
                f"{MAX_STATES} and {MAX_INPUTS}"
            )

    def step(self, x: Array, u: Array) -> Array:
        """Return A x + B u, for one state and input or for rows of them."""
        return x.dot(self.A.T) + u.dot(self.B.T)

    def integrates(self, tolerance: float = 0.2) -> NDArray[np.bool_]:
        """Whether state i is the integral of state j, as a position is of its velocity."""
        return (np.abs(self.A / self.dt - 1) < tolerance) & ~np.eye(self.states, dtype=bool)

    @classmethod
    def from_continuous(cls, A: ArrayLike, B: ArrayLike, dt: float) -> "LinearSystem":
        """Discretise dx/dt = A x + B u exactly, for a command held over each step."""
        rates = cls(A, B, dt)
        n = rates.states
        held = np.zeros((n + rates.inputs,) * 2)
        held[:n] = np.hstack([rates.A, rates.B])
        step = expm(held * dt)
        return cls(step[:n, :n], step[:n, n:], dt)
