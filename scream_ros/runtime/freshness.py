"""Whether the robot's state is known."""

from __future__ import annotations

import math

from scream_ros.config.description import Safety


class Freshness:
    """Counts from when the last usable state arrived, not from when it was looked at."""

    def __init__(self, safety: Safety) -> None:
        self._stale_after, self._resume_within = safety.stale_after, safety.resume_within
        self._arrived = -math.inf
        self._cause: str | None = None  # why the states since then were unusable
        self._excused = True

    def usable(self, arrived: float) -> None:
        self._arrived, self._cause, self._excused = arrived, None, False

    def unusable(self, cause: str) -> None:
        self._cause = cause

    def excuse(self) -> None:
        """Wait for the next state, however long it takes."""
        self._excused = True

    def lacking(self, now: float) -> str | None:
        """Why there is no state to act on, if there is none."""
        if self._cause or now - self._arrived <= self._stale_after:
            return self._cause
        if self._arrived == -math.inf:
            return "no state has come yet"
        return f"no state for {self._stale_after:g} s"

    def lost(self, now: float) -> str | None:
        """The fault, if there has been none for too long to resume unasked."""
        if now - self._arrived > self._resume_within and not self._excused and self.lacking(now):
            return f"no usable state for over {self._resume_within:g} s"
        return None
