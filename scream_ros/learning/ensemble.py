"""Scream's top layer: a Hedge that charges each learner for its own movement."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learning.hedge import Hedge
from scream_ros.stateful import Stateful


class Ensemble(Stateful):
    """Plays Σ p_i w_i, and weighs learner i by loss_i + switching · ‖w_i − its previous w_i‖.

    `decisions` has a row for each learner. With `switching` zero this is Ader's top layer.
    """

    state = ("hedge", "decisions", "decision", "_moved")

    def __init__(self, decisions: Array, hedge: Hedge, switching: float) -> None:
        self.decisions, self.hedge, self.switching = decisions, hedge, switching
        self.decision = hedge.weights.dot(decisions)
        self._moved = np.zeros(len(decisions))
        self._ones = np.ones(decisions.shape[1])

    def update(self, losses: Array, decisions: Array, moved: Array | None = None) -> None:
        """Take the losses of the decisions just played, and the learners' next decisions.

        `moved` is how far each went to get there, if that is not the Euclidean distance.
        """
        self.hedge.update(losses + self.switching * self._moved)
        if moved is None:
            change = decisions - self.decisions
            moved = np.sqrt((change * change).dot(self._ones))
        self._moved = moved
        self.decisions = decisions
        self.decision = self.hedge.weights.dot(decisions)
