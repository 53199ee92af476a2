"""Scream.Control's learned term: v = M φ, where φ is the recent disturbance."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.compensation.compensator import Compensator
from scream_ros.compensation.features import History, Taps
from scream_ros.compensation.learners import Learners
from scream_ros.compensation.repetition import Repetition
from scream_ros.compensation.tuning import Tuning
from scream_ros.learned import Learned
from scream_ros.models.costs import Cost
from scream_ros.models.feedback import Feedback


class ScreamCompensator(Compensator):
    """The features, and the learners under Hedge that choose M."""

    state = ("taps", "history", "learners", "repetition", "at_rest")
    history: History
    learners: Learners
    repetition: Repetition | None
    _costs: dict[int, Cost]  # of this period's steps that had their own

    def __init__(self, feedback: Feedback, tuning: Tuning) -> None:
        super().__init__(feedback)
        self.tuning, self.taps = tuning, Taps(feedback, tuning)
        self.steps = self.taps.steps
        self.forget()

    @property
    def weights(self) -> Array:
        """Of the quick learners, and then of the long memory."""
        quick, long = self.learners.ensemble.hedge.weights, self.repetition
        return np.append((1 - long.share) * quick, long.share) if long else quick.copy()

    @property
    def repeats(self) -> bool:  # type: ignore[override]
        return self.repetition is not None and self.repetition.share > 0.5

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        history, long = self.history, self.repetition
        w = self.learners.expected(history.phi) if w is None else w
        history.push(w)
        if self.at_rest:
            self.at_rest = history.silent()
        M = self.learners.policy
        return long.blend(w, M, history.phi) if long else M.dot(history.phi)

    def advance(self, learning: bool, cost: Cost | None) -> None:
        if self.history.filled == self.steps:
            self._end_period(learning)
        elif learning:
            self.learners.advance()
        if cost is not None:  # its row is the next one, which the w of this step will fill
            self._costs[self.history.filled % self.steps] = cost
        if self.repetition:
            scale = 1.0 if cost is None else self.learners.cost_scale
            self.repetition.advance(learning, cost, scale)

    def _end_period(self, learning: bool) -> None:
        history, given, self._costs = self.history, self._costs, {}
        silent = history.silent()
        self.at_rest = silent and (not self.repetition or self.repetition.memory.silent)
        if silent:  # decay would end in denormal numbers
            history.clear()
            self.learners.restart()
        elif learning:
            costs = [given.get(i, self.feedback.cost) for i in range(self.steps)] if given else None
            self.learners.update(history.log, history.phi, costs)

    def interrupt(self, missed: int | None) -> bool:
        if missed is None or missed > self.taps.horizon:
            self.history.restart()
            self.learners.restart()
            self._costs = {}
            if self.repetition:
                self.repetition.restart()
            return False
        for _ in range(missed):
            w = self.learners.expected(self.history.phi)
            self.history.coast(w)
            if self.repetition:
                self.repetition.blend(w, self.learners.policy, self.history.phi)
                self.repetition.advance(learning=False)
        return True

    def assume(self, feedback: Feedback) -> None:
        if feedback.delay != self.learners.feedback.delay:
            self.learners = self.learners.moved_to(feedback)
            if self.repetition:
                self.repetition.assume(feedback)

    def forget(self) -> None:
        self._begin(self.feedback)

    def learned(self) -> Learned:
        repeats = self.repetition.memory.learned() if self.repetition else {}
        return self.taps.learned() | self.learners.learned() | repeats

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.taps.adopt(learned)
        self._begin(self.learners.feedback)
        self.learners.adopt(learned)
        if self.repetition:
            self.repetition.memory.adopt(learned)

    def _begin(self, feedback: Feedback) -> None:
        self._costs = {}
        self.history, self.at_rest = History(self.taps), False
        self.learners = Learners(feedback, self.taps, self.tuning)
        self.repetition = Repetition(feedback, self.taps) if self.tuning.long_memory else None
