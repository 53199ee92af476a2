"""How large the learned term may be. Times are in horizons."""

from typing import NamedTuple

from scream_ros.arrays import TINY
from scream_ros.safety.performance import Performance
from scream_ros.stateful import Stateful

DOUBT = 2.5  # the real response to v may be this many times the model's,
DISBELIEF = 4  # and this many while learning has no record of saving
PEAK, SUDDEN = 15, 12  # how long the peaks under each of these are remembered
LOSING = 0.9  # the bound shrinks while plain over measured cost is below this
CREEP = 3  # it grows by at most this factor in a horizon, on the model's word alone
UNPROVEN, PROVEN = 1.25, 1.5  # the record's plain over measured cost
GRACE = 7  # before a record can count as unproven
UNPROVEN_BOUND = 0.3  # of the cost without v: an unproven term's bound while the cost is above it


class Costs(NamedTuple):
    """Of what was measured, of the model's response to v alone, and of their difference."""

    measured: float
    own: float
    plain: float


class EnergyBound(Stateful):
    """Estimates plain feedback's cost of a step, from what the learned term cannot have caused.

    Sizing v by the plain cost itself would let a wrong model run away: v raises that cost, which
    would then allow a larger v.

    Attributes:
        peak: The recent peak of the plain cost.
    """

    state = ("peak", "_sudden")

    def __init__(self, performance: Performance, tick: float, horizon: float) -> None:
        self.performance, self.tick, self.horizon = performance, tick, horizon
        self.peak = self._sudden = 0.0

    @property
    def without(self) -> float:
        """The cost of a step that was measured without v, or that v could not have made."""
        return max(self.performance.alone, self._sudden)

    def following(
        self, bound: float, recent: Costs, plain: float, to_go: Costs, steady: bool
    ) -> float:
        """Return the next bound, after a period with this plain cost and these costs to go.

        `steady` says that the learner with the longest memory is in charge.
        """
        performance, tick = self.performance, self.tick
        coming = _unexplained(to_go, DOUBT) / self.horizon
        gain = (recent.plain + TINY) / (recent.measured + TINY)
        if gain < LOSING:
            bound *= max(gain, 0.1) ** tick
        else:
            if gain > 1 and plain > bound:
                bound = min(plain, bound * CREEP**tick)
            bound = max(bound, _unexplained(recent, DOUBT), coming)
        self.peak = max(self.peak * (1 - tick / PEAK), plain, coming)
        self._sudden = max(self._sudden * (1 - tick / SUDDEN), _unexplained(recent, DISBELIEF))
        if steady and gain > 0.25 and performance.plain > PROVEN * performance.measured:
            return 2 * self.peak
        if performance.below(UNPROVEN, GRACE) and recent.measured > self.without:
            bound = min(bound, UNPROVEN_BOUND * self.without)
        return min(bound, self.peak)


def _unexplained(costs: Costs, doubt: float) -> float:
    """Return the part of the measured cost that the learned term cannot account for."""
    return max(abs(costs.measured) ** 0.5 - doubt * abs(costs.own) ** 0.5, 0.0) ** 2
