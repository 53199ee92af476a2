"""Which of a stream of measurements are the controller's samples."""

from __future__ import annotations

import math

RESTART = 0  # as a count of periods: this sample has no usable past
_SLACK = 0.6  # of a period: how far from its due time a sample still counts as that sample


class Pacer:
    """Picks one measurement a period from a faster, jittered or broken stream.

    Each is compared with a grid of due times, not with the one before it, so a late sample
    followed by a punctual one is no gap. The grid follows a source that runs at about 1/dt.
    """

    def __init__(self, dt: float, longest_gap: float) -> None:
        self.dt, self.longest_gap = dt, longest_gap
        self.period = dt  # the source's own, as measured
        self.repeats = 0  # measurements in a row whose time has stood still
        self._count = 0
        self._last = self._taken = self._due = -math.inf

    def periods(self, time: float) -> int | None:
        """Periods since the last sample, RESTART after a jump, or None if this is no sample."""
        dt, elapsed = self.dt, time - self._last
        if elapsed == 0:
            self.repeats += 1
            return None
        self._last, self.repeats = time, 0
        if not 0 < elapsed <= self.longest_gap:
            self._taken, self._due = time, time + dt
            return RESTART
        self._count += 1
        self.period += (elapsed - self.period) / min(self._count, 50)
        late, faster = time - self._due, self.period < 0.75 * dt
        if late < (-0.5 * self.period if faster else -_SLACK * dt):
            return None
        since, self._taken = time - self._taken, time
        if late > _SLACK * dt:  # samples were lost, or a slow source has drifted off the grid
            self._due = time + dt
            return 1 + round(late / dt) if since > 1.4 * dt else 1
        self._due += dt if faster else dt + 0.1 * late
        return 1
