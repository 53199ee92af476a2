"""Scream.Control's learned term: v = M φ, where φ is the recent disturbance."""

from collections.abc import Mapping
from typing import Any

from scream_ros.arrays import Array
from scream_ros.compensation.compensator import Compensator
from scream_ros.compensation.features import History, Taps
from scream_ros.compensation.learners import Learners
from scream_ros.compensation.tuning import Tuning
from scream_ros.learned import Learned
from scream_ros.models.feedback import Feedback
from scream_ros.models.period import Period


class ScreamCompensator(Compensator):
    """The features, and the learners under Hedge that choose M."""

    state = ("taps", "history", "learners", "at_rest")
    history: History
    learners: Learners

    def __init__(self, feedback: Feedback, tuning: Tuning) -> None:
        super().__init__(feedback)
        self.tuning, self.taps = tuning, Taps(feedback, tuning)
        self.steps = self.taps.steps
        self.forget()

    @property
    def weights(self) -> Array:
        return self.learners.ensemble.hedge.weights.copy()

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        history, learners = self.history, self.learners
        history.push(learners.expected(history.phi) if w is None else w)
        if history.filled == self.steps:  # decay would end in denormal numbers
            self.at_rest = history.silent()
        return learners.ensemble.decision.reshape(-1, self.taps.size).dot(history.phi)

    def update(self, period: Period) -> None:
        self.learners.update(self.history.log, self.history.phi, period.costs)

    @property
    def steady(self) -> bool:  # type: ignore[override]
        return self.learners.steady

    def interrupt(self, missed: int | None) -> bool:
        if missed is None or missed > self.taps.horizon:
            self.history.restart()
            self.learners.restart()
            return False
        for _ in range(missed):
            self.history.coast(self.learners.expected(self.history.phi))
        return True

    def assume(self, feedback: Feedback) -> None:
        if feedback.delay != self.learners.feedback.delay:
            self.learners = self.learners.moved_to(feedback)

    def forget(self) -> None:
        self.history, self.at_rest = History(self.taps), False
        self.learners = Learners(self.feedback, self.taps, self.tuning)

    def learned(self) -> Learned:
        return self.taps.learned() | self.learners.learned()

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.taps.adopt(learned)
        self.history = History(self.taps)
        self.learners = Learners(self.learners.feedback, self.taps, self.tuning)
        self.learners.adopt(learned)
