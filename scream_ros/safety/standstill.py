"""Measuring a standstill against the motion that a model expects."""

from scream_ros.stateful import Stateful


class Standstill(Stateful):
    """How long a signal has stayed in its place, and how far its model has moved meanwhile.

    It stands still while |value − place| ≤ tolerance. The place is its mean since then.

    Args:
        memory: The most periods that are remembered.

    Attributes:
        periods: Of the present standstill; 1 while the signal moves.
        push: The range of the expected value in that time.
    """

    state = ("periods", "push", "place", "_low", "_high")

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self.periods = self.push = self.place = self._low = self._high = 0.0

    def lasts(self, value: float, expected: float, tolerance: float, share: float = 0.0) -> bool:
        """Take a period's values. The tolerance is at least this `share` of the push."""
        low, high = min(self._low, expected), max(self._high, expected)
        if abs(value - self.place) > max(tolerance, share * (high - low)):
            self.begin(value, expected)
            return False
        self.periods, self.push = min(self.periods + 1, self._memory), high - low
        self.place += (value - self.place) / self.periods
        self._low = low + (expected - low) / self._memory
        self._high = high + (expected - high) / self._memory
        return True

    def begin(self, value: float, expected: float) -> None:
        self.periods, self.push, self.place = 1.0, 0.0, value
        self._low = self._high = expected
