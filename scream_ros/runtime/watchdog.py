"""The watchdog's decisions: it guards whichever controller commands the robot. No ROS, no clock."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scream_ros.config.description import Robot
from scream_ros.runtime.events import Claim, Guard
from scream_ros.runtime.others import Traffic


class Watchdog:
    """Trips when a controller that was commanding falls silent, unless another has the robot.

    Once tripped, it repeats the safe command until a controller claims the robot or publishes.

    Attributes:
        tripped: Whether it is repeating the safe command.
        news: The last thing worth logging.
    """

    def __init__(self, robot: Robot, identity: str) -> None:
        self.identity, self._limit = identity, robot.safety.watchdog_after
        self._repeats_last, self._size = robot.safety.repeats_last, len(robot.command.fields)
        self._traffic = Traffic(robot.dt)
        self._claims: dict[str, Claim] = {}  # the last of each controller that is alive, or guarded
        self._last: Sequence[float] = ()  # command on the topic
        self._safe: Sequence[float] = ()
        self._ticked = math.inf
        self.tripped, self.news = False, ""

    @property
    def guarding(self) -> bool:
        return any(claim.safe is not None for claim in self._claims.values())

    def listens(self, now: float) -> bool:
        """Whether it needs the command topic, where a subscriber costs the controller time."""
        late = any(
            claim.safe is not None and now - claim.time > self._limit / 3
            for claim in self._claims.values()
        )
        return self._repeats_last or self.tripped or late

    def guard(self, now: float) -> Guard:
        return Guard(now, self.identity, list(self._claims), self._safe if self.tripped else ())

    def on_claim(self, claim: Claim) -> None:
        if claim.safe and (len(claim.safe) != self._size or not math.isfinite(sum(claim.safe))):
            self.news = "a controller's heartbeat does not fit this robot file"
            return
        before, self._claims[claim.sender] = self._claims.get(claim.sender), claim
        if claim.safe is not None and claim.term > 0:
            # The commands so far were its own, so their pauses say nothing of a successor's rate.
            self._traffic = Traffic(self._traffic.dt)
        returned = before is not None and before.safe is not None
        if self.tripped and (returned or claim.term >= 0):
            self._stand_down("the controller is back", claim.time)

    def on_command(self, now: float, values: Sequence[float]) -> None:
        """Take a command from the topic. Our own safe command is not to be passed in."""
        self._traffic.hear(now)
        if math.isfinite(sum(values)):
            self._last = values
        if self.tripped:
            self._stand_down("another controller has taken over", now)

    def tick(self, now: float) -> Sequence[float] | None:
        """Return the safe command, if it is to be sent now."""
        # The silence is judged as of the tick before: if we stalled, a heartbeat may be waiting.
        before, self._ticked = min(self._ticked, now), now
        if not self.tripped:
            silent = [claim for claim in self._claims.values() if before - claim.time > self._limit]
            dead = [claim for claim in silent if claim.safe is not None]
            if not dead or self._succeeded(dead, silent):
                self._forget(before)
            elif self._traffic.stopped(before):
                self._trip(max(dead, key=lambda claim: claim.time))
        return self._safe if self.tripped else None

    def _succeeded(self, dead: list[Claim], silent: list[Claim]) -> bool:
        """Whether another controller has the robot: by its own claim, or by lasting commands."""
        alive = (claim for claim in self._claims.values() if claim not in silent)
        claimed = any(claim.safe is not None and claim.term > 0 for claim in alive)
        return claimed or self._traffic.heard - max(c.time for c in dead) > 2 * self._limit

    def _trip(self, claim: Claim) -> None:
        self._safe = claim.safe or ()
        if self._repeats_last and self._safe and self._last:  # the topic is newer than a heartbeat
            self._safe = self._last
        self.tripped = True
        self.news = f"no heartbeat for {self._limit:g} s: sending the safe command"

    def _stand_down(self, reason: str, now: float) -> None:
        self._forget(now)
        self.tripped, self.news = False, reason

    def _forget(self, now: float) -> None:
        self._claims = {
            sender: claim
            for sender, claim in self._claims.items()
            if now - claim.time <= self._limit
        }
