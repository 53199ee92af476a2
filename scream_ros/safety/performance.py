"""The running account of what learning has saved. Times are in horizons."""

import math

from scream_ros.arrays import TINY
from scream_ros.safety.constants import BACKOFF, DEFICIT, EVIDENT, LOCKOUT, MEMORY, RECOVERY
from scream_ros.stateful import Stateful


class Performance(Stateful):
    """Locks the learned term out when its savings turn into a deficit, for longer each time.

    It trips when  Σ (plain − measured − demanded) < −DEFICIT · the plain cost,  where the sum keeps
    no more credit than MEMORY horizons of that cost. A lock-out lasts LOCKOUT · BACKOFF^trips, up
    to RECOVERY, and a trip is forgiven over RECOVERY.

    Attributes:
        plain, measured: The recent mean costs of a step, without the learned term and with it.
        alone: The cost measured while the term was negligible.
        locked_out: How long the term stays out.
    """

    state = ("plain", "measured", "locked_out", "trips", "age", "_balance", "alone", "_watched")

    def __init__(self) -> None:
        self.plain = self.measured = self.locked_out = self.trips = 0.0
        self.age = self._balance = 0.0
        self.alone = self._watched = 0.0

    @property
    def in_profit(self) -> bool:
        return self.plain > EVIDENT * self.measured

    def book(
        self,
        horizons: float,
        measured: float,
        plain: float,
        demanded: float,
        idle: bool,
        peak: float,
    ) -> bool:
        """Book a step's costs over `horizons`, and say whether they lock the term out.

        Only the saving beyond `demanded` counts. `idle` says that v was negligible. A `peak`
        of the plain cost above its mean widens the deficit that is tolerated.
        """
        self.age = min(self.age + horizons, MEMORY)
        self.plain += (plain - self.plain) * horizons / self.age
        self.measured += (measured - self.measured) * horizons / self.age
        if idle:
            self._watched = min(self._watched + horizons, MEMORY)
            self.alone += (measured - self.alone) * horizons / self._watched
        elif self.in_profit:
            self.alone = self.plain
        if self.locked_out > 0:
            self.locked_out -= horizons
            return False
        self.trips = max(0.0, self.trips - horizons / RECOVERY)
        if not idle and self.age == MEMORY and not self.in_profit:
            # A wrong model can invent a modest saving, by raising the plain cost as well.
            plain *= min(1.0, self.alone / (self.plain + TINY))
        saving = plain - measured - demanded
        self._balance = min(self._balance + saving * horizons, MEMORY * self.plain)
        if not self._balance < -DEFICIT * max(self.plain, peak / 2):
            return False
        self.locked_out, self._balance = LOCKOUT * BACKOFF**self.trips, 0.0
        self.trips = min(self.trips + 1, math.log(RECOVERY / LOCKOUT, BACKOFF))
        return True
