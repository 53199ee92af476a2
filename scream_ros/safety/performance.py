"""The running account of what learning has saved. Times are in horizons."""

from scream_ros.arrays import TINY
from scream_ros.stateful import Stateful

MEMORY = 20
CREDIT, DEFICIT = 30, 5  # the balance stays between these many horizons of plain cost
MODEST = 1.6  # a claimed ratio of plain to measured cost below this is checked against the past
EVIDENT = 2  # and one above this is believed
LOCKOUT, BACKOFF, MOST_TRIPS = 8, 3, 4  # locked out for LOCKOUT · BACKOFF^trips
FORGIVEN, FORGIVEN_IN_PROFIT = 200, 20  # for one trip


class Performance(Stateful):
    """Locks the learned term out when its savings turn into a deficit, for longer each time.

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

    def below(self, ratio: float, horizons: float = MEMORY) -> bool:
        """Say whether a record this long shows less than `ratio` of plain to measured cost."""
        return self.age >= horizons and self.plain < ratio * self.measured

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
        forgiven = FORGIVEN_IN_PROFIT if self.in_profit else FORGIVEN
        self.trips = max(0.0, self.trips - horizons / forgiven)
        if not idle and self.below(MODEST):
            # A wrong model can invent a modest saving, by raising the plain cost as well.
            plain *= min(1.0, 1.1 * self.alone / (self.plain + TINY))
        saving = 1.005 * plain - measured - demanded
        self._balance = min(self._balance + saving * horizons, CREDIT * self.plain)
        if not self._balance < -DEFICIT * max(self.plain, peak / 2):
            return False
        self.locked_out = LOCKOUT * BACKOFF**self.trips
        self.trips, self._balance = min(self.trips + 1, float(MOST_TRIPS)), 0.0
        return True
