"""How old a message is, on our own steady clock."""

from __future__ import annotations

import math

DRIFT = 0.01  # the most that the sender's clock may run slow


class Arrivals:
    """Dates one topic's messages by the middleware's two timestamps.

    The time of reception alone hides a wait in a socket, as when this process is suspended or the
    network stalls. The time of sending is on another clock. So a message is dated by the one
    before it and the sender's interval between them, and never later than its reception:

        date = min(received, date before + (1 + DRIFT) · max(sent − sent before, 0)).

    The clocks are first taken to agree. A backlog comes in one burst, so messages that look old and
    keep coming for longer than their `lifetime` show that the clocks differ, and are taken as new.
    """

    def __init__(self, lifetime: float) -> None:
        self.lifetime = lifetime
        self._date = self._sent = self._received = self._old_since = math.nan

    def date(self, now: float, wall: float, sent: float, received: float) -> float:
        """`now` and `wall` are our steady and system clocks. An unknown timestamp is zero."""
        received = now - max(wall - received, 0.0) if received else now
        if not sent:
            return received
        if math.isnan(self._sent):
            self._date, self._sent = now - (wall - sent), sent
        date = min(received, self._date + (1 + DRIFT) * max(sent - self._sent, 0.0))
        if received - date <= self.lifetime / 2:
            self._old_since = math.inf
        elif not received - self._received <= self.lifetime:
            self._old_since = received
        else:
            self._old_since = min(self._old_since, received)
        if received - self._old_since > self.lifetime:
            date = received
        self._date, self._sent, self._received = date, sent, received
        return date
