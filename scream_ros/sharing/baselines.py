"""The obvious ways to share load. On random loads their makespan regret grows as √T."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.sharing.costs import best_split
from scream_ros.sharing.ledger import Sharer


class EvenSplit(Sharer):
    """The same share for all, whatever their loads. On unequal ones, regret grows as T."""

    def split(self) -> Array:
        """Return 1/n for each."""
        return np.full(self.n, 1 / self.n)


class CertaintyEquivalence(Sharer):
    """Take the mean loads so far for the truth, and never make up for the past."""

    def split(self) -> Array:
        """Return the best fixed split for the loads so far."""
        return best_split(self.totals, self.norm)


class LeastLoaded(Sharer):
    """Always even out the past, and never look ahead."""

    def split(self) -> Array:
        """Return everything for the alternative that has carried least."""
        shares = np.zeros(self.n)
        shares[self.accumulated.argmin()] = 1.0
        return shares
