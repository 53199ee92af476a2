"""What the actuator can do."""

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, vector
from scream_ros.errors import ScreamError


def rate_limited(u: Array, previous: Array, change: Array) -> Array:
    """Return the command nearest to `u` that is within `change` of the previous one."""
    return np.minimum(np.maximum(u, previous - change), previous + change)


class Limits:
    """Bounds on each input's size, and on its change per second. None or inf is no bound."""

    def __init__(
        self,
        inputs: int,
        dt: float,
        u_max: ArrayLike | None,
        u_min: ArrayLike | None,
        du_max: ArrayLike | None,
    ) -> None:
        self.upper = _bounds("u_max", u_max, inputs)
        self.lower = -self.upper if u_min is None else _bounds("u_min", u_min, inputs)
        self.change = _bounds("du_max", du_max, inputs) * dt
        self.rate_limited = bool(np.isfinite(self.change).any())
        if not (self.lower < self.upper).all():
            raise ScreamError(f"u_max: must be above {'zero' if u_min is None else 'u_min'}")
        if not (self.change > 0).all():
            raise ScreamError("du_max: must be above zero")
        self._ends = list(zip(self.lower.tolist(), self.upper.tolist()))
        half = (self.upper - self.lower) / 2
        self.half = np.where(np.isfinite(half), half, 0.0)  # of each range; 0 if it has no end

    def clip(self, u: Array, previous: Array) -> Array:
        """Return the allowed command nearest to `u`. The bound on size comes first."""
        if self.rate_limited:
            u = rate_limited(u, previous, self.change)
        for value, (low, high) in zip(u.tolist(), self._ends):  # quicker, while a command waits
            if not low <= value <= high:
                return np.minimum(np.maximum(u, self.lower), self.upper)
        return u


def _bounds(name: str, value: ArrayLike | None, inputs: int) -> Array:
    return vector(name, np.inf if value is None else value, inputs, infinite=True)
