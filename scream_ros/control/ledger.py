"""The running account of what learning has saved. Times are in spans."""

from scream_ros.arrays import TINY
from scream_ros.stateful import Stateful

MEMORY = 20
CREDIT, DEBT = 30, 5  # the balance stays between these many spans of plain cost
MODEST = 1.6  # a claimed ratio of plain to measured cost below this is checked against the past
EVIDENT = 2  # and one above this is believed
REST, BACKOFF, MOST_STRIKES = 8, 3, 4  # benched for REST · BACKOFF^strikes
FORGIVEN, FORGIVEN_IN_PROFIT = 200, 20  # for one strike


class Ledger(Stateful):
    """Benches the learned term when its savings run into debt, for longer each time.

    Attributes:
        plain, measured: The recent mean costs of a step, without the learned term and with it.
        alone: The cost measured while the term was negligible.
        benched: How long the term stays out.
    """

    state = ("plain", "measured", "benched", "strikes", "_age", "_balance", "alone", "_watched")

    def __init__(self) -> None:
        self.plain = self.measured = self.benched = self.strikes = 0.0
        self._age = self._balance = 0.0
        self.alone = self._watched = 0.0

    @property
    def in_profit(self) -> bool:
        return self.plain > EVIDENT * self.measured

    def below(self, ratio: float, spans: float = MEMORY) -> bool:
        """Say whether a record this long shows less than `ratio` of plain to measured cost."""
        return self._age >= spans and self.plain < ratio * self.measured

    def book(
        self, spans: float, measured: float, plain: float, demanded: float, idle: bool, peak: float
    ) -> bool:
        """Book a step's costs over `spans`, and say whether they send the term to the bench.

        Only the saving beyond `demanded` counts. `idle` says that v was negligible. A `peak`
        of the plain cost above its mean widens the debt that is tolerated.
        """
        self._age = min(self._age + spans, MEMORY)
        self.plain += (plain - self.plain) * spans / self._age
        self.measured += (measured - self.measured) * spans / self._age
        if idle:
            self._watched = min(self._watched + spans, MEMORY)
            self.alone += (measured - self.alone) * spans / self._watched
        elif self.in_profit:
            self.alone = self.plain
        if self.benched > 0:
            self.benched -= spans
            return False
        forgiven = FORGIVEN_IN_PROFIT if self.in_profit else FORGIVEN
        self.strikes = max(0.0, self.strikes - spans / forgiven)
        if not idle and self.below(MODEST):
            # A wrong model can invent a modest saving, by raising the plain cost as well.
            plain *= min(1.0, 1.1 * self.alone / (self.plain + TINY))
        saving = 1.005 * plain - measured - demanded
        self._balance = min(self._balance + saving * spans, CREDIT * self.plain)
        if not self._balance < -DEBT * max(self.plain, peak / 2):
            return False
        self.benched = REST * BACKOFF**self.strikes
        self.strikes, self._balance = min(self.strikes + 1, float(MOST_STRIKES)), 0.0
        return True
