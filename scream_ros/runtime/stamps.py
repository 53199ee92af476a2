"""Telling a source whose stamps are wrong from one whose time is slow, fast or paused."""

from __future__ import annotations

import math
from collections.abc import Sequence

CONVICTED = 3  # wrong intervals
ACQUITTED = 100  # right intervals, at most
TOO_SHORT, TOO_LONG = 0.01, 10  # times both dt and the interval between arrivals


class StampCheck:
    """Compares the interval between two stamps with dt, and with that between their arrivals.

    A simulator's stamps keep to dt however fast it runs, and a real sensor's keep to the arrivals.
    An interval that is far from both is wrong. A message that repeats the last one, values and
    all, is a paused simulator's, unless the stamps then leap to catch up.

    Attributes:
        fault: What is wrong with the stamps, while they are not to be used.
    """

    def __init__(self, dt: float) -> None:
        self.dt = dt
        self.fault: str | None = None
        self._stamp = self._arrived = math.nan
        self._row: Sequence[float] = ()
        self._repeats, self._evidence = 0, 0.0

    def judge(self, stamp: float, arrived: float, row: Sequence[float], slots: list[int]) -> None:
        """Take a message, whose values are at these `slots` of a `row` that keeps them."""
        step, waited, before = stamp - self._stamp, arrived - self._arrived, self._row
        self._stamp, self._arrived, self._row = stamp, arrived, row
        if step == 0 and all(repr(row[slot]) == repr(before[slot]) for slot in slots):  # NaN too
            self._repeats += 1
            return
        if step < TOO_SHORT * min(self.dt, waited):
            self._convict(1, "stand still or run backwards")
        elif step > TOO_LONG * max(self.dt, waited):
            self._convict(1 + self._repeats, "advance in leaps")
        elif self._evidence:
            self._evidence = max(self._evidence - 1 / 4, 0.0)
            self.fault = self.fault if self._evidence else None
        self._repeats = 0

    def _convict(self, intervals: int, fault: str) -> None:
        self._evidence = min(self._evidence + intervals, ACQUITTED / 4)
        if self._evidence >= CONVICTED:
            self.fault = self.fault or fault
