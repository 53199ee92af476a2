"""Bounds on the size and the slew of a command, which only the learned term gives way to."""

from functools import cached_property

import numpy as np

from scream_ros.arrays import Array


class Bounds:
    """Admits as much of v, beside a command u, as keeps

        lower ≤ u + v ≤ upper    and    |Δ(u + v)| ≤ change,    input by input.

    u is never held back. Where it breaks a bound itself, v does not add to the breach. The bound on
    size comes first.
    """

    def __init__(self, lower: Array, upper: Array, change: Array) -> None:
        self._lower, self._upper, self._change = lower, upper, change

    @cached_property
    def _ends(self) -> list[tuple[float, float, float]]:
        return list(zip(self._lower.tolist(), self._upper.tolist(), self._change.tolist()))

    def hold_for(self, now: Array, before: Array) -> bool:
        """Say whether a whole command meets them. On floats this is quick, while it waits."""
        for value, last, (low, high, step) in zip(now.tolist(), before.tolist(), self._ends):
            if not (low <= value <= high and abs(value - last) <= step):
                return False
        return True

    def admit(
        self, v: Array, last: Array, u: Array | float = 0.0, moved: Array | float = 0.0
    ) -> Array:
        """Return the nearest such v, after the `last` one, in a step in which u has so `moved`."""
        v = _beside(v, last, moved, -self._change, self._change)
        return _beside(v, 0.0, u, self._lower, self._upper)


def _beside(v: Array, rest: Array | float, u: Array | float, lower: Array, upper: Array) -> Array:
    """Move v towards `rest`, at most all the way, until lower ≤ u + v − rest ≤ upper."""
    lowest, highest = np.minimum(lower - u, 0), np.maximum(upper - u, 0)
    return np.minimum(np.maximum(v, rest + lowest), rest + highest)
