"""What is known of the other controllers on our command topic, and of the watchdogs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeVar

from scream_ros.runtime.events import Claim, Guard

QUIET = 1.0  # seconds of silence after which nobody is taken to be commanding
OVERDUE = 3  # of a controller's periods without a command: it has stopped
Beat = TypeVar("Beat", Claim, Guard)


class Traffic:
    """The rhythm of the commands that others publish."""

    def __init__(self, dt: float) -> None:
        self.dt = dt
        self.heard = -math.inf  # when the last one came
        self._period = 0.0  # the longest recent interval between them

    def hear(self, now: float) -> None:
        interval, self.heard = now - self.heard, now
        self._period = max(interval, 0.95 * self._period) if interval < 2 * QUIET else 0.0

    def stopped(self, now: float) -> bool:
        """Whether several commands are overdue: soon enough to catch a falling robot."""
        return now - self.heard > OVERDUE * max(self._period, self.dt)

    def quiet(self, now: float) -> bool:
        """Whether there has been none for so long that any controller would have sent one."""
        return now - self.heard > QUIET and self.stopped(now)


class Others:
    def __init__(self, identity: str, dt: float) -> None:
        self.identity, self.traffic = identity, Traffic(dt)
        self.names: Sequence[str] = ()  # of the nodes that can publish commands
        self.highest_term = 0
        self._claims: dict[str, Claim] = {}
        self._guards: dict[str, Guard] = {}

    def note_publishers(self, names: Sequence[str]) -> None:
        self.names = names

    def note_claim(self, claim: Claim) -> None:
        self.highest_term = max(self.highest_term, claim.term)
        self._claims = self._recent(self._claims, claim.time) | {claim.sender: claim}

    def note_guard(self, guard: Guard, last_command: Sequence[float] | None) -> None:
        self._guards = self._recent(self._guards, guard.time) | {guard.sender: guard}
        if guard.sending and list(guard.sending) == list(last_command or ()):
            self.traffic = Traffic(self.traffic.dt)  # that was the watchdog, not a controller

    def commander(self, now: float) -> str | None:
        """Who is commanding the robot, or claims to be, if anyone."""
        claimed = any(claim.term > 0 for claim in self._recent(self._claims, now).values())
        return self.name if claimed or not self.traffic.quiet(now) else None

    @property
    def name(self) -> str:
        return ", ".join(self.names) or "another controller"

    def guarded(self, now: float) -> bool:
        """Whether a watchdog hears our heartbeat."""
        guards = self._recent(self._guards, now).values()
        return any(self.identity in guard.watching for guard in guards)

    def unheard(self, now: float) -> bool:
        """Whether there are watchdogs, and none hears our heartbeat."""
        return bool(self._recent(self._guards, now)) and not self.guarded(now)

    def watchdog_commands(self, now: float) -> list[list[float]]:
        """The safe commands that watchdogs are repeating."""
        guards = self._recent(self._guards, now).values()
        return [list(guard.sending) for guard in guards if guard.sending]

    @staticmethod
    def _recent(heartbeats: dict[str, Beat], now: float) -> dict[str, Beat]:
        return {name: beat for name, beat in heartbeats.items() if now - beat.time < QUIET}
