"""The command that the robot is obeying: the last one on the topic, whoever sent it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scream_ros.runtime.others import OVERDUE, QUIET


class InForce:
    def __init__(self, dt: float) -> None:
        self.dt = dt
        self.values: Sequence[float] | None = None
        self.since, self.ours = -math.inf, False
        self._before: Sequence[float] | None = None
        self._sampled = -math.inf

    def note(self, now: float, values: Sequence[float], ours: bool) -> None:
        self._before, self.values, self.since, self.ours = self.values, values, now, ours

    def recent(self, now: float) -> bool:
        """One that nobody has repeated lately says nothing of where the robot is."""
        return now - self.since <= max(QUIET, (OVERDUE + 1) * self.dt)

    def forget(self) -> None:
        self.values = self._before = None

    def theirs(self, now: float) -> Sequence[float] | None:
        """Another controller's command in the period that a sample, arriving now, ends.

        A quick controller's answer to this very sample can overtake it on the way here.
        """
        overtaken = 0 <= now - self.since < 0.15 * self.dt and now - self._sampled > 0.7 * self.dt
        self._sampled = now
        return None if self.ours else self._before if overtaken else self.values
